#include "shim/device/idle_probe.hpp"

#include <algorithm>
#include <memory>
#include <system_error>
#include <thread>
#include <utility>

#include "shim/base/errand.hpp"
#include "shim/device/module.hpp"
#include "shim/device/resources.hpp"

namespace tunable {
namespace {

// Spares can be loaded only after a wait that succeeded, so they must never run out. Each of the last ones is
// spent only after a pause that is half as long again as the one before: together they last for days.
constexpr std::size_t most_spares = 96, rationed_spares = 32;
constexpr std::chrono::milliseconds first_pause{500};
// So a spare is never spent on a short deadline.
constexpr std::chrono::milliseconds least_patience{400};
// Once a wait has been in vain, the hundreds of stored winners that may follow don't each wait as long.
constexpr std::chrono::milliseconds longest_wait{500}, shortest_wait{2}, impatience_lasts{10000};

// Polls until `is_done` or the deadline, and returns which came first.
template <typename Condition>
bool poll_until(IdleProbe::Deadline deadline, const Condition& is_done) {
  while (!is_done()) {
    if (IdleProbe::Clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  return true;
}

}  // namespace

bool IdleProbe::wait(std::optional<CUstream> callers) {
  const Deadline began = Clock::now();
  const bool is_impatient = began < impatient_until_.load();
  const Deadline deadline = began + (is_impatient ? shortest_wait : longest_wait);
  // A busy stream shows without spending a spare.
  const auto has_drained = [&] {
    const CUresult state = callers ? driver_.cuStreamQuery(*callers) : CUDA_SUCCESS;
    if (state != CUDA_ERROR_NOT_READY) driver_.check(state, "polling the caller's stream");
    return state == CUDA_SUCCESS;
  };
  const bool is_idle = poll_until(deadline, has_drained) && wait_until(deadline);
  if (!is_idle && !is_impatient) impatient_until_ = Clock::now() + impatience_lasts;
  return is_idle;
}

bool IdleProbe::wait_until(Deadline deadline) {
  // A forked child has neither the parent's work on the GPU nor the threads behind the flags.
  if (process_.is_inherited()) return true;
  if (!poll_until(deadline, [&] { return !is_in_use_.exchange(true); })) return false;
  const auto release = [](std::atomic<bool>* flag) { *flag = false; };
  const std::unique_ptr<std::atomic<bool>, decltype(release)> use(&is_in_use_, release);
  if (has_started_ && !probe(deadline)) return false;
  // A load takes 40 us on an idle GPU, but waits for whatever other threads have queued meanwhile. That is a
  // risk of its own, so spares are replaced seldom, and many at a time.
  const Errand::Load watched;
  const std::size_t wanted = spares_.size() > rationed_spares ? 0 : most_spares;
  while (spares_.size() < wanted && (spares_.size() <= rationed_spares / 4 || Clock::now() < deadline))
    spares_.push_back(load_image(driver_, tunable_image_empty));
  pause_ = first_pause;
  paused_until_ = {};
  has_started_ = true;
  return true;
}

bool IdleProbe::probe(Deadline deadline) {
  const auto has_ended = [&] { return !is_unloading_; };
  // An earlier probe says nothing about work that was queued after it began.
  if (!poll_until(deadline, has_ended) || spares_.empty() || Clock::now() < paused_until_) return false;
  start_unloading();
  if (poll_until(std::max(deadline, Clock::now() + least_patience), has_ended)) return true;
  if (spares_.size() < rationed_spares) paused_until_ = Clock::now() + std::exchange(pause_, pause_ * 3 / 2);
  return false;
}

void IdleProbe::start_unloading() {
  const auto unload = [this, spare = spares_.back()] {
    driver_.cuCtxSetCurrent(context_);
    {
      const RelaxedCapture relaxed(driver_);
      driver_.cuModuleUnload(spare);
    }
    is_unloading_ = false;
  };
  is_unloading_ = true;
  try {
    start_quiet_thread(unload);
  } catch (const std::system_error& error) {
    is_unloading_ = false;
    throw CudaError(CUDA_ERROR_OPERATING_SYSTEM, error.what());
  }
  spares_.pop_back();
}

}  // namespace tunable
