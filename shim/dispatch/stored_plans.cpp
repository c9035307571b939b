// From stored rows to a decision: the signature's own, or its class's.
#include <algorithm>

#include "shim/base/log.hpp"
#include "shim/dispatch/deliberation.hpp"
#include "shim/dispatch/notices.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/problem/floor.hpp"
#include "shim/problem/signature_text.hpp"
#include "shim/tuning/class_tuner.hpp"
#include "shim/tuning/payback.hpp"

namespace tunable {
namespace {

using Own = Situation::Own;

Decision default_won(const Winner& winner) {
  if (winner.is_pending()) return {Reason::family_limit};
  const double time_us = 1000 * (winner.plan.is_default() ? winner.time_ms : winner.default_ms);
  return {winner.is_untried ? Reason::untried : Reason::default_won, {}, {}, time_us, time_us};
}

}  // namespace

void Deliberation::look_up() {
  own_ = Own::nothing;
  if ((entry_.site & Call::omits_workspace) != 0) {
    Signature starved = entry_.signature;
    starved.starved = true;
    look_up(starved);
  }
  if (own_ <= Own::improvable) look_up(entry_.signature);
  look_up_class();
}

void Deliberation::look_up_class() {
  ledger_ = &history_.ledger_of(entry_);
  class_ = history_.locked([&] {
    if (settings_.may_tune()) ledger_->demand(backend_->is_spread_over_streams(), settings_.shape_budget_ms);
    return ledger_->row_of_class(entry_.signature);
  });
}

void Deliberation::look_up(const Signature& signature) {
  Archive::Found found = archive_.find(settings_, entry_.device, signature);
  // What is known for any two matrices holds for one, and what is known without emulation holds with it.
  for (const auto& [b_is_a, emulate] : {std::pair(false, true), {true, false}, {false, false}}) {
    if (b_is_a > signature.b_is_a || emulate > signature.emulate ||
        (b_is_a == signature.b_is_a && emulate == signature.emulate))
      continue;
    Signature general = signature;
    general.b_is_a = b_is_a, general.emulate = emulate;
    const Archive::Found more = archive_.find(settings_, entry_.device, general);
    if (!found.pinned) found.pinned = more.pinned;
    found.winners.insert(found.winners.end(), more.winners.begin(), more.winners.end());
  }
  std::erase_if(found.winners,
                [&](const Winner& row) { return row.varying || (row.is_pending() && settings_.may_tune()); });
  std::ranges::stable_partition(found.winners, [](const Winner& row) { return !row.is_pending(); });
  stored_ = found.pinned ? from_winner(*found.pinned) : std::nullopt;
  own_ = stored_ ? Own::final : Own::nothing;
  stored_search_.reset();
  for (const Winner& winner : found.winners) {
    if (stored_ || !rules_.accepts(winner)) continue;
    stored_ = rules_.gains_enough(winner) ? from_winner(winner) : default_won(winner);
    if (!stored_) continue;
    stored_search_ = winner.breadth.search;
    own_ = worth_of(winner);
  }
}

Own Deliberation::worth_of(const Winner& winner) const {
  if (!settings_.may_tune()) return Own::final;
  if (rules_.could_improve(winner)) return Own::improvable;
  if (!winner.plan.is_default() && winner.breadth.checks < Breadth::on_many_streams &&
      backend_->is_spread_over_streams())
    return Own::judged_alone;
  const Headroom headroom{1000 * winner.time_ms,
                          practical_floor_us(entry_.signature, entry_.device.platform)};
  const bool may_deepen = settings_.search == Search::automatic &&
                          winner.breadth.search == Search::automatic && settings_.tuning_share > 0 &&
                          !winner.is_untried && !is_near_the_floor(headroom);
  return may_deepen ? Own::quick : Own::final;
}

// Other processes' rows, and the cache's. Where sizes vary the layer's are read once, and after that only a
// class's first size reads anything.
void Deliberation::look_in_files() {
  if (placement_.varying && !placement_.is_first_of_layer && (class_.row != nullptr || ordinal_ > 1)) return;
  archive_.refresh(settings_, entry_.device);
  if (placement_.is_first_of_layer) {
    for (const Winner& row :
         archive_.find_cached(settings_, entry_.device, entry_.signature, placement_.varying)) {
      if (stands_in_for_tuning(row)) archive_.add_unmeasured(settings_, entry_.device, row);
    }
  }
  look_up();
  if (own_ > Own::improvable) return;
  for (const Winner& row : archive_.find_cached(settings_, entry_.device, entry_.signature)) {
    if (!stands_in_for_tuning(row) || !from_winner(row, false)) continue;
    log::write(log::Channel::info, "{}: took {} from the cache", to_text(row.signature), to_text(row.plan));
    archive_.add_unmeasured(settings_, entry_.device, row);
    return look_up();
  }
}

// A cached winner does only if it was searched for as widely as this run would, and the files have none that
// was.
bool Deliberation::stands_in_for_tuning(const Winner& cached) {
  const Rules rules(settings_, cached.signature, entry_.device.platform);
  if (cached.varying) return cached.is_pending() || cached.restriction == rules.restriction();
  const auto is_settled = [&](const Winner& row) { return rules.accepts(row) && !rules.could_improve(row); };
  if (cached.restriction != rules.restriction() || rules.could_improve(cached)) return false;
  // The files' row for this very signature may have been refused.
  return (cached.signature == entry_.signature && own_ <= Own::improvable) ||
         std::ranges::none_of(archive_.find(settings_, entry_.device, cached.signature).winners, is_settled);
}

std::optional<Decision> Deliberation::from_winner(const Winner& winner, bool warns_of_refusal) {
  if (winner.plan.is_default()) return default_won(winner);
  const auto [prepared, broken_rule] = admit(winner.plan, winner);
  if (!prepared && !warns_of_refusal) return std::nullopt;
  if (!prepared) {
    if (!broken_rule.empty())
      refusal_ = broken_rule == Preparation::no_image ? Reason::no_kernel_image : Reason::plan_refused;
    notices::refused(
        winner, broken_rule.empty() ? "cuBLAS can't run it here, or the settings forbid it" : broken_rule);
    return std::nullopt;
  }
  Decision decision{Reason::winner,           winner.plan, {}, 1000 * winner.time_ms,
                    1000 * winner.default_ms, prepared};
  if (winner.is_pending()) decision.reason = Reason::neighbour;
  if (!winner.fallback.is_default()) decision.prepared_fallback = admit(winner.fallback, winner).plan;
  if (decision.prepared_fallback) decision.fallback = winner.fallback;
  return decision;
}

std::optional<Decision> Deliberation::from_class() {
  const Winner* row = class_.row;
  // The results file stays complete enough to ship, and a later run knows what to measure.
  const std::optional<Sizes> varying = placement_.varying;
  if (row == nullptr && varying && history_.locked([&] { return ledger_->has_room_for_pending(); }))
    archive_.add(settings_, entry_.device, Winner::pending(entry_.signature, *varying), varying);
  if (row == nullptr || (!class_.is_measured && settings_.may_tune())) return std::nullopt;

  has_borrowed_ = true;
  if (row->is_pending() || !rules_.accepts(*row) || !can_borrow(entry_.signature))
    return Decision{Reason::family_limit};
  if (row->plan.is_default() || !rules_.gains_enough(*row)) return Decision{Reason::default_won};
  const Platform& platform = entry_.device.platform;
  const double scale =
      1000 * practical_floor_us(entry_.signature, platform) / practical_floor_us(row->signature, platform);
  Decision decision{Reason::neighbour,          row->plan, {}, scale * row->time_ms, scale * row->default_ms,
                    admit(row->plan, *row).plan};
  return decision.prepared ? decision : Decision{Reason::family_limit};
}

// A job doesn't fail because a rule has ruled one of its file's rows out, nor for a product that tuning would
// have spared.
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
  const bool fails = settings_.require_tuned == RequireTuned::fail && !is_spared();
  return {fails ? Reason::required : Reason::tuning_off};
}

}  // namespace tunable
