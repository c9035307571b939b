// Where B is A, as in `x.T @ x`, D is symmetric, so one triangle is computed and then mirrored. The triangle
// is halved again and again into squares, and the squares of one size are one batch, which fills the GPU
// better than strips would:
//
//   d . . .     With two levels: 1 is one product, 2 a batch of two, and the diagonal a batch of four.
//   2 d . .     That is 10/16 of the work, and four levels make it 17/32.
//   1 1 d .
//   1 1 2 d
#include <algorithm>
#include <utility>

#include "shim/kinds/rewrites/block.hpp"
#include "shim/kinds/rewrites/recipe_kind.hpp"
#include "shim/plan/parameter_table.hpp"

namespace tunable {
namespace {

constexpr std::int64_t most_levels = 4;

struct Config {
  std::int64_t levels;  // How often the triangle is halved.
};
constexpr auto table = table_of<Config>({{&Config::levels, {"levels", 1, most_levels}}});

// Smaller squares than this, or a shorter k, save less than the launches and the mirror cost.
constexpr std::int64_t least_side = 256, least_k = 64;
constexpr double step_us = 4;  // To launch one.

// `along` is a range within D's lines, and `across` a range of them.
BlockProduct part_of(const Signature& whole, Range along, Range across) {
  if (storage(whole, Matrix::d).along != Dimension::m) std::swap(along, across);
  return product_in_place(whole, {along, across, {0, whole.batch}});
}

// `count` squares, each `step` further down the diagonal, of which the first starts at `along` in line 0.
void add_squares(const Signature& whole, std::int64_t along, std::int64_t side, std::int64_t step,
                 std::int64_t count, Recipe& recipe) {
  // A product has only one stride for each matrix, so a call that is a batch already gets one for each
  // square.
  const bool as_batch = whole.batch == 1 && count > 1;
  for (std::int64_t square = 0; square < (as_batch ? 1 : count); ++square) {
    BlockProduct part = part_of(whole, {along + square * step, side}, {square * step, side});
    if (as_batch) {
      part.signature.batch = count;
      for (const Matrix input : {Matrix::a, Matrix::b}) {
        const Storage held = storage(whole, input);
        operand(part.signature, input).stride = step * (held.along == Dimension::k ? held.ld : 1);
      }
      part.signature.c.stride = part.signature.d.stride = step * (whole.d.ld + 1);
    }
    recipe.add_product({part.signature, false}, part.places);
  }
}

class SymmetricKind final : public RecipeKind {
 public:
  constexpr SymmetricKind() : RecipeKind({"Symmetric", 1, Method::reshaping, table.parameters()}) {}

  // The two deepest divisions that are worth while.
  std::vector<Offer> candidates(const Signature& signature, const Resources& /*resources*/) const override {
    std::vector<Offer> offers;
    for (std::int64_t levels = most_levels; levels > 0 && offers.size() < 2; --levels) {
      if (signature.m >> levels < least_side || signature.k < least_k) continue;
      if (const std::optional<Recipe> made = recipe(signature, table.values({levels})))
        offers.push_back({table.plan(*this, {levels}), step_us * static_cast<double>(made->steps.size())});
    }
    return offers;
  }

 private:
  std::optional<Recipe> draft(const Signature& whole, const Plan::Values& values) const override {
    const std::int64_t diagonal_squares =
        std::int64_t{1} << std::clamp<std::int64_t>(table.config(values).levels, 1, most_levels);
    const std::int64_t smallest = round_down(whole.m / diagonal_squares, granule(whole));
    // C needn't be symmetric, and a beta on the device needn't be zero.
    const bool can_mirror =
        whole.b_is_a && whole.beta == BetaClass::zero && whole.pointer_mode == PointerMode::host;
    if (!can_mirror || smallest == 0) return std::nullopt;

    Recipe made;
    const std::int64_t covered = smallest * diagonal_squares;
    for (std::int64_t side = covered / 2, count = 1; count < diagonal_squares; side /= 2, count *= 2)
      add_squares(whole, side, side, 2 * side, count, made);
    add_squares(whole, 0, smallest, smallest, diagonal_squares, made);
    if (covered < whole.m) {
      const BlockProduct rest = part_of(whole, {covered, whole.m - covered}, {0, whole.m});
      made.add_product({rest.signature, true}, rest.places);
    }
    const std::int64_t bytes = bytes_of(whole.d.type), pitch = whole.d.ld * bytes,
                       stride = whole.d.stride * bytes;
    made.steps.emplace_back(TransposeStep{{Place::d},
                                          {Place::d},
                                          {.from_pitch = pitch,
                                           .from_stride = stride,
                                           .to_pitch = pitch,
                                           .to_stride = stride,
                                           .width = whole.m,
                                           .lines = whole.m,
                                           .batches = whole.batch,
                                           .element_bytes = static_cast<std::int32_t>(bytes),
                                           .is_mirror = true}});
    return made;
  }
};

}  // namespace

const Kind& symmetric_plans() {
  static constexpr SymmetricKind kind;
  return kind;
}

}  // namespace tunable
