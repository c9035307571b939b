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
// call is read in full either way. A classic call is so only for a plan, which costs about 6%; the rest is
// for a busy host, on which the two ways into the library don't slow down alike.
constexpr double lt_dispatch = 0.01, classic_dispatch = 0.11;
constexpr double safely_ahead = 1.25, equal_times = 1.005, host_noise = 0.02;

double scale_of_host(const Entrant& own) {
  return std::min(1.0, longest_launch_us * own.candidate.needs.launches / own.host_us);
}

}  // namespace

EagerComparison::EagerComparison(Field& field, Entrant& plan) : field_(field), plan_(plan) {
  Entrant& own = field.own_call();
  if (safely_ahead * scale_of_host(own) * std::max(own.host_us, plan.host_us) < own.time_us) return;

  const double dispatch = field.rival().is_classic ? classic_dispatch : lt_dispatch;
  const int runs = field.runs_for(own.time_us, batch_us);
  const double pair_us = runs * (own.time_us + own.host_us + plan.time_us + plan.host_us);
  for (int pair = 0; pair < most_pairs; ++pair) {
    if (pair >= fewest_pairs && (field.microseconds_left() < pair_us || !field.is_within_limits(plan))) break;
    const bool own_first = pair % 2 == 0;
    if (!field.sample(own_first ? own : plan, runs) || !field.sample(own_first ? plan : own, runs)) return;
    own_.push_back(std::max(own.time_us, scale_of_host(own) * own.host_us));
    planned_.push_back(std::max(plan.time_us, scale_of_host(own) * (plan.host_us + dispatch * own.host_us)));
  }
  log::write(log::Channel::info, "{:10.2f} us eagerly, against Default's {:.2f}: {}", plan_us(), default_us(),
             to_text(plan.candidate.plan));
}

bool EagerComparison::plan_is_slower() const {
  return !own_.empty() && median_ratio(planned_, own_) > 1 + host_noise;
}

bool EagerComparison::plan_wins() const {
  const double own_us = field_.own_call().time_us;
  return own_us <= longest_launch_us && plan_.score() <= own_us * equal_times &&
         !field_.needs_scratch(plan_) &&
         beats(planned_, own_, std::max(host_noise, field_.settings().min_gain));
}

double EagerComparison::default_us() const { return median(own_); }

double EagerComparison::plan_us() const { return default_us() * median_ratio(planned_, own_); }

}  // namespace tunable
