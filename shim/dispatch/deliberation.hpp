#pragma once

#include <memory>
#include <optional>

#include "shim/dispatch/decider.hpp"

namespace tunable {

// The steps from one call without a decision to its decision.
class Decider::Deliberation {
 public:
  Deliberation(Decider& decider, Call& call, Entry& entry, std::uint64_t ordinal, const Settings& settings)
      : decider_(decider),
        archive_(decider.archive_),
        call_(call),
        entry_(entry),
        ordinal_(ordinal),
        settings_(settings),
        rules_(settings, entry.signature, entry.device.platform) {}

  Decision decide();
  // The number of the call at which the decision ends.
  std::uint64_t revisit_at() const { return revisit_at_; }

 private:
  Decision choose();
  void look_up();
  std::optional<Decision> from_winner(const Winner& winner);
  // Loading a kernel can wait for the caller's stream, which may be waiting for the caller.
  std::shared_ptr<const PreparedPlan> prepare(const Plan& plan);
  bool has_prepared(const Plan& plan) const;
  std::optional<Decision> from_neighbour();

  std::optional<Reason> put_off(Reason reason, std::uint64_t until);
  // Returns what stood in the way, if anything did.
  std::optional<Reason> tune_if_due();
  std::uint64_t calls_needed() const;
  std::optional<Reason> attempt(TuningTurns::Turn& turn);
  Winner measure(const TuningTurns::Turn& turn);

  Decider& decider_;
  Archive& archive_;
  Call& call_;
  Entry& entry_;
  const std::uint64_t ordinal_;
  const Settings& settings_;
  const Rules rules_;
  std::optional<Decision> stored_;
  bool is_settled_ = false;  // There is a stored winner, and no call to tune it again.
  std::uint64_t revisit_at_ = Entry::never;
};

}  // namespace tunable
