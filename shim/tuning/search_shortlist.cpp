#include "shim/tuning/search_shortlist.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "shim/tuning/search_cost.hpp"

namespace tunable {
namespace {

constexpr std::int32_t single_block_cluster = 2;
constexpr std::size_t most_tiles = 80;  // Of one family.
constexpr std::size_t most_kernels_a_tile = 24;
constexpr std::int32_t common_customs = 8;        // Custom options from here on are looked at last.
constexpr std::int64_t checks_to_give_up = 4000;  // On a family that has accepted nothing.
constexpr std::int64_t most_checks = 12000;       // For each step of one family's survey.

// Finds out what one family accepts.
class Survey {
 public:
  Survey(Inquiry& inquiry, const AlgorithmFamily& family) : inquiry_(inquiry), family_(family) {
    list_launches();
    const std::vector<std::int32_t> tiles = tiles_by_promise();
    find_kernels(tiles, 0, std::min(family.custom_max, common_customs - 1));
    find_kernels(tiles, common_customs, family.custom_max);
  }

  bool pipelined() const { return !clusters_.empty() && *clusters_.rbegin() > single_block_cluster; }

  // About `count` accepted algorithms, those with the lowest estimates.
  std::vector<Prospect> best(std::size_t count) {
    std::vector<Prospect> layouts;
    for (const auto& [tile, kernels] : kernels_) {
      for (const std::int32_t cluster : clusters_) add_layouts(tile, cluster, pipelined(), layouts);
    }
    std::ranges::stable_sort(layouts, {}, &Prospect::cycles);
    const std::vector<std::int32_t> swizzles = swizzles_of(family_);
    std::vector<Prospect> found;
    const std::int64_t limit = inquiry_.checks() + most_checks;
    for (const Prospect& layout : layouts) {
      if (found.size() >= count || inquiry_.checks() > limit) break;
      for (Algorithm algorithm : kernels_[layout.algorithm.tile]) {
        algorithm.cluster = layout.algorithm.cluster;
        for (const std::int32_t swizzle : swizzles) {
          algorithm.swizzle = swizzle;
          algorithm = inquiry_.as_dictated(with_split(algorithm, layout.algorithm.splitk));
          if (inquiry_.accepts(algorithm)) found.push_back({algorithm, layout.cycles});
        }
      }
    }
    return found;
  }

 private:
  // A kernel exists if it is accepted in one of a few plain ways. The settings may refuse the plainest.
  void list_launches() {
    std::vector<std::int32_t> splits = {family_.only_splits.empty() ? 1 : family_.only_splits.front()};
    if (std::ranges::all_of(inquiry_.answers(),
                            [](const auto& answer) { return answer.first.divides_k(); })) {
      const std::int32_t known = inquiry_.answers().empty() ? 2 : inquiry_.answers().begin()->first.splitk;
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
                   std::vector<Prospect>& layouts) const {
    const Algorithm unsplit{.id = family_.id, .tile = tile, .cluster = cluster};
    for (const std::int32_t count : inquiry_.splits(family_, unsplit)) {
      const Algorithm algorithm = with_split(unsplit, count);
      layouts.push_back({algorithm, estimate_cycles(inquiry_.problem(), algorithm, pipelined)});
    }
  }

  std::vector<std::int32_t> tiles_by_promise() const {
    std::multimap<double, std::int32_t> ranked;
    for (const std::int32_t tile : family_.tiles) {
      std::vector<Prospect> layouts;
      for (const std::int32_t cluster : {2, 3, 5, 9}) add_layouts(tile, cluster, true, layouts);
      ranked.emplace(std::ranges::min(layouts, {}, &Prospect::cycles).cycles, tile);
    }
    std::vector<std::int32_t> tiles;
    for (const auto& entry : ranked) tiles.push_back(entry.second);
    return tiles;
  }

  void find_kernels(const std::vector<std::int32_t>& tiles, std::int32_t first_custom,
                    std::int32_t last_custom) {
    const std::int64_t start = inquiry_.checks();
    for (const std::int32_t tile : tiles) {
      if (kernels_.size() >= most_tiles && !kernels_.contains(tile)) continue;
      for (std::int32_t custom = first_custom; custom <= last_custom; ++custom) {
        for (const std::int32_t stages : family_.stages) {
          if (inquiry_.checks() - start > (kernels_.empty() ? checks_to_give_up : most_checks)) return;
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
      if (!inquiry_.accepts(inquiry_.as_dictated(kernel))) continue;
      std::vector<Algorithm>& siblings = kernels_[tile];
      if (siblings.size() < most_kernels_a_tile) siblings.push_back(kernel);
      if (siblings.size() == 1) try_clusters(kernel);
      return;
    }
  }

  void try_clusters(Algorithm kernel) {
    for (const std::int32_t cluster : clusters_of(family_)) {
      kernel.cluster = cluster;
      if (!clusters_.contains(cluster) && inquiry_.accepts(inquiry_.as_dictated(kernel)))
        clusters_.insert(cluster);
    }
  }

  Inquiry& inquiry_;
  const AlgorithmFamily& family_;
  std::vector<Algorithm> launches_;
  std::map<std::int32_t, std::vector<Algorithm>> kernels_;  // By tile.
  std::set<std::int32_t> clusters_;
};

}  // namespace

std::vector<Prospect> shortlist(Inquiry& inquiry) {
  std::vector<Prospect> prospects;
  std::set<std::int32_t> pipelined;
  for (const AlgorithmFamily& family : inquiry.families()) {
    if (inquiry.spent()) break;
    Survey survey(inquiry, family);
    if (survey.pipelined()) pipelined.insert(family.id);
    const bool suggested = std::ranges::count(inquiry.suggestions(), family.id, &Algorithm::id) > 0;
    // The library suggests from the families that suit the GPU, but overlooks the newest, which take
    // clusters.
    const bool favoured = suggested || survey.pipelined();
    for (Prospect prospect : survey.best(survey.pipelined() ? 2500 : suggested ? 400 : 150)) {
      prospect.favoured = favoured;
      if (!inquiry.answers().contains(prospect.algorithm)) prospects.push_back(prospect);
    }
  }
  for (const auto& [algorithm, time] : inquiry.answers()) {
    prospects.push_back(
        {algorithm, estimate_cycles(inquiry.problem(), algorithm, pipelined.contains(algorithm.id)), true});
  }
  return prospects;
}

}  // namespace tunable
