#pragma once

#include <cstdint>

#include "shim/plan/block_shapes.hpp"
#include "shim/tuning/search.hpp"

namespace tunable {

// How an algorithm lays the product out on the GPU, before K is divided.
struct Grid {
  BlockShape tile, cluster;    // Never 0 x 0.
  std::int64_t rows, columns;  // Tiles along m and n, without those that only fill up a cluster.
  std::int64_t blocks;         // Of all batches, in whole clusters.
  std::int64_t slots;          // The multiprocessors that clusters of this size can occupy.
};

Grid grid_of(const SearchProblem& problem, const Algorithm& algorithm);

// A guess at the time, in clock cycles, from waves, tile efficiency, traffic and cluster fit. It is only
// good for ranking: its errors, which differ by GPU and family, are learnt during each search.
// `pipelined`: the family's blocks keep a multiprocessor busy alone, as those that take clusters do.
double estimate_cycles(const SearchProblem& problem, const Algorithm& algorithm, bool pipelined);

}  // namespace tunable
