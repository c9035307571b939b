#include "shim/tuning/eager.hpp"

#include <algorithm>

#include "shim/model/log.hpp"
#include "shim/model/plan_text.hpp"
#include "shim/tuning/samples.hpp"

namespace tunable {
namespace {

constexpr int fewest_pairs = 3, most_pairs = 21;
constexpr double batch_us = 300;
// A host that takes longer for one of Default's launches is overloaded or under a profiler. Winners outlive
// that, so its times are scaled down to this.
constexpr double longest_launch_us = 15;
// What a live call pays for running a plan beyond what trials show, as a share of Default's host time. An Lt
// call is read in full either way. A classic call is so only for a plan, and Default's trials also set up
// their handle.
constexpr double lt_dispatch = 0.01, classic_dispatch = 0.07;
// A busy host slows the two APIs unequally, so a classic call's plan must have this share to spare.
constexpr double classic_margin = 0.04;
constexpr double safely_ahead = 1.25, equal_times = 1.005, host_noise = 0.02;

// Microseconds a call, in pairs that were taken back to back.
struct EagerTimes {
  std::vector<double> own, planned;
};

// Empty if the GPU would keep the host waiting with either, or if one of them fails to run.
EagerTimes time_eagerly(Field& field, Entrant& plan, double margin) {
  const Entrant& own = field.own_call();
  if (own.host_times_us.empty() || plan.host_times_us.empty()) return {};
  const double own_host_us = median(own.host_times_us), plan_host_us = median(plan.host_times_us);
  const double scale = std::min(1.0, longest_launch_us * own.candidate.needs.launches / own_host_us);
  if (safely_ahead * scale * std::max(own_host_us, plan_host_us) < own.time_us) return {};

  const double dispatch_us =
      own_host_us * (margin + (field.rival().is_classic ? classic_dispatch : lt_dispatch));
  const int runs = field.runs_for(own.time_us, batch_us);
  const double pair_us = runs * (own.time_us + own_host_us + plan.time_us + plan_host_us);
  EagerTimes times;
  for (int pair = 0; pair < most_pairs; ++pair) {
    if (pair >= fewest_pairs && !field.is_within_limits(plan)) break;
    if (pair >= fewest_pairs && field.microseconds_left() < pair_us) {
      field.hurry();
      break;
    }
    const std::optional<Field::Pair> on_gpu = field.sample_pair(plan, runs, pair);
    if (!on_gpu) return {};
    times.own.push_back(std::max(on_gpu->own_us, scale * own.host_times_us.back()));
    times.planned.push_back(std::max(on_gpu->plan_us, scale * (plan.host_times_us.back() + dispatch_us)));
  }
  log::write(log::Channel::info, "{:10.2f} us eagerly, against Default's {:.2f}: {}", median(times.planned),
             median(times.own), to_text(plan.candidate.plan));
  return times;
}

}  // namespace

bool burdens_the_host(Field& field, Entrant& plan) {
  const EagerTimes times = time_eagerly(field, plan, field.rival().is_classic ? classic_margin : 0);
  return !times.own.empty() && median_ratio(times.planned, times.own) > 1 + host_noise;
}

bool spares_the_host(Field& field, Entrant& plan) {
  Entrant& own = field.own_call();
  if (own.time_us > longest_launch_us || plan.score() > own.time_us * equal_times ||
      field.needs_scratch(plan))
    return false;
  const EagerTimes times = time_eagerly(field, plan, 0);
  if (!beats(times.planned, times.own, std::max(host_noise, field.settings().min_gain))) return false;
  own.time_us = median(times.own);
  plan.time_us = own.time_us * median_ratio(times.planned, times.own);
  return true;
}

}  // namespace tunable
