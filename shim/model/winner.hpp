#pragma once

#include <compare>
#include <cstdint>

#include "shim/model/plan.hpp"
#include "shim/model/settings.hpp"
#include "shim/model/signature.hpp"

namespace tunable {

// What was searched for a winner. The greater of two is the wider.
struct Breadth {
  Search search = Search::guided;
  bool restaging = true;
  std::int64_t max_workspace = 0;
  std::int64_t scratch_limit = 0;
  // The time that it was given, if that ended it early; else `unhurried`.
  std::int64_t budget_ms = unhurried;

  static constexpr std::int64_t unhurried = INT64_MAX;
  auto operator<=>(const Breadth&) const = default;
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

  bool operator==(const Winner&) const = default;
};

}  // namespace tunable
