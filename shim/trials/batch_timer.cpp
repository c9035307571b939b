#include "shim/trials/batch_timer.hpp"

#include <chrono>
#include <cmath>

#include "shim/base/format.hpp"

namespace tunable {
namespace {

using Clock = std::chrono::steady_clock;
using Microseconds = std::chrono::duration<double, std::micro>;

constexpr double longest_delay_us = 5000;
constexpr double longest_spacer_us = 8;  // An H100 takes under 2.
constexpr int spacers_in_a_sample = 24, spacer_samples = 3;

}  // namespace

BatchTimer::BatchTimer(Gpu& gpu, CUstream stream)
    : gpu_(gpu), stream_(stream), spacers_(gpu, stream), start_(gpu.driver()), end_(gpu.driver()) {}

std::optional<double> BatchTimer::time(int runs, int launches, Company company, const Run& run) {
  if (!spacer_us_) spacer_us_ = calibrate();
  const std::optional<double> time_us = time_batch(runs, launches, company, run);
  if (!time_us || company != Company::behind_a_kernel) return time_us;
  return std::max(*time_us - *spacer_us_, *time_us / 4);
}

// Winners outlive the run that finds them, so a debugger or a sanitizer mustn't choose any.
double BatchTimer::calibrate() {
  if (launches_block()) throw TuningAbandoned(Reason::instrumented, "launches wait for their kernels");
  double least_us = INFINITY;
  for (int sample = 0; sample < spacer_samples; ++sample) {
    const auto nothing = [](CUstream, int) { return true; };
    least_us =
        std::min(least_us, time_batch(spacers_in_a_sample, 0, Company::behind_a_kernel, nothing).value_or(0));
  }
  if (least_us > longest_spacer_us)
    throw TuningAbandoned(Reason::instrumented,
                          format("a kernel that does next to nothing takes {:.1f} us", least_us));
  return least_us;
}

// A short delay may be over because this thread was held up, but not ever longer ones.
bool BatchTimer::launches_block() {
  const Driver& driver = gpu_.driver();
  for (const double delay_us : {100.0, 2e3, 40e3}) {
    start_after(delay_us);
    const bool has_ended = driver.cuEventQuery(start_.get()) == CUDA_SUCCESS;
    driver.check(driver.cuStreamSynchronize(stream_), "running a delay");
    if (!has_ended) return false;
  }
  return true;
}

void BatchTimer::start_after(double delay_us) {
  const Driver& driver = gpu_.driver();
  driver.check(launch_probe(gpu_, kernels::Delay{static_cast<std::int64_t>(1000 * delay_us)}, 1, stream_),
               "launching the delay");
  driver.check(driver.cuEventRecord(start_.get(), stream_), "recording an event");
}

std::optional<double> BatchTimer::time_batch(int runs, int launches, Company company, const Run& run) {
  const int used_lanes = company == Company::side_by_side ? std::min(runs, lanes) : 1;
  const Driver& driver = gpu_.driver();
  for (int attempt = 0;; ++attempt) {
    // The batch queues up behind a delay, so that the gaps between its launches are the GPU's and not the
    // host's.
    const double delay_us =
        std::min(20 + (runs * (launches + 0.5) + 2 * (used_lanes - 1)) * launch_us_ * (1 << attempt),
                 longest_delay_us);
    start_after(delay_us);
    for (int lane = 1; lane < used_lanes; ++lane)
      driver.check(driver.cuStreamWaitEvent(gpu_.trial_stream(lane), start_.get(), 0), "starting a lane");
    const Clock::time_point began = Clock::now();
    Microseconds in_runs{};
    bool ran = true;
    for (int done = 0; done < runs && ran; ++done) {
      if (company == Company::behind_a_kernel) spacers_.launch();
      const Clock::time_point before = Clock::now();
      ran = run(gpu_.trial_stream(done % used_lanes), done % used_lanes);
      in_runs += Clock::now() - before;
    }
    for (int lane = 1; lane < used_lanes; ++lane) {
      driver.check(driver.cuEventRecord(end_.get(), gpu_.trial_stream(lane)), "recording an event");
      driver.check(driver.cuStreamWaitEvent(stream_, end_.get(), 0), "joining a lane");
    }
    const double queueing_us = Microseconds(Clock::now() - began).count();
    const bool was_late = driver.cuEventQuery(start_.get()) == CUDA_SUCCESS;
    driver.check(driver.cuEventRecord(end_.get(), stream_), "recording an event");
    driver.check(driver.cuStreamSynchronize(stream_), "running a trial");
    if (!ran) return std::nullopt;
    host_us_ = in_runs.count() / runs;

    float milliseconds = 0;
    driver.check(driver.cuEventElapsedTime(&milliseconds, start_.get(), end_.get()), "reading a time");
    const double batch_us = 1000.0 * milliseconds;
    const bool waited_for_host = was_late && queueing_us > delay_us + 0.7 * batch_us;
    if (runs == 1 || !waited_for_host || attempt == 2 || delay_us == longest_delay_us ||
        queueing_us > 4 * delay_us + longest_delay_us) {
      return std::max(batch_us, 0.001) / runs;
    }
    launch_us_ = std::min(launch_us_ * 1.1, 30.0);
  }
}

}  // namespace tunable
