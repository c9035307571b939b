#include "shim/dispatch/history.hpp"

#include <algorithm>

namespace tunable {
namespace {

constexpr int most_attempts = 4;

bool is_same_choice(const Decision& x, const Decision& y) {
  return x.reason == y.reason && x.plan == y.plan && x.fallback == y.fallback && x.time_ms == y.time_ms &&
         x.default_ms == y.default_ms && x.style == y.style && x.watches_captures == y.watches_captures &&
         !x.first == !y.first && (!x.first || x.first->plan == y.first->plan);
}

}  // namespace

const Decision& History::publish(Entry& entry, Decision decision, std::uint64_t revisit_at,
                                 std::uint64_t epoch) {
  const std::lock_guard lock(mutex_);
  auto kept = std::ranges::find_if(entry.decisions, [&](const Decision& earlier) {
    // A plan that leaves its algorithm to the library chooses it anew under each set of rules.
    return is_same_choice(earlier, decision) &&
           (!decision.prepared || earlier.prepared->is_like(*decision.prepared));
  });
  if (kept == entry.decisions.end())
    kept = entry.decisions.insert_after(entry.decisions.before_begin(), std::move(decision));
  if (epoch >= entry.epoch) {
    entry.decision.store(&*kept, std::memory_order_release);
    entry.revisit_at = revisit_at;
    entry.epoch.store(epoch, std::memory_order_release);
  }
  return *kept;
}

const Decision& History::give_up(Entry& entry, std::uint64_t epoch) noexcept {
  const std::lock_guard lock(mutex_);
  const Decision* running = entry.decision;
  const bool goes_on = running != nullptr && running->prepared && first_runs_.has_run(entry);
  if (!goes_on) entry.decision = running = &failure_;
  first_runs_.set_apart(entry, *running, epoch);
  entry.revisit_at = Entry::never;
  entry.epoch = epoch;
  return *running;
}

std::shared_ptr<const PreparedPlan> History::prepared_before(const Entry& entry, const Plan& plan) {
  const std::lock_guard lock(mutex_);
  const Decision* running = entry.decision;
  if (running == nullptr || !first_runs_.has_run(entry)) return nullptr;
  if (running->plan != plan && running->first) running = running->first.get();
  return running->plan == plan ? running->prepared : nullptr;
}

std::optional<Decision> History::first_run(const Entry& entry) {
  const std::lock_guard lock(mutex_);
  return first_runs_.find(entry);
}

Decision History::claim_first_run(Entry& entry, const Decision& decision, std::uint64_t epoch) {
  const std::lock_guard lock(mutex_);
  return first_runs_.claim(entry, decision, epoch);
}

void History::set_apart(Entry& entry, const Decision& decision, std::uint64_t epoch) {
  const std::lock_guard lock(mutex_);
  first_runs_.set_apart(entry, decision, epoch);
}

void History::lift_first_runs(std::atomic<std::uint64_t>& epoch) {
  const std::lock_guard lock(mutex_);
  first_runs_.forget_before(++epoch);
}

void History::note_failure(Entry& entry, const TuningAbandoned& abandoned) {
  const std::lock_guard lock(mutex_);
  entry.last_failure = abandoned.reason;
  entry.failed_attempts = abandoned.may_pass ? entry.failed_attempts + 1 : most_attempts;
}

std::optional<Reason> History::lasting_failure(const Entry& entry) {
  const std::lock_guard lock(mutex_);
  return entry.failed_attempts >= most_attempts ? std::optional(entry.last_failure) : std::nullopt;
}

void History::forget_failures_before(Entry& entry, std::uint64_t epoch) {
  const std::lock_guard lock(mutex_);
  if (entry.epoch != epoch) entry.failed_attempts = 0;
}

std::optional<std::string> History::fault_of(const Entry& entry, const Plan& plan) {
  const std::lock_guard lock(mutex_);
  const auto known = entry.faults.find(plan);
  return known != entry.faults.end() ? std::optional(known->second) : std::nullopt;
}

void History::note_fault(Entry& entry, const Plan& plan, const std::string& fault) {
  const std::lock_guard lock(mutex_);
  entry.faults[plan] = fault;
}

std::optional<bool> History::gives_same_bits(const Entry& entry, const BitsQuestion& question) {
  const std::lock_guard lock(mutex_);
  return entry.last_bits_question == question ? std::optional(entry.had_same_bits) : std::nullopt;
}

void History::note_bits(Entry& entry, const BitsQuestion& question, bool are_same) {
  const std::lock_guard lock(mutex_);
  entry.last_bits_question = question;
  entry.had_same_bits = are_same;
}

Ledger& History::ledger_of(const Platform& platform) {
  auto known = learnt_.find(platform);
  if (known == learnt_.end()) known = learnt_.emplace(platform, Learnt{Ledger(platform)}).first;
  Learnt& learnt = known->second;
  learnt.seen =
      archive_.visit_since(platform, learnt.seen, [&](const Winner& row) { learnt.ledger.add(row); });
  return learnt.ledger;
}

}  // namespace tunable
