// What one platform has met and measured, by size class.
#pragma once

#include <atomic>
#include <bitset>
#include <deque>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "shim/plan/winner.hpp"
#include "shim/policy/choose.hpp"
#include "shim/problem/platform.hpp"

namespace tunable {

// One signature, as the ledger sees it. Calls write the atomics without a lock.
struct Standing {
  std::atomic<std::uint64_t> calls{0};
  std::atomic<bool> was_captured{false};

  std::optional<Sight> sight;    // Set once it has been met.
  std::optional<Sizes> varying;  // Set if it has a class.
  bool is_watched = false;       // Whether a capture of it would tell something.
  SizeRange seen{};              // Of the n, or else the batches, that its like had had by then.
  std::uint64_t counted = 0;     // The calls that its class knows of.
};

class Ledger {
 public:
  explicit Ledger(Platform platform) : platform_(std::move(platform)) {}

  // Gives a signature its sight, the first time. The standing must outlive the ledger's use.
  void meet(const Signature& signature, Standing& standing, std::int64_t family_limit);

  // Takes in a row from any source.
  void add(const Winner& row);

  // The row of a class that the signature lies in, a measured one before a pending one. Null if there is
  // none.
  const Winner* row_of_class(const Signature& signature) const;

  // Whether that row is as good as the process could make it now.
  bool is_measured(const Signature& signature) const;
  void demand(bool side_by_side, std::int64_t budget_ms) {
    if (side_by_side) least_checks_ = Breadth::on_many_streams;
    budget_ms_ = budget_ms > 0 ? budget_ms : Breadth::unhurried;
  }

  // Fills in what is known from other signatures.
  void describe(const Signature& signature, Standing& standing, Situation& situation);

  // The members to measure for a survey: its own class, those left pending, and then those around the sizes
  // so far. None that has been measured.
  std::vector<Signature> survey_for(const Signature& signature, const Standing& standing) const;

  // Plans that won for the nearest sizes.
  std::vector<Plan> guesses_for(const Signature& signature) const;

  bool has_room_for_pending() const { return pending_.size() < most_pending; }
  // True the first time for each layer whose sizes vary.
  bool is_new_pattern(const Signature& signature, Sizes varying) {
    return patterns_.insert(hash(pattern_of(signature, varying))).second;
  }

 private:
  static constexpr std::size_t most_pending = 4096, most_recent = 256;

  // The signatures that differ only in some sizes.
  struct Family {
    Signature first;
    Sizes varying;
    std::int64_t members = 0;
    SizeRange n{INT64_MAX, 0}, batch{INT64_MAX, 0};
    bool is_known_to_vary = false;     // From a stored class.
    const Standing* latest = nullptr;  // Of those that found it full.
    std::int64_t latest_size = 0;
  };
  struct SizeClass {
    std::optional<Winner> row;
    std::uint64_t calls = 0;
    Standing* latest = nullptr;
    std::optional<double> gain;  // Over the floor.
  };

  static void note_sizes(const Signature& signature, Family& family);
  void join_full_family(const Signature& signature, Standing& standing, Family& family);
  std::vector<const Winner*> relatives_of(const Signature& signature) const;

  Platform platform_;
  Breadth::Checks least_checks_ = Breadth::results_only;
  std::int64_t budget_ms_ = 0;
  std::unordered_map<std::uint64_t, Family> families_;
  std::unordered_map<std::uint64_t, SizeClass> classes_;
  std::unordered_set<std::uint64_t> early_, patterns_;
  std::bitset<Sizes::count> sorts_of_class_;
  std::vector<const SizeClass*> pending_;  // Some have been measured since.
  std::deque<Winner> recent_;
};

}  // namespace tunable
