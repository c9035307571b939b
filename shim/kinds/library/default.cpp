// The application's call, untouched. Only the door that it came through can run it.
#include "shim/plan/kind.hpp"

namespace tunable {
namespace {

class DefaultKind final : public Kind {
 public:
  constexpr DefaultKind() : Kind({"Default", 0, Method::library, {}}) {}

  Preparation prepare(const PreparationRequest& /*request*/) const override { return {}; }
};

}  // namespace

const Kind& default_plans() {
  static constexpr DefaultKind kind;
  return kind;
}

}  // namespace tunable
