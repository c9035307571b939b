#include "shim/dispatch/measurer.hpp"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "shim/base/log.hpp"
#include "shim/base/profiler_range.hpp"
#include "shim/base/reentry.hpp"
#include "shim/dispatch/exit_guard.hpp"
#include "shim/problem/signature_text.hpp"
#include "shim/tuning/class_tuner.hpp"

namespace tunable {
namespace {

using Clock = Errand::Clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr int failures_before_pause = 3, most_doublings = 10;
constexpr std::chrono::seconds first_pause{1};

// What an errand shares with its callers, who read it only while it stands still.
struct Findings {
  Commission commission;
  std::vector<Winner> rows;
  pthread_t caller{};
};

void measure_all(Findings& findings, const Backend::Opener& opener, const Settings& settings) {
  const Commission& commission = findings.commission;
  const TrialsOpener open = [&](const Signature& signature) { return opener(signature, settings); };
  const Clock::time_point began = Errand::now();
  TuningRequest request = commission.request;
  request.before_run = [&](const Plan&) { ExitGuard::give_up_if_exiting(findings.caller); };
  for (const Signature& signature : commission.signatures) {
    const ProfilerRange range(settings.enable_marker, "tuning " + to_text(signature));
    log::write(log::Channel::info, "measuring {}{}", commission.varying ? "the class of " : "",
               to_text(signature));
    // The clock starts once the trials are open. Starting cuBLAS for the first could use up a budget.
    std::optional<SlicedTrials> own;
    if (!commission.varying) own.emplace(open, signature);
    ExitGuard::renew_handler();
    request.started = Errand::now();
    const bool is_searched = std::ranges::count(commission.searched, signature) > 0;
    request.scope = is_searched ? TuningRequest::Scope::lean_search : commission.request.scope;
    const std::vector<Winner> rows =
        own ? std::vector{tune(*own, settings, request).winner}
            : tune_class(signature, *commission.varying, open, settings, request);
    findings.rows.insert(findings.rows.end(), rows.begin(), rows.end());
    if (const Plan& plan = rows.front().plan;
        !plan.is_default() && std::ranges::count(request.guesses, plan) == 0)
      request.guesses.push_back(plan);
    if (request.budget_ms > 0 &&
        2 * Milliseconds(Errand::now() - began).count() > static_cast<double>(request.budget_ms))
      return;
  }
}

}  // namespace

struct Measurer::Turn::Job {
  std::shared_ptr<Findings> findings;
  std::shared_ptr<Errand> errand;
  std::uint64_t site = 0;
  const Settings* settings = nullptr;
  Clock::time_point advanced;
};

struct Measurer::Errands {
  std::unique_ptr<Turn::Job> unfinished;
  std::shared_ptr<Errand> stuck;  // It has the trials until its load ends.
  int failures_in_a_row = 0;
  Reason last_failure{};
  Clock::time_point paused_until;
  Errands* parents = nullptr;
};

Measurer::Measurer() : errands_(new Errands) {}
Measurer::~Measurer() { delete errands_; }

Measurer::Turn::Turn(Measurer& measurer, Backend& backend, const Settings& settings)
    : measurer_(measurer), backend_(backend), settings_(settings) {
  if (measurer.is_taken_.exchange(true, std::memory_order_acquire))
    throw TuningAbandoned(Reason::tuner_busy, "the trials are in use");
}

void Measurer::Turn::require_leave() const {
  if (settings_.process_budget_ms > 0 && measurer_.spent_us_ / 1000 >= settings_.process_budget_ms)
    throw TuningAbandoned(Reason::budget_spent, "the process's budget is spent");
  if (Clock::now() < measurer_.errands_->paused_until)
    throw TuningAbandoned(measurer_.errands_->last_failure, "measuring has failed several times in a row");
}

void Measurer::Turn::measure(Commission commission, const Keeper& keep) {
  advance(*job_for(std::move(commission)), std::nullopt, keep);
}

void Measurer::Turn::measure_a_slice(std::uint64_t site, Commission commission, const Keeper& keep) {
  std::unique_ptr<Job> job = std::move(measurer_.errands_->unfinished);
  // Another context's callers may never come back, but they get some slices to do so.
  constexpr std::chrono::seconds patience{10};
  if (job && job->settings == &settings_ && job->site != site && Clock::now() < job->advanced + patience) {
    measurer_.errands_->unfinished = std::move(job);
    return;
  }
  const std::atomic<std::int64_t>* own = commission.tuning_us;
  if (!job || job->settings != &settings_ || job->site != site) job = job_for(std::move(commission));
  job->site = site;
  const auto slice = std::chrono::duration_cast<Clock::duration>(Milliseconds(Account::slice_ms));
  try {
    if (!advance(*job, slice, keep)) measurer_.errands_->unfinished = std::move(job);
  } catch (const TuningAbandoned& abandoned) {
    if (job->findings->commission.tuning_us == own) throw;
    log::write(log::Channel::error, "another signature's measurement was given up: {}", abandoned.what());
  }
}

std::unique_ptr<Measurer::Turn::Job> Measurer::Turn::job_for(Commission commission) {
  const std::int64_t left_ms = settings_.process_budget_ms - measurer_.spent_us_ / 1000;
  std::int64_t& budget_ms = commission.request.budget_ms = settings_.shape_budget_ms;
  if (settings_.process_budget_ms > 0 && (budget_ms == 0 || left_ms < budget_ms)) budget_ms = left_ms;
  commission.request.is_spread_over_streams = backend_.is_spread_over_streams();
  ++measurer_.attempts_;
  auto findings = std::make_shared<Findings>(Findings{std::move(commission)});
  auto errand = std::make_shared<Errand>([findings, opener = backend_.opener(), settings = &settings_] {
    const Inside inside;
    measure_all(*findings, opener, *settings);
  });
  return std::make_unique<Job>(Job{findings, errand, 0, &settings_});
}

// Returns whether the job is done.
bool Measurer::Turn::advance(Job& job, std::optional<Clock::duration> slice, const Keeper& keep) {
  Errands& errands = *measurer_.errands_;
  Findings& findings = *job.findings;
  findings.caller = pthread_self();
  const Clock::time_point began = Clock::now();
  const auto settle = [&] {
    job.advanced = Clock::now();
    const std::int64_t us = std::chrono::ceil<std::chrono::microseconds>(job.advanced - began).count();
    measurer_.spent_us_ += us;
    *findings.commission.tuning_us += us;
    if (errands.stuck) return;
    for (const Winner& row : std::exchange(findings.rows, {})) {
      keep(row, findings.commission);
      ++measurer_.successes_;
      errands.failures_in_a_row = 0;
    }
  };
  try {
    const bool is_done = run(job.errand, slice, slice.has_value()) == Errand::Result::done;
    settle();
    return is_done;
  } catch (const TuningAbandoned& abandoned) {
    settle();
    errands.last_failure = abandoned.reason;
    const int doublings = (errands.failures_in_a_row += abandoned.may_pass ? 1 : 0) - failures_before_pause;
    if (abandoned.may_pass && doublings >= 0)
      errands.paused_until = Clock::now() + first_pause * (1 << std::min(doublings, most_doublings));
    throw;
  }
}

std::string Measurer::Turn::check(const Signature& signature, std::function<std::string(PlanChecks&)> check) {
  auto fault = std::make_shared<std::string>();
  run(std::make_shared<Errand>(
          [=, check = std::move(check), opener = backend_.opener(), settings = &settings_] {
            const Inside inside;
            *fault = check(*opener(signature, *settings));
          }),
      std::nullopt, true);
  return *fault;
}

Errand::Result Measurer::Turn::run(const std::shared_ptr<Errand>& errand,
                                   std::optional<Clock::duration> slice, bool is_charged) {
  std::shared_ptr<Errand>& stuck = measurer_.errands_->stuck;
  if (stuck && stuck->is_running()) throw TuningAbandoned(Reason::stream_busy, "a load is still waiting");
  stuck.reset();
  ExitGuard::give_up_if_exiting(pthread_self());

  // The application's own work is no loss to wait for, unless the wait is in vain.
  double began_ms = measurer_.process_.elapsed_ms();
  const auto charge = [&](Measurer* measurer) {
    if (!is_charged) return;
    Account account;
    const double now_ms = measurer->process_.elapsed_ms();
    account.charge(now_ms - began_ms, now_ms, settings_.tuning_share);
    measurer->account_ = account;
  };
  const std::unique_ptr<Measurer, decltype(charge)> charging(&measurer_, charge);
  backend_.wait_until_idle();
  began_ms = measurer_.process_.elapsed_ms();
  const Errand::Result result = errand->run(slice);
  if (result != Errand::Result::stuck) return result;
  stuck = errand;
  throw TuningAbandoned(Reason::stream_busy, "a load is waiting for a stream");
}

void Measurer::report(Statistics& statistics) const {
  statistics.signatures_tuned = successes_;
  statistics.tuning_attempts = attempts_;
  statistics.tuning_ms = static_cast<double>(spent_us_) / 1000;
}

void Measurer::start_afresh() {
  is_taken_ = false;
  spent_us_ = 0;
  attempts_ = successes_ = 0;
  account_ = Account{};
  process_ = {};
  errands_ = new Errands{.parents = errands_};
}

}  // namespace tunable
