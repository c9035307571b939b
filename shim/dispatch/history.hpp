#pragma once

#include <map>
#include <mutex>

#include "shim/dispatch/decision_table.hpp"
#include "shim/dispatch/first_runs.hpp"
#include "shim/store/archive.hpp"

namespace tunable {

// What the process has run, tried and failed at, which later decisions depend on. Any thread may call it.
class History {
 public:
  explicit History(Archive& archive) : archive_(archive) {}

  // Leaves the decision in the entry, for the calls before number `revisit_at`.
  const Decision& publish(Entry& entry, Decision decision, std::uint64_t revisit_at, std::uint64_t epoch);
  // After deciding has thrown: keeps what the entry runs, or else Default, until the next epoch.
  const Decision& give_up(Entry& entry, std::uint64_t epoch) noexcept;

  // Null unless the entry runs this plan, and no control call has come since it first ran.
  std::shared_ptr<const PreparedPlan> prepared_before(const Entry& entry, const Plan& plan);

  // As `FirstRuns` has them.
  std::optional<Decision> first_run(const Entry& entry);
  Decision claim_first_run(Entry& entry, const Decision& decision, std::uint64_t epoch);
  void set_apart(Entry& entry, const Decision& decision, std::uint64_t epoch);
  // Starts a new epoch, in which no signature has run yet.
  void lift_first_runs(std::atomic<std::uint64_t>& epoch);

  // Gives `use` the ledger of the entry's platform, with the archive's rows so far, under the mutex.
  template <typename Use>
  auto with_ledger(const Entry& entry, const Use& use) {
    const std::lock_guard lock(mutex_);
    return use(ledger_of(entry.device.platform));
  }

  void note_failure(Entry& entry, const TuningAbandoned& abandoned);
  std::optional<Reason> lasting_failure(const Entry& entry);
  void forget_failures_before(Entry& entry, std::uint64_t epoch);

  // Nothing until the plan has been checked.
  std::optional<std::string> fault_of(const Entry& entry, const Plan& plan);
  void note_fault(Entry& entry, const Plan& plan, const std::string& fault);

  // The answer of the last comparison with the first run's bits, if that was the same question.
  std::optional<bool> gives_same_bits(const Entry& entry, const BitsQuestion& question);
  void note_bits(Entry& entry, const BitsQuestion& question, bool are_same);

  // Never held while tuning. Taken before the archive's, and held across fork().
  std::mutex& mutex() { return mutex_; }

 private:
  struct Learnt {
    Ledger ledger;
    std::size_t seen = 0;  // Of the archive's rows.
  };

  Ledger& ledger_of(const Platform& platform);

  Archive& archive_;
  std::mutex mutex_;
  std::map<Platform, Learnt> learnt_;
  FirstRuns first_runs_;
  const Decision failure_{Reason::internal_error};
};

}  // namespace tunable
