#include "tools/tune/tune.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "shim/base/file_pattern.hpp"
#include "shim/base/format.hpp"
#include "shim/options/log_settings.hpp"
#include "shim/options/output_guard.hpp"
#include "shim/problem/geometry.hpp"
#include "tools/formats/problem_list.hpp"
#include "tools/tune/library_choice.hpp"
#include "tools/tune/rank_assignment.hpp"
#include "tools/tune/worker.hpp"
#include "tools/tune/worker_pool.hpp"

namespace tunable::offline {
namespace {

// No job is waiting, so large products get the time for a whole guided search.
constexpr std::int64_t offline_budget_ms = 10000;

volatile std::sig_atomic_t interruption = 0;

std::vector<int> devices_to_use(std::vector<int> named) {
  const int count = count_gpus_in_a_child();
  for (const int ordinal : named) {
    if (ordinal < 0 || ordinal >= count) {
      throw std::invalid_argument(
          format("--devices: there is no GPU {}; the last is {}", ordinal, count - 1));
    }
  }
  if (named.empty()) {
    named.resize(count);
    std::iota(named.begin(), named.end(), 0);
  }
  std::ranges::sort(named);
  named.erase(std::unique(named.begin(), named.end()), named.end());
  return named;
}

std::string log_path(const std::string& pattern, const RankAssignment& assignment) {
  const bool own =
      assignment.ranks == 1 || pattern.find("%r") != std::string::npos || pattern.starts_with("/dev/");
  return expand_pattern(own ? pattern : insert_before_extension(pattern, std::to_string(assignment.rank)), 0);
}

}  // namespace

int run_tune(TuneArguments arguments) {
  Settings& settings = arguments.settings;
  if (!arguments.budget_is_set)
    settings.shape_budget_ms = settings.search == Search::brute_force ? 0 : offline_budget_ms;
  settings.tuning = true;
  settings.require_tuned = RequireTuned::no;
  log::configure(settings);
  // A shim that is preloaded into this very process must leave the trials' calls alone.
  setenv("TUNABLE_ENABLED", "0", 1);

  const SearchSpace space(arguments.parameters);
  const RankAssignment assignment = arguments.alone ? RankAssignment{} : RankAssignment::from_environment();
  if (assignment.ranks > 1 && std::ranges::count(arguments.inputs, "-") > 0) {
    throw std::invalid_argument("only one rank gets standard input: give every rank the same file");
  }
  std::vector<Problem> all = read_inputs(arguments.inputs, arguments.assumptions);
  for (Problem& problem : all) {
    Signature& signature = problem.signature;
    if (settings.numerics == Numerics::emulate) signature.emulate = could_be_emulated(signature);
    if (settings.wants_invariance() && !is_invariant(signature))
      make_invariant(signature, invariance_of(signature, 1, signature.beta == BetaClass::zero ? 0 : 1));
  }
  const std::size_t total = all.size();
  const std::vector<Problem> problems = assignment.own_problems(std::move(all));
  const std::vector<int> devices = assignment.own_devices(devices_to_use(arguments.devices));

  const std::string prefix = assignment.ranks > 1 ? format("rank {}: ", assignment.rank) : "";
  std::optional<TuningLogWriter> log;
  if (!arguments.log.empty()) {
    const std::string path = log_path(arguments.log, assignment);
    if (path == expand_pattern(settings.filename, 0))
      throw std::invalid_argument("--log names the results file");
    check_output(path, {settings.filename, settings.override_file});
    log.emplace(path, settings, space, assignment.rank);
  }
  if (assignment.ranks > 1 && !arguments.quiet) {
    std::fputs(format("{}one of {} under {}, with {} of the {} problems\n", prefix, assignment.ranks,
                      assignment.launcher, problems.size(), total)
                   .c_str(),
               stderr);
  }

  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup, or in the background of a script, it must stay ignored.
    if (std::signal(number, [](int caught) { interruption = caught; }) == SIG_IGN)
      std::signal(number, SIG_IGN);
  }
  std::optional<Progress> progress(std::in_place, prefix, arguments.quiet);
  Worklist worklist(settings, arguments.results_are_named ? Trust::any_owner : Trust::own_files, space,
                    problems, arguments.retune, *progress, log ? &*log : nullptr);
  for (const std::string& library : choose_libraries(arguments.inputs, arguments.cublas, *progress)) {
    if (interruption != 0) break;
    WorkerPool(settings, space, library, worklist, *progress)
        .run(devices, std::chrono::seconds(arguments.timeout_s), [] { return interruption != 0; });
  }
  progress.reset();
  if (log) log->save();
  worklist.check_files();

  if (!arguments.quiet) std::fputs(worklist.summary(prefix).c_str(), stderr);
  if (interruption != 0) {
    std::fputs(
        format("{}interrupted{}\n", prefix,
               arguments.retune || keeps_nothing(settings.filename) ? ""
                                                                    : ": the same command goes on from here")
            .c_str(),
        stderr);
    return 128 + interruption;
  }
  return worklist.is_complete() ? 0 : 1;
}

}  // namespace tunable::offline
