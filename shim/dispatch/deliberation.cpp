#include "shim/dispatch/deliberation.hpp"

#include <algorithm>
#include <functional>

#include "shim/base/log.hpp"
#include "shim/dispatch/notices.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/problem/geometry.hpp"
#include "shim/problem/signature_text.hpp"

namespace tunable {
namespace {

// A release that didn't mark untried rows tried nothing where the budget held fewer runs of Default than
// this.
constexpr double fewest_runs_to_try = 22;

Decision default_won(const Winner& winner) {
  if (winner.is_stand_in()) return {Reason::family_limit};
  const double time_ms = winner.plan.is_default() ? winner.time_ms : winner.default_ms;
  const bool is_untried =
      winner.is_untried || (winner.plan.is_default() && winner.was_measured() &&
                            static_cast<double>(winner.breadth.budget_ms) < fewest_runs_to_try * time_ms);
  return {is_untried ? Reason::untried : Reason::default_won, {}, {}, time_ms, time_ms};
}

}  // namespace

Decision Deliberation::decide() {
  Decision wanted;
  try {
    wanted = choose();
  } catch (const TuningAbandoned& abandoned) {
    retry_later();
    wanted = {abandoned.reason};
  }
  return wanted.reason == Reason::required ? wanted : keeping_bits_and_nodes(std::move(wanted));
}

Decision Deliberation::choose() {
  look_up();
  if (!is_settled_) {
    const auto has_candidates = [this](const Kind* kind) { return rules_.has_candidates(*kind); };
    if (entry_.signature.pointer_array && !stored_ && std::ranges::none_of(kinds(), has_candidates))
      return {Reason::pointer_array};
    if (!settings_.may_tune()) return without_winner();
    const std::optional<Reason> obstacle = tune_if_due();
    if (!stored_) return instead_of_tuning(obstacle.value_or(Reason::plan_refused));
    if (obstacle) return *stored_;
  }
  deepen_if_due();
  return stored_ ? *stored_ : Decision{Reason::plan_refused};
}

Decision Deliberation::instead_of_tuning(Reason obstacle) {
  const bool lasts = obstacle == Reason::family_limit || obstacle == Reason::budget_spent;
  if (!lasts) return {obstacle};
  std::optional<Decision> borrowed = from_similar_winner();
  if (!borrowed) borrowed = from_neighbour();
  has_borrowed_ = borrowed.has_value();
  if (is_overdue_) leave_stand_in(borrowed ? borrowed->plan : Plan{});
  return borrowed.value_or(Decision{obstacle});
}

// The results file stays complete enough to ship, whatever the share allowed.
void Deliberation::leave_stand_in(const Plan& plan) {
  if (!has_stand_in_ && history_.has_room_for_a_stand_in(entry_, settings_.family_limit))
    archive_.add_unmeasured(settings_, entry_.device, Winner::stand_in(entry_.signature, plan));
}

// A file that used to be complete doesn't fail a job because a rule has since ruled one of its rows out, nor
// for a form of call that wasn't tuned when it was made, nor for a product that tuning would have spared.
Decision Deliberation::without_winner() {
  if (refusal_) return {*refusal_};
  if (entry_.signature.bitwise && !settings_.wants_same_bits(entry_.signature.starved)) {
    Signature looser = entry_.signature;
    looser.bitwise = false;
    canonicalize(looser);
    if (!archive_.find(settings_, entry_.device, looser).winners.empty()) {
      notices::lacks_bitwise_winner(looser);
      return {Reason::plan_refused};
    }
  }
  const bool fails = settings_.require_tuned == RequireTuned::fail && is_strided_gemm(entry_.signature) &&
                     !is_spared_as_a_solvers();
  return {fails ? Reason::required : Reason::tuning_off};
}

void Deliberation::look_up() {
  if ((entry_.site & Call::omits_workspace) != 0) {
    Signature starved = entry_.signature;
    starved.starved = true;
    look_up(starved);
    if (is_settled_) return;
  }
  look_up(entry_.signature);
}

void Deliberation::look_up(const Signature& signature) {
  Archive::Found found = archive_.find(settings_, entry_.device, signature);
  // What is known for any two matrices holds for one, and what is known without emulation holds with it.
  for (const auto& [b_is_a, emulate] : {std::pair(false, true), {true, false}, {false, false}}) {
    Signature general = signature;
    general.b_is_a = b_is_a, general.emulate = emulate;
    if (general == signature || (b_is_a && !signature.b_is_a) || (emulate && !signature.emulate)) continue;
    const Archive::Found more = archive_.find(settings_, entry_.device, general);
    if (!found.pinned) found.pinned = more.pinned;
    found.winners.insert(found.winners.end(), more.winners.begin(), more.winners.end());
  }
  const auto stand_ins = std::ranges::stable_partition(found.winners, std::not_fn(&Winner::is_stand_in));
  has_stand_in_ = !stand_ins.empty();
  if (settings_.may_tune()) found.winners.erase(stand_ins.begin(), stand_ins.end());
  stored_ = found.pinned ? from_winner(*found.pinned) : std::nullopt;
  is_settled_ = stored_.has_value();
  stored_search_.reset();
  for (const Winner& winner : found.winners) {
    if (stored_ || !rules_.accepts(winner)) continue;
    stored_ = rules_.gains_enough(winner) ? from_winner(winner) : default_won(winner);
    if (stored_) stored_search_ = winner.breadth.search;
    is_settled_ = stored_ && !(settings_.may_tune() && rules_.could_improve(winner));
  }
}

std::optional<Decision> Deliberation::from_winner(const Winner& winner, bool warns_of_refusal) {
  if (winner.plan.is_default()) return default_won(winner);
  const auto [prepared, broken_rule] = admit(winner.plan, winner.was_measured());
  if (!prepared && !warns_of_refusal) return std::nullopt;
  if (!prepared) {
    if (!broken_rule.empty())
      refusal_ = broken_rule == Preparation::no_image ? Reason::no_kernel_image : Reason::plan_refused;
    notices::refused(
        winner, broken_rule.empty() ? "cuBLAS can't run it here, or the settings forbid it" : broken_rule);
    return std::nullopt;
  }
  Decision decision{Reason::winner, winner.plan, {}, winner.time_ms, winner.default_ms, prepared};
  if (winner.is_stand_in()) decision.reason = Reason::neighbour;
  if (!winner.fallback.is_default())
    decision.prepared_fallback = admit(winner.fallback, winner.was_measured()).plan;
  if (decision.prepared_fallback) decision.fallback = winner.fallback;
  return decision;
}

// A cached winner stands in for tuning only if it was searched for as widely as this run would.
bool Deliberation::take_from_cache() {
  for (const Winner& winner : archive_.find_cached(settings_, entry_.device, entry_.signature)) {
    if (winner.restriction != rules_.restriction() || rules_.could_improve(winner)) continue;
    std::optional<Decision> decision = from_winner(winner, false);
    if (!decision) continue;
    log::write(log::Channel::info, "{}: took {} from the cache", to_text(entry_.signature),
               to_text(winner.plan));
    archive_.add_unmeasured(settings_, entry_.device, winner);
    stored_ = std::move(decision);
    stored_search_ = winner.breadth.search;
    return true;
  }
  return false;
}

std::optional<Decision> Deliberation::from_neighbour() {
  std::optional<Plan> plan = history_.plan_of_neighbour(entry_);
  if (plan) plan = plan->kind().borrowed(entry_.signature, *plan, rules_.resources());
  if (!plan) return std::nullopt;
  Decision decision{Reason::neighbour, *plan, {}, 0, 0, admit(*plan, false).plan};
  if (decision.prepared) return decision;
  log::write(log::Channel::info, "a neighbour's {} can't run {}", to_text(*plan), to_text(entry_.signature));
  return std::nullopt;
}

// Restricted winners were chosen for other things than speed.
bool Deliberation::carries_winners() const { return searches_as_it_pays() && rules_.restriction() == 0; }

std::optional<SimilarWinners::Carried> Deliberation::carried_winner() {
  return carries_winners() ? history_.carried_winner(entry_, settings_.min_gain) : std::nullopt;
}

std::optional<Decision> Deliberation::from_similar_winner() {
  const std::optional<SimilarWinners::Carried> carried = carried_winner();
  if (!carried) return std::nullopt;
  Decision decision{Reason::default_won, carried->plan, {}, carried->time_ms, carried->default_ms};
  if (!carried->plan.is_default()) {
    decision.reason = Reason::neighbour;
    decision.prepared = admit(carried->plan, false).plan;
    if (!decision.prepared) return std::nullopt;
  }
  return decision;
}

}  // namespace tunable
