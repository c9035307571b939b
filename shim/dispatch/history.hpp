#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "shim/dispatch/decision_table.hpp"
#include "shim/store/archive.hpp"

namespace tunable {

// What the process has run and learnt, which later decisions depend on. Any thread may call it.
//
// What a signature ran first fixes its bits and its graph nodes. Contexts of one platform share that, so that
// replicas on identical GPUs agree.
class History {
 public:
  History(Archive& archive, const DecisionTable& table) : archive_(archive), table_(table) {}

  // Leaves the decision in the entry, for the calls before number `revisit_at`.
  const Decision& publish(Entry& entry, Decision decision, std::uint64_t revisit_at, std::uint64_t epoch);
  // After deciding has thrown: keeps what the entry runs, or else Default, until the next epoch.
  const Decision& give_up(Entry& entry, std::uint64_t epoch) noexcept;

  // Null unless the entry runs this plan, and no control call has come since it first ran.
  std::shared_ptr<const PreparedPlan> prepared_before(const Entry& entry, const Plan& plan);

  bool ran_first(const Entry& entry, const Plan& plan);
  // Makes `decision` the first run unless there is one. Returns that, unprepared, if it has another plan.
  std::optional<Decision> claim_first_run(Entry& entry, const Decision& decision, std::uint64_t epoch);
  // For a context that can't run what the others do, and has run nothing yet.
  void set_apart(Entry& entry, const Decision& decision, std::uint64_t epoch);
  // Starts a new epoch, in which no signature has run yet.
  void lift_first_runs(std::atomic<std::uint64_t>& epoch);

  // For the entries' guarded members.
  template <typename Use>
  auto locked(const Use& use) {
    const std::lock_guard lock(mutex_);
    return use();
  }
  // The ledger of the entry's platform, with the archive's rows so far. It is guarded too.
  Ledger& ledger_of(const Entry& entry);

  // Never held while tuning. Taken before the archive's, and held across fork().
  std::mutex& mutex() { return mutex_; }

 private:
  struct Learnt {
    Ledger ledger;
    std::size_t seen = 0;  // Of the archive's rows.
  };

  bool has_run(const Entry& entry) const { return entry.first_run.epoch >= valid_from_; }
  const FirstRun* first_run(const Entry& entry) const;

  Archive& archive_;
  const DecisionTable& table_;
  std::mutex mutex_;
  std::map<Platform, Learnt> learnt_;
  std::vector<std::uint64_t> sites_;  // Those that have run anything.
  std::uint64_t valid_from_ = 1;
  const Decision failure_{Reason::internal_error};
};

}  // namespace tunable
