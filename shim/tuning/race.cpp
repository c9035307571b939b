#include "shim/tuning/race.hpp"

#include <algorithm>

#include "shim/tuning/samples.hpp"

namespace tunable {
namespace {

constexpr double batch_us = 400;
constexpr std::size_t finalists = 12;
constexpr int race_rounds = 12;
constexpr int fewest_pairs = 9, most_pairs = 20;
constexpr double tie = 1.005;

// How far behind the leader a finalist may be before a round.
double allowed_lag(int round) { return round == 0 ? 1.15 : round < 3 ? 1.06 : round < 6 ? 1.03 : 1.015; }

struct Runner {
  Entrant* entrant;
  std::vector<double> times;
};

void sort_by_score(std::vector<Runner>& runners) {
  std::stable_sort(runners.begin(), runners.end(),
                   [](const Runner& x, const Runner& y) { return x.entrant->score() < y.entrant->score(); });
}

// Scratch is worth a little time, since it may be missing when the plan is to run.
bool is_leaner(const Field& field, const Entrant& other, const Entrant& leader) {
  const bool saves_scratch = field.needs_scratch(leader) && !field.needs_scratch(other);
  return other.candidate.needs.memory() < leader.candidate.needs.memory() &&
         other.score() <= leader.score() * (saves_scratch ? tie * tie : tie);
}

}  // namespace

std::vector<Entrant*> race(Field& field, std::vector<Entrant*> entrants, double reserve_us) {
  if (entrants.size() < 2) return entrants;
  std::vector<Runner> runners;
  for (Entrant* entrant : entrants) {
    if (runners.size() < finalists) runners.push_back({entrant, {}});
  }
  const int runs = field.runs_for(entrants.front()->time_us, batch_us);

  for (int round = 0; round < race_rounds && field.microseconds_left() > reserve_us; ++round) {
    const double cut = runners.front().entrant->score() * allowed_lag(round);
    std::erase_if(runners, [&](const Runner& runner) { return runner.entrant->score() > cut; });
    if (runners.size() < 2) break;
    // The clock drifts under load, so no finalist may always run first.
    if (round % 2 == 1) std::reverse(runners.begin(), runners.end());
    for (auto& [entrant, times] : runners) {
      if (!field.is_within_limits(*entrant) || field.microseconds_left() <= reserve_us) continue;
      if (const std::optional<double> time = field.sample(*entrant, runs)) {
        times.push_back(*time);
        entrant->time_us = quantile(times, 0.4);
      }
    }
    std::erase_if(runners, [](const Runner& runner) { return !runner.entrant->is_running(); });
    if (runners.empty()) break;
    sort_by_score(runners);
  }

  std::vector<Entrant*> order;
  order.reserve(entrants.size());
  for (const Runner& runner : runners) order.push_back(runner.entrant);
  const auto leanest = std::min_element(order.begin(), order.end(), [&](const Entrant* x, const Entrant* y) {
    return is_leaner(field, *x, *order.front()) && x->candidate.needs.memory() < y->candidate.needs.memory();
  });
  if (leanest != order.end()) std::rotate(order.begin(), leanest, leanest + 1);

  std::stable_sort(entrants.begin(), entrants.end(),
                   [](auto* x, auto* y) { return x->score() < y->score(); });
  for (Entrant* entrant : entrants) {
    if (entrant->is_running() && std::find(order.begin(), order.end(), entrant) == order.end())
      order.push_back(entrant);
  }
  return order;
}

bool duel(Field& field, Entrant& challenger) {
  Entrant& holder = field.own_call();
  const int runs = field.runs_for(challenger.time_us, batch_us);
  const double pair_us = runs * (holder.time_us + challenger.time_us);
  const double min_gain = field.settings().min_gain;
  std::vector<double> held, challenged, charged;

  for (int pair = 0; pair < most_pairs; ++pair) {
    if (field.microseconds_left() < pair_us) {
      field.hurry();
      break;
    }
    // The limits for a candidate never cut a duel so short that chance could decide it.
    const bool is_decided = pair >= 3 && beats(charged, held, min_gain);
    if (!field.is_within_limits(challenger) && (is_decided || pair >= fewest_pairs)) break;
    if (pair >= 5 && beats(charged, held, min_gain + 0.25)) break;

    const std::optional<Field::Pair> sampled = field.sample_pair(challenger, runs, pair);
    if (!sampled) return false;
    held.push_back(sampled->own_us);
    challenged.push_back(sampled->plan_us);
    charged.push_back(sampled->plan_us + challenger.charge_us);
  }
  if (held.empty()) return false;
  holder.time_us = median(held);
  challenger.time_us = median(challenged);
  return beats(charged, held, min_gain) && holder.time_us >= challenger.time_us * (1 + min_gain);
}

}  // namespace tunable
