// Estimates what the shim did to the length of a run.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>

#include "shim/dispatch/decision_table.hpp"
#include "shim/dispatch/statistics.hpp"

namespace tunable {

// GPU time that a plan saves shortens a run only while the host waits for the GPU, and the shim's own time
// lengthens it only while the GPU waits for the host. So in a process that writes a statistics file, a sample
// of the calls is timed and asks whether its stream has drained. Takes no lock and allocates nothing.
class Meter {
 public:
  using Clock = std::chrono::steady_clock;

  // What was seen just before a plan was launched.
  struct Glance {
    std::optional<std::uint64_t> capture;
    double weight = 0;  // The calls that this one stands for; 0 if it isn't in the sample.
    std::optional<Clock::time_point> idle_at;
  };

  // Around the shim's own part of a call. Only a process that takes samples calls the first.
  void enter() noexcept;
  void leave() noexcept {
    if (thread_.entered != Clock::time_point()) [[unlikely]]
      add_own_time();
  }
  // The shim has answered the next call's query, which saves as much as its part of that call takes.
  static void waive_next_call() noexcept { thread_.is_waived = true; }
  // In place of `leave`, for a call that had no decision.
  void add_wait(Clock::duration wait) noexcept;

  static Glance before_plan(const Call& call, const Decision& decision, bool takes_samples) noexcept;
  void after_plan(const Glance& glance, const Decision& decision) noexcept;

  Effect effect(double tuning_ms) const;
  // While no other thread calls.
  void clear();

 private:
  // A plan that was launched on an idle stream. What it saved depends on when the next call comes.
  struct Unsettled {
    double weight, time_us, default_us;
    Clock::time_point at;
  };
  struct OfThread {
    Clock::time_point entered;
    std::uint64_t random;
    Unsettled unsettled;
    bool is_waived;
  };
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local OfThread thread_{};

  static bool draws(double chance) noexcept;
  void add_own_time() noexcept;

  // Times are microseconds.
  struct alignas(64) Sums {
    std::atomic<double> gpu_saved, in_hits, in_waits, longest_wait, graphs_save, latest_graph_saves,
        most_of_a_graph;
    std::atomic<double> sampled_calls, idle_calls, sampled_gain, kept_gain, launches_saved;
    std::atomic<std::uint64_t> stalls, graphs, next_capture;
  };
  Sums sums_{};
};

}  // namespace tunable
