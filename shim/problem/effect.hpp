#pragma once

#include <cstdint>
#include <optional>

namespace tunable {

// What the shim did to a run, apart from tuning. Savings are estimates.
struct Effect {
  static constexpr double stall_ms = 25;

  double gpu_saved_ms = 0;           // By the calls outside captures.
  double saved_ms = 0;               // As much of that as shortened the run, and what cheaper launches saved.
  double host_ms = 0;                // What the shim's own work lengthened it by.
  std::optional<double> idle_share;  // Of the tuned calls, those that found their stream idle.

  std::uint64_t stalls = 0;  // Calls that waited longer than `stall_ms`, for tuning too.
  double longest_wait_ms = 0;

  std::uint64_t graphs = 0;  // Captures that hold a plan. Their replays can't be seen.
  double graphs_save_ms = 0, most_of_a_graph_ms = 0;  // In one replay: of all of them, and of the best.
};

}  // namespace tunable
