// The rules that stand between a plan and the application's data, wherever the plan came from.
#include <algorithm>
#include <thread>

#include "shim/base/log.hpp"
#include "shim/dispatch/deliberation.hpp"
#include "shim/dispatch/exit_guard.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/problem/geometry.hpp"
#include "shim/problem/signature_text.hpp"

namespace tunable {
namespace {

constexpr std::chrono::milliseconds shortest_wait{2};

}  // namespace

// Same bits, and same nodes.
Decision Deliberation::keeping_bits_and_nodes(Decision wanted) {
  const std::optional<Decision> known = history_.first_run(entry_);
  if (!known || known->plan != wanted.plan) wanted = within_memory(std::move(wanted));
  Decision first = history_.claim_first_run(entry_, wanted, epoch_);
  if (first.plan == wanted.plan) return wanted;

  first = as_at_first(std::move(first));
  if (!wanted.prepared && !first.prepared) return wanted;
  if (!wanted.prepared || !gives_same_bits(wanted.plan, first.plan)) return first;
  wanted.first = std::make_shared<const Decision>(std::move(first));
  wanted.style = call_.style_digest();
  return wanted;
}

// A plan that has run once must get its memory ever after, if need be on the host. So it doesn't start
// without.
Decision Deliberation::within_memory(Decision wanted) {
  if (!wanted.prepared || call_.has_memory_for(*wanted.prepared, settings_)) return wanted;
  if (!wanted.prepared_fallback || !call_.has_memory_for(*wanted.prepared_fallback, settings_))
    return {Reason::no_scratch};
  return {Reason::no_scratch, wanted.fallback, {}, 0, 0, wanted.prepared_fallback};
}

Decision Deliberation::as_at_first(Decision first) {
  try {
    if (!first.plan.is_default()) first.prepared = prepare(first.plan).plan;
  } catch (const TuningAbandoned& abandoned) {
    log::write(log::Channel::error, "{} can't run as on the other GPUs: {}", to_text(entry_.signature),
               abandoned.what());
  }
  if (!first.prepared) first = {Reason::late_winner};
  history_.set_apart(entry_, first, epoch_);
  return first;
}

bool Deliberation::gives_same_bits(const Plan& plan, const Plan& first) {
  const BitsQuestion question{plan, call_.style_digest(), epoch_};
  if (const std::optional<bool> known = history_.gives_same_bits(entry_, question)) return *known;
  try {
    if (call_.is_being_captured())
      throw TuningAbandoned(Reason::capturing, "a capture would keep the first plan");
    const bool are_same = open_checks()->give_same_bits(plan, first);
    log::write(log::Channel::info, "{}: {} has {} bits as {}, which ran first", to_text(entry_.signature),
               to_text(plan), are_same ? "the same" : "not the same", to_text(first));
    history_.note_bits(entry_, question, are_same);
    return are_same;
  } catch (const TuningAbandoned& abandoned) {
    if (abandoned.may_pass) revisit_at_ = std::min(revisit_at_, 2 * ordinal_);
    return false;
  }
}

// Proven, and the part of "same arithmetic" that depends on which kernel Default is for this application.
Preparation Deliberation::admit(const Plan& plan, bool is_verified) {
  Preparation preparation = prepare(plan);
  if (!preparation.plan) return preparation;
  if (!is_verified && !Rules::allows_unverified(preparation.plan->needs()))
    return {nullptr, "it was never verified, and some kernels fault on operands of 2 GiB or more"};
  if (selects_among_values(entry_.signature) && !treats_special_values_as_default_does(plan))
    return {nullptr, "NaN or Inf come out of it otherwise than out of cuBLAS's own choice"};
  return preparation;
}

bool Deliberation::treats_special_values_as_default_does(const Plan& plan) {
  if (const std::optional<bool> known = history_.treats_special_values_well(entry_, plan)) return *known;
  const std::string fault = open_checks()->fault_with_special_values(plan);
  if (!fault.empty()) log::write(log::Channel::error, "rejected {}: {}", to_text(plan), fault);
  history_.note_special_values(entry_, plan, fault.empty());
  return fault.empty();
}

std::unique_ptr<PlanChecks> Deliberation::open_checks() {
  // With tuning off the trials are only ever taken for another check, which is soon over.
  const auto deadline =
      TuningTurns::Clock::now() + (settings_.may_tune() ? longest_wait.zero() : longest_wait);
  while (!(turn_ && turn_->is_held()) && !turn_.emplace(turns_, settings_).is_held()) {
    if (TuningTurns::Clock::now() >= deadline)
      throw TuningAbandoned(Reason::tuner_busy, "the trials are in use");
    std::this_thread::sleep_for(shortest_wait);
  }
  wait_until_kernels_can_load();
  return backend_->open_trials(settings_);
}

void Deliberation::wait_until_kernels_can_load() {
  ExitGuard::give_up_if_exiting();
  if (call_.is_being_captured()) return;
  const bool is_impatient = history_.is_impatient();
  try {
    backend_->wait_for_stream(is_impatient ? shortest_wait : longest_wait);
  } catch (const TuningAbandoned& abandoned) {
    if (!is_impatient && abandoned.reason == Reason::stream_busy) history_.note_vain_wait();
    throw;
  }
}

Preparation Deliberation::prepare(const Plan& plan) {
  if (!history_.has_loaded(entry_, plan)) wait_until_kernels_can_load();
  return backend_->prepare(plan, rules_);
}

}  // namespace tunable
