#include "shim/tuning/samples.hpp"

#include <algorithm>
#include <vector>

namespace tunable {

double quantile(std::span<const double> samples, double fraction) {
  std::vector<double> sorted(samples.begin(), samples.end());
  std::sort(sorted.begin(), sorted.end());
  const double position = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const std::size_t above = std::min(below + 1, sorted.size() - 1);
  return sorted[below] + (position - static_cast<double>(below)) * (sorted[above] - sorted[below]);
}

bool beats(std::span<const double> challenger, std::span<const double> holder, double min_gain) {
  // Drift moves both times of a pair alike, so it cancels in their ratio.
  std::vector<double> ratios;
  for (std::size_t i = 0; i < std::min(challenger.size(), holder.size()); ++i) {
    ratios.push_back(holder[i] / challenger[i]);
  }
  if (ratios.empty() || median(ratios) < 1 + min_gain) return false;

  // A sign test at three standard deviations assumes nothing about the noise, but needs nine pairs.
  // Fewer must all show a gain that no noise of an undisturbed GPU explains.
  const auto pairs = static_cast<double>(ratios.size());
  if (pairs < 9) return *std::min_element(ratios.begin(), ratios.end()) >= 1.1 + min_gain;
  const auto wins =
      static_cast<double>(std::count_if(ratios.begin(), ratios.end(), [](double r) { return r > 1; }));
  const double lead = 2 * wins - pairs;
  return lead > 0 && lead * lead >= 9 * pairs;
}

}  // namespace tunable
