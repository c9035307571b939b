#pragma once

#include <memory>
#include <optional>

#include "shim/dispatch/history.hpp"
#include "shim/dispatch/measurer.hpp"

namespace tunable {

// The steps from one call without a decision to its decision: see what is stored, do what `choose` says, and
// hold the plan to the promises.
class Deliberation {
 public:
  // What all deliberations share.
  struct Shared {
    Archive& archive;
    History history;
    Measurer measurer;
  };

  // For call number `ordinal` of the entry. `epoch` was read before `settings`.
  Deliberation(Shared& shared, Call& call, Entry& entry, std::uint64_t ordinal, const Settings& settings,
               std::uint64_t epoch)
      : archive_(shared.archive),
        history_(shared.history),
        measurer_(shared.measurer),
        call_(call),
        backend_(call.backend()),
        entry_(entry),
        ordinal_(ordinal),
        epoch_(epoch),
        settings_(settings),
        rules_(settings, entry.signature, entry.device.platform) {}

  // Leaves the decision in the entry, for the calls to come.
  const Decision& decide();

 private:
  // The best that is known or can be measured, whatever the signature has run so far.
  Decision wanted();
  Reason measure_if_due();
  bool is_spared() const;
  Situation situation();
  void carry_out(Choice::Action action);
  void measure(Choice::Action action);
  Commission commission_for(Choice::Action action);
  Reason retry_later(const TuningAbandoned& abandoned);

  // stored_plans.cpp
  void look_up();
  void look_up(const Signature& signature);
  void look_up_class();
  void look_in_files();
  bool stands_in_for_tuning(const Winner& cached);
  Situation::Own worth_of(const Winner& winner) const;
  std::optional<Decision> from_winner(const Winner& winner, bool warns_of_refusal = true);
  std::optional<Decision> from_class();
  Decision without_winner();

  // admission.cpp: the rules that a plan must pass before it runs for the application.
  Decision keeping_bits_and_nodes(Decision wanted);
  bool has_kernel_in_order();
  Decision within_memory(Decision wanted);
  Decision as_at_first(Decision first);
  bool gives_same_bits(const Decision& wanted, const Plan& first);
  Preparation admit(const Plan& plan, const Winner& row);
  std::string check(const std::function<std::string(PlanChecks&)>& check);
  Preparation prepare(const Plan& plan);

  Archive& archive_;
  History& history_;
  Measurer& measurer_;
  Call& call_;
  const std::unique_ptr<Backend> backend_;
  Entry& entry_;
  const std::uint64_t ordinal_, epoch_;
  const Settings& settings_;
  const Rules rules_;

  // What `look_up` found.
  Situation::Own own_ = Situation::Own::nothing;
  std::optional<Decision> stored_;
  std::optional<Search> stored_search_;  // Unset for a pinned winner.
  std::optional<Reason> refusal_;        // Of a stored winner that a rule forbids.
  Ledger* ledger_ = nullptr;
  ClassRow class_;

  Placement placement_;
  std::pair<Plan, Preparation> last_prepared_;
  std::optional<Measurer::Turn> turn_;
  bool has_borrowed_ = false;
  std::uint64_t revisit_at_ = Entry::never;
};

}  // namespace tunable
