// The statistics files that processes leave, and their sum.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "shim/problem/effect.hpp"
#include "shim/problem/outcome.hpp"
#include "shim/problem/platform.hpp"

namespace tunable {

// Names and signatures stay text, since the library that wrote them may be a later one.
struct ReasonCount {
  std::string outcome, name, sentence;
  std::uint64_t calls = 0;
};

struct SignatureCalls {
  std::string reason;
  std::uint64_t calls = 0, tuned_calls = 0;
  double default_ms = 0, tuned_ms = 0;  // One call's, averaged over processes; 0 where nothing was measured.
  double tuning_ms = 0;
};

// One process's share of a run. Early releases wrote no clock, and then the first two are 0.
struct ProcessTimes {
  double started_ms = 0, wall_ms = 0;
  double tuning_ms = 0, saved_ms = 0, host_ms = 0;  // As `Effect` has them.

  double ended_ms() const { return started_ms + wall_ms; }
};

// The statistics of any number of processes, summed.
struct RunStatistics {
  using Key = std::tuple<std::string, std::string, std::string>;  // op, params, kernel.

  std::uint64_t processes = 0;
  std::uint64_t unfinished = 0;   // Those that didn't exit normally, and may have made more calls.
  bool wants_invariance = false;  // Some process ran with NUMERICS=invariant.
  std::map<std::string, std::uint64_t> outcomes, reasons;
  std::uint64_t signatures_tuned = 0;
  double tuning_ms = 0;
  Effect effect;  // Its share is the greatest of any process.
  std::set<std::string> results_files, plans_digests;
  std::set<Platform> platforms;
  std::vector<ProcessTimes> times;
  std::map<Key, SignatureCalls> signatures;

  // One process's file, or a sum that `json` wrote. Throws std::runtime_error, and then adds nothing.
  void add_file(const std::string& path);
  std::string json() const;

  // Those that nothing made invariant, such as the ones from before the level was set.
  std::uint64_t calls_that_may_vary() const;

  std::uint64_t calls() const;
  std::uint64_t calls(Outcome outcome) const;

  // Why calls ran without a winner, the most frequent first.
  std::vector<ReasonCount> misses() const;

  // Over the calls of measured signatures.
  double saved_ms() const;
};

// "passed_through" gives "passed through".
std::string outcome_text(Outcome outcome);
std::string sentence_of(const std::string& reason);

}  // namespace tunable
