#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "shim/tuning/search_shortlist.hpp"

namespace tunable {

// The natural logarithm of a positive number, to six digits. The preloaded library has no libm.
double logarithm(double value);

// What is believed about the time of each prospect: its estimate, corrected by the measured times of
// those that resemble it. A Gaussian process over the logarithm of the time, updated a sample at a time.
class Forecast {
 public:
  explicit Forecast(const std::vector<Prospect>& prospects);

  // `noise` is the standard deviation of `log_time`.
  void learn(std::size_t prospect, double log_time, double noise);

  double mean(std::size_t prospect) const { return means_[prospect] + level_; }
  double deviation(std::size_t prospect) const;

 private:
  struct Traits {
    Algorithm algorithm;
    float tile_m, tile_n, cluster_m, cluster_n, split;  // Logarithms.
  };
  static float covariance(const Traits& first, const Traits& second);

  std::vector<Traits> traits_;
  std::vector<double> means_, variances_;
  std::vector<std::vector<float>> factors_;  // For each sample, its column of the Cholesky factor.
  double level_ = 0;                         // From cycles to microseconds; set by the first sample.
};

}  // namespace tunable
