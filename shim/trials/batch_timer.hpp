#pragma once

#include <functional>
#include <optional>

#include "shim/trials/probe_launch.hpp"
#include "shim/tuning/trials.hpp"

namespace tunable {

// Times runs in the company that a model gives them. It uses streams alone: while any stream is being
// captured, the application's other threads can't synchronise the device. Members throw CudaError.
class BatchTimer {
 public:
  static constexpr int lanes = 8;  // The streams of `Company::side_by_side`.

  // Queues one run on a stream. Runs in different lanes may overlap. False if it didn't run.
  using Run = std::function<bool(CUstream stream, int lane)>;

  BatchTimer(Gpu& gpu, CUstream stream);

  // GPU microseconds for one of `runs`, which makes about `launches` launches. Nothing if one didn't run.
  // Throws TuningAbandoned where times wouldn't be the GPU's.
  std::optional<double> time(int runs, int launches, Company company, const Run& run);

  // To queue one run of the last batch.
  double latest_host_us() const { return host_us_; }

 private:
  double calibrate();
  bool launches_block();
  void start_after(double delay_us);
  std::optional<double> time_batch(int runs, int launches, Company company, const Run& run);

  Gpu& gpu_;
  CUstream stream_;
  const Spacers spacers_;
  const TimingEvent start_, end_;
  std::optional<double> spacer_us_;
  double host_us_ = 0;
  double launch_us_ = 8;  // What the host is allowed for one launch.
};

}  // namespace tunable
