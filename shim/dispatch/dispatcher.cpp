#include "shim/dispatch/dispatcher.hpp"

#include <bit>
#include <cerrno>
#include <map>
#include <tuple>

#include "shim/base/log.hpp"
#include "shim/base/profiler_range.hpp"
#include "shim/dispatch/exit_guard.hpp"
#include "shim/dispatch/notices.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/problem/geometry.hpp"
#include "shim/problem/signature_text.hpp"

namespace tunable {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

// Runs `work`, and says whether it ended without an exception. The application's errno is its own.
template <typename Work>
bool survives(const Work& work) noexcept {
  const int saved_errno = errno;
  bool survived = true;
  try {
    work();
  } catch (const std::exception& error) {
    if (log::is_open(log::Channel::error)) log::write_line(log::Channel::error, error.what());
    survived = false;
  }
  errno = saved_errno;
  return survived;
}

}  // namespace

[[gnu::hot, gnu::flatten]] Status Dispatcher::dispatch(Call& call) noexcept {
  Entry* entry = table_.find(call.site, call.signature);
  const Decision* decision = entry != nullptr ? decision_in_force(*entry) : nullptr;
  if (decision == nullptr || !decision->shows_the_library_the_call()) [[unlikely]] {
    if (const std::optional<Reason> reason = call.check_in_full()) return forward(call, *reason);
  }
  if (entry == nullptr) [[unlikely]]
    return dispatch_unknown(call);
  const std::uint64_t ordinal = entry->standing.calls.fetch_add(1, relaxed) + 1;
  if (decision == nullptr) [[unlikely]]
    return decide_and_run(call, *entry, ordinal);
  return run(call, *entry, *decision);
}

Status Dispatcher::dispatch_unknown(Call& call) noexcept {
  if (!defect_of(call.signature).empty()) return forward(call, Reason::invalid_arguments);
  bool has_changed = false;
  survives([&] { has_changed = call.take_in_new_requests(options_.current()); });
  if (has_changed) return dispatch(call);
  Entry* entry = nullptr;
  const bool survived = survives([&] {
    const auto [added, is_new] = table_.add(call);
    entry = added;
    if (is_new) notices::first_sight(call.signature);
  });
  if (entry == nullptr)
    return run_without_entry(call, survived ? Reason::too_many_signatures : Reason::internal_error);
  return decide_and_run(call, *entry, ++entry->standing.calls);
}

Status Dispatcher::decide_and_run(Call& call, Entry& entry, std::uint64_t ordinal) noexcept {
  const std::uint64_t epoch = epoch_.load(std::memory_order_acquire);
  const std::uint64_t tuned_before = shared_.measurer.successes();
  const ExitGuard guard;
  const Meter::Clock::time_point began = Meter::Clock::now();
  const Decision* decision = nullptr;
  // Whatever fails may have cost a whole budget, so it isn't tried again under the same settings.
  if (!survives([&] {
        decision = &Deliberation(shared_, call, entry, ordinal, options_.current(), epoch).decide();
      }))
    decision = &shared_.history.give_up(entry, epoch);
  meter_.add_wait(Meter::Clock::now() - began);
  const Status status = run(call, entry, *decision);
  const bool is_milestone = ordinal == 1 && std::has_single_bit(table_.size());
  if (is_milestone || shared_.measurer.successes() != tuned_before) survives(on_progress_);
  return status;
}

Status Dispatcher::run(Call& call, Entry& entry, const Decision& in_force) noexcept {
  const Decision& decision = in_force.applying_to(call);
  const Settings& settings = options_.current();
  if (decision.watches_captures && call.is_being_captured()) [[unlikely]] {
    if (!entry.standing.was_captured.exchange(true) && decision.reason == Reason::family_limit)
      survives(notices::captured_untuned);
  }
  const bool is_observed = settings.enable_marker || log::is_open(log::Channel::trace);
  if (call.fingerprint && in_force.only_forwards() && !is_observed) shortcuts_.add(*call.fingerprint, entry);
  meter_.leave();
  // An invariant plan was timed against the kernel that adds in order, not against cuBLAS.
  const bool is_metered = decision.prepared && !is_invariant(call.signature);
  const Meter::Glance glance =
      is_metered ? Meter::before_plan(call, decision, !settings.stats_file.empty() && !is_observed)
                 : Meter::Glance{};
  const auto [reason, status] = is_observed ? launch_observed(call, entry, decision, settings)
                                            : launch(call, entry, decision, settings);
  calls_.add(reason);
  if (decision.prepared && call.shows_spread_over_streams()) [[unlikely]]
    look_again();
  if (reason == Reason::winner || reason == Reason::neighbour) {
    entry.tuned_calls.fetch_add(1, relaxed);
    if (is_metered) meter_.after_plan(glance, decision);
  }
  return status;
}

Dispatcher::Ran Dispatcher::launch(Call& call, const Entry& entry, const Decision& decision,
                                   const Settings& settings) noexcept {
  if (decision.reason == Reason::required) return {decision.reason, status_not_supported};
  if (!decision.prepared) return run_default(call, entry.in_order, decision.reason, settings);

  Launch attempt = call.run(*decision.prepared, settings);
  if (attempt.result == Launch::queued) return {decision.reason, attempt.status};
  const Reason reason = attempt.result == Launch::no_scratch ? Reason::no_scratch : Reason::plan_refused;
  if (decision.prepared_fallback) attempt = call.run(*decision.prepared_fallback, settings);
  if (attempt.result == Launch::queued) return {reason, attempt.status};
  return run_default(call, entry.in_order, reason, settings);
}

// The one way to Default for a call that was understood. cuBLAS's own choice is never known to be invariant.
Dispatcher::Ran Dispatcher::run_default(Call& call, const PreparedPlan* in_order, Reason reason,
                                        const Settings& settings) noexcept {
  if (!is_invariant(call.signature)) [[likely]]
    return {reason, call.forward()};
  const Launch attempt = in_order != nullptr ? call.run(*in_order, settings) : Launch{Launch::refused};
  if (attempt.result == Launch::queued) return {reason, attempt.status};
  survives([&] { notices::not_invariant([&] { return to_text(call.signature); }); });
  return {Reason::not_invariant,
          settings.require_tuned == RequireTuned::fail ? status_not_supported : call.forward()};
}

Status Dispatcher::run_without_entry(Call& call, Reason reason) noexcept {
  std::shared_ptr<const PreparedPlan> in_order;
  const auto prepare = [&] {
    in_order = call.backend()->prepare_in_order({options_.current(), call.signature, call.device().platform});
  };
  if (is_invariant(call.signature)) survives(prepare);
  return forward(call, reason, in_order.get());
}

bool Dispatcher::let_pass(Reason reason, const char* name, const Settings& settings) noexcept {
  const bool may_vary = settings.wants_invariance() && reason != Reason::nothing_to_multiply &&
                        reason != Reason::invalid_arguments;
  count(may_vary ? Reason::not_invariant : reason);
  if (!may_vary) return true;
  survives([&] {
    notices::not_invariant([&] { return format("a call of {} ({})", name, info(reason).sentence); });
  });
  return settings.require_tuned != RequireTuned::fail;
}

Dispatcher::Ran Dispatcher::launch_observed(Call& call, const Entry& entry, const Decision& decision,
                                            const Settings& settings) noexcept {
  std::string name;
  survives([&] { name = to_text(call.signature) + ": " + to_text(decision.plan); });
  const ProfilerRange range(settings.enable_marker, name);
  const Ran ran = launch(call, entry, decision, settings);
  survives([&] {
    log::write(log::Channel::trace, "{} ({}, status {})", name, info(ran.reason).name, ran.status);
  });
  return ran;
}

Status Dispatcher::forward(Call& call, Reason reason, const PreparedPlan* in_order) noexcept {
  const Ran ran = run_default(call, in_order, reason, options_.current());
  count(ran.reason);
  return ran.status;
}

void Dispatcher::tell_of_passing(Reason reason, bool is_first) noexcept {
  survives([&] {
    log::write(log::Channel::trace, "passed through ({})", info(reason).name);
    if (!is_first) return;
    log::write(log::Channel::hint, "a call was passed through: {}", info(reason).sentence);
    on_progress_();
  });
}

Statistics Dispatcher::statistics() {
  Statistics statistics;
  statistics.calls = calls_.totals();
  shared_.measurer.report(statistics);
  statistics.effect = meter_.effect(statistics.tuning_ms);
  std::map<std::tuple<std::uint64_t, std::uint64_t, Plan>, std::size_t> listed;
  table_.for_each([&](const Entry& entry) {
    const Decision* decision = entry.decision.load(std::memory_order_acquire);
    if (decision == nullptr || entry.standing.calls == 0) return;
    // Calls with and without a workspace have an entry each.
    const auto [place, is_new] =
        listed.try_emplace({entry.site | Call::omits_workspace, hash(entry.signature), decision->plan},
                           statistics.signatures.size());
    if (is_new) {
      const bool is_measured = decision->reason != Reason::neighbour;
      statistics.signatures.push_back(
          {entry.signature, entry.device, 0, 0, decision->reason, decision->plan,
           is_measured ? decision->time_us / 1000 : 0,
           is_measured && !is_invariant(entry.signature) ? decision->default_us / 1000 : 0});
    }
    SignatureStatistics& row = statistics.signatures[place->second];
    row.calls += entry.standing.calls;
    row.tuned_calls += entry.tuned_calls;
    row.tuning_ms += static_cast<double>(entry.tuning_us) / 1000;
  });
  return statistics;
}

void Dispatcher::reconsider() { shared_.history.lift_first_runs(epoch_); }

void Dispatcher::start_afresh() {
  ExitGuard::start_afresh();
  calls_.clear();
  meter_.clear();
  table_.for_each([](Entry& entry) { entry.standing.calls = entry.tuned_calls = entry.tuning_us = 0; });
  shared_.measurer.start_afresh();
  look_again();
}

}  // namespace tunable
