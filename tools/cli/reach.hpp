#pragma once

#include <string>
#include <vector>

#include "tools/cli/child_process.hpp"

namespace tunable::cli {

struct Reach {
  bool reached = false;
  std::string text;  // What was seen, or why nothing was.
};

// Runs the command under the shim, which tunes and records nothing, and watches what its processes load.
Reach check_reach(const std::vector<std::string>& command, Variables changes);

}  // namespace tunable::cli
