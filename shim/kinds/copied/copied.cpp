// The Hopper kernels write a D of any alignment, but fetch only aligned inputs. So only those are copied.
#include "shim/kinds/feeder.hpp"
#include "shim/kinds/recipe_kind.hpp"
#include "shim/kinds/restaged/recipe.hpp"

namespace tunable {
namespace {

class CopiedKind final : public RecipeKind {
 public:
  constexpr CopiedKind()
      : RecipeKind({.name = "Copied",
                    .revision = 1,
                    .method = Method::realignment,
                    .feeds_built_in_kernels = true}) {}

  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    if (resources.capability != hopper || can_be_fed(signature)) return {};
    const std::optional<Recipe> made = recipe(signature, {});
    if (!made || made->staging > resources.staging || !can_be_fed(made->main_product())) return {};
    return {{Plan::of(*this, {})}};
  }

 private:
  std::optional<Recipe> draft(const Signature& signature, const Plan::Values& /*values*/) const override {
    return can_be_realigned(signature) ? restaged_recipe(signature, {.moves_only_inputs = true})
                                       : std::nullopt;
  }
};

}  // namespace

const Kind& copied_plans() {
  static constexpr CopiedKind kind;
  return kind;
}

}  // namespace tunable
