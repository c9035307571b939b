#include "shim/dispatch/decider.hpp"

#include "shim/dispatch/deliberation.hpp"
#include "shim/dispatch/notices.hpp"

namespace tunable {

const Decision& Decider::decide(Call& call, Entry& entry, std::uint64_t ordinal, const Settings& settings,
                                std::uint64_t epoch) {
  history_.forget_failures_before(entry, epoch);
  Deliberation deliberation({archive_, history_, measurer_}, call, entry, ordinal, settings, epoch);
  Decision decision = deliberation.decide();

  const Decision* before = entry.decision.load(std::memory_order_acquire);
  const bool is_news = before == nullptr || before->reason != decision.reason || entry.epoch != epoch;
  const bool is_untuned = info(decision.reason).outcome == Outcome::untuned;
  if (is_news && is_untuned) notices::left_untuned(entry.signature, decision.reason, settings);
  const bool lacks_winner = is_untuned ? decision.reason != Reason::late_winner : deliberation.has_borrowed();
  if (is_news && settings.record_untuned && lacks_winner) {
    archive_.record_untuned(settings, entry.device, entry.signature);
  }

  return history_.publish(entry, std::move(decision), deliberation.revisit_at(), epoch);
}

}  // namespace tunable
