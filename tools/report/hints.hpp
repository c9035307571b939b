// Advice on slow products.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shim/plan/winner.hpp"
#include "shim/problem/floor.hpp"

namespace tunable::report {

// What the application or the settings could change to make this product faster. `file` holds the winner, if
// it isn't empty.
std::vector<std::string> hints_for(const Winner& winner, const Platform& platform,
                                   const std::optional<Peaks>& peaks, const std::string& file);

// What NUMERICS=emulate would be likely to save of one call. 0 if it doesn't apply, or would gain little.
double saved_by_emulation_ms(const Winner& winner, const Platform& platform,
                             const std::optional<Peaks>& peaks);

}  // namespace tunable::report
