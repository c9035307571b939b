#include "tools/bench/bench.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstdio>

#include "shim/base/format.hpp"
#include "shim/base/open_file.hpp"
#include "shim/base/text.hpp"
#include "shim/options/environment.hpp"
#include "shim/options/output_guard.hpp"
#include "tools/bench/autotune.hpp"
#include "tools/bench/measurements.hpp"
#include "tools/formats/problem_list.hpp"
#include "tools/process/scratch_folder.hpp"

namespace tunable::bench {
namespace {

std::vector<Suite> read_suites(const BenchArguments& arguments) {
  std::vector<Suite> suites;
  std::vector<std::string> unmatched = arguments.rows;
  for (const std::string& input : arguments.inputs) {
    Suite suite{input};
    for (const Problem& problem : read_inputs({input}, arguments.assumptions)) {
      const auto matches = [&](const std::string& pattern) {
        return fnmatch(pattern.c_str(), problem.name.c_str(), 0) == 0;
      };
      if (arguments.rows.empty() || std::ranges::any_of(arguments.rows, matches))
        suite.rows.push_back({problem});
      std::erase_if(unmatched, matches);
    }
    if (!suite.rows.empty()) suites.push_back(std::move(suite));
  }
  if (!unmatched.empty())
    throw std::invalid_argument(format("--rows: no problem is called {}", excerpt(unmatched.front())));
  if (suites.empty() && !arguments.host_overhead && arguments.changing_shapes == 0) {
    throw std::invalid_argument(
        "nothing to measure: give a problem, a file of them, --host-overhead or --changing-shapes");
  }
  return suites;
}

void measure_suites(const Application& application, const BenchArguments& arguments,
                    std::vector<Suite>& suites) {
  const preloaded::Override family("family_limit", "0"), process("process_budget_ms", "0");
  const std::int64_t free_at_first = application.free_memory();
  std::int64_t tuning_bytes = 0;
  for (Suite& suite : suites) {
    for (Row& row : suite.rows) {
      row = measure_row(application, row.problem, arguments);
      tuning_bytes += row.tuning_bytes;
      const std::string outcome = row.error.empty() ? format("{:.3f}x", row.speedup) : row.error;
      std::fputs(format("[{}/{}] {}: {}\n", &row - suite.rows.data() + 1, suite.rows.size(),
                        label_of(row.problem), outcome)
                     .c_str(),
                 stderr);
    }
    suite.tuning_bytes = tuning_bytes;
    suite.scratch_bytes = preloaded::statistics().device_memory_bytes;
    suite.held_bytes = free_at_first - application.free_memory();
  }
}

void measure(const BenchArguments& arguments, const std::string& folder, Measurements& measurements) {
  std::optional<AutotuneProcess> autotune;
  if (!arguments.no_peers && !arguments.no_autotune && !arguments.paired && !measurements.suites.empty())
    autotune.emplace(arguments.measure_ms);
  const Application application(true);
  measurements.platform = application.platform();
  measurements.simulated = application.is_simulated();

  measure_suites(application, arguments, measurements.suites);
  if (arguments.host_overhead)
    measurements.overheads = measure_host_overhead(application, folder, arguments.measure_ms);
  if (arguments.changing_shapes > 0)
    measurements.changing_shapes =
        measure_changing_shapes(application, arguments.changing_shapes, arguments.ascending);
  // Last, since a second context takes device memory.
  for (Suite& suite : measurements.suites) {
    for (Row& row : suite.rows) row.autotune = autotune ? autotune->speedup(row) : 0;
  }
}

bool has_failures(const Measurements& measurements) {
  const auto failed = [](const auto& one) { return !one.error.empty(); };
  return std::ranges::any_of(measurements.overheads, failed) ||
         std::ranges::any_of(measurements.suites,
                             [&](const Suite& suite) { return std::ranges::any_of(suite.rows, failed); });
}

}  // namespace

int run_bench(const BenchArguments& arguments, char** words) {
  preloaded::ensure(words);
  const Settings settings = read_environment().settings;
  check_output(arguments.json, {settings.filename, settings.override_file});
  Measurements measurements{.suites = read_suites(arguments)};
  const ScratchFolder folder;
  if (!arguments.results_are_named) {
    const std::string results = folder.path() + "/results.csv";
    replace_file(results, "");  // A missing one would be warned of where tuning is off.
    preloaded::set_option("filename", results);
  }

  std::exception_ptr failure;
  try {
    measure(arguments, folder.path(), measurements);
  } catch (const std::runtime_error&) {
    if (measurements.platform.gpu.empty()) throw;
    failure = std::current_exception();  // What was measured before it is still worth showing.
    for (Suite& suite : measurements.suites) {
      for (Row& row : suite.rows) {
        if (row.error.empty() && row.speedup == 0) row.error = "not reached";
      }
    }
  }
  std::fputs(table_of(measurements).c_str(), stdout);
  std::fflush(stdout);
  check_output(arguments.json);  // The run may have made it, as a sibling of the results file.
  if (!arguments.json.empty()) replace_file(arguments.json, json_of(measurements));
  if (failure) std::rethrow_exception(failure);
  return has_failures(measurements) ? 1 : 0;
}

}  // namespace tunable::bench
