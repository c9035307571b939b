#include "shim/dispatch/deliberation.hpp"

#include <algorithm>

#include "shim/base/log.hpp"
#include "shim/dispatch/notices.hpp"
#include "shim/dispatch/solvers.hpp"
#include "shim/problem/signature_text.hpp"

namespace tunable {
namespace {

using Action = Choice::Action;

constexpr int most_attempts = 4;

}  // namespace

const Decision& Deliberation::decide() {
  if (entry_.epoch != epoch_) history_.locked([&] { entry_.failed_attempts = 0; });
  Decision decision;
  try {
    backend_->prepare_to_wait();
    decision = wanted();
  } catch (const TuningAbandoned& abandoned) {
    decision = {retry_later(abandoned)};
  }
  if (decision.reason != Reason::required) decision = keeping_bits_and_nodes(std::move(decision));
  if (decision.prepared) backend_->note_use(*decision.prepared);
  decision.watches_captures = placement_.is_watched || decision.reason == Reason::family_limit;

  const Decision* before = entry_.decision.load(std::memory_order_acquire);
  if (before == nullptr || before->reason != decision.reason || entry_.epoch != epoch_) {
    const bool is_untuned = info(decision.reason).outcome == Outcome::untuned;
    if (is_untuned) notices::left_untuned(entry_.signature, decision.reason, settings_);
    if (settings_.record_untuned && (is_untuned ? decision.reason != Reason::late_winner : has_borrowed_))
      archive_.record_untuned(settings_, entry_.device, entry_.signature);
  }
  return history_.publish(entry_, std::move(decision), revisit_at_, epoch_);
}

Decision Deliberation::wanted() {
  if (is_invariant(entry_.signature) && !has_kernel_in_order()) return {Reason::not_invariant};
  look_up();
  const auto has_candidates = [this](const Kind* kind) { return rules_.has_candidates(*kind); };
  if (entry_.signature.pointer_array && !stored_ && std::ranges::none_of(kinds(), has_candidates))
    return {is_invariant(entry_.signature) ? Reason::default_won : Reason::pointer_array};
  const std::optional<Reason> untuned = settings_.may_tune() ? std::optional(measure_if_due()) : std::nullopt;
  if (stored_) return *stored_;
  if (std::optional<Decision> lent = from_class()) return *lent;
  return untuned ? Decision{*untuned} : without_winner();
}

// Returns why the signature has no winner, in case it hasn't.
Reason Deliberation::measure_if_due() {
  const bool is_solvers = is_spared();
  const std::optional<Reason> lasting_failure = history_.locked([&] {
    Standing& standing = entry_.standing;
    if (entry_.epoch != epoch_ || !standing.placement) {
      standing.placement = is_solvers
                               ? Placement{Sight::solver}
                               : ledger_->meet(entry_.signature, standing, class_, settings_.family_limit);
    }
    placement_ = *standing.placement;
    placement_.is_watched &= !standing.was_captured;
    standing.placement->is_first_of_layer = false;
    return entry_.failed_attempts >= most_attempts ? std::optional(entry_.last_failure) : std::nullopt;
  });
  if (lasting_failure) return *lasting_failure;
  if (own_ <= Situation::Own::improvable || placement_.is_first_of_layer) look_in_files();

  const Situation now = situation();
  const auto [action, again_at] = choose(now);
  revisit_at_ = again_at;
  try {
    if (action != Action::run) carry_out(action);
  } catch (const TuningAbandoned& abandoned) {
    look_up_class();  // A survey may have measured this one before it failed on another.
    return retry_later(abandoned);
  }
  if (now.sight == Sight::early) return now.is_captured ? Reason::capturing : Reason::plan_refused;
  return now.sight == Sight::solver ? Reason::solver_call : Reason::family_limit;
}

bool Deliberation::is_spared() const {
  return (settings_.search == Search::automatic || !is_strided_gemm(entry_.signature)) &&
         belongs_to_a_solver(call_.caller);
}

Situation Deliberation::situation() {
  Situation now{.own = own_,
                .sight = placement_.sight,
                .is_captured = call_.is_being_captured(),
                .calls = ordinal_,
                .time_us = stored_ ? stored_->time_us : 0,
                .has_a_slice = measurer_.has_a_slice(settings_)};
  history_.locked([&] { ledger_->describe(entry_.signature, entry_.standing, class_, now); });
  return now;
}

void Deliberation::carry_out(Action action) {
  turn_.emplace(measurer_, *backend_, settings_);
  // The last turn may have been this signature's, or another process's.
  const Situation::Own before = own_;
  archive_.refresh(settings_, entry_.device);
  look_up();
  if (own_ == before) {
    measure(action);
    look_up();
  }
  // Neither is done twice, even if what came of it can't be used.
  if (action == Action::survey) {
    placement_.sight = Sight::later;
    history_.locked([&] {
      if (entry_.standing.placement) entry_.standing.placement->sight = Sight::later;
    });
  }
  if (action == Action::tune && own_ <= Situation::Own::judged_alone) own_ = Situation::Own::final;
  Situation after = situation();
  after.has_a_slice = false;
  revisit_at_ = choose(after).again_at;
}

void Deliberation::measure(Action action) {
  const Measurer::Keeper keep = [&](const Winner& row, const Commission& commission) {
    archive_.add(settings_, entry_.device, row, commission.varying_in_cache);
    notices::tuned(row);
    if (row.signature == entry_.signature)
      history_.locked([&] { entry_.faults[row.plan] = entry_.faults[row.fallback] = ""; });
  };
  Commission commission = commission_for(action);
  if (commission.signatures.empty()) return;
  turn_->require_leave();
  notices::tuning_starts(archive_.results_path(settings_, entry_.device));
  try {
    if (action == Action::tune || action == Action::survey)
      return turn_->measure(std::move(commission), keep);
    turn_->measure_a_slice(entry_.site, std::move(commission), keep);
  } catch (const TuningAbandoned& abandoned) {
    log::write(log::Channel::error, "tuning {} was given up: {}", to_text(entry_.signature),
               abandoned.what());
    history_.locked([&] {
      entry_.last_failure = abandoned.reason;
      entry_.failed_attempts = abandoned.may_pass ? entry_.failed_attempts + 1 : most_attempts;
    });
    throw;
  }
}

Commission Deliberation::commission_for(Action action) {
  Commission commission{{entry_.signature}, {}, {}, &entry_.tuning_us, placement_.varying};
  TuningRequest& request = commission.request;
  const bool is_for_classes = action == Action::survey || action == Action::slice_of_class;
  history_.locked([&] {
    if (action == Action::survey) {
      commission.signatures = ledger_->survey_for(entry_.signature, placement_);
      commission.searched = ledger_->worth_a_search(commission.signatures, placement_);
    }
    if (is_for_classes || settings_.search == Search::automatic)
      request.guesses = ledger_->guesses_for(entry_.signature);
  });
  if (is_for_classes) {
    commission.varying = placement_.varying;
    request.search = Search::automatic;
    request.scope = TuningRequest::Scope::first_choices;
    return commission;
  }
  // A quick row would rank below the deeper one that it is to improve on, and so never be used.
  const bool is_deep = action == Action::slice_of_deeper_search || stored_search_ >= Search::guided;
  if (is_deep && settings_.search == Search::automatic) request.search = Search::guided;
  if (stored_ && stored_->prepared) request.seeds.push_back(stored_->plan);
  return commission;
}

// At calls 2, 8, 64, 512 and so on, unless it was only another's turn.
Reason Deliberation::retry_later(const TuningAbandoned& abandoned) {
  if (!abandoned.may_pass) {
    revisit_at_ = Entry::never;
  } else if (is_invariant(entry_.signature) && entry_.in_order == nullptr) {
    revisit_at_ = ordinal_ + 1;
  } else if (abandoned.reason == Reason::tuner_busy || abandoned.reason == Reason::capturing) {
    revisit_at_ = ordinal_ + 1 + ordinal_ / 8;
  } else {
    revisit_at_ = ordinal_ * (ordinal_ == 1 ? 2 : ordinal_ == 2 ? 4 : 8);
  }
  return abandoned.reason;
}

}  // namespace tunable
