#include "shim/dispatch/similar_winners.hpp"

#include <algorithm>

#include "shim/problem/geometry.hpp"

namespace tunable {
namespace {

constexpr std::int64_t Signature::*carried_sizes[] = {&Signature::n, &Signature::batch};
constexpr std::int64_t widest_range = 2;  // As a ratio of sizes.
constexpr std::size_t most_recent = 64, most_guesses = 3;

// Keeps of each layout only how its lines start and end, and whether it is a broadcast.
Signature range_of(const Signature& signature, std::int64_t Signature::*size) {
  Signature shared = signature;
  for (const Matrix matrix : all_matrices) {
    const Storage held = storage(signature, matrix);
    const std::uint8_t ends = alignment_class(held.width * held.element_bytes);
    operand(shared, matrix).ld = held.ld == 0 ? 0 : line_alignment(signature, matrix) << 8 | ends;
    operand(shared, matrix).stride = held.stride != 0 ? 1 : 0;
  }
  shared.*size = 0;
  return shared;
}

// Where a complex Inf becomes NaN depends on which kernel Default is, and that changes with the sizes.
bool is_carried_between_sizes(const Signature& signature) {
  return !signature.bitwise && !is_complex(signature.a.type);
}

}  // namespace

void SimilarWinners::add(const Winner& winner) {
  if (!winner.was_measured() || winner.is_untried || winner.default_ms <= 0 || winner.restriction != 0)
    return;
  for (const auto size : carried_sizes) {
    ranges_[range_of(winner.signature, size)].push_back(
        {winner.signature.*size, {winner.plan, winner.time_ms, winner.default_ms}});
  }
  if (winner.plan.is_default()) return;
  recent_.push_front({winner.signature, winner.plan});
  if (recent_.size() > most_recent) recent_.pop_back();
}

std::optional<SimilarWinners::Carried> SimilarWinners::carried_to(const Signature& signature,
                                                                  double min_gain) const {
  if (signature.bitwise) return std::nullopt;
  std::optional<Carried> best;
  const auto worth = [](const Carried& carried) {
    return std::pair(carried.time_ms > 0, !carried.plan.is_default());
  };
  for (const auto size : carried_sizes) {
    const auto range = ranges_.find(range_of(signature, size));
    if (range == ranges_.end()) continue;
    const std::optional<Carried> carried = carried_along(range->second, signature.*size, min_gain);
    if (!carried || (carried->time_ms == 0 && !is_carried_between_sizes(signature))) continue;
    if (!best || worth(*carried) > worth(*best)) best = carried;
  }
  return best;
}

bool SimilarWinners::is_in_a_gap(const Signature& signature, double min_gain) const {
  return is_carried_between_sizes(signature) && !carried_to(signature, min_gain) &&
         std::ranges::any_of(carried_sizes,
                             [&](auto size) { return ranges_.contains(range_of(signature, size)); });
}

// A plan takes no longer on less work. Default takes no less than it did on less work, and no less than in
// proportion to what it took on more.
std::optional<SimilarWinners::Carried> SimilarWinners::carried_along(const std::vector<Measured>& range,
                                                                     std::int64_t wanted, double min_gain) {
  const Measured *below = nullptr, *above = nullptr;  // The nearest, and of equals the latest.
  const Measured* quickest = nullptr;                 // Of the plans above.
  for (const Measured& each : range) {
    if (each.size < wanted) {
      if (below == nullptr || each.size >= below->size) below = &each;
    } else if (each.size <= widest_range * wanted) {
      if (above == nullptr || each.size <= above->size) above = &each;
      if (!each.winner.plan.is_default() &&
          (quickest == nullptr || each.winner.time_ms <= quickest->winner.time_ms))
        quickest = &each;
    }
  }
  if (above == nullptr) return std::nullopt;
  const auto& [plan, time_ms, default_ms] = above->winner;
  if (above->size == wanted) {
    const bool gains = !plan.is_default() && default_ms >= (1 + min_gain) * time_ms;
    return gains ? above->winner : Carried{{}, default_ms, default_ms};
  }
  const double share = static_cast<double>(wanted) / static_cast<double>(above->size);
  const double least_default_ms =
      std::max(share * default_ms, below != nullptr ? std::min(below->winner.default_ms, default_ms) : 0);
  if (quickest != nullptr && least_default_ms >= (1 + min_gain) * quickest->winner.time_ms)
    return Carried{quickest->winner.plan};
  const bool lies_between_defaults = below != nullptr && wanted <= widest_range * below->size &&
                                     below->winner.plan.is_default() && plan.is_default();
  return lies_between_defaults ? std::optional(Carried{}) : std::nullopt;
}

std::vector<Plan> SimilarWinners::guesses_for(const Signature& signature) const {
  std::vector<Plan> plans;
  for (const auto& [other, plan] : recent_) {
    const auto same_sizes = std::ranges::count_if(all_dimensions, [&, &other = other](Dimension dimension) {
      return size_of(other, dimension) == size_of(signature, dimension);
    });
    const bool is_similar = same_sizes >= 2 && other.a.type == signature.a.type &&
                            other.compute == signature.compute && other.trans_a == signature.trans_a &&
                            other.trans_b == signature.trans_b;
    if (is_similar && plans.size() < most_guesses && std::ranges::count(plans, plan) == 0)
      plans.push_back(plan);
  }
  return plans;
}

}  // namespace tunable
