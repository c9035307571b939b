// A batch whose products share A reads A again for each of them, however few columns they have. The same
// elements can be had from fewer, wider products on the caller's own memory. Likewise with B and rows.
#include <utility>

#include "shim/kinds/rewrites/block.hpp"
#include "shim/kinds/rewrites/recipe_kind.hpp"
#include "shim/plan/parameter_table.hpp"

namespace tunable {
namespace {

enum class Fold : std::uint8_t {
  merged,   // One product, whose columns are those of all the batch.
  swapped,  // One product for each column, whose columns are the batch.
};
constexpr std::string_view fold_names[] = {"merged", "swapped"};

struct Config {
  std::int64_t fold;  // A `Fold`.
};
constexpr auto table = table_of<Config>({{&Config::fold, {.name = "batch", .words = fold_names}}});

// `grown` is the dimension that the shared input doesn't have.
std::optional<BlockProduct> fold(const Signature& whole, Fold how, Dimension grown) {
  const auto [shared, other] =
      grown == Dimension::n ? std::pair(Matrix::a, Matrix::b) : std::pair(Matrix::b, Matrix::a);
  if (whole.batch == 1 || operand(whole, shared).stride != 0) return std::nullopt;
  if (uses_bias(whole.epilogue) && (grown == Dimension::m || whole.bias_stride != 0)) return std::nullopt;

  BlockProduct product = product_in_place(whole, {{0, whole.m}, {0, whole.n}, {0, whole.batch}});
  Signature& folded = product.signature;
  const std::int64_t size = size_of(whole, grown);
  // A contiguous vector is the same in memory whether it is transposed or not, so make it one line.
  Transpose& transposition = other == Matrix::b ? folded.trans_b : folded.trans_a;
  if (const Storage held = storage(folded, other);
      held.along == grown && size == 1 && held.ld == 1 && transposition != Transpose::conjugated) {
    transposition = transposition == Transpose::none ? Transpose::transposed : Transpose::none;
    operand(folded, other).ld = whole.k;
  }
  bool batches_follow = true, batches_alternate = true;
  for (const Matrix matrix : {other, Matrix::c, Matrix::d}) {
    const Storage held = storage(folded, matrix);
    const bool counts_lines = held.across == grown;
    batches_follow = batches_follow && held.stride == size * (counts_lines ? held.ld : 1);
    batches_alternate =
        batches_alternate && counts_lines && (size == 1 || held.ld == whole.batch * held.stride);
    if (how == Fold::swapped && (!counts_lines || size == 1)) return std::nullopt;
  }
  if (how == Fold::merged && !batches_follow && !batches_alternate) return std::nullopt;

  for (const Matrix matrix : {other, Matrix::c, Matrix::d}) {
    Operand& layout = operand(folded, matrix);
    if (how == Fold::swapped || !batches_follow) std::swap(layout.ld, layout.stride);
    if (how == Fold::merged) layout.stride = 0;
  }
  size_of(folded, grown) = how == Fold::merged ? size * whole.batch : whole.batch;
  folded.batch = how == Fold::merged ? 1 : size;
  return defect_of(folded).empty() ? std::optional(product) : std::nullopt;
}

class FoldedKind final : public RecipeKind {
 public:
  constexpr FoldedKind() : RecipeKind({"Folded", 1, Method::reshaping, table.parameters()}) {}

  std::vector<Offer> candidates(const Signature& signature, const Resources& /*resources*/) const override {
    for (const Fold how : {Fold::merged, Fold::swapped}) {
      const Plan plan = table.plan(*this, {static_cast<int>(how)});
      const std::optional<Signature> product = inner_product(signature, plan);
      if (product && product->batch < signature.batch) return {{plan}};
    }
    return {};
  }

 private:
  std::optional<Recipe> draft(const Signature& signature, const Plan::Values& values) const override {
    for (const Dimension grown : {Dimension::n, Dimension::m}) {
      const std::optional<BlockProduct> product =
          fold(signature, static_cast<Fold>(table.config(values).fold), grown);
      if (!product) continue;
      Recipe made;
      made.add_product({product->signature, false}, product->places);
      return made;
    }
    return std::nullopt;
  }
};

}  // namespace

const Kind& folded_plans() {
  static constexpr FoldedKind kind;
  return kind;
}

}  // namespace tunable
