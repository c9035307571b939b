#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "shim/base/errand.hpp"
#include "shim/options/settings.hpp"
#include "shim/plan/winner.hpp"
#include "shim/tuning/trials.hpp"

namespace tunable {

// What became of one plan.
struct Candidate {
  enum class Failure : std::uint8_t { none, did_not_run, wrong_result };

  Plan plan;
  Needs needs;
  std::vector<double> times_us;
  Failure failure = Failure::none;
  std::string fault;  // With `wrong_result`.
};

struct TuningRequest {
  Errand::Clock::time_point started = Errand::now();
  std::int64_t budget_ms = 0;    // From `started`; 0: no limit.
  std::optional<Search> search;  // In place of the settings'.
  std::vector<Plan> guesses;     // What won for similar signatures. Like seeds, but no reason to search.
  enum class Scope : std::uint8_t {
    search,
    lean_search,  // Shorter races, and only the first choices if they put a built-in kernel ahead of Default.
    first_choices,  // The guesses, each kind's candidates and the library's first suggestions: few loads.
    only_seeds
  };
  Scope scope = Scope::search;
  bool is_spread_over_streams = false;  // Then a winner must hold side by side too.
  std::vector<Plan> seeds;              // Raced and verified along with what the search finds.
  // Narrows the space beyond the settings; empty allows all. Never asked about Default.
  std::function<bool(const Plan&)> allows;
  std::uint32_t allows_digest = 0;  // Marks the winner as coming from a narrowed space.
  // Told before a plan runs, so that one which kills the context can be blamed afterwards.
  std::function<void(const Plan&)> before_run;
};

struct TuningReport {
  Winner winner;
  std::vector<Candidate> candidates;  // In the order tried, Default first.
};

// Searches, races and verifies. Throws TuningAbandoned when nothing should be stored.
TuningReport tune(Trials& trials, const Settings& settings, const TuningRequest& request);

}  // namespace tunable
