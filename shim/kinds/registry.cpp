#include "shim/plan/registry.hpp"

#include <array>
#include <stdexcept>

#include "shim/base/forks.hpp"

namespace tunable {

// ROW(name): a kind of plan, which its source gives as `<name>_plans`. The first two have fixed ids.
#define TUNABLE_KINDS(ROW) \
  ROW(default)             \
  ROW(algorithm)           \
  ROW(restaged)            \
  ROW(interleaved)         \
  ROW(folded)              \
  ROW(direct)              \
  ROW(split)               \
  ROW(transposed)          \
  ROW(symmetric)           \
  ROW(buffered)            \
  ROW(skinny)              \
  ROW(streamed)            \
  ROW(wide)                \
  ROW(copied)              \
  ROW(emulated)            \
  ROW(mended)              \
  ROW(precise)             \
  ROW(gram)                \
  ROW(gathered)            \
  ROW(masked)              \
  ROW(in_order)

#define ROW(name) const Kind& name##_plans();
TUNABLE_KINDS(ROW)
#undef ROW

namespace {

struct Registry {
  void add(const Kind& kind) {
    if (count == rows.size()) throw std::length_error("there are too many kinds of plan");
    rows[count++] = &kind;
  }

  std::array<const Kind*, most_kinds> rows{};
  std::size_t count = 0;
};

const Registry& registry() {
  static constinit Published<Registry> published;
  return *published.get([] {
    auto made = std::make_unique<Registry>();
#define ROW(name) made->add(name##_plans());
    TUNABLE_KINDS(ROW)
#undef ROW
    return made;
  });
}

}  // namespace

std::span<const Kind* const> kinds() {
  const Registry& all = registry();
  return {all.rows.data(), all.count};
}

void add_kind(const Kind& kind) { const_cast<Registry&>(registry()).add(kind); }

}  // namespace tunable
