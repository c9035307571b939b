#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <compare>
#include <cstdint>
#include <numeric>
#include <optional>

#include "shim/base/sizes.hpp"
#include "shim/plan/plan.hpp"
#include "shim/plan/registry.hpp"
#include "shim/problem/size_class.hpp"

namespace tunable {

// Narrowest first. Of a stored row, `automatic` means the quick pass with which that search begins.
enum class Search : std::uint8_t { heuristic, automatic, guided, brute_force };

// What was searched for a winner. The greater of two is the wider.
struct Breadth {
  Search search = Search::guided;
  bool restaging = true;
  std::int64_t max_workspace = 0;
  std::int64_t scratch_limit = 0;
  // The time that it was given, if that ended it early; else `unhurried`.
  std::int64_t budget_ms = unhurried;

  // These two are noted only where they were stricter than usual, and the first only where Default won.
  std::int32_t min_gain_permille = usual_gain_permille;
  std::int64_t trial_memory = usual_trial_memory;

  std::array<std::uint8_t, most_kinds> revisions{};  // Of the kinds that were searched, by their ids.

  // What a winner other than Default had to pass. Files keep the numbers.
  enum Checks : std::uint8_t {
    results_only,  // Not the checks of equal rows, of Default's own accuracy and of running back to back.
    on_one_stream,
    on_many_streams
  };
  Checks checks = results_only;

  static constexpr Breadth narrowest() { return {Search::heuristic, false, 0, 0, 0}; }

  static constexpr std::int64_t unhurried = INT64_MAX;
  static constexpr std::int32_t usual_gain_permille = 20;
  static constexpr std::int64_t usual_trial_memory = 4 * gib;

  bool operator==(const Breadth&) const = default;
  std::strong_ordering operator<=>(const Breadth& other) const { return rank() <=> other.rank(); }

 private:
  std::array<std::int64_t, 9> rank() const {
    return {checks,
            -min_gain_permille,
            static_cast<int>(search),
            restaging,
            std::accumulate(revisions.begin(), revisions.end(), 0),
            max_workspace,
            scratch_limit,
            trial_memory,
            budget_ms};
  }
};

struct Winner {
  Signature signature;
  Plan plan;
  double time_ms = 0;
  double default_ms = 0;
  std::int64_t workspace = 0;
  float waves = 0;
  Breadth breadth;
  // A stable digest of DENY and the other settings that ruled candidates out; 0 if none did.
  std::uint32_t restriction = 0;
  // The best plan that needs no scratch of ours, for when none can be had.
  Plan fallback;
  // The budget ended before any plan had been compared with Default, which therefore stands without having
  // won.
  bool is_untried = false;
  // Set if the row stands for the size class that its signature lies in.
  std::optional<Sizes> varying;

  // A row that was typed or imported has no times, and its plan has never been verified.
  bool was_measured() const { return time_ms > 0 && breadth.budget_ms != 0; }

  // What MIN_GAIN is held against. It is far coarser than a file's times, so it survives saving. Without a
  // time for Default, the row was typed or Default gave wrong results.
  std::int64_t gain_permille() const {
    const bool is_known = !plan.is_default() && default_ms > 0 && time_ms > 0;
    return is_known ? std::llround(std::min(1000 * (default_ms / time_ms - 1), 1e3)) : 1000;
  }

  // What a run met and didn't measure. Such a row serves only runs that don't tune.
  static Winner pending(const Signature& signature, Sizes varying) {
    return {.signature = signature, .breadth = Breadth::narrowest(), .is_untried = true, .varying = varying};
  }
  bool is_pending() const { return is_untried && breadth.budget_ms == 0; }

  bool operator==(const Winner&) const = default;
};

}  // namespace tunable
