// Offline tuning, from arguments to exit status.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "shim/options/settings.hpp"
#include "tools/formats/problems.hpp"

namespace tunable::offline {

struct TuneArguments {
  std::vector<std::string> inputs, parameters;
  Assumptions assumptions;
  std::vector<int> devices;  // Empty: all.
  std::string log, cublas;
  std::int64_t timeout_s = 120;
  bool pending = false, retune = false, alone = false, quiet = false;
  Settings settings;
  bool budget_is_set = false, results_are_named = false;
};

// `tunable tune`. Returns the exit status, or throws with the cause.
int run_tune(TuneArguments arguments);

}  // namespace tunable::offline
