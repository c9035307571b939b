#pragma once

#include <functional>
#include <optional>

#include "shim/trials/probe_launch.hpp"

namespace tunable {

// Times runs as a model makes them, each behind an ordinary kernel. Back to back, products overlap each other
// in ways that they can't there, and other plans would win. Members throw CudaError.
class BatchTimer {
 public:
  BatchTimer(Gpu& gpu, CUstream stream);

  // GPU microseconds for one of `runs`, which makes about `launches` launches. Nothing if `run` returns
  // false.
  std::optional<double> time(int runs, int launches, const std::function<bool()>& run);

  // To queue one run of the last batch.
  double latest_host_us() const { return host_us_; }

 private:
  std::optional<double> time_with_spacers(int runs, int launches, const std::function<bool()>& run);

  Gpu& gpu_;
  CUstream stream_;
  const Spacers spacers_;
  const TimingEvent start_, end_;
  std::optional<double> spacer_us_;
  double host_us_ = 0;
  double launch_us_ = 8;  // What the host is allowed for one launch.
};

}  // namespace tunable
