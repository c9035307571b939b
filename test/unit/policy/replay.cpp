#include "test/unit/policy/replay.hpp"

#include "shim/options/settings.hpp"
#include "shim/problem/floor.hpp"

namespace tunable::test {

void Replay::call(const Signature& signature, double gap_us, bool is_captured, bool is_solvers) {
  now_ms_ += gap_us / 1000;
  Entry& entry = entries_[signature];
  Standing& standing = entry.standing;
  if (!standing.placement) {
    standing.placement = is_solvers ? Placement{Sight::solver}
                                    : ledger_.meet(signature, standing, ledger_.row_of_class(signature),
                                                   Settings().family_limit);
  }
  Placement& placement = *standing.placement;
  if (++standing.calls >= entry.again_at) decide(signature, entry, placement, is_captured);
  if (is_captured && placement.is_watched) standing.was_captured = true;
  ++request_.calls;
  request_.served += entry.is_served ? 1 : 0;
}

void Replay::decide(const Signature& signature, Entry& entry, Placement& placement, bool is_captured) {
  using enum Choice::Action;
  Standing& standing = entry.standing;
  Situation situation{.own = entry.has_winner ? Situation::Own::quick : Situation::Own::nothing,
                      .sight = placement.sight,
                      .is_captured = is_captured,
                      .calls = standing.calls,
                      .has_a_slice = account_.has_a_slice(now_ms_, share)};
  ledger_.describe(signature, standing, ledger_.row_of_class(signature), situation);
  const auto [action, again_at] = choose(situation);
  entry.again_at = again_at;
  if (action == tune) {
    wait(tuning_ms);
    store(signature, std::nullopt);
  } else if (action == survey) {
    for (const Signature& member : ledger_.survey_for(signature, placement)) {
      wait(class_ms);
      store(member, placement.varying);
    }
    placement.sight = Sight::later;
  } else if (action != run) {
    wait(Account::slice_ms);
    account_.charge(Account::slice_ms, now_ms_, share);
    sliced_ms_ += Account::slice_ms;
    if (sliced_ms_ >= (action == slice_of_class ? class_ms : tuning_ms)) {
      sliced_ms_ = 0;
      store(signature, action == slice_of_class ? placement.varying : std::nullopt);
    }
  }
  entry.is_served = entry.has_winner || ledger_.row_of_class(signature).row != nullptr;
}

void Replay::wait(double ms) {
  now_ms_ += ms;
  request_.waited_ms += ms;
}

// Every product takes twice its floor with Default, and a tenth less with its winner.
void Replay::store(const Signature& signature, std::optional<Sizes> varying) {
  const double default_ms =
      2e-3 * practical_floor_us(signature, {"NVIDIA H100 80GB HBM3", 90, 132, 130100, {1980, 3352}});
  ledger_.add(rows_.emplace_back(Winner{.signature = signature,
                                        .plan = Plan::of(Algorithm{.id = 66}),
                                        .time_ms = 0.9 * default_ms,
                                        .default_ms = default_ms,
                                        .varying = varying}));
  if (!varying) entries_[signature].has_winner = true;
}

}  // namespace tunable::test
