#include "shim/kinds/rewrites/recipe.hpp"

#include "shim/kinds/rewrites/recipe_kind.hpp"
#include "shim/plan/plan_text.hpp"
#include "test/catch.hpp"
#include "test/unit/support/random_values.hpp"

using namespace tunable;

namespace {

// Whether every byte that the steps touch lies inside an operand of `whole` or the staging memory.
bool stays_inside(const Signature& whole, const Recipe& recipe) {
  const auto bias_bytes = [](const Signature& of) {
    return ((of.batch - 1) * of.bias_stride + of.m) * bytes_of(bias_type_of(of));
  };
  bool inside = true;
  const auto touch = [&](Place place, std::int64_t bytes) {
    const std::int64_t size = place.base == Place::staging ? recipe.staging
                              : place.base == Place::bias
                                  ? bias_bytes(whole)
                                  : storage(whole, static_cast<Matrix>(place.base)).span_bytes();
    inside = inside && place.offset >= 0 && place.offset + bytes <= size;
  };
  for (const auto& step : recipe.steps) {
    if (const auto* copy = std::get_if<CopyStep>(&step)) {
      for (const Transfer& each : copy->transfers) {
        touch(each.from,
              (each.batches - 1) * each.from_stride + (each.lines - 1) * each.from_pitch + each.width);
        touch(each.to, (each.batches - 1) * each.to_stride + (each.padded_lines - 1) * each.to_pitch +
                           each.padded_width);
        inside = inside && (each.to.base == Place::d || each.to.base == Place::staging);
      }
      continue;
    }
    if (const auto* transpose = std::get_if<TransposeStep>(&step)) {
      const kernels::Transposition& it = transpose->transposition;
      touch(transpose->from,
            (it.batches - 1) * it.from_stride + (it.lines - 1) * it.from_pitch + it.width * it.element_bytes);
      touch(transpose->to,
            (it.batches - 1) * it.to_stride + (it.width - 1) * it.to_pitch + it.lines * it.element_bytes);
      inside = inside && (transpose->to.base == Place::d || transpose->to.base == Place::staging);
      continue;
    }
    const auto& [index, a, b, c, d, bias] = std::get<ProductStep>(step);
    const Signature& part = recipe.products.at(index).signature;
    for (const auto& [matrix, place] :
         {std::pair{Matrix::a, a}, {Matrix::b, b}, {Matrix::c, c}, {Matrix::d, d}}) {
      touch(place, storage(part, matrix).span_bytes());
    }
    if (uses_bias(part.epilogue)) touch(bias, bias_bytes(part));
  }
  return inside;
}

}  // namespace

TEST_CASE("Whatever numbers a plan holds, its recipe stays inside the operands and the staging memory") {
  testing::RandomValues values(11);
  int recipes = 0;
  for (int round = 0; recipes < 600; ++round) {
    REQUIRE(round < 200000);
    Signature signature = values.signature();
    // Few random signatures can be composed as they are.
    for (const Matrix matrix : all_matrices) operand(signature, matrix).type = signature.a.type;
    std::fill(signature.side_alignment.begin() + Side::aux, signature.side_alignment.end(), 0);
    if (!defect_of(signature).empty()) continue;
    Plan plan = values.plan();
    const auto* kind = dynamic_cast<const RecipeKind*>(&plan.kind());
    if (kind == nullptr) continue;
    const std::int64_t changed = values.below(std::ssize(kind->traits.parameters));
    if (kind->traits.parameters[changed].words.empty() && values.below(2) == 0)
      plan.values[changed] = std::int64_t{1} << values.below(values.below(2) == 0 ? 10 : 43);
    const std::optional<Recipe> recipe = kind->recipe(signature, plan.values);
    if (!recipe) continue;
    ++recipes;
    INFO(to_text(signature) << ": " << to_text(plan));
    REQUIRE(recipe->steps.size() <= Recipe::most_steps);
    REQUIRE(stays_inside(signature, *recipe));
  }
}
