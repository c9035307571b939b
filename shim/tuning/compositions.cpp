#include "shim/tuning/compositions.hpp"

#include <algorithm>

#include "shim/model/block.hpp"

namespace tunable {
namespace {

// An interleaved product with fewer columns than this reads A too often for what it computes.
constexpr std::int64_t fewest_interleaved_columns = 128;

struct Costed {
  Plan plan;
  double cost;  // In bytes copied.
};

// A launch takes about as long as copying 4 MiB.
double cost_of(const Recipe& recipe) {
  return static_cast<double>(recipe.bytes_copied()) + static_cast<double>(recipe.steps.size() * 4 * mib);
}

std::vector<Edge> edges_for(const Signature& signature, Dimension dimension) {
  const auto breaks = [&](Matrix matrix) {
    const Storage held = storage(signature, matrix);
    return held.along == dimension && held.width * held.element_bytes % fast_alignment != 0;
  };
  // The fast kernels take ragged lines in their inputs, but not in D.
  if (breaks(Matrix::d)) return {Edge::peel, Edge::pad};
  if (!breaks(Matrix::a) && !breaks(Matrix::b)) return {Edge::keep};
  if (dimension == Dimension::k) return {Edge::keep, Edge::pad};
  return {Edge::keep, Edge::peel, Edge::pad};
}

// Whole tiles in every panel but the last, where the size allows.
std::int64_t panel_size(std::int64_t size, std::int64_t panels, std::int64_t least) {
  const std::int64_t even = divide_up(size, panels);
  const std::int64_t panel = round_up(even, least == 1 ? 1 : even >= 2048 ? 256 : even >= 512 ? 128 : least);
  return panel >= size ? 0 : panel;
}

}  // namespace

std::optional<Plan> in_panels(const Signature& signature, const Restaging& edges, std::int64_t room) {
  struct Cut {
    bool m, n, batch;
  };
  std::optional<Costed> best;
  for (const Cut cut : {Cut{false, false, true}, Cut{false, true, false}, Cut{true, false, false},
                        Cut{true, true, false}, Cut{true, true, true}}) {
    if (cut.batch && signature.batch == 1) continue;
    for (std::int64_t panels = 1; 3 * panels < std::int64_t{Recipe::most_steps}; panels += 1 + panels / 8) {
      Plan plan{PlanKind::restaged, std::nullopt, {edges.m, edges.n, edges.k}};
      if (cut.m) plan.restaging.panel_m = panel_size(signature.m, panels, granule(signature));
      if (cut.n) plan.restaging.panel_n = panel_size(signature.n, panels, granule(signature));
      if (cut.batch) plan.restaging.panel_batch = cut.m ? 1 : panel_size(signature.batch, panels, 1);
      // The first panel decides the room, so a restaging of it alone tells quickly whether it fits.
      const auto extent = [](std::int64_t size, std::int64_t panel) {
        return Range{0, panel == 0 ? size : panel};
      };
      Signature first = product_in_place(signature, {extent(signature.m, plan.restaging.panel_m),
                                                     extent(signature.n, plan.restaging.panel_n),
                                                     extent(signature.batch, plan.restaging.panel_batch)})
                            .signature;
      const std::optional<Recipe> alone = restaged_recipe(first, {edges.m, edges.n, edges.k});
      if (alone && alone->staging > room) continue;

      const std::optional<Recipe> recipe = recipe_for(signature, plan);
      if (recipe && recipe->staging <= room) {
        if (!best || cost_of(*recipe) < best->cost) best = Costed{plan, cost_of(*recipe)};
        break;
      }
      if (best && static_cast<double>(panels * 4 * mib) > best->cost) break;
    }
  }
  return best ? std::optional(best->plan) : std::nullopt;
}

std::vector<Plan> compositions(const Signature& signature, std::int64_t room) {
  if (!can_be_composed(signature)) return {};
  std::vector<Costed> found;
  for (const Edge m : edges_for(signature, Dimension::m)) {
    for (const Edge n : edges_for(signature, Dimension::n)) {
      for (const Edge k : edges_for(signature, Dimension::k)) {
        const std::optional<Plan> plan = in_panels(signature, {m, n, k}, room);
        const std::optional<Recipe> recipe = plan ? recipe_for(signature, *plan) : std::nullopt;
        if (recipe && recipe->steps.size() > 1) found.push_back({*plan, cost_of(*recipe)});
      }
    }
  }
  std::stable_sort(found.begin(), found.end(), [](const auto& x, const auto& y) { return x.cost < y.cost; });
  constexpr std::size_t most_restagings = 6;
  std::vector<Plan> plans;
  for (const Costed& each : found) {
    if (plans.size() < most_restagings) plans.push_back(each.plan);
  }

  if (line_alignment(signature, Matrix::d) == fast_alignment) return plans;
  for (const std::int32_t grain : {16, 32, 64, 128}) {
    const Plan plan{PlanKind::interleaved, std::nullopt, {}, grain};
    const std::optional<Recipe> recipe = recipe_for(signature, plan);
    if (recipe && recipe->staging <= room && recipe->main_product().n >= fewest_interleaved_columns) {
      plans.push_back(plan);
    }
  }
  return plans;
}

}  // namespace tunable
