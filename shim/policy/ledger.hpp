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

// Where a signature came among those like it.
struct Placement {
  Sight sight = Sight::early;
  std::optional<Sizes> varying;    // Set if it has a class.
  bool is_first_of_layer = false;  // Of those that have one.
  bool is_watched = false;         // Whether a capture of it would tell something.
  SizeRange likely{};              // At start-up: the n, or else the batches, that are likely to follow.
};

// One signature, as the ledger sees it. Calls write the atomics without a lock.
struct Standing {
  std::atomic<std::uint64_t> calls{0};
  std::atomic<bool> was_captured{false};

  std::optional<Placement> placement;
  std::uint64_t counted = 0;  // The calls that its class knows of.
};

// The row of a class that a signature lies in, a measured one before a pending one.
struct ClassRow {
  const Winner* row = nullptr;
  bool is_measured = false;  // As well as the process could measure it now.
};

class Ledger {
 public:
  explicit Ledger(Platform platform) : platform_(std::move(platform)) {}

  // Takes in a row from any source. Rows and standings must outlive the ledger's use.
  void add(const Winner& row);

  ClassRow row_of_class(const Signature& signature) const;
  void demand(bool side_by_side, std::int64_t budget_ms) {
    if (side_by_side) least_checks_ = Breadth::on_many_streams;
    budget_ms_ = budget_ms > 0 ? budget_ms : Breadth::unhurried;
  }

  Placement meet(const Signature& signature, const Standing& standing, ClassRow stored,
                 std::int64_t family_limit);

  // Fills in what is known from other signatures.
  void describe(const Signature& signature, Standing& standing, ClassRow stored, Situation& situation);

  // The members to measure for a survey: its own class, those left pending, and then those around the sizes
  // so far. None that has been measured.
  std::vector<Signature> survey_for(const Signature& signature, const Placement& placement) const;

  // The members of a survey for which the guesses and the first choices aren't enough.
  std::vector<Signature> worth_a_search(std::vector<Signature> members, const Placement& placement) const;

  // Plans that won for the nearest sizes.
  std::vector<Plan> guesses_for(const Signature& signature) const;

  bool has_room_for_pending() const { return pending_.size() < most_pending; }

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
    const Winner* row = nullptr;
    std::uint64_t calls = 0;
    Standing* latest = nullptr;
    std::optional<double> gain;  // Over the floor.
  };

  static void note_sizes(const Signature& signature, Family& family);
  Placement join_full_family(const Signature& signature, const Standing& standing, ClassRow stored,
                             Family& family);
  std::vector<const Winner*> relatives_of(const Signature& signature) const;

  Platform platform_;
  Breadth::Checks least_checks_ = Breadth::results_only;
  std::int64_t budget_ms_ = 0;
  std::unordered_map<std::uint64_t, Family> families_;
  std::unordered_map<std::uint64_t, SizeClass> classes_;
  std::unordered_set<std::uint64_t> early_, patterns_;
  std::bitset<Sizes::count> sorts_of_class_;
  std::vector<const SizeClass*> pending_;  // Some have been measured since.
  std::deque<const Winner*> recent_;
};

}  // namespace tunable
