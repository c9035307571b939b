// Misaligned operands are copied through aligned scratch.
#include <algorithm>

#include "shim/kinds/rewrites/block.hpp"
#include "shim/kinds/rewrites/recipe_kind.hpp"
#include "shim/kinds/rewrites/restaged/recipe.hpp"
#include "shim/plan/parameter_table.hpp"

namespace tunable {
namespace {

constexpr std::size_t most_candidates = 6;
constexpr double step_us = 4;            // To launch one.
constexpr double unsplit_k_a_us = 1000;  // The most that the product of a peeled edge gets through.
constexpr std::int64_t largest_panel = std::int64_t{1} << 40;
constexpr std::string_view edge_names[] = {"keep", "pad", "peel"};

// A `Restaging`, as plans hold it.
struct Config {
  std::int64_t m, n, k, panel_m, panel_n, panel_batch;
};
constexpr auto table = table_of<Config>({{&Config::m, {.name = "m", .words = edge_names}},
                                         {&Config::n, {.name = "n", .words = edge_names}},
                                         {&Config::k, {.name = "k", .words = edge_names}},
                                         {&Config::panel_m, {"panel_m", 0, largest_panel, true}},
                                         {&Config::panel_n, {"panel_n", 0, largest_panel, true}},
                                         {&Config::panel_batch, {"panel_batch", 0, largest_panel, true}}});

Restaging restaging_of(const Plan::Values& values) {
  const auto [m, n, k, panel_m, panel_n, panel_batch] = table.config(values);
  return {static_cast<Edge>(m), static_cast<Edge>(n), static_cast<Edge>(k), panel_m, panel_n, panel_batch};
}

Plan::Values values_of(const Restaging& restaging) {
  const auto& [m, n, k, panel_m, panel_n, panel_batch, only] = restaging;
  return table.values(
      {static_cast<int>(m), static_cast<int>(n), static_cast<int>(k), panel_m, panel_n, panel_batch});
}

struct Costed {
  Restaging restaging;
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

// The restaging cut into the fewest panels that stage at most `room` bytes.
std::optional<Restaging> in_panels(const Signature& signature, const Restaging& edges, std::int64_t room) {
  struct Cut {
    bool m, n, batch;
  };
  std::optional<Costed> best;
  for (const Cut cut : {Cut{false, false, true}, Cut{false, true, false}, Cut{true, false, false},
                        Cut{true, true, false}, Cut{true, true, true}}) {
    if (cut.batch && signature.batch == 1) continue;
    for (std::int64_t panels = 1; 3 * panels < std::int64_t{Recipe::most_steps}; panels += 1 + panels / 8) {
      Restaging tried{edges.m, edges.n, edges.k};
      if (cut.m) tried.panel_m = panel_size(signature.m, panels, granule(signature));
      if (cut.n) tried.panel_n = panel_size(signature.n, panels, granule(signature));
      if (cut.batch) tried.panel_batch = cut.m ? 1 : panel_size(signature.batch, panels, 1);
      // The first panel decides the room, so a restaging of it alone tells quickly whether it fits.
      const auto extent = [](std::int64_t size, std::int64_t panel) {
        return Range{0, panel == 0 ? size : panel};
      };
      Signature first =
          product_in_place(signature, {extent(signature.m, tried.panel_m), extent(signature.n, tried.panel_n),
                                       extent(signature.batch, tried.panel_batch)})
              .signature;
      const std::optional<Recipe> alone = restaged_recipe(first, {edges.m, edges.n, edges.k});
      if (alone && alone->staging > room) continue;

      const std::optional<Recipe> recipe = restaged_recipe(signature, tried);
      if (recipe && recipe->fits_the_copy_kernel() && recipe->staging <= room) {
        if (!best || cost_of(*recipe) < best->cost) best = Costed{tried, cost_of(*recipe)};
        break;
      }
      if (best && static_cast<double>(panels * 4 * mib) > best->cost) break;
    }
  }
  return best ? std::optional(best->restaging) : std::nullopt;
}

class RestagedKind final : public RecipeKind {
 public:
  constexpr RestagedKind() : RecipeKind({"Restaged", 0, Method::realignment, table.parameters()}) {}

  std::string_view defect_of(const Plan::Values& values) const override {
    return restaging_of(values).k == Edge::peel ? "k can't be peeled" : "";
  }

  // Those that copy least. None for a signature that is aligned already.
  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    if (!can_be_realigned(signature)) return {};
    std::vector<Costed> found;
    for (const Edge m : edges_for(signature, Dimension::m)) {
      for (const Edge n : edges_for(signature, Dimension::n)) {
        for (const Edge k : edges_for(signature, Dimension::k)) {
          const std::optional<Restaging> cut = in_panels(signature, {m, n, k}, resources.staging);
          const std::optional<Recipe> made = cut ? restaged_recipe(signature, *cut) : std::nullopt;
          if (cut && made && made->steps.size() > 1) found.push_back({*cut, cost_of(*made)});
        }
      }
    }
    std::ranges::stable_sort(found, {}, &Costed::cost);
    std::vector<Offer> offers;
    for (const Costed& each : found) {
      const bool peels = each.restaging.m == Edge::peel || each.restaging.n == Edge::peel;
      if (offers.size() < most_candidates) {
        offers.push_back({Plan::of(*this, values_of(each.restaging)),
                          peels ? static_cast<double>(signature.k) / unsplit_k_a_us : 0});
      }
    }
    return offers;
  }

  // Smaller panels hold less memory and may stay in the cache. Those that fit the caller's workspace
  // need no scratch at all.
  std::vector<Offer> variations(const Signature& signature, const Plan& best,
                                std::int64_t callers_workspace) const override {
    std::vector<Offer> offers;
    for (const std::int64_t room : {callers_workspace, 128 * mib, 64 * mib, 16 * mib}) {
      const std::optional<Restaging> cut = in_panels(signature, restaging_of(best.values), room);
      if (!cut || values_of(*cut) == best.values) continue;
      if (const std::optional<Recipe> made = restaged_recipe(signature, *cut))
        offers.push_back(
            {Plan::of(*this, values_of(*cut)), step_us * static_cast<double>(made->steps.size())});
    }
    return offers;
  }

 private:
  std::optional<Recipe> draft(const Signature& signature, const Plan::Values& values) const override {
    return can_be_realigned(signature) ? restaged_recipe(signature, restaging_of(values)) : std::nullopt;
  }
};

}  // namespace

const Kind& restaged_plans() {
  static constexpr RestagedKind kind;
  return kind;
}

}  // namespace tunable
