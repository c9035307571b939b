#include "shim/tuning/tuner.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "shim/base/log.hpp"
#include "shim/problem/signature_text.hpp"
#include "shim/tuning/eager.hpp"
#include "shim/tuning/exploration.hpp"
#include "shim/tuning/race.hpp"

namespace tunable {
namespace {

// Where a whole kind of kernel is wrong, its members fill the first places. After a few, the rest are
// skipped.
constexpr int most_verified = 40, most_wrong_of_a_kind = 3;
constexpr int most_overtaken = 4;  // Plans that won a duel, and then lost in other company.
// Of the budget, and of a long one no more than the races need.
constexpr double share_after_search = 0.35;
constexpr double longest_finish_us = 1e6;

// A winner that takes so much longer than the leader of the quick pass shows that the leader was rejected.
constexpr double far_behind = 1.25;

// How far over the floor a plan for a slow product can be expected to end.
constexpr double hoped_for_distance = 4;

// At most half of the runs are Default's.
double verification_us(double default_us, double plan_us) {
  return Trials::runs_to_verify * std::max((default_us + plan_us) / 2, plan_us);
}

// Checking Default and one plan, and three pairs of times, are the least that can make a winner.
double least_tuning_us(CandidatePool& pool) {
  const double default_us = pool.default_plan().time_us;
  const double floor_us = pool.is_quick() ? pool.floor_us() : 0;
  const double plan_us = floor_us > 0 ? std::min(hoped_for_distance * floor_us, default_us) : default_us;
  return verification_us(default_us, plan_us) + (1 + 3) * (default_us + plan_us);
}

// Plans that are likely to share a fault come to the same value: those that differ only in an algorithm's
// tiling, or in a built-in kind's.
Plan sort_of(const Plan& plan) {
  if (plan.inner) return plan.with_inner(sort_of(*plan.inner));
  const std::optional<Algorithm> algorithm = plan.algorithm();
  if (algorithm)
    return Plan::of({.id = algorithm->id, .custom = algorithm->custom, .splitk = algorithm->splitk});
  Plan sort{plan.kind_id};
  const std::span<const Parameter> parameters = plan.kind().traits.parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].shapes_results) sort.values[i] = plan.values[i];
  }
  return sort;
}

// The first plan in `order` whose results are right.
TimedCandidate* first_verified(CandidatePool& pool, const std::vector<TimedCandidate*>& order,
                               double slowest_us) {
  int verified = 0;
  std::map<Plan, int> wrong_by_sort;
  for (TimedCandidate* timed : order) {
    int& wrong = wrong_by_sort[sort_of(timed->candidate.plan)];
    if (wrong == most_wrong_of_a_kind) continue;
    if (timed->score() > slowest_us || ++verified > most_verified) break;
    if (pool.microseconds_left() < verification_us(pool.default_plan().time_us, timed->time_us)) {
      pool.hurry();
      break;
    }
    pool.verify(*timed);
    if (timed->is_running()) return timed;
    ++wrong;
  }
  return nullptr;
}

std::vector<TimedCandidate*> contenders(CandidatePool& pool) {
  std::vector<TimedCandidate*> all = pool.standings();
  if (!pool.rules().wants_divided_k()) return all;
  std::erase_if(all, [](const TimedCandidate* timed) { return !timed->divides_k(); });
  return all;
}

// What runs when the winner's scratch can't be had.
Plan fallback_for(CandidatePool& pool, const TimedCandidate& winner, bool replaces_default) {
  if (!pool.needs_scratch(winner)) return {};
  std::vector<TimedCandidate*> lean = pool.standings();
  std::erase_if(lean, [&](const TimedCandidate* timed) { return pool.needs_scratch(*timed); });
  const double bar_us = pool.default_plan().time_us / (1 + pool.settings().min_gain);
  TimedCandidate* best = first_verified(pool, lean, replaces_default ? 1e300 : bar_us);
  const bool wins = best != nullptr &&
                    (replaces_default ||
                     (duel(pool, *best) && !burdens_the_host(pool, *best) && holds_in_company(pool, *best)));
  return wins && best->is_running() ? best->candidate.plan : Plan{};
}

bool default_is_wrong(CandidatePool& pool) {
  TimedCandidate& own = pool.default_plan();
  pool.verify(own);
  if (own.is_running()) return false;
  const std::string problem = to_text(pool.trials().signature());
  log::warn_once("wrong default " + problem,
                 format("cuBLAS's own choice fails an exact check for {}: {}. Any plan that passes will "
                        "replace it; keep the shim on, and report this to NVIDIA.",
                        problem, own.candidate.fault));
  return true;
}

// What a launch costs the host depends on the kind of kernel, and hardly on its tile or stages.
bool are_queued_alike(const TimedCandidate& x, const TimedCandidate& y) {
  const auto kind = [](const Candidate& candidate) {
    return std::tuple(candidate.plan.kind_id, candidate.plan.algorithm().value_or(Algorithm{}).id,
                      candidate.needs.launches);
  };
  return kind(x.candidate) == kind(y.candidate);
}

// The plan to run in Default's place, if there is one. Leaves the times to record in both plans.
TimedCandidate* champion(CandidatePool& pool, std::vector<TimedCandidate*> plans, double reserve_us,
                         bool replaces_default) {
  TimedCandidate& own = pool.default_plan();
  for (int overtaken = 0;;) {
    plans = race(pool, plans, reserve_us);
    // Default's time so far is a rough one, so a plan that only matches it still gets its duel.
    TimedCandidate* best = first_verified(pool, plans, replaces_default ? 1e300 : 1.05 * own.time_us);
    if (best == nullptr) return nullptr;
    const bool is_faster = duel(pool, *best);
    if (!best->is_running()) return nullptr;
    if (replaces_default) return best;
    const double own_us = own.time_us;
    if (!is_faster && !spares_the_host(pool, *best)) return nullptr;
    const bool burdens = is_faster && burdens_the_host(pool, *best);
    if (!burdens && holds_in_company(pool, *best)) return best->is_running() ? best : nullptr;
    own.time_us = own_us;
    if (!burdens && ++overtaken == most_overtaken) return nullptr;
    std::erase_if(plans, [&](const TimedCandidate* other) {
      return !other->is_running() || other == best || (burdens && are_queued_alike(*other, *best));
    });
  }
}

void decide(CandidatePool& pool, const TuningRequest& request, Winner& winner) {
  TimedCandidate& own = pool.default_plan();
  if (pool.is_quick() && pool.quick_guesses() == 0) return;
  const double least_us = least_tuning_us(pool);
  if (pool.microseconds_left() < least_us) return pool.hurry();

  const bool wrong = default_is_wrong(pool);
  for (const Plan& seed : request.seeds) pool.enter(seed);
  for (const Plan& guess : request.guesses) pool.enter(guess);
  const double finish_us = std::min(share_after_search * pool.microseconds_left(), longest_finish_us);
  const bool explores = request.scope != TuningRequest::Scope::only_seeds;
  const std::optional<double> skipped_for_us =
      explores ? explore(pool, std::max(least_us, finish_us), pool.is_quick()) : std::nullopt;
  pool.make_up_for_loading(finish_us);

  std::vector<TimedCandidate*> plans = contenders(pool);
  const bool replaces_default = wrong || (pool.rules().overrules_default() && !plans.empty());
  if (plans.empty()) plans = pool.standings();
  const double reserve_us = std::max(least_us, finish_us / 2);
  const TimedCandidate* best = champion(pool, plans, reserve_us, replaces_default);
  const auto best_us = [&] { return (best != nullptr ? *best : own).score(); };
  const auto challenge_with = [&](const std::vector<TimedCandidate*>& others) {
    const TimedCandidate* other = champion(pool, others, reserve_us, replaces_default);
    if (other != nullptr && (best == nullptr || other->score() < best->score())) best = other;
  };
  if (pool.microseconds_left() > reserve_us && !pool.rules().wants_divided_k())
    challenge_with(enter_mended(pool, best_us()));
  if (skipped_for_us && best_us() > far_behind * *skipped_for_us) {
    explore(pool, std::max(least_us, finish_us), false);
    challenge_with(contenders(pool));
  }
  if (!wrong && pool.is_disturbed()) throw TuningAbandoned(Reason::disturbed, "the times scatter too widely");
  winner.time_ms = winner.default_ms = own.time_us / 1000;
  if (best == nullptr) return;

  winner.plan = best->candidate.plan;
  winner.time_ms = best->time_us / 1000;
  if (wrong) winner.default_ms = 0;
  winner.workspace = best->candidate.needs.workspace;
  winner.waves = best->candidate.needs.waves;
  if (!pool.is_brief()) winner.fallback = fallback_for(pool, *best, replaces_default);
}

}  // namespace

TuningReport tune(Trials& trials, const Settings& settings, const TuningRequest& request) {
  CandidatePool pool(trials, settings, request);
  Winner winner;
  winner.signature = trials.signature();
  winner.time_ms = winner.default_ms = pool.default_plan().time_us / 1000;
  decide(pool, request, winner);

  winner.breadth = pool.rules().breadth();
  winner.breadth.search = pool.is_brief() ? Search::heuristic : pool.search();
  if (request.is_spread_over_streams) winner.breadth.checks = Breadth::on_many_streams;
  if (!winner.plan.is_default()) winner.breadth.min_gain_permille = Breadth::usual_gain_permille;
  if (pool.was_hurried()) winner.breadth.budget_ms = request.budget_ms;
  winner.is_untried = winner.plan.is_default() && pool.was_hurried() && !pool.has_compared();
  winner.restriction = pool.rules().restriction() ^ request.allows_digest;
  return {winner, pool.candidates()};
}

}  // namespace tunable
