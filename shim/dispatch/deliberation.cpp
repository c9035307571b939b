#include "shim/dispatch/deliberation.hpp"

#include <algorithm>

#include "shim/dispatch/notices.hpp"
#include "shim/model/log.hpp"
#include "shim/model/plan_text.hpp"
#include "shim/model/recipe.hpp"
#include "shim/model/signature_text.hpp"
#include "shim/tuning/compositions.hpp"
#include "shim/tuning/tuner.hpp"

namespace tunable {
namespace {

constexpr int most_attempts = 4;
// Once a wait has been in vain, the hundreds of stored winners that may follow don't each wait as long.
constexpr std::chrono::milliseconds longest_wait{500}, shortest_wait{2}, impatience_lasts{10000};
// Each holds some KiB of descriptors.
constexpr std::size_t most_neighbours = 8192;

// Calls 1, 2, 8, 64, 512 and so on.
std::uint64_t next_retry(std::uint64_t ordinal) {
  return ordinal * (ordinal == 1 ? 2 : ordinal == 2 ? 4 : 8);
}

Decision default_won(const Winner& winner) {
  const double time_ms = winner.plan.is_default() ? winner.time_ms : winner.default_ms;
  return {Reason::default_won, {}, {}, time_ms, time_ms};
}

}  // namespace

Decision Decider::Deliberation::decide() {
  try {
    return choose();
  } catch (const TuningAbandoned& abandoned) {
    revisit_at_ = next_retry(ordinal_);
    return {abandoned.reason};
  }
}

Decision Decider::Deliberation::choose() {
  look_up();
  if (is_settled_) return *stored_;
  if (!settings_.may_tune()) {
    return {settings_.require_tuned == RequireTuned::fail ? Reason::required : Reason::tuning_off};
  }
  const std::optional<Reason> obstacle = tune_if_due();
  if (stored_) return *stored_;
  const Reason reason = obstacle.value_or(Reason::plan_refused);
  const bool lasts = reason == Reason::family_limit || reason == Reason::budget_spent;
  return (lasts ? from_neighbour() : std::nullopt).value_or(Decision{reason});
}

void Decider::Deliberation::look_up() {
  const Archive::Found found = archive_.find(settings_, entry_.device, entry_.signature);
  stored_ = found.pinned ? from_winner(*found.pinned) : std::nullopt;
  is_settled_ = stored_.has_value();
  for (const Winner& winner : found.winners) {
    if (stored_ || !rules_.accepts(winner)) continue;
    stored_ = rules_.gains_enough(winner) ? from_winner(winner) : default_won(winner);
    is_settled_ = stored_ && !(settings_.may_tune() && rules_.could_improve(winner));
  }
}

std::optional<Decision> Decider::Deliberation::from_winner(const Winner& winner) {
  if (winner.plan.is_default()) return default_won(winner);
  Decision decision{Reason::winner, winner.plan, {}, winner.time_ms, winner.default_ms, prepare(winner.plan)};
  if (!decision.prepared) {
    log::write(log::Channel::error, "{} can't run {} here, or the settings forbid it", to_text(winner.plan),
               to_text(entry_.signature));
    return std::nullopt;
  }
  if (!winner.fallback.is_default()) decision.prepared_fallback = prepare(winner.fallback);
  if (decision.prepared_fallback) decision.fallback = winner.fallback;
  return decision;
}

std::shared_ptr<const PreparedPlan> Decider::Deliberation::prepare(const Plan& plan) {
  if (!has_prepared(plan) && !call_.is_being_captured()) {
    const TuningTurns::Clock::time_point now = TuningTurns::Clock::now();
    const bool is_impatient = now < decider_.impatient_until_.load();
    try {
      call_.wait_for_stream(is_impatient ? shortest_wait : longest_wait);
    } catch (const TuningAbandoned& abandoned) {
      if (!is_impatient && abandoned.reason == Reason::stream_busy)
        decider_.impatient_until_ = now + impatience_lasts;
      throw;
    }
  }
  return call_.prepare(plan, rules_);
}

bool Decider::Deliberation::has_prepared(const Plan& plan) const {
  const std::lock_guard lock(decider_.mutex_);
  return std::ranges::any_of(entry_.decisions, [&](const Decision& earlier) {
    return earlier.plan == plan || earlier.fallback == plan;
  });
}

std::optional<Decision> Decider::Deliberation::from_neighbour() {
  std::optional<Plan> plan;
  if (const std::lock_guard lock(decider_.mutex_); decider_.neighbours_ < most_neighbours) {
    plan = decider_.families_on(entry_.device.platform).plan_of_neighbour(entry_.signature);
  }
  const std::int64_t room = settings_.scratch_limit / 2;
  const std::optional<Recipe> recipe = plan ? recipe_for(entry_.signature, *plan) : std::nullopt;
  if (recipe && recipe->staging > room && plan->kind == PlanKind::restaged) {
    plan = in_panels(entry_.signature, plan->restaging, room);
  }
  if (!plan) return std::nullopt;
  Decision decision{Reason::neighbour, *plan, {}, 0, 0, prepare(*plan)};
  if (decision.prepared) return decision;
  log::write(log::Channel::info, "a neighbour's {} can't run {}", to_text(*plan), to_text(entry_.signature));
  return std::nullopt;
}

std::optional<Reason> Decider::Deliberation::put_off(Reason reason, std::uint64_t until) {
  revisit_at_ = until;
  return reason;
}

std::optional<Reason> Decider::Deliberation::tune_if_due() {
  if (const std::lock_guard lock(decider_.mutex_); entry_.failed_attempts >= most_attempts) {
    return entry_.last_failure;
  }
  // Another process may have found the winner, or filled the family, since the file was read.
  archive_.refresh(settings_, entry_.device);
  if (!stored_) look_up();
  if (is_settled_) return std::nullopt;
  if (const std::uint64_t needed = calls_needed(); ordinal_ < needed)
    return put_off(Reason::family_limit, needed);
  if (call_.is_being_captured()) return put_off(Reason::capturing, ordinal_ + 1);

  TuningTurns::Turn turn(decider_.turns_, settings_);
  if (turn.refusal() == Reason::budget_spent) return turn.refusal();
  if (turn.refusal() == Reason::tuner_busy) return put_off(Reason::tuner_busy, ordinal_ + 1 + ordinal_ / 8);
  if (turn.refusal()) return put_off(*turn.refusal(), 2 * ordinal_);
  look_up();  // The last turn may have been this signature's.
  return is_settled_ ? std::nullopt : attempt(turn);
}

std::uint64_t Decider::Deliberation::calls_needed() const {
  const std::lock_guard lock(decider_.mutex_);
  return decider_.families_on(entry_.device.platform).calls_needed(entry_.signature, settings_.family_limit);
}

std::optional<Reason> Decider::Deliberation::attempt(TuningTurns::Turn& turn) {
  turn.count_attempt();
  if (const std::lock_guard lock(decider_.mutex_); settings_.family_limit > 0) {
    decider_.families_on(entry_.device.platform).add_attempt(entry_.signature, entry_.calls);
  }
  Winner winner;
  try {
    winner = measure(turn);
  } catch (const TuningAbandoned& abandoned) {
    log::write(log::Channel::error, "tuning {} was given up: {}", to_text(entry_.signature),
               abandoned.what());
    if (abandoned.may_pass) turn.fail(abandoned.reason);
    const std::lock_guard lock(decider_.mutex_);
    entry_.last_failure = abandoned.reason;
    entry_.failed_attempts = abandoned.may_pass ? entry_.failed_attempts + 1 : most_attempts;
    return put_off(abandoned.reason,
                   entry_.failed_attempts < most_attempts ? next_retry(ordinal_) : Entry::never);
  }
  archive_.add(settings_, entry_.device, winner);
  turn.succeed();
  notices::tuned(winner);
  stored_ = from_winner(winner);
  return std::nullopt;
}

Winner Decider::Deliberation::measure(const TuningTurns::Turn& turn) {
  const ProfilerRange range(call_, settings_, [&] { return "tuning " + to_text(entry_.signature); });
  call_.wait_for_stream(longest_wait);
  const std::unique_ptr<Trials> trials = call_.open_trials(settings_);
  notices::tuning_starts(entry_.signature, archive_.results_path(settings_, entry_.device));
  // The clock starts here. Waiting for the application's work, and starting cuBLAS for the first trials,
  // could otherwise use up a budget and leave a "winner" that had no rival.
  TuningRequest request{.budget_ms = turn.budget_ms()};
  if (stored_ && stored_->prepared) request.seeds.push_back(stored_->plan);
  return tune(*trials, settings_, request).winner;
}

}  // namespace tunable
