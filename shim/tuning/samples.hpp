#pragma once

#include <span>

namespace tunable {

double quantile(std::span<const double> samples, double fraction);
inline double median(std::span<const double> samples) { return quantile(samples, 0.5); }

// Whether a challenger is faster by `min_gain` and beyond doubt, from times taken in pairs, back to back.
bool beats(std::span<const double> challenger, std::span<const double> holder, double min_gain);

}  // namespace tunable
