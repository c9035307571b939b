#include "shim/dispatch/history.hpp"

#include <algorithm>

namespace tunable {
namespace {

bool is_same_choice(const Decision& x, const Decision& y) {
  return x.reason == y.reason && x.plan == y.plan && x.fallback == y.fallback && x.time_us == y.time_us &&
         x.default_us == y.default_us && x.style == y.style && x.watches_captures == y.watches_captures &&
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
  const bool goes_on = running != nullptr && running->prepared && has_run(entry);
  if (!goes_on) entry.decision = running = &failure_;
  if (!has_run(entry)) entry.first_run = {running->unprepared(), epoch, true};
  entry.revisit_at = Entry::never;
  entry.epoch = epoch;
  return *running;
}

std::shared_ptr<const PreparedPlan> History::prepared_before(const Entry& entry, const Plan& plan) {
  const std::lock_guard lock(mutex_);
  const Decision* running = entry.decision;
  if (running == nullptr || !has_run(entry)) return nullptr;
  if (running->plan != plan && running->first) running = running->first.get();
  return running->plan == plan ? running->prepared : nullptr;
}

const FirstRun* History::first_run(const Entry& entry) const {
  if (has_run(entry)) return &entry.first_run;
  for (const std::uint64_t site : sites_) {
    if (site == entry.site || ((site ^ entry.site) & Call::site_variant) != 0) continue;
    const Entry* other = table_.find(site, entry.signature);
    if (other != nullptr && has_run(*other) && !other->first_run.is_apart &&
        other->device.platform == entry.device.platform)
      return &other->first_run;
  }
  return nullptr;
}

bool History::ran_first(const Entry& entry, const Plan& plan) {
  const std::lock_guard lock(mutex_);
  const FirstRun* first = first_run(entry);
  return first != nullptr && first->decision.plan == plan;
}

std::optional<Decision> History::claim_first_run(Entry& entry, const Decision& decision,
                                                 std::uint64_t epoch) {
  const std::lock_guard lock(mutex_);
  const FirstRun* first = first_run(entry);
  if (first != nullptr && first->decision.plan != decision.plan) return first->decision;
  // A thread that decided under the settings of before a control call binds nobody.
  if (epoch < valid_from_ || has_run(entry)) return std::nullopt;
  if (std::ranges::count(sites_, entry.site) == 0) sites_.push_back(entry.site);
  entry.first_run = {decision.unprepared(), epoch};
  return std::nullopt;
}

void History::set_apart(Entry& entry, const Decision& decision, std::uint64_t epoch) {
  const std::lock_guard lock(mutex_);
  if (!has_run(entry)) entry.first_run = {decision.unprepared(), epoch, true};
}

void History::lift_first_runs(std::atomic<std::uint64_t>& epoch) {
  const std::lock_guard lock(mutex_);
  valid_from_ = ++epoch;
}

Ledger& History::ledger_of(const Entry& entry) {
  const Platform& platform = entry.device.platform;
  const std::lock_guard lock(mutex_);
  auto known = learnt_.find(platform);
  if (known == learnt_.end()) known = learnt_.emplace(platform, Learnt{Ledger(platform)}).first;
  Learnt& learnt = known->second;
  learnt.seen =
      archive_.visit_since(platform, learnt.seen, [&](const Winner& row) { learnt.ledger.add(row); });
  return learnt.ledger;
}

}  // namespace tunable
