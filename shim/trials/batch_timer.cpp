#include "shim/trials/batch_timer.hpp"

#include <chrono>

namespace tunable {
namespace {

using Clock = std::chrono::steady_clock;
using Microseconds = std::chrono::duration<double, std::micro>;

constexpr double longest_delay_us = 5000;
constexpr int spacers_in_a_sample = 24, spacer_samples = 3;

}  // namespace

BatchTimer::BatchTimer(Gpu& gpu, CUstream stream)
    : gpu_(gpu), stream_(stream), spacers_(gpu, stream), start_(gpu.driver()), end_(gpu.driver()) {}

std::optional<double> BatchTimer::time(int runs, int launches, const std::function<bool()>& run) {
  for (int sample = spacer_us_ ? spacer_samples : 0; sample < spacer_samples; ++sample) {
    const double alone_us = time_with_spacers(spacers_in_a_sample, 0, [] { return true; }).value_or(0);
    spacer_us_ = std::min(spacer_us_.value_or(alone_us), alone_us);
  }
  const std::optional<double> paired_us = time_with_spacers(runs, launches, run);
  if (!paired_us) return std::nullopt;
  return std::max(*paired_us - spacer_us_.value_or(0), *paired_us / 4);
}

std::optional<double> BatchTimer::time_with_spacers(int runs, int launches,
                                                    const std::function<bool()>& run) {
  const Driver& driver = gpu_.driver();
  for (int attempt = 0;; ++attempt) {
    // The batch queues up behind a delay, so that the gaps between its launches are the GPU's and not the
    // host's.
    const double delay_us =
        std::min(20 + runs * (launches + 0.5) * launch_us_ * (1 << attempt), longest_delay_us);
    driver.check(launch_probe(gpu_, kernels::Delay{static_cast<std::int64_t>(1000 * delay_us)}, 1, stream_),
                 "launching the delay");
    driver.check(driver.cuEventRecord(start_.get(), stream_), "recording an event");
    const Clock::time_point began = Clock::now();
    Microseconds in_runs{};
    bool ran = true;
    for (int done = 0; done < runs && ran; ++done) {
      spacers_.launch();
      const Clock::time_point before = Clock::now();
      ran = run();
      in_runs += Clock::now() - before;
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
