#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "shim/plan/plan.hpp"
#include "shim/problem/effect.hpp"
#include "shim/problem/outcome.hpp"
#include "shim/problem/platform.hpp"
#include "shim/problem/signature.hpp"

namespace tunable {

struct SignatureStatistics {
  Signature signature;
  Device device;
  std::uint64_t calls = 0;
  std::uint64_t tuned_calls = 0;  // Those that ran `plan`.
  Reason reason{};                // Of the decision now in force.
  Plan plan;
  double time_ms = 0;  // Both 0 where nothing was measured.
  double default_ms = 0;
  double tuning_ms = 0;  // What this process spent on it.
};

struct Statistics {
  std::array<std::uint64_t, reason_count> calls{};  // Indexed by Reason.
  std::uint64_t signatures_tuned = 0;               // Measured by this process.
  std::uint64_t tuning_attempts = 0;
  double tuning_ms = 0;
  Effect effect;
  std::int64_t scratch_bytes = 0;  // Device memory held for plans.
  std::vector<SignatureStatistics> signatures;
};

}  // namespace tunable
