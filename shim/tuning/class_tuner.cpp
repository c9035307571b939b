#include "shim/tuning/class_tuner.hpp"

#include <algorithm>

#include "shim/problem/geometry.hpp"

namespace tunable {
namespace {

// An algorithm has been seen to be wrong for one k alone, and one that divides k as it sees fit treats rows
// unequally at some sizes. Built-in kernels are right for any size that they take, and only their order of
// addition is known at sizes that weren't probed.
bool can_be_lent(const Plan& plan, const Signature& member, Sizes varying) {
  if (is_invariant(member)) return plan.innermost().kind().traits.method == Method::built_in;
  const std::optional<Algorithm> algorithm = plan.algorithm();
  return !algorithm || (!varying.has(Size::m) && !varying.has(Size::k) && algorithm->splitk >= 0);
}

Winner tune_member(const Signature& member, Sizes varying, const TrialsOpener& open, const Settings& settings,
                   TuningRequest request) {
  SlicedTrials trials(open, member);
  request.allows = [&, allows = request.allows](const Plan& plan) {
    return can_be_lent(plan, member, varying) && (!allows || allows(plan)) &&
           !trials.inspect(plan).value_or(Needs{}).has_edges;
  };
  return tune(trials, settings, request).winner;
}

// Between the ends Default's time moves in steps, and may dip below the line that joins them. The further
// apart the ends' times are, the more a plan must gain at both.
bool holds_between(const Winner& smallest, const Winner& largest) {
  constexpr double dip = 0.2;
  const double spread = std::max(largest.default_ms / smallest.default_ms - 1, 0.0);
  const auto gains = [&](const Winner& end) { return end.default_ms >= (1 + dip * spread) * end.time_ms; };
  return smallest.plan == largest.plan && smallest.default_ms > 0 && gains(smallest) && gains(largest);
}

}  // namespace

bool can_borrow(const Signature& signature) {
  return !signature.bitwise && !is_complex(signature.a.type) && !selects_among_values(signature) &&
         !permits_shortcuts(signature);
}

std::vector<Winner> tune_class(const Signature& member, Sizes varying, const TrialsOpener& open,
                               const Settings& settings, TuningRequest request) {
  const auto [smallest, largest] = ends_of_class(member, varying);
  for (Plan& guess : request.guesses) {
    if (!can_be_lent(guess, member, varying)) guess = guess.without_algorithm();
  }
  const Winner of_largest = tune_member(largest, varying, open, settings, request);
  Winner winner = of_largest;
  winner.varying = varying;
  winner.fallback = {};
  if (winner.plan.is_default() || smallest == largest) return {winner};

  request.scope = TuningRequest::Scope::only_seeds;
  request.seeds = {winner.plan};
  request.guesses.clear();
  if (holds_between(tune_member(smallest, varying, open, settings, request), winner)) return {winner};
  winner.plan = {};
  winner.time_ms = winner.default_ms;
  winner.workspace = 0;
  winner.waves = 0;
  // A range ends at a round size, which programs use more than any other.
  return {of_largest, winner};
}

}  // namespace tunable
