#include "tools/report/paired_times.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <vector>

namespace tunable::report {

Spread spread_of(std::span<const double> samples) {
  const auto count = static_cast<double>(samples.size());
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  double squares = 0;
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  const auto [least, most] = std::ranges::minmax(samples);
  return {mean, count > 1 ? std::sqrt(squares / (count - 1)) : 0, least, most};
}

Saving paired_saving(std::span<const double> before, std::span<const double> after) {
  std::vector<double> savings;
  std::ranges::transform(before, after, std::back_inserter(savings), std::minus<>());
  const Spread spread = savings.empty() ? Spread{} : spread_of(savings);
  if (savings.size() < fewest_pairs) return {spread.mean, std::numeric_limits<double>::infinity()};
  const auto pairs = static_cast<double>(savings.size());
  const double critical_t = quantile(boost::math::students_t(pairs - 1), (1 + confidence) / 2);
  return {spread.mean, critical_t * spread.deviation / std::sqrt(pairs)};
}

}  // namespace tunable::report
