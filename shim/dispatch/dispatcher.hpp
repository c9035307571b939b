#pragma once

#include <atomic>

#include "shim/base/log.hpp"
#include "shim/dispatch/call_counts.hpp"
#include "shim/dispatch/deliberation.hpp"
#include "shim/dispatch/meter.hpp"
#include "shim/dispatch/shortcuts.hpp"
#include "shim/options/options.hpp"

namespace tunable {

// Runs each understood call once, as its decision says, and counts what became of it.
class Dispatcher {
 public:
  // `on_progress` is told now and then that the statistics have changed.
  Dispatcher(const Options& options, Archive& archive, void (*on_progress)())
      : options_(options), shared_{archive, {archive, table_}}, on_progress_(on_progress) {}

  // With a decision in force this takes no lock and allocates nothing.
  Status dispatch(Call& call) noexcept;

  // True if a call with this fingerprint is known to run as it is. It has then been counted, and the door
  // forwards it.
  bool takes_shortcut(Hash fingerprint) noexcept {
    Entry* entry = shortcuts_.find(fingerprint);
    const Decision* decision = entry != nullptr ? decision_in_force(*entry) : nullptr;
    if (decision == nullptr || !decision->only_forwards()) [[unlikely]]
      return false;
    entry->standing.calls.fetch_add(1, std::memory_order_relaxed);
    calls_.add(decision->reason);
    meter_.leave();
    return true;
  }

  // For a call that the door forwards by itself.
  void count(Reason reason) noexcept {
    const bool is_first = calls_.add(reason);
    if (is_first || log::is_open(log::Channel::trace)) [[unlikely]]
      tell_of_passing(reason, is_first);
  }

  // The same under any settings. False if the call is to fail instead. `name` is its entry point's.
  bool let_pass(Reason reason, const char* name, const Settings& settings) noexcept;

  // For an explicit control call: the next call of each signature decides afresh, whatever it ran before.
  void reconsider();
  // It looks for a winner again, but keeps its bits and nodes.
  void look_again() { ++epoch_; }

  Statistics statistics();
  Meter& meter() { return meter_; }

  std::mutex& mutex() { return shared_.history.mutex(); }
  // In the child of a fork: the parent's calls aren't its own.
  void start_afresh();

 private:
  struct Ran {
    Reason reason;
    Status status;
  };

  // For the entry's next call; null if that has to decide afresh.
  const Decision* decision_in_force(const Entry& entry) const {
    const bool holds =
        entry.epoch.load(std::memory_order_acquire) == epoch_.load(std::memory_order_acquire) &&
        entry.standing.calls.load(std::memory_order_relaxed) + 1 <
            entry.revisit_at.load(std::memory_order_relaxed);
    return holds ? entry.decision.load(std::memory_order_acquire) : nullptr;
  }

  [[gnu::cold]] void tell_of_passing(Reason reason, bool is_first) noexcept;
  [[gnu::cold, gnu::noinline]] Status dispatch_unknown(Call& call) noexcept;
  [[gnu::noinline]] Status decide_and_run(Call& call, Entry& entry, std::uint64_t ordinal) noexcept;
  Status run(Call& call, Entry& entry, const Decision& in_force) noexcept;
  Status forward(Call& call, Reason reason, const PreparedPlan* in_order = nullptr) noexcept;
  Status run_without_entry(Call& call, Reason reason) noexcept;
  static Ran run_default(Call& call, const PreparedPlan* in_order, Reason reason,
                         const Settings& settings) noexcept;
  static Ran launch(Call& call, const Entry& entry, const Decision& decision,
                    const Settings& settings) noexcept;
  [[gnu::cold, gnu::noinline]] static Ran launch_observed(Call& call, const Entry& entry,
                                                          const Decision& decision,
                                                          const Settings& settings) noexcept;

  const Options& options_;
  std::atomic<std::uint64_t> epoch_{1};
  Meter meter_;
  CallCounts calls_;
  DecisionTable table_;
  Shortcuts shortcuts_;
  Deliberation::Shared shared_;
  void (*const on_progress_)();
};

}  // namespace tunable
