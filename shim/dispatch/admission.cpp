// The rules that stand between a plan and the application's data, wherever the plan came from.
#include <algorithm>
#include <thread>

#include "shim/base/log.hpp"
#include "shim/dispatch/deliberation.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/problem/geometry.hpp"
#include "shim/problem/signature_text.hpp"

namespace tunable {

// Same bits, and same nodes.
Decision Deliberation::keeping_bits_and_nodes(Decision wanted) {
  if (wanted.prepared && !history_.ran_first(entry_, wanted.plan)) wanted = within_memory(std::move(wanted));
  std::optional<Decision> other = history_.claim_first_run(entry_, wanted, epoch_);
  if (!other) return wanted;

  Decision first = as_at_first(std::move(*other));
  if (!wanted.prepared && !first.prepared) return wanted;
  if (!wanted.prepared || !gives_same_bits(wanted, first.plan)) return first;
  wanted.first = std::make_shared<const Decision>(std::move(first));
  wanted.style = call_.style_digest();
  return wanted;
}

bool Deliberation::has_kernel_in_order() {
  if (entry_.in_order != nullptr) return true;
  const std::shared_ptr<const PreparedPlan> made = backend_->prepare_in_order(rules_);
  const std::scoped_lock lock(history_.mutex());
  if (!entry_.owner_of_in_order) entry_.in_order = (entry_.owner_of_in_order = made).get();
  return made != nullptr;
}

// A plan that has run once must get its memory ever after, if need be on the host. So it doesn't start
// without.
Decision Deliberation::within_memory(Decision wanted) {
  if (call_.has_memory_for(*wanted.prepared, settings_)) return wanted;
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

bool Deliberation::gives_same_bits(const Decision& wanted, const Plan& first) {
  if (is_invariant(entry_.signature)) return true;
  const Plan& plan = wanted.plan;
  const BitsQuestion question{plan, call_.style_digest(), epoch_};
  const std::optional<bool> known = history_.locked([&] {
    return entry_.last_bits_question == question ? std::optional(entry_.had_same_bits) : std::nullopt;
  });
  if (known) return *known;
  try {
    if (call_.is_being_captured())
      throw TuningAbandoned(Reason::capturing, "a capture would keep the first plan");
    // Sizes that vary are many, so their comparisons must pay, and wait for the account.
    if (has_borrowed_ &&
        !(is_worth_comparing(ordinal_, wanted.time_us, wanted.gain_us()) && measurer_.has_a_slice(settings_)))
      throw TuningAbandoned(Reason::family_limit, "a comparison isn't due");
    const auto compare = [=](PlanChecks& checks) {
      return checks.give_same_bits(plan, first) ? "" : "other bits";
    };
    const bool are_same = check(compare).empty();
    log::write(log::Channel::info, "{}: {} has {} bits as {}, which ran first", to_text(entry_.signature),
               to_text(plan), are_same ? "the same" : "not the same", to_text(first));
    history_.locked([&] { entry_.last_bits_question = question, entry_.had_same_bits = are_same; });
    return are_same;
  } catch (const TuningAbandoned& abandoned) {
    if (abandoned.may_pass) revisit_at_ = std::min(revisit_at_, 2 * ordinal_);
    return false;
  }
}

// Proven, and the promises that depend on which kernel Default is for this application, or that an older row
// was never held to.
Preparation Deliberation::admit(const Plan& plan, const Winner& row) {
  Preparation preparation = prepare(plan);
  if (!preparation.plan) return preparation;
  const Needs& needs = preparation.plan->needs();
  if ((!row.was_measured() || row.varying) && !Rules::allows_unverified(needs))
    return {nullptr, "it was never verified, and some kernels fault on operands of 2 GiB or more"};
  const bool selects = selects_among_values(entry_.signature);
  const bool is_old =
      row.breadth.checks == Breadth::results_only && !entry_.signature.bitwise &&
      ((row.was_measured() && row.default_ms > 0) || row.is_pending() || is_invariant(entry_.signature));
  if (!selects && !is_old) return preparation;

  std::optional<std::string> fault = history_.locked(
      [&] { return entry_.faults.contains(plan) ? std::optional(entry_.faults[plan]) : std::nullopt; });
  if (!fault) {
    fault = check([=](PlanChecks& checks) {
      const std::string found = selects ? checks.fault_with_special_values(plan) : "";
      return found.empty() && is_old ? checks.fault_beside_default(plan) : found;
    });
    if (!fault->empty()) log::write(log::Channel::error, "rejected {}: {}", to_text(plan), *fault);
    history_.locked([&] { entry_.faults[plan] = *fault; });
  }
  if (fault->empty()) return preparation;
  if (is_invariant(entry_.signature)) return {nullptr, "it doesn't give the bits that invariance asks for"};
  return {nullptr, fault->starts_with(Trials::other_special_values)
                       ? "NaN or Inf come out of it otherwise than out of cuBLAS's own choice"
                       : "it is less accurate than cuBLAS's own choice, or gives equal rows unequal results"};
}

std::string Deliberation::check(const std::function<std::string(PlanChecks&)>& check) {
  if (turn_) return turn_->check(entry_.signature, check);
  // With tuning off the trials are only ever taken for another check, which is soon over.
  constexpr int most_polls = 250;
  for (int polls = 0; !settings_.may_tune() && measurer_.is_taken() && polls < most_polls; ++polls)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  return Measurer::Turn(measurer_, *backend_, settings_).check(entry_.signature, check);
}

Preparation Deliberation::prepare(const Plan& plan) {
  // What has run goes on as it was, whatever stands in the way of preparing it now.
  if (auto running = history_.prepared_before(entry_, plan)) return {std::move(running), {}};
  if (last_prepared_.first != plan) last_prepared_ = {plan, backend_->prepare(plan, rules_)};
  return last_prepared_.second;
}

}  // namespace tunable
