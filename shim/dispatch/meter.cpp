#include "shim/dispatch/meter.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include "shim/plan/kind.hpp"

namespace tunable {
namespace {

constexpr double calls_in_a_sample = 64;
constexpr double saving_in_a_sample_us = 256;  // Plans that save more are sampled more often.
constexpr double longest_own_us = 20;          // A hit that takes longer was interrupted.
constexpr double longest_gap_us = 250;  // A host that takes longer to come back has waited for the GPU.
// What a call of the library costs the host, in launches of a built-in kernel. Fitted to PyTorch on an H100.
constexpr double library_launch = 3.4;

double microseconds(Meter::Clock::duration duration) {
  return std::chrono::duration<double, std::micro>(duration).count();
}

void add(std::atomic<double>& sum, double part) { sum.fetch_add(part, std::memory_order_relaxed); }

// Returns whether it did.
template <typename Value>
bool raise(std::atomic<Value>& most, Value value) {
  for (Value known = most; known < value;) {
    if (most.compare_exchange_weak(known, value)) return true;
  }
  return false;
}

// On an idle stream, only the part of Default's time that would have outlasted the host's next steps counts.
double gain_before(double gap_us, double time_us, double default_us) {
  return std::max(0.0, default_us - std::max(time_us, std::min(gap_us, longest_gap_us)));
}

}  // namespace

// A model's calls come in cycles, which a fixed period could fall in step with.
bool Meter::draws(double chance) noexcept {
  thread_.random = Hash().add(thread_.random).value();
  return static_cast<double>(thread_.random >> 11) < chance * 0x1p53;
}

void Meter::enter() noexcept {
  if (thread_.unsettled.weight > 0) {
    const auto [weight, time_us, default_us, at] = std::exchange(thread_.unsettled, {});
    add(sums_.kept_gain, weight * (gain_before(microseconds(Clock::now() - at), time_us, default_us) -
                                   gain_before(longest_gap_us, time_us, default_us)));
  }
  const bool is_timed = !std::exchange(thread_.is_waived, false) && draws(1 / calls_in_a_sample);
  thread_.entered = is_timed ? Clock::now() : Clock::time_point();
}

void Meter::add_own_time() noexcept {
  const double own_us = microseconds(Clock::now() - std::exchange(thread_.entered, {}));
  add(sums_.in_hits, calls_in_a_sample * std::min(own_us, longest_own_us));
}

void Meter::add_wait(Clock::duration wait) noexcept {
  thread_.entered = {};
  add(sums_.in_waits, microseconds(wait));
  raise(sums_.longest_wait, microseconds(wait));
  if (microseconds(wait) > 1000 * Effect::stall_ms) ++sums_.stalls;
}

Meter::Glance Meter::before_plan(const Call& call, const Decision& decision, bool takes_samples) noexcept {
  Glance glance{call.capture()};
  const double chance =
      std::min(1.0, 1 / calls_in_a_sample + std::abs(decision.gain_us()) / saving_in_a_sample_us);
  if (glance.capture || !takes_samples || !draws(chance)) return glance;
  glance.weight = 1 / chance;
  if (call.stream_has_drained()) glance.idle_at = Clock::now();
  return glance;
}

void Meter::after_plan(const Glance& glance, const Decision& decision) noexcept {
  const double gain_us = decision.gain_us(), weight = glance.weight;
  if (glance.capture) {
    // Captures are numbered as they begin, and several threads may add to one.
    if (raise(sums_.next_capture, *glance.capture + 1)) {
      ++sums_.graphs;
      sums_.latest_graph_saves = 0;
    }
    add(sums_.graphs_save, gain_us);
    if (sums_.next_capture == *glance.capture + 1)
      raise(sums_.most_of_a_graph, sums_.latest_graph_saves += gain_us);
    return;
  }
  add(sums_.gpu_saved, gain_us);
  if (weight == 0) return;
  add(sums_.sampled_calls, weight);
  add(sums_.sampled_gain, weight * gain_us);
  if (!glance.idle_at) return add(sums_.kept_gain, weight * gain_us);

  add(sums_.idle_calls, weight);
  if (decision.plan.kind().traits.method == Method::built_in) {
    const double launch_us = std::min(microseconds(Clock::now() - *glance.idle_at), longest_own_us);
    add(sums_.launches_saved,
        weight * launch_us * (library_launch / decision.prepared->needs().launches - 1));
  }
  add(sums_.kept_gain, weight * gain_before(longest_gap_us, decision.time_us, decision.default_us));
  thread_.unsettled = {weight, decision.time_us, decision.default_us, *glance.idle_at};
}

Effect Meter::effect(double tuning_ms) const {
  Effect effect{.gpu_saved_ms = sums_.gpu_saved / 1000,
                .stalls = sums_.stalls,
                .longest_wait_ms = sums_.longest_wait / 1000,
                .graphs = sums_.graphs,
                .graphs_save_ms = sums_.graphs_save / 1000,
                .most_of_a_graph_ms = sums_.most_of_a_graph / 1000};
  if (sums_.sampled_calls > 0) effect.idle_share = sums_.idle_calls / sums_.sampled_calls;
  const double kept = sums_.sampled_gain > 0 ? std::clamp(sums_.kept_gain / sums_.sampled_gain, 0.0, 1.0) : 1;
  effect.saved_ms = kept * effect.gpu_saved_ms + sums_.launches_saved / 1000;
  effect.host_ms =
      std::max(0.0, sums_.in_waits / 1000 - tuning_ms) + effect.idle_share.value_or(1) * sums_.in_hits / 1000;
  return effect;
}

void Meter::clear() {
  std::construct_at(&sums_);
  thread_ = {};
}

}  // namespace tunable
