#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "shim/tuning/rules.hpp"
#include "shim/tuning/tuner.hpp"

namespace tunable {

// A plan that has been timed.
struct TimedCandidate {
  Candidate candidate;
  double time_us = 0;                 // The present estimate.
  double charge_us = 0;               // For the host's time on launches that Default doesn't make.
  double spent_us = 0;                // GPU time of its samples.
  std::vector<double> host_times_us;  // To queue one run, in each sample.

  bool is_running() const { return candidate.failure == Candidate::Failure::none; }
  bool divides_k() const { return candidate.plan.divides_k(); }
  double score() const { return time_us + charge_us; }
};

// The plans timed so far for one signature, and the limits on timing more.
class CandidatePool {
 public:
  // Times Default. Throws TuningAbandoned if that fails.
  CandidatePool(Trials& trials, const Settings& settings, const TuningRequest& request);

  Trials& trials() { return trials_; }
  const Settings& settings() const { return settings_; }
  Search search() const { return request_.search.value_or(settings_.search); }
  bool is_quick() const { return search() == Search::automatic; }
  TuningRequest::Scope scope() const { return request_.scope; }
  bool is_brief() const { return request_.scope != TuningRequest::Scope::search; }
  bool is_spread_over_streams() const { return request_.is_spread_over_streams; }
  // 0 where it is unknown or says nothing.
  double floor_us() const;
  // For the quick pass, from Default's time.
  int quick_guesses() const;
  const Rules& rules() const { return rules_; }
  const DefaultInfo& default_info() const { return default_info_; }
  TimedCandidate& default_plan() { return timed_.front(); }

  // What searches may offer.
  bool is_looking_for(const Algorithm& algorithm, const Signature& product) const {
    return rules_.allows(algorithm, product) && (algorithm.divides_k() || !only_divided_k_);
  }
  void look_only_for_divided_k(bool only) { only_divided_k_ = only; }

  // Nothing unless the plan can run and is allowed.
  std::optional<Needs> admit(const Plan& plan);

  // Gives a new plan its first timing. Null if it isn't admitted or doesn't run.
  TimedCandidate* enter(const Plan& plan);

  // Whether the quick pass spends no more runs on a plan, or its like, that took this long.
  bool is_hopeless(double time_us) const;

  // Microseconds for one run, from a batch of `runs`.
  std::optional<double> sample(TimedCandidate& timed, int runs, Company company = Company::behind_a_kernel);

  // A sample of Default and one of a plan, back to back. Successive turns alternate their order, since the
  // clock drifts. A far slower Default makes fewer runs.
  struct Pair {
    double own_us, plan_us;
  };
  std::optional<Pair> sample_pair(TimedCandidate& plan, int runs, int turn,
                                  Company company = Company::behind_a_kernel);
  double pair_us(const TimedCandidate& plan, int runs) const;

  // How much of a plan's lead over Default in this company a graph may take away.
  double unsure_lead_us(const TimedCandidate& plan, Company company) const;

  bool is_within_limits(const TimedCandidate& timed) const;
  void verify(TimedCandidate& timed);

  // The runs of `time_us` each that make a batch of about `batch_us`, within the limit for a candidate.
  int runs_for(double time_us, double batch_us) const;

  // The plans still in the running, best first, without Default.
  std::vector<TimedCandidate*> standings();

  // Of those that were rejected for their NaN and Inf alone. Null if there is none.
  const TimedCandidate* fastest_mendable() const;

  bool needs_scratch(const TimedCandidate& timed) const {
    return timed.candidate.needs.memory() > default_info_.workspace;
  }

  // What is left of the shape's budget; huge if it has none.
  double microseconds_left() const;

  // Loading a kernel can take far longer than was left for it. This gives up to that much back, so that the
  // search's findings aren't lost for want of `finish_us`.
  void make_up_for_loading(double finish_us);

  // Notes that the budget cut something short.
  void hurry() { hurried_ = true; }
  bool was_hurried() const { return hurried_; }
  // Whether any plan has been timed back to back with Default.
  bool has_compared() const { return has_compared_; }

  // Whether so many samples were far slower than their plan's best that something else must be using the GPU.
  bool is_disturbed();

  std::vector<Candidate> candidates() const;

 private:
  using Clock = Errand::Clock;

  void time_default();
  int runs_of_default(const TimedCandidate& plan, int runs) const;

  Trials& trials_;
  const Settings& settings_;
  const TuningRequest& request_;
  const Rules rules_;
  const Clock::time_point opened_ = Errand::now();  // Before the library is asked about Default.
  const DefaultInfo default_info_;
  std::optional<Clock::time_point> deadline_;
  std::deque<TimedCandidate> timed_;
  std::map<Plan, TimedCandidate*> by_plan_;
  double leading_us_ = 0, longest_load_us_ = 0;
  bool hurried_ = false, has_compared_ = false, only_divided_k_ = false;
};

}  // namespace tunable
