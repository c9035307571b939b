#pragma once

#include <string>

#include "shim/dispatch/statistics.hpp"

namespace tunable::control {

// The runtime's, with the most called signature first.
Statistics sorted_statistics();

// The object that docs/c-api.md describes.
std::string stats_json(bool has_exited);

}  // namespace tunable::control
