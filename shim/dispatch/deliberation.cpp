#include "shim/dispatch/deliberation.hpp"

#include <algorithm>

#include "shim/base/log.hpp"
#include "shim/dispatch/notices.hpp"
#include "shim/dispatch/solvers.hpp"
#include "shim/problem/signature_text.hpp"

namespace tunable {

using Action = Choice::Action;

Decision Deliberation::decide() {
  Decision decision;
  try {
    backend_->prepare_to_wait();
    decision = wanted();
  } catch (const TuningAbandoned& abandoned) {
    retry_later(abandoned);
    decision = {abandoned.reason};
  }
  if (decision.reason == Reason::required) return decision;
  decision = keeping_bits_and_nodes(std::move(decision));
  if (decision.prepared) backend_->note_use(*decision.prepared);
  decision.watches_captures = is_watched_ || decision.reason == Reason::family_limit;
  return decision;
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
  history_.with_ledger(entry_, [&](Ledger& ledger) {
    ledger.demand(backend_->is_spread_over_streams(), settings_.shape_budget_ms);
    Standing& standing = entry_.standing;
    if (entry_.epoch != epoch_ || !standing.sight) {
      standing.sight = Sight::solver;
      if (!is_solvers) ledger.meet(entry_.signature, standing, settings_.family_limit);
    }
    sight_ = standing.sight.value_or(Sight::early);
    varying_ = standing.varying;
    is_watched_ = standing.is_watched && !standing.was_captured;
  });
  if (const std::optional<Reason> failure = history_.lasting_failure(entry_)) return *failure;
  if (own_ <= Situation::Own::improvable) look_in_files();

  const Situation now = situation();
  const auto [action, again_at] = choose(now);
  revisit_at_ = again_at;
  try {
    if (action != Action::run) carry_out(action);
  } catch (const TuningAbandoned& abandoned) {
    retry_later(abandoned);
    return abandoned.reason;
  }
  if (sight_ == Sight::early) return now.is_captured ? Reason::capturing : Reason::plan_refused;
  return sight_ == Sight::solver ? Reason::solver_call : Reason::family_limit;
}

bool Deliberation::is_spared() const {
  return (settings_.search == Search::automatic || !is_strided_gemm(entry_.signature)) &&
         belongs_to_a_solver(call_.caller);
}

Situation Deliberation::situation() {
  Situation now{.own = own_,
                .sight = sight_,
                .is_captured = call_.is_being_captured(),
                .calls = ordinal_,
                .time_us = time_us_,
                .has_a_slice = measurer_.has_a_slice(settings_)};
  history_.with_ledger(entry_,
                       [&](Ledger& ledger) { ledger.describe(entry_.signature, entry_.standing, now); });
  return now;
}

void Deliberation::carry_out(Action action) {
  turn_.emplace(measurer_, *backend_, settings_);
  // The last turn may have been this signature's, or another process's.
  const Situation::Own before = own_;
  archive_.refresh(settings_, entry_.device);
  look_up();
  if (own_ == before) {
    measure(*turn_, action);
    look_up();
  }
  // Neither is done twice, even if what came of it can't be used.
  if (action == Action::survey)
    history_.with_ledger(entry_, [&](Ledger&) { entry_.standing.sight = sight_ = Sight::later; });
  if (action == Action::tune && own_ <= Situation::Own::judged_alone) own_ = Situation::Own::final;
  Situation after = situation();
  after.has_a_slice = false;
  revisit_at_ = choose(after).again_at;
}

void Deliberation::measure(Measurer::Turn& turn, Action action) {
  const Measurer::Keeper keep = [&](const Winner& row, const Commission& commission) {
    archive_.add(settings_, entry_.device, row, commission.varying_in_cache);
    notices::tuned(row);
    if (row.signature != entry_.signature) return;
    for (const Plan& verified : {row.plan, row.fallback}) history_.note_fault(entry_, verified, "");
  };
  Commission commission = commission_for(action);
  if (commission.signatures.empty()) return;
  turn.require_leave();
  notices::tuning_starts(archive_.results_path(settings_, entry_.device));
  try {
    if (action == Action::tune || action == Action::survey) return turn.measure(std::move(commission), keep);
    turn.measure_a_slice(entry_.site, std::move(commission), keep);
  } catch (const TuningAbandoned& abandoned) {
    log::write(log::Channel::error, "tuning {} was given up: {}", to_text(entry_.signature),
               abandoned.what());
    history_.note_failure(entry_, abandoned);
    throw;
  }
}

Commission Deliberation::commission_for(Action action) {
  Commission commission{{entry_.signature}, {}, {}, &entry_.tuning_us, varying_};
  TuningRequest& request = commission.request;
  const bool is_for_classes = action == Action::survey || action == Action::slice_of_class;
  history_.with_ledger(entry_, [&](Ledger& ledger) {
    if (action == Action::survey)
      commission.signatures = ledger.survey_for(entry_.signature, entry_.standing);
    if (is_for_classes || settings_.search == Search::automatic)
      request.guesses = ledger.guesses_for(entry_.signature);
  });
  if (is_for_classes) {
    commission.varying = varying_;
    request.search = Search::automatic;
    request.scope = TuningRequest::Scope::first_choices;
    // The classes nearest to the call are the likeliest to be used, and a graph keeps its plan for good.
    if (action == Action::survey) commission.searched = 3;
    return commission;
  }
  // A quick row would rank below the deeper one that it is to improve on, and so never be used.
  const bool is_deep = action == Action::slice_of_deeper_search || stored_search_ >= Search::guided;
  if (is_deep && settings_.search == Search::automatic) request.search = Search::guided;
  if (stored_ && stored_->prepared) request.seeds.push_back(stored_->plan);
  return commission;
}

// At calls 2, 8, 64, 512 and so on, unless it was only another's turn.
void Deliberation::retry_later(const TuningAbandoned& abandoned) {
  if (!abandoned.may_pass) {
    revisit_at_ = Entry::never;
  } else if (is_invariant(entry_.signature) && entry_.in_order == nullptr) {
    revisit_at_ = ordinal_ + 1;
  } else if (abandoned.reason == Reason::tuner_busy || abandoned.reason == Reason::capturing) {
    revisit_at_ = ordinal_ + 1 + ordinal_ / 8;
  } else {
    revisit_at_ = ordinal_ * (ordinal_ == 1 ? 2 : ordinal_ == 2 ? 4 : 8);
  }
}

}  // namespace tunable
