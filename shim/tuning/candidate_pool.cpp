#include "shim/tuning/candidate_pool.hpp"

#include <algorithm>

#include "shim/base/log.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/problem/floor.hpp"
#include "shim/tuning/payback.hpp"

namespace tunable {
namespace {

constexpr double launch_us = 2.4;  // The least that a launch costs the host.
constexpr double first_batch_us = 150, hopeless_ratio = 8;
constexpr int most_runs = 32, samples_to_judge = 60;
// Power limits and noise move an undisturbed time by far less.
constexpr double delayed_ratio = 1.35, most_delayed_share = 0.2;

int splits_of(const std::optional<Algorithm>& algorithm) {
  return algorithm && algorithm->divides_k() ? algorithm->splitk : 1;
}

}  // namespace

CandidatePool::CandidatePool(Trials& trials, const Settings& settings, const TuningRequest& request)
    : trials_(trials),
      settings_(settings),
      request_(request),
      rules_(settings, trials.signature(), trials.platform()),
      default_info_(trials.default_info()) {
  if (request.budget_ms > 0) deadline_ = request.started + std::chrono::milliseconds(request.budget_ms);
  time_default();
}

void CandidatePool::time_default() {
  TimedCandidate& own = timed_.emplace_back();
  own.candidate.needs.launches = splits_of(default_info_.algorithm) > 1 ? 2 : 1;

  // The application's first call would load the same heuristics and kernels, so that isn't charged to tuning.
  const std::optional<double> first = trials_.time(own.candidate.plan, 1, Company::behind_a_kernel);
  const Clock::duration first_took = Errand::now() - opened_;
  const std::optional<double> second =
      first ? trials_.time(own.candidate.plan, 1, Company::behind_a_kernel) : std::nullopt;
  if (!second)
    throw TuningAbandoned(Reason::invalid_arguments, "the library refuses the application's own call");
  const Clock::duration second_took = Errand::now() - opened_ - first_took;
  if (deadline_ && first_took > second_took) *deadline_ += first_took - second_took;

  own.time_us = *second;
  const int runs = runs_for(own.time_us, first_batch_us);
  if (runs > 1) own.time_us = sample(own, runs).value_or(own.time_us);
  if (own.candidate.times_us.empty()) own.candidate.times_us.push_back(own.time_us);
  leading_us_ = own.time_us;
}

double CandidatePool::floor_us() const {
  // The floor is for operands that come from memory, and says nothing where a plan is wanted at any speed.
  const bool has_floor =
      settings_.rotating_buffer_size == 0 && !rules_.overrules_default() && request_.seeds.empty();
  return has_floor ? practical_floor_us(trials_.signature(), trials_.platform()) : 0;
}

int CandidatePool::quick_guesses() const {
  return tunable::quick_guesses({timed_.front().time_us, floor_us()});
}

std::optional<Needs> CandidatePool::admit(const Plan& plan) {
  if (plan.is_default() || (request_.allows && !request_.allows(plan))) return std::nullopt;
  const Signature& signature = trials_.signature();
  if (signature.bitwise && splits_of(plan.algorithm()) != splits_of(default_info_.algorithm))
    return std::nullopt;
  const std::optional<Needs> needs = trials_.inspect(plan);
  if (!needs || !rules_.allows_plan(plan) || !rules_.allows_needs(*needs)) return std::nullopt;
  // The kernels that Default runs on are the only ones known to take a huge product.
  const bool is_like_default = plan.keeps_the_call() && default_info_.algorithm &&
                               plan.value_of("id") == default_info_.algorithm->id &&
                               splits_of(plan.algorithm()) == splits_of(default_info_.algorithm);
  if (!Rules::allows_unverified(*needs) && !is_like_default) return std::nullopt;
  const bool fits_the_caller = needs->memory() <= default_info_.workspace;
  const bool fits_scratch = needs->memory() <= rules_.most_scratch() &&
                            (may_lend_workspace(signature) || needs->workspace <= default_info_.workspace);
  return fits_the_caller || fits_scratch ? needs : std::nullopt;
}

TimedCandidate* CandidatePool::enter(const Plan& plan) {
  if (const auto known = by_plan_.find(plan); known != by_plan_.end()) {
    return known->second->is_running() ? known->second : nullptr;
  }
  const std::optional<Needs> needs = admit(plan);
  if (!needs) return nullptr;
  TimedCandidate& timed = timed_.emplace_back();
  by_plan_[plan] = &timed;
  timed.candidate.plan = plan;
  timed.candidate.needs = *needs;
  timed.charge_us = launch_us * std::max(0, needs->launches - default_plan().candidate.needs.launches);

  if (request_.before_run) request_.before_run(plan);
  const double left_before = microseconds_left();
  std::optional<double> time = trials_.time(plan, 1, Company::behind_a_kernel);
  longest_load_us_ = std::max(longest_load_us_, left_before - microseconds_left());
  // The first run may have loaded a kernel, so it stands only where another can't be afforded, or is of no
  // use.
  if (time && *time < microseconds_left() && !is_hopeless(*time - trials_.latest_host_time())) {
    time = sample(timed, runs_for(std::max(leading_us_, *time / most_runs / 32), first_batch_us));
  } else if (time) {
    timed.candidate.times_us.push_back(*time);
  }
  if (!time) {
    timed.candidate.failure = Candidate::Failure::did_not_run;
    return nullptr;
  }
  timed.time_us = *time;
  leading_us_ = std::min(leading_us_, *time);
  if (log::is_open(log::Channel::info))
    log::write(log::Channel::info, "{:10.2f} us  {}", *time, to_text(plan));
  return &timed;
}

bool CandidatePool::is_hopeless(double time_us) const {
  return is_quick() && time_us > hopeless_ratio * std::max(leading_us_, first_batch_us);
}

std::optional<double> CandidatePool::sample(TimedCandidate& timed, int runs, Company company) {
  if (request_.before_run) request_.before_run(timed.candidate.plan);
  const std::optional<double> time = trials_.time(timed.candidate.plan, runs, company);
  if (!time) {
    timed.candidate.failure = Candidate::Failure::did_not_run;
    return std::nullopt;
  }
  if (company != Company::behind_a_kernel) return time;
  timed.candidate.times_us.push_back(*time);
  timed.host_times_us.push_back(trials_.latest_host_time());
  timed.spent_us += *time * runs;
  return time;
}

std::optional<CandidatePool::Pair> CandidatePool::sample_pair(TimedCandidate& plan, int runs, int turn,
                                                              Company company) {
  const int own_runs = company == Company::side_by_side ? runs : runs_of_default(plan, runs);
  std::optional<double> own_us;
  if (turn % 2 == 0) own_us = sample(default_plan(), own_runs, company);
  const std::optional<double> plan_us = sample(plan, runs, company);
  if (turn % 2 == 1) own_us = sample(default_plan(), own_runs, company);
  if (!own_us || !plan_us) return std::nullopt;
  has_compared_ = true;
  return Pair{*own_us, *plan_us};
}

int CandidatePool::runs_of_default(const TimedCandidate& plan, int runs) const {
  return static_cast<int>(std::clamp<double>(2 * runs * plan.time_us / timed_.front().time_us, 1, runs));
}

double CandidatePool::pair_us(const TimedCandidate& plan, int runs) const {
  return runs * plan.time_us + runs_of_default(plan, runs) * timed_.front().time_us;
}

// Trials run in a stream, which leaves a longer gap before a kernel than a graph does, unless the kernel
// starts early, as a Hopper kernel of ours does behind its like. The library doesn't say how many kernels it
// launches, and only its persistent ones are known to need no second for a bias or a sum.
double CandidatePool::unsure_lead_us(const TimedCandidate& plan, Company company) const {
  constexpr double gap_us = 1;                      // On an H100.
  if (is_invariant(trials_.signature())) return 0;  // Default is then a built-in kernel too.
  const std::optional<Algorithm>& own = default_info_.algorithm;
  const int own_gaps = own && own->id == Algorithm::persistent_family && !own->divides_k() ? 1 : 2;
  const bool starts_early = company != Company::behind_a_kernel && plan.candidate.needs.starts_early;
  return gap_us * std::max(0, own_gaps - plan.candidate.needs.launches + (starts_early ? 1 : 0));
}

bool CandidatePool::is_within_limits(const TimedCandidate& timed) const {
  const auto samples = static_cast<std::int64_t>(timed.candidate.times_us.size());
  return (settings_.max_tuning_samples == 0 || samples < settings_.max_tuning_samples) &&
         (settings_.max_tuning_duration_ms == 0 ||
          timed.spent_us < 1000 * static_cast<double>(settings_.max_tuning_duration_ms));
}

void CandidatePool::verify(TimedCandidate& timed) {
  Candidate& candidate = timed.candidate;
  if (request_.before_run) request_.before_run(candidate.plan);
  candidate.fault = trials_.fault_of(candidate.plan);
  if (candidate.fault.empty()) return;
  candidate.failure = Candidate::Failure::wrong_result;
  log::write(log::Channel::error, "rejected {}: {}", to_text(candidate.plan), candidate.fault);
}

int CandidatePool::runs_for(double time_us, double batch_us) const {
  if (settings_.max_tuning_duration_ms > 0) {
    batch_us = std::min(batch_us, 1000 * static_cast<double>(settings_.max_tuning_duration_ms));
  }
  return static_cast<int>(std::clamp(batch_us / std::max(time_us, 1.0) + 0.5, 1.0, double{most_runs}));
}

std::vector<TimedCandidate*> CandidatePool::standings() {
  std::vector<TimedCandidate*> running;
  for (TimedCandidate& timed : timed_) {
    if (timed.is_running() && !timed.candidate.plan.is_default()) running.push_back(&timed);
  }
  std::stable_sort(running.begin(), running.end(), [](auto* x, auto* y) { return x->score() < y->score(); });
  return running;
}

const TimedCandidate* CandidatePool::fastest_mendable() const {
  const TimedCandidate* fastest = nullptr;
  for (const TimedCandidate& timed : timed_) {
    if (timed.candidate.fault.starts_with(Trials::other_special_values) &&
        (fastest == nullptr || timed.score() < fastest->score()))
      fastest = &timed;
  }
  return fastest;
}

double CandidatePool::microseconds_left() const {
  return deadline_ ? std::chrono::duration<double, std::micro>(*deadline_ - Errand::now()).count() : 1e15;
}

void CandidatePool::make_up_for_loading(double finish_us) {
  const std::chrono::microseconds owed(static_cast<std::int64_t>(std::min(finish_us, longest_load_us_)));
  if (deadline_) deadline_ = std::max(*deadline_, Errand::now() + owed);
}

bool CandidatePool::is_disturbed() {
  for (;;) {
    int samples = 0, delayed = 0;
    for (const TimedCandidate& timed : timed_) {
      const std::vector<double>& times = timed.candidate.times_us;
      if (times.size() < 2) continue;
      const double bar = delayed_ratio * *std::min_element(times.begin(), times.end());
      samples += static_cast<int>(times.size());
      delayed += static_cast<int>(std::ranges::count_if(times, [&](double time) { return time > bar; }));
    }
    // A few delays may be chance or the first signs: more samples tell which.
    TimedCandidate& own = default_plan();
    const int runs = runs_for(own.time_us, first_batch_us);
    const bool goes_on =
        delayed > 0 && samples < samples_to_judge && microseconds_left() > runs * own.time_us;
    if (!goes_on || !sample(own, runs)) return delayed >= 3 && delayed > most_delayed_share * samples;
  }
}

std::vector<Candidate> CandidatePool::candidates() const {
  std::vector<Candidate> all;
  all.reserve(timed_.size());
  for (const TimedCandidate& timed : timed_) all.push_back(timed.candidate);
  return all;
}

}  // namespace tunable
