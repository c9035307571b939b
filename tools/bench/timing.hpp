#pragma once

#include <functional>
#include <vector>

#include "tools/bench/application.hpp"

namespace tunable::bench {

// Makes one call, on the operand set of this number. Throws if the library refuses.
using Caller = std::function<void(int set)>;

// Microseconds for one call, in each round.
using Samples = std::vector<double>;

// How to spend some time on calls of a known length.
struct Schedule {
  int calls;  // In one sample: whole turns through the operand sets.
  int rounds;

  static Schedule of(double total_us, std::size_t contenders, double call_us, int sets, int fewest_rounds);
};

// A first idea of a call's time, from the host's clock.
double rough_time_us(const Application& application, const Caller& caller);

// GPU time, by replaying a graph of each caller's calls. The order changes with every round.
std::vector<Samples> time_as_graphs(const Application& application, const std::vector<Caller>& callers,
                                    Schedule schedule);

// The host's time until the last of a run of plain calls has finished.
std::vector<Samples> time_eagerly(const Application& application, const std::vector<Caller>& callers,
                                  Schedule schedule);

}  // namespace tunable::bench
