#include "shim/tuning/search_cost.hpp"

#include <algorithm>
#include <cmath>

#include "shim/problem/floor.hpp"
#include "shim/problem/geometry.hpp"

namespace tunable {
namespace {

// Round figures that fit timings from an H100. Rates are for one multiprocessor and one cycle.
constexpr double shared_memory_bytes = 110, cache_bytes = 40, memory_bytes = 12;
constexpr double launch_cycles = 5000, wave_cycles = 850, cycles_an_output = 0.06;
constexpr double reduction_cycles = 3500, cycles_a_split = 16, cycles_a_partial_sum = 0.5;
constexpr double stream_k_waves = 0.15;  // What evening out the last wave costs.

double real(std::int64_t value) { return static_cast<double>(value); }

// Work that overlaps takes a little longer than its longest part.
double overlapped(double first, double second) {
  return std::sqrt(std::sqrt(first * first * first * first + second * second * second * second));
}

}  // namespace

Grid grid_of(const SearchProblem& problem, const Algorithm& algorithm) {
  const Signature& signature = problem.signature;
  Grid grid{tile_shape(algorithm.tile), cluster_shape(algorithm.cluster)};
  // Kernels without a tile are mostly made for products with a vector.
  if (grid.tile.m == 0) grid.tile = signature.m >= signature.n ? BlockShape{32, 4} : BlockShape{4, 32};
  if (grid.cluster.m == 0) grid.cluster = {1, 1};
  grid.rows = divide_up(signature.m, grid.tile.m);
  grid.columns = divide_up(signature.n, grid.tile.n);
  grid.blocks =
      round_up(grid.rows, grid.cluster.m) * round_up(grid.columns, grid.cluster.n) * signature.batch;

  std::int64_t usable = std::max(problem.platform.multiprocessors, 1);
  if (signature.sm_target > 0) usable = std::min<std::int64_t>(usable, signature.sm_target);
  // A cluster stays within one group of multiprocessors, and the groups' sizes don't divide evenly.
  const std::int64_t size = grid.cluster.m * grid.cluster.n;
  grid.slots = std::max(size, round_down(size > 2 ? usable * 11 / 12 : usable, size));
  return grid;
}

double estimate_cycles(const SearchProblem& problem, const Algorithm& algorithm, bool pipelined) {
  const Signature& signature = problem.signature;
  const Grid grid = grid_of(problem, algorithm);
  const std::int64_t splits = std::max(algorithm.splitk, 1);
  const double element = real(bytes_of(signature.a.type));
  const double processors = std::max(problem.platform.multiprocessors, 1);
  const double batch = real(signature.batch);

  // One block's step along K. Oblong tiles feed the tensor cores badly, and the blocks of older
  // families hide their latency only behind each other.
  const double waves = algorithm.splitk < 0 ? real(grid.blocks) / real(grid.slots) + stream_k_waves
                                            : real(divide_up(grid.blocks * splits, grid.slots));
  const auto [narrow, wide] = std::minmax(grid.tile.m, grid.tile.n);
  const double area = narrow * wide;
  const double oblong = pipelined ? 1 + 0.04 * std::clamp(real(wide) / narrow - 3, 0.0, 10.0) : 1;
  double step = overlapped(oblong * area / arithmetic_rate(signature, problem.platform),
                           1 + (narrow + wide) * element / shared_memory_bytes);
  if (!pipelined) step *= 1 + 12 / (waves * std::sqrt(area));
  const double depth = real(round_up(divide_up(signature.k, splits), pipelined ? 64 : 8));
  const double computing = waves * (depth * step + area * cycles_an_output + wave_cycles);

  // A is read once for each column of clusters and B for each row: a cluster's blocks share their loads.
  const double reads = real(signature.m) * real(divide_up(grid.columns, grid.cluster.n)) +
                       real(signature.n) * real(divide_up(grid.rows, grid.cluster.m));
  const double from_cache = reads * real(signature.k) * batch * element / (cache_bytes * processors);
  const double from_memory = bytes_moved(signature) / (memory_bytes * processors);

  const double cycles =
      launch_cycles + overlapped(overlapped(computing, from_cache), from_memory) + 0.035 * from_cache;
  if (splits == 1) return cycles;
  const double outputs = real(signature.m) * real(signature.n) * batch;
  return cycles + reduction_cycles +
         real(splits) * (cycles_a_split + outputs * cycles_a_partial_sum / processors);
}

}  // namespace tunable
