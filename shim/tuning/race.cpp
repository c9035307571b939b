#include "shim/tuning/race.hpp"

#include <algorithm>

#include "shim/base/log.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/tuning/samples.hpp"

namespace tunable {
namespace {

constexpr int fewest_pairs = 9, most_pairs = 20;
constexpr double tie = 1.005;

struct Effort {
  std::size_t finalists;
  int rounds;
  double batch_us;
};

Effort effort_of(const CandidatePool& pool) {
  if (pool.is_brief()) return {4, 3, 150};
  return pool.is_quick() ? Effort{8, 6, 200} : Effort{12, 12, 400};
}

// Whether more pairs are unlikely to change a duel's outcome.
bool is_clear(const CandidatePool& pool, const std::vector<double>& challenger,
              const std::vector<double>& own) {
  const double min_gain = pool.settings().min_gain;
  if (own.size() >= 5 && beats(challenger, own, min_gain + 0.25)) return true;
  if (!pool.is_quick()) return false;
  if (own.size() >= 3 && beats(challenger, own, min_gain + 1)) return true;
  if (own.size() >= 5 && median_ratio(own, challenger) < 1) return true;
  return own.size() >= fewest_pairs &&
         (beats(challenger, own, min_gain + 0.005) || median_ratio(own, challenger) < 1 + min_gain / 2);
}

// How far behind the leader a finalist may be before a round.
double allowed_lag(int round) { return round == 0 ? 1.15 : round < 3 ? 1.06 : round < 6 ? 1.03 : 1.015; }

// Whether the plan is no slower than Default in this company, as far as a few pairs can tell.
bool holds_in(Company company, CandidatePool& pool, TimedCandidate& plan) {
  constexpr int fewest_runs = 4, runs_side_by_side = 16, few_pairs = 3;
  constexpr double clear_lead = 1.04;
  const int runs = company == Company::side_by_side
                       ? runs_side_by_side
                       : std::max(pool.runs_for(plan.time_us, effort_of(pool).batch_us), fewest_runs);
  // Side by side, one stream's gaps are filled by the others.
  const double unsure_us = company == Company::side_by_side ? 0 : pool.unsure_lead_us(plan, company);
  std::vector<double> own, planned;
  for (int pair = 0;
       pair < fewest_pairs && (pair == 0 || pool.microseconds_left() > pool.pair_us(plan, runs)); ++pair) {
    const std::optional<CandidatePool::Pair> sampled = pool.sample_pair(plan, runs, pair, company);
    if (!sampled) return false;
    own.push_back(sampled->own_us - unsure_us);
    planned.push_back(sampled->plan_us);
    const double gain = median_ratio(own, planned);
    if (pair + 1 >= few_pairs && (gain > clear_lead || gain < 1 / clear_lead)) break;
  }
  log::write(log::Channel::info, "{:10.2f} us {}, against Default's {:.2f}: {}", median(planned),
             company == Company::side_by_side ? "side by side" : "back to back", median(own),
             to_text(plan.candidate.plan));
  return median_ratio(planned, own) <= tie;
}

struct RaceEntry {
  TimedCandidate* timed;
  std::vector<double> times;
};

void sort_by_score(std::vector<RaceEntry>& entries) {
  std::stable_sort(entries.begin(), entries.end(), [](const RaceEntry& x, const RaceEntry& y) {
    return x.timed->score() < y.timed->score();
  });
}

// Scratch is worth a little time, since it may be missing when the plan is to run.
bool is_leaner(const CandidatePool& pool, const TimedCandidate& other, const TimedCandidate& leader) {
  const bool saves_scratch = pool.needs_scratch(leader) && !pool.needs_scratch(other);
  return other.candidate.needs.memory() < leader.candidate.needs.memory() &&
         other.score() <= leader.score() * (saves_scratch ? tie * tie : tie);
}

}  // namespace

std::vector<TimedCandidate*> race(CandidatePool& pool, std::vector<TimedCandidate*> plans,
                                  double reserve_us) {
  if (plans.size() < 2) return plans;
  const auto [finalists, race_rounds, batch_us] = effort_of(pool);
  std::vector<RaceEntry> entries;
  for (TimedCandidate* timed : plans) {
    if (entries.size() < finalists) entries.push_back({timed, {}});
  }
  const int runs = pool.runs_for(plans.front()->time_us, batch_us);

  for (int round = 0; round < race_rounds && pool.microseconds_left() > reserve_us; ++round) {
    const double cut = entries.front().timed->score() * allowed_lag(round);
    std::erase_if(entries, [&](const RaceEntry& entry) { return entry.timed->score() > cut; });
    if (entries.size() < 2) break;
    // The clock drifts under load, so no finalist may always run first.
    if (round % 2 == 1) std::reverse(entries.begin(), entries.end());
    for (auto& [timed, times] : entries) {
      if (!pool.is_within_limits(*timed) || pool.microseconds_left() <= reserve_us) continue;
      if (const std::optional<double> time = pool.sample(*timed, runs)) {
        times.push_back(*time);
        timed->time_us = quantile(times, 0.4);
      }
    }
    std::erase_if(entries, [](const RaceEntry& entry) { return !entry.timed->is_running(); });
    if (entries.empty()) break;
    sort_by_score(entries);
  }

  std::vector<TimedCandidate*> order;
  order.reserve(plans.size());
  for (const RaceEntry& entry : entries) order.push_back(entry.timed);
  const auto leanest =
      std::min_element(order.begin(), order.end(), [&](const TimedCandidate* x, const TimedCandidate* y) {
        return is_leaner(pool, *x, *order.front()) &&
               x->candidate.needs.memory() < y->candidate.needs.memory();
      });
  if (leanest != order.end()) std::rotate(order.begin(), leanest, leanest + 1);

  std::stable_sort(plans.begin(), plans.end(), [](auto* x, auto* y) { return x->score() < y->score(); });
  for (TimedCandidate* timed : plans) {
    if (timed->is_running() && std::find(order.begin(), order.end(), timed) == order.end())
      order.push_back(timed);
  }
  return order;
}

bool duel(CandidatePool& pool, TimedCandidate& challenger) {
  TimedCandidate& own = pool.default_plan();
  const int runs = pool.runs_for(challenger.time_us, effort_of(pool).batch_us);
  const double pair_us = pool.pair_us(challenger, runs);
  const double min_gain = pool.settings().min_gain;
  // A lead that a graph takes away needn't be made up for twice: what is left of it need only not be a loss.
  const double unsure_us = pool.unsure_lead_us(challenger, Company::behind_a_kernel);
  const double charge_us = challenger.charge_us + std::max(0.0, unsure_us - min_gain * own.time_us);
  std::vector<double> held, challenged, charged;

  for (int pair = 0; pair < most_pairs; ++pair) {
    if (pool.microseconds_left() < pair_us) {
      pool.hurry();
      break;
    }
    // The limits for a candidate never cut a duel so short that chance could decide it.
    const bool is_decided = pair >= 3 && beats(charged, held, min_gain);
    if (!pool.is_within_limits(challenger) && (is_decided || pair >= fewest_pairs)) break;
    if (is_clear(pool, charged, held)) break;

    const std::optional<CandidatePool::Pair> sampled = pool.sample_pair(challenger, runs, pair);
    if (!sampled) return false;
    held.push_back(sampled->own_us);
    challenged.push_back(sampled->plan_us);
    charged.push_back(sampled->plan_us + charge_us);
  }
  if (held.empty()) return false;
  own.time_us = median(held);
  challenger.time_us = median(challenged);
  return beats(charged, held, min_gain) && own.time_us >= challenger.time_us * (1 + min_gain);
}

bool holds_in_company(CandidatePool& pool, TimedCandidate& plan) {
  // Only a kernel's ends overlap with its neighbour's, which is worth a few microseconds at most.
  constexpr double most_overlap_us = 10;
  const bool is_beyond_overlap = pool.default_plan().time_us - plan.time_us > most_overlap_us;
  return (is_beyond_overlap || holds_in(Company::back_to_back, pool, plan)) &&
         (!pool.is_spread_over_streams() || holds_in(Company::side_by_side, pool, plan));
}

}  // namespace tunable
