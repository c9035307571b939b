#pragma once

#include <optional>

#include "shim/problem/floor.hpp"
#include "tools/formats/run_statistics.hpp"

namespace tunable::report {

// For the platform of a results file, which holds no clocks. They come from a run on that platform, or else
// from the data sheets of the commonest GPUs.
std::optional<Peaks> known_peaks(Platform platform, const RunStatistics& statistics);

}  // namespace tunable::report
