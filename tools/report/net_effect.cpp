#include "tools/report/net_effect.hpp"

#include <algorithm>

namespace tunable::report {
namespace {

// The greatest sum over processes of which no two overlap. They are in the order of their ends.
double greatest_chain(const std::vector<ProcessTimes>& processes, double ProcessTimes::*time) {
  std::vector<double> best{0};  // By the number of processes considered.
  for (auto process = processes.begin(); process != processes.end(); ++process) {
    const auto overlapping = std::ranges::upper_bound(processes.begin(), process, process->started_ms, {},
                                                      &ProcessTimes::ended_ms);
    best.push_back(std::max(best.back(), best[overlapping - processes.begin()] + (*process).*time));
  }
  return best.back();
}

double time_covered(std::vector<ProcessTimes> processes) {
  std::ranges::sort(processes, {}, &ProcessTimes::started_ms);
  double covered = 0, until = 0;
  for (const ProcessTimes& process : processes) {
    if (process.wall_ms <= 0) return 0;
    covered += std::max(0.0, process.ended_ms() - std::max(until, process.started_ms));
    until = std::max(until, process.ended_ms());
  }
  return covered;
}

}  // namespace

NetEffect net_effect_of(std::vector<ProcessTimes> processes) {
  // A plan that the user insists on may be slower than Default.
  for (ProcessTimes& process : processes) process.host_ms -= std::min(process.saved_ms, 0.0);
  std::ranges::sort(processes, {}, &ProcessTimes::ended_ms);
  return {time_covered(processes), greatest_chain(processes, &ProcessTimes::tuning_ms),
          greatest_chain(processes, &ProcessTimes::saved_ms),
          greatest_chain(processes, &ProcessTimes::host_ms)};
}

}  // namespace tunable::report
