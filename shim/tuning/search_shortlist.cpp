#include "shim/tuning/search_shortlist.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "shim/tuning/search_cost.hpp"

namespace tunable {
namespace {

constexpr std::int32_t single_block_cluster = 2;
constexpr std::size_t most_kernels_a_tile = 24;
constexpr std::int32_t common_customs = 8;        // Custom options from here on are looked at last.
constexpr std::int64_t checks_to_give_up = 4000;  // On a family that has accepted nothing.
constexpr std::int64_t most_checks = 12000;       // For each step of one family's survey.

// Finds out what one family accepts.
class Survey {
 public:
  Survey(SearchState& state, const AlgorithmFamily& family, std::size_t most_tiles)
      : state_(state), family_(family), most_tiles_(most_tiles) {
    list_launches();
    const std::vector<std::int32_t> tiles = tiles_by_promise();
    find_kernels(tiles, 0, std::min(family.custom_max, common_customs - 1));
    find_kernels(tiles, common_customs, family.custom_max);
  }

  bool pipelined() const { return !clusters_.empty() && *clusters_.rbegin() > single_block_cluster; }

  // About `count` accepted algorithms, those with the lowest estimates.
  std::vector<EstimatedAlgorithm> best(std::size_t count) {
    std::vector<EstimatedAlgorithm> layouts;
    for (const auto& [tile, kernels] : kernels_) {
      for (const std::int32_t cluster : clusters_) add_layouts(tile, cluster, pipelined(), layouts);
    }
    std::ranges::stable_sort(layouts, {}, &EstimatedAlgorithm::cycles);
    const std::vector<std::int32_t> swizzles = swizzles_of(family_);
    std::vector<EstimatedAlgorithm> found;
    const std::int64_t limit = state_.checks() + most_checks;
    for (const EstimatedAlgorithm& layout : layouts) {
      if (found.size() >= count || state_.checks() > limit) break;
      for (Algorithm algorithm : kernels_[layout.algorithm.tile]) {
        algorithm.cluster = layout.algorithm.cluster;
        for (const std::int32_t swizzle : swizzles) {
          algorithm.swizzle = swizzle;
          algorithm = state_.as_dictated(with_split(algorithm, layout.algorithm.splitk));
          if (state_.accepts(algorithm)) found.push_back({algorithm, layout.cycles});
        }
      }
    }
    return found;
  }

 private:
  // A kernel exists if it is accepted in one of a few plain ways. The settings may refuse the plainest.
  void list_launches() {
    std::vector<std::int32_t> splits = {family_.only_splits.empty() ? 1 : family_.only_splits.front()};
    if (std::ranges::all_of(state_.answers(), [](const auto& answer) { return answer.first.divides_k(); })) {
      const std::int32_t known = state_.answers().empty() ? 2 : state_.answers().begin()->first.splitk;
      if (family_.can_split || known < 0) splits.push_back(known);
    }
    const std::vector<std::int32_t> clusters = clusters_of(family_);
    for (const std::int32_t split : splits) {
      for (std::size_t index = 0; index < std::min<std::size_t>(clusters.size(), 2); ++index) {
        launches_.push_back(with_split({.id = family_.id,
                                        .cluster = clusters[index],
                                        .swizzle = swizzles_of(family_).front(),
                                        .inner = inner_shapes_of(family_).front()},
                                       split));
      }
    }
  }

  void add_layouts(std::int32_t tile, std::int32_t cluster, bool pipelined,
                   std::vector<EstimatedAlgorithm>& layouts) const {
    const Algorithm unsplit{.id = family_.id, .tile = tile, .cluster = cluster};
    for (const std::int32_t count : state_.splits(family_, unsplit)) {
      const Algorithm algorithm = with_split(unsplit, count);
      layouts.push_back({algorithm, estimate_cycles(state_.problem(), algorithm, pipelined)});
    }
  }

  std::vector<std::int32_t> tiles_by_promise() const {
    std::multimap<double, std::int32_t> ranked;
    for (const std::int32_t tile : family_.tiles) {
      std::vector<EstimatedAlgorithm> layouts;
      for (const std::int32_t cluster : {2, 3, 5, 9}) add_layouts(tile, cluster, true, layouts);
      ranked.emplace(std::ranges::min(layouts, {}, &EstimatedAlgorithm::cycles).cycles, tile);
    }
    std::vector<std::int32_t> tiles;
    for (const auto& entry : ranked) tiles.push_back(entry.second);
    return tiles;
  }

  void find_kernels(const std::vector<std::int32_t>& tiles, std::int32_t first_custom,
                    std::int32_t last_custom) {
    const std::int64_t start = state_.checks();
    for (const std::int32_t tile : tiles) {
      if (kernels_.size() >= most_tiles_ && !kernels_.contains(tile)) continue;
      for (std::int32_t custom = first_custom; custom <= last_custom; ++custom) {
        for (const std::int32_t stages : family_.stages) {
          if (state_.checks() - start > (kernels_.empty() ? checks_to_give_up : most_checks)) return;
          try_kernel(tile, stages, custom);
        }
      }
    }
  }

  void try_kernel(std::int32_t tile, std::int32_t stages, std::int32_t custom) {
    for (Algorithm kernel : launches_) {
      kernel.tile = tile;
      kernel.stages = stages;
      kernel.custom = custom;
      if (!state_.accepts(state_.as_dictated(kernel))) continue;
      std::vector<Algorithm>& siblings = kernels_[tile];
      if (siblings.size() < most_kernels_a_tile) siblings.push_back(kernel);
      if (siblings.size() == 1) try_clusters(kernel);
      return;
    }
  }

  void try_clusters(Algorithm kernel) {
    for (const std::int32_t cluster : clusters_of(family_)) {
      kernel.cluster = cluster;
      if (!clusters_.contains(cluster) && state_.accepts(state_.as_dictated(kernel)))
        clusters_.insert(cluster);
    }
  }

  SearchState& state_;
  const AlgorithmFamily& family_;
  const std::size_t most_tiles_;
  std::vector<Algorithm> launches_;
  std::map<std::int32_t, std::vector<Algorithm>> kernels_;  // By tile.
  std::set<std::int32_t> clusters_;
};

}  // namespace

std::vector<EstimatedAlgorithm> shortlist(SearchState& state, const ShortlistSize& size) {
  std::vector<EstimatedAlgorithm> shortlisted;
  std::set<std::int32_t> pipelined;
  const auto is_suggested = [&](std::int32_t id) {
    return std::ranges::count(state.suggestions(), id, &Algorithm::id) > 0;
  };
  // In the recorded timings, no other family comes within a tenth of the persistent one where that is
  // suggested.
  const bool skips_the_rest = size.trusts_suggestions && is_suggested(Algorithm::persistent_family);
  for (const AlgorithmFamily& family : state.families()) {
    if (state.spent()) break;
    const bool suggested = is_suggested(family.id);
    if (skips_the_rest && !suggested) continue;
    Survey survey(state, family, size.tiles);
    if (survey.pipelined()) pipelined.insert(family.id);
    // The library suggests from the families that suit the GPU, but overlooks the newest, which take
    // clusters.
    const bool favoured = suggested || survey.pipelined();
    for (EstimatedAlgorithm estimated : survey.best(survey.pipelined() ? size.pipelined_algorithms
                                                    : suggested        ? 400
                                                                       : 150)) {
      estimated.favoured = favoured;
      if (!state.answers().contains(estimated.algorithm)) shortlisted.push_back(estimated);
    }
  }
  for (const auto& [algorithm, time] : state.answers()) {
    shortlisted.push_back(
        {algorithm, estimate_cycles(state.problem(), algorithm, pipelined.contains(algorithm.id)), true});
  }
  return shortlisted;
}

}  // namespace tunable
