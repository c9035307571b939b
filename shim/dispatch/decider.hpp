#pragma once

#include "shim/dispatch/history.hpp"
#include "shim/dispatch/measurer.hpp"
#include "shim/store/archive.hpp"

namespace tunable {

// For a call that has no valid decision: its own winner, a new one, its class's plan, or Default.
class Decider {
 public:
  explicit Decider(Archive& archive) : archive_(archive), history_(archive) {}

  // Decides for call number `ordinal` of the entry, measuring if that is allowed, and leaves the decision in
  // the entry for the calls to come. `epoch` was read before `settings`.
  const Decision& decide(Call& call, Entry& entry, std::uint64_t ordinal, const Settings& settings,
                         std::uint64_t epoch);

  History& history() { return history_; }
  Measurer& measurer() { return measurer_; }

 private:
  Archive& archive_;
  History history_;
  Measurer measurer_;
};

}  // namespace tunable
