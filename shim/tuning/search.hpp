#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "shim/options/settings.hpp"
#include "shim/plan/catalog.hpp"
#include "shim/problem/platform.hpp"
#include "shim/problem/signature.hpp"

namespace tunable {

// Times algorithms for a search, and remembers the results for the race that follows.
class AlgorithmTimer {
 public:
  virtual ~AlgorithmTimer() = default;

  // Microseconds, from a short and somewhat noisy measurement; nothing if it didn't run.
  virtual std::optional<double> time(const Algorithm& algorithm) = 0;

  // The search is out of time and should return.
  virtual bool spent() = 0;
};

struct SearchProblem {
  Signature signature;
  Platform platform;
  // Set when the settings dictate split counts: gives the only one to try for an unsplit algorithm.
  // Empty: the split count is searched.
  std::function<std::int32_t(const Algorithm&)> fixed_split;
  std::size_t quick_guesses = 0;  // Beyond the suggestions, in the quick pass.
};

// Shows the timer the algorithms worth timing, the most promising first. Each is one that the
// catalog accepts, and none comes twice.
void search(Search strategy, const SearchProblem& problem, Catalog& catalog, AlgorithmTimer& timer);

}  // namespace tunable
