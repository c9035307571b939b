// What the shim did to the length of a run.
#pragma once

#include <vector>

#include "tools/formats/run_statistics.hpp"

namespace tunable::report {

// Processes that follow each other add up. Of those that run side by side, as ranks do, the greatest counts.
struct NetEffect {
  double wall_ms = 0;  // While any process ran; 0 if some statistics don't say.
  double tuning_ms = 0, saved_ms = 0, host_ms = 0;

  double gain_ms() const { return saved_ms - host_ms; }  // Of a run that needn't tune.
  double net_ms() const { return gain_ms() - tuning_ms; }
};

NetEffect net_effect_of(std::vector<ProcessTimes> processes);

}  // namespace tunable::report
