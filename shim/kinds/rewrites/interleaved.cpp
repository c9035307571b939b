// When only D's leading dimension is misaligned, every P-th column of D is misaligned by the same amount.
// Skipping a few rows makes each such class of columns an aligned matrix with P times the leading
// dimension, so P fast products write D where it lies and nothing large is copied. One more product
// covers the few rows at the top and the bottom.
#include <algorithm>
#include <bit>
#include <numeric>

#include "shim/kinds/library/algorithm.hpp"
#include "shim/kinds/rewrites/block.hpp"
#include "shim/kinds/rewrites/recipe_kind.hpp"
#include "shim/plan/parameter_table.hpp"

namespace tunable {
namespace {

// The bytes that each product's lines of D are aligned to.

struct Config {
  std::int64_t grain;  // The bytes to which the products are aligned.
};
constexpr auto table = table_of<Config>({{&Config::grain, {"grain", 1, 256}}});

// A product with fewer columns than this reads A too often for what it computes.
constexpr std::int64_t fewest_columns = 128;

bool suits(const Signature& whole) {
  const Storage a = storage(whole, Matrix::a);
  const Storage b = storage(whole, Matrix::b);
  // Rows are computed twice where the products overlap, so C must not be read.
  return can_be_realigned(whole) && whole.batch == 1 && whole.beta == BetaClass::zero &&
         whole.d.order == Order::column && whole.d.alignment == fast_alignment && a.across == Dimension::m &&
         b.across == Dimension::n && line_alignment(whole, Matrix::a) == fast_alignment &&
         line_alignment(whole, Matrix::b) == fast_alignment;
}

// The first and the last `rows` rows, as two batches of one product.
void add_edges(const Signature& whole, std::int64_t rows, Recipe& recipe) {
  BlockProduct edges = product_in_place(whole, {{0, rows}, {0, whole.n}, {0, 1}});
  Signature& signature = edges.signature;
  const std::int64_t apart = whole.m - rows;
  signature.batch = 2;
  signature.a.stride = apart * whole.a.ld;
  signature.c.stride = signature.d.stride = apart;
  if (uses_bias(whole.epilogue)) signature.bias_stride = apart;
  recipe.add_product({signature, true}, edges.places);
}

std::optional<Recipe> interleaved_recipe(const Signature& whole, std::int64_t grain) {
  if (!suits(whole) || grain < fast_alignment || grain > 128 ||
      !std::has_single_bit(static_cast<std::uint64_t>(grain))) {
    return std::nullopt;
  }
  const std::int64_t period = grain / bytes_of(whole.d.type);  // Rows from one aligned address to the next.
  const std::int64_t classes = period / std::gcd(whole.d.ld % period, period);
  const std::int64_t edge_rows = period + granule(whole);
  if (classes == 1 || whole.m < 2 * edge_rows || whole.n < classes) return std::nullopt;

  Recipe recipe;
  add_edges(whole, edge_rows, recipe);
  const std::int64_t rows = round_down(whole.m - (period - 1), granule(whole));
  const auto first_row = [&](std::int64_t column) {
    return (period - column * whole.d.ld % period) % period;
  };

  // Each class needs the bias from its own first row on, at an aligned address.
  const std::int64_t bias_bytes = uses_bias(whole.epilogue) ? bytes_of(bias_type_of(whole)) : 0;
  const std::int64_t bias_pitch = round_up(rows * bias_bytes, workspace_alignment);
  const std::int64_t row_step = period / classes;
  if (bias_bytes != 0) {
    recipe.staging = classes * bias_pitch;
    recipe.steps.emplace_back(CopyStep{{{{Place::bias},
                                         {Place::staging},
                                         row_step * bias_bytes,
                                         0,
                                         bias_pitch,
                                         0,
                                         rows * bias_bytes,
                                         rows * bias_bytes,
                                         classes,
                                         classes,
                                         1}}});
  }

  for (std::int64_t column = 0; column < classes; ++column) {
    const std::int64_t columns = divide_up(whole.n - column, classes);
    BlockProduct part = product_in_place(whole, {{first_row(column), rows}, {column, columns}, {0, 1}});
    part.signature.b.ld *= classes;
    part.signature.d.ld *= classes;
    part.signature.c = part.signature.d;
    if (bias_bytes != 0) {
      part.places.bias = {Place::staging, first_row(column) / row_step * bias_pitch};
      part.signature.side_alignment[Side::bias] = fast_alignment;
    }
    recipe.add_product({part.signature, false}, part.places);
  }
  return recipe;
}

bool makes_unsafe_product(const Recipe& recipe, const Resources& resources) {
  return std::ranges::any_of(recipe.products, [&](const Recipe::Product& product) {
    return library_may_overread(product.signature, resources);
  });
}

class InterleavedKind final : public RecipeKind {
 public:
  constexpr InterleavedKind() : RecipeKind({"Interleaved", 0, Method::realignment, table.parameters()}) {}

  std::string_view defect_of(const Plan::Values& values) const override {
    return std::has_single_bit(static_cast<std::uint64_t>(table.config(values).grain))
               ? ""
               : "grain must be a power of two";
  }

  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    if (line_alignment(signature, Matrix::d) == fast_alignment) return {};
    std::vector<Offer> offers;
    for (const std::int64_t grain : {16, 32, 64, 128}) {
      const std::optional<Recipe> made = recipe(signature, table.values({grain}));
      if (made && !makes_unsafe_product(*made, resources) && made->staging <= resources.staging &&
          made->main_product().n >= fewest_columns)
        offers.push_back({table.plan(*this, {grain})});
    }
    return offers;
  }

 private:
  std::optional<Recipe> draft(const Signature& signature, const Plan::Values& values) const override {
    return interleaved_recipe(signature, table.config(values).grain);
  }
};

}  // namespace

const Kind& interleaved_plans() {
  static constexpr InterleavedKind kind;
  return kind;
}

}  // namespace tunable
