#pragma once

#include <string>
#include <vector>

#include "tools/bench/application.hpp"

namespace tunable::bench {

// Host time for one call, in nanoseconds.
struct Overhead {
  std::string api, situation;
  double direct_ns = 0, hooked_ns = 0;
  double added_ns = 0,
         uncertainty_ns = 0;  // The median difference of paired batches, and twice its standard error.
  std::string error;
};

// Calls through the shim against the same calls straight to the library. `folder` takes a file of plans.
std::vector<Overhead> measure_host_overhead(const Application& application, const std::string& folder,
                                            double measure_ms);

}  // namespace tunable::bench
