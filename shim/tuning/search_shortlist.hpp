#pragma once

#include <vector>

#include "shim/tuning/search_state.hpp"

namespace tunable {

// An algorithm that the catalog accepts, and what is expected of it before anything is timed.
struct EstimatedAlgorithm {
  Algorithm algorithm;
  double cycles = 0;
  bool favoured = false;  // Its family is likely to hold the winner.
};

// Listing an algorithm takes a few checks, and a check about two microseconds.
struct ShortlistSize {
  std::size_t tiles, pipelined_algorithms;  // Of one family.
  bool trusts_suggestions;                  // Whether they may rule the other families out.
};

// What has been asked about so far, and the most promising algorithms of each family that isn't ruled out,
// found with a bounded number of checks. A small family is listed whole.
std::vector<EstimatedAlgorithm> shortlist(SearchState& state, const ShortlistSize& size);

}  // namespace tunable
