#include "shim/tuning/eager.hpp"

#include <algorithm>

#include "shim/base/log.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/tuning/samples.hpp"

namespace tunable {
namespace {

constexpr int fewest_pairs = 3, quick_pairs = 5, most_pairs = 21;
constexpr double batch_us = 300, clear_gain = 0.05;
// A host that takes longer for one of Default's launches is overloaded or under a profiler. Winners outlive
// that, so its times are scaled down to this.
constexpr double longest_launch_us = 15;
// What a live call pays for running a plan beyond what trials show, as a share of Default's host time. An Lt
// call is read in full either way. A classic call is so only for a plan, and Default's trials also set up
// their handle.
constexpr double lt_dispatch = 0.01, classic_dispatch = 0.07;
constexpr double scratch_dispatch = 0.1;  // For the event behind its use.
// A busy host slows the two APIs unequally, so a classic call's plan must have this share to spare.
constexpr double classic_margin = 0.04;
constexpr double safely_ahead = 1.25, equal_times = 1.005, host_noise = 0.02;

// Microseconds a call, in pairs that were taken back to back.
struct EagerTimes {
  std::vector<double> own, planned;
};

// Empty if the GPU would keep the host waiting with either, or if one of them fails to run.
EagerTimes time_eagerly(CandidatePool& pool, TimedCandidate& plan, double margin) {
  const TimedCandidate& own = pool.default_plan();
  if (own.host_times_us.empty() || plan.host_times_us.empty()) return {};
  const double own_host_us = median(own.host_times_us), plan_host_us = median(plan.host_times_us);
  const double scale = std::min(1.0, longest_launch_us * own.candidate.needs.launches / own_host_us);
  if (safely_ahead * scale * std::max(own_host_us, plan_host_us) < own.time_us) return {};

  const double dispatch_us =
      own_host_us * (margin + (pool.default_info().is_classic ? classic_dispatch : lt_dispatch) +
                     (plan.candidate.needs.memory() > 0 ? scratch_dispatch : 0));
  const int runs = pool.runs_for(own.time_us, batch_us);
  const double pair_us = pool.pair_us(plan, runs) + runs * (own_host_us + plan_host_us);
  EagerTimes times;
  for (int pair = 0; pair < (pool.is_brief() ? quick_pairs : most_pairs); ++pair) {
    if (pair >= fewest_pairs && !pool.is_within_limits(plan)) break;
    if (pool.is_quick() && pair >= quick_pairs && beats(times.planned, times.own, clear_gain)) break;
    if (pair >= fewest_pairs && pool.microseconds_left() < pair_us) {
      pool.hurry();
      break;
    }
    const std::optional<CandidatePool::Pair> on_gpu = pool.sample_pair(plan, runs, pair);
    if (!on_gpu) return {};
    times.own.push_back(std::max(on_gpu->own_us, scale * own.host_times_us.back()));
    times.planned.push_back(std::max(on_gpu->plan_us, scale * (plan.host_times_us.back() + dispatch_us)));
  }
  log::write(log::Channel::info, "{:10.2f} us eagerly, against Default's {:.2f}: {}", median(times.planned),
             median(times.own), to_text(plan.candidate.plan));
  return times;
}

}  // namespace

bool burdens_the_host(CandidatePool& pool, TimedCandidate& plan) {
  const EagerTimes times = time_eagerly(pool, plan, pool.default_info().is_classic ? classic_margin : 0);
  return !times.own.empty() && median_ratio(times.planned, times.own) > 1 + host_noise;
}

bool spares_the_host(CandidatePool& pool, TimedCandidate& plan) {
  TimedCandidate& own = pool.default_plan();
  const double in_a_graph_us = plan.score() + pool.unsure_lead_us(plan, Company::behind_a_kernel);
  if (own.time_us > longest_launch_us || in_a_graph_us > own.time_us * equal_times ||
      pool.needs_scratch(plan))
    return false;
  const EagerTimes times = time_eagerly(pool, plan, 0);
  if (!beats(times.planned, times.own, std::max(host_noise, pool.settings().min_gain))) return false;
  own.time_us = median(times.own);
  plan.time_us = own.time_us * median_ratio(times.planned, times.own);
  return true;
}

}  // namespace tunable
