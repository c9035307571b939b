#pragma once

#include <string>
#include <vector>

#include "shim/model/environment.hpp"
#include "tools/cli/child_process.hpp"
#include "tools/cli/run_statistics.hpp"

namespace tunable::cli {

// What a child with these changes to its variables will read.
Environment settings_with(const Variables& changes);

struct ShimmedRun {
  Ending ending;
  RunStatistics statistics;
};

// Runs a command with the library preloaded, and sums the statistics that its processes leave.
ShimmedRun run_shimmed(const std::vector<std::string>& command, Variables changes);

}  // namespace tunable::cli
