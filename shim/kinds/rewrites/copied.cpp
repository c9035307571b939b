// The Hopper kernels write a D of any alignment, and some load one misaligned input. So only the other
// inputs are copied.
#include "shim/kinds/built_in/tma_input.hpp"
#include "shim/kinds/rewrites/recipe_kind.hpp"
#include "shim/kinds/rewrites/restaged/recipe.hpp"
#include "shim/plan/parameter_table.hpp"

namespace tunable {
namespace {

constexpr std::string_view input_sets[] = {"a", "b", "both"};  // One less than `Restaging::only`.

struct Config {
  std::int64_t inputs;  // Those that are copied.
};
constexpr auto table = table_of<Config>({{&Config::inputs, {.name = "inputs", .words = input_sets}}});

constexpr double step_us = 4;  // To launch one.

class CopiedKind final : public RecipeKind {
 public:
  constexpr CopiedKind()
      : RecipeKind({.name = "Copied",
                    .revision = 1,
                    .method = Method::realignment,
                    .parameters = table.parameters(),
                    .feeds_built_in_kernels = true}) {}

  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    std::vector<Offer> offers;
    const auto bit = [&](Matrix input) {
      return has_aligned_lines(signature, input) ? 0 : 1 << static_cast<int>(input);
    };
    const auto offer = [&](int inputs) {
      const std::optional<Recipe> made =
          inputs != 0 ? recipe(signature, table.values({inputs - 1})) : std::nullopt;
      if (made && made->staging <= resources.staging &&
          suits_tma(made->main_product(), Oriented::across_lines(signature).y))
        offers.push_back({table.plan(*this, {inputs - 1}), 2 * step_us});
    };
    if (resources.capability != hopper) return offers;
    const Oriented oriented = Oriented::across_lines(signature);
    if (bit(oriented.x) != 0 && can_be_shifted(signature, oriented.x)) offer(bit(oriented.y));
    offer(bit(oriented.x) | bit(oriented.y));
    return offers;
  }

 private:
  std::optional<Recipe> draft(const Signature& signature, const Plan::Values& values) const override {
    if (!can_be_realigned(signature)) return std::nullopt;
    return restaged_recipe(signature, {.only = static_cast<unsigned>(table.config(values).inputs + 1)});
  }
};

}  // namespace

const Kind& copied_plans() {
  static constexpr CopiedKind kind;
  return kind;
}

}  // namespace tunable
