#include <algorithm>
#include <set>

#include "shim/tuning/search_inquiry.hpp"

namespace tunable {
namespace {

// 1, unless the settings have refused every unsplit algorithm.
std::int32_t plainest_split(const Inquiry& inquiry) {
  std::set<std::uint32_t> counts;  // Unsigned, so that stream-K comes last.
  for (const auto& [algorithm, time] : inquiry.answers()) counts.insert(algorithm.splitk);
  return counts.empty() ? 1 : static_cast<std::int32_t>(*counts.begin());
}

void ask_about_family(Inquiry& inquiry, const AlgorithmFamily& family, std::int32_t split) {
  Algorithm algorithm = with_split(
      {.id = family.id, .swizzle = swizzles_of(family).front(), .inner = inner_shapes_of(family).front()},
      split);
  const std::vector<std::int32_t> clusters = clusters_of(family);
  for (const std::int32_t tile : family.tiles) {
    algorithm.tile = tile;
    for (const std::int32_t stages : family.stages) {
      algorithm.stages = stages;
      for (algorithm.custom = 0; algorithm.custom <= family.custom_max; ++algorithm.custom) {
        if (inquiry.spent()) return;
        for (const std::int32_t cluster : clusters) {
          algorithm.cluster = cluster;
          const Algorithm dictated = inquiry.as_dictated(algorithm);
          if (inquiry.accepts(dictated)) inquiry.ask(dictated);
        }
      }
    }
  }
}

void ask_about_variations(Inquiry& inquiry, const AlgorithmFamily& family, Algorithm algorithm) {
  for (const std::int32_t count : inquiry.splits(family, algorithm)) {
    for (const std::int32_t swizzle : swizzles_of(family)) {
      algorithm.swizzle = swizzle;
      inquiry.ask(with_split(algorithm, count));
    }
  }
}

// Every kernel and cluster shape asked about so far, the fastest first, without split and swizzle.
std::vector<Algorithm> bases(const Inquiry& inquiry) {
  std::vector<Algorithm> asked = inquiry.ranking();
  for (const auto& [algorithm, time] : inquiry.answers()) {
    if (!time) asked.push_back(algorithm);
  }
  std::vector<Algorithm> ordered;
  std::set<Algorithm> seen;
  for (Algorithm algorithm : asked) {
    algorithm.swizzle = 0;
    if (seen.insert(with_split(algorithm, 1)).second) ordered.push_back(with_split(algorithm, 1));
  }
  return ordered;
}

}  // namespace

void search_brute_force(Inquiry& inquiry) {
  search_guided(inquiry);

  // The fastest families first, and last those that have given nothing, which can take seconds to enumerate.
  std::vector<AlgorithmFamily> families = inquiry.families();
  const std::vector<Algorithm> leaders = inquiry.ranking();
  std::ranges::stable_sort(families, {}, [&](const AlgorithmFamily& family) {
    return std::ranges::find(leaders, family.id, &Algorithm::id) - leaders.begin();
  });
  const std::int32_t split = plainest_split(inquiry);
  for (const AlgorithmFamily& family : families) ask_about_family(inquiry, family, split);

  const std::vector<Algorithm> ordered = bases(inquiry);
  // Inner shapes multiply the space by five, so they come last.
  for (const bool plain : {true, false}) {
    for (Algorithm base : ordered) {
      if (inquiry.spent()) return;
      const auto family = std::ranges::find(families, base.id, &AlgorithmFamily::id);
      if (family == families.end()) continue;
      for (const std::int32_t inner : inner_shapes_of(*family)) {
        base.inner = inner;
        ask_about_variations(inquiry, *family, base);
        if (plain) break;
      }
    }
  }
}

}  // namespace tunable
