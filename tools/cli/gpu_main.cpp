// The subcommands of `tunable` that need a GPU. They are a program of their own so that the others
// build and start without CUDA.

#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>

#include "shim/base/file_pattern.hpp"
#include "shim/base/format.hpp"
#include "shim/base/text.hpp"
#include "shim/options/environment.hpp"
#include "shim/options/options.hpp"
#include "tools/bench/bench.hpp"
#include "tools/tune/pending.hpp"

namespace tunable {
namespace {

using bench::BenchArguments;
using offline::TuneArguments;

constexpr int usage_status = 2;

// A flag sets its variable, which is how it reaches both the tuner and a preloaded shim.
void add_setting(CLI::App& command, const Option& option, const std::string& names) {
  const auto set = [&option](const std::string& text) {
    Settings trial;
    if (const std::string fault = option.type.assign(trial, text); !fault.empty()) {
      throw CLI::ValidationError(option.flag(), format("{} {}", excerpt(text), fault));
    }
    if (!option.alias.empty()) unsetenv(("TUNABLE_" + to_upper(option.alias)).c_str());
    setenv(option.variable().c_str(), text.c_str(), 1);
  };
  CLI::Option* flag =
      option.type.is_boolean()
          ? command.add_flag_function(
                names, [set](std::int64_t count) { set(count > 0 ? "1" : "0"); }, std::string(option.help))
          : command.add_option_function<std::string>(names, set, std::string(option.help))
                ->type_name(std::string(option.type.placeholder));
  flag->group(std::string(option.group));
}

void add_settings(CLI::App& command, const std::string& results_flags) {
  for (const Option& option : option_table) {
    if (option.name == "filename") {
      add_setting(command, option, results_flags + "," + option.flag());
    } else if (option.steers_tuning() || option.group == "Logging") {
      add_setting(command, option, option.flag());
    }
  }
}

void add_assumptions(CLI::App& command, Assumptions& assumptions) {
  command.add_option("--type,--dtype", assumptions.type, type_flag_help)->check(check_type_name);
}

CLI::App* add_tune(CLI::App& app, TuneArguments& arguments) {
  CLI::App* command = app.add_subcommand(
      "tune", "Tune every problem in some files, on all local GPUs. Run it again to resume.");
  CLI::Option* files = command->add_option("FILE", arguments.inputs,
                                           "Any file that `tunable import` reads, or an 'op,params' line");
  add_assumptions(*command, arguments.assumptions);
  command
      ->add_option("--param", arguments.parameters,
                   "Try only these values of a plan's parameter, or of `kind`; may be repeated")
      ->type_name("NAME=V1,V2,...")
      ->allow_extra_args(false);
  command->add_flag("--retune", arguments.retune,
                    "Search again where there is a winner, and keep the better");
  command->add_option("--log", arguments.log, "Write every candidate's configuration and times here, as JSON")
      ->type_name("FILE");
  command
      ->add_option("--cublas", arguments.cublas,
                   "The cuBLASLt to tune with, or its folder (default: the one that FILE was recorded with)")
      ->type_name("PATH");
  command->add_option("--devices", arguments.devices, "The GPUs to use, such as 0,1 (default: all)")
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      ->add_option("--timeout", arguments.timeout_s,
                   "Seconds after which a candidate counts as hung; 0: never")
      ->check(CLI::Range(0, 1000000))
      ->capture_default_str();
  command->add_flag("--alone", arguments.alone,
                    "Tune everything, even as one rank under srun, mpirun or torchrun");
  command->add_flag("-q,--quiet", arguments.quiet, "Report only what goes wrong");
  command
      ->add_flag(
          "--pending", arguments.pending,
          "In place of files: measure the size classes that earlier runs left, and put them in the cache")
      ->excludes(files)
      ->excludes("--param", "--retune", "--log");
  add_settings(*command, "-o,--output");
  command->callback([&arguments] {
    if (arguments.inputs.empty() && !arguments.pending) throw CLI::RequiredError("FILE");
  });
  return command;
}

void add_bench(CLI::App& app, BenchArguments& arguments) {
  CLI::App* command = app.add_subcommand(
      "bench", "Time cuBLAS's default against the shim, with other tuners' methods beside them.");
  command->add_option("PROBLEM", arguments.inputs,
                      "An 'op,params' line, or any file that `tunable import` reads");
  add_assumptions(*command, arguments.assumptions);
  command->add_option("--rows", arguments.rows, "Only the problems with these names; * and ? are wildcards")
      ->delimiter(',')
      ->allow_extra_args(false);
  command->add_flag("--no-peers", arguments.no_peers,
                    "Leave out the best of eight suggestions and CUBLAS_GEMM_AUTOTUNE");
  command->add_flag("--no-autotune", arguments.no_autotune, "Leave out CUBLAS_GEMM_AUTOTUNE");
  command->add_flag("--no-eager", arguments.no_eager, "Leave out the calls made without a graph");
  command->add_flag("--paired", arguments.paired,
                    "Run a small elementwise kernel before each call, as a model does, and include its time");
  command->add_option("--measure-ms", arguments.measure_ms, "About how long to measure each problem")
      ->check(CLI::Range(1.0, 1e6))
      ->capture_default_str();
  command
      ->add_option("--bandwidth", arguments.gigabytes_a_second,
                   "For the floor, in GB/s (default: the memory's peak)")
      ->check(CLI::Range(1.0, 1e9));
  command
      ->add_option("--tflops", arguments.tflops,
                   "For the floor: 16-bit TFLOP/s (default: the peak at the highest clock)")
      ->check(CLI::Range(1.0, 1e9));
  command->add_flag("--host-overhead", arguments.host_overhead,
                    "Measure the host time that the shim adds to a call");
  command
      ->add_option("--changing-shapes", arguments.changing_shapes,
                   "Call this many distinct n at m = k = 2048, once each")
      ->check(CLI::Range(1, 100000))
      ->type_name("COUNT");
  command->add_flag("--ascending", arguments.ascending, "Take the changing shapes in order, not shuffled");
  command->add_option("--json", arguments.json, "Also write the results here")->type_name("FILE");
  add_settings(*command, "--results");
}

int run_pending(TuneArguments& arguments) {
  const Environment environment = read_environment();
  for (const std::string& warning : environment.warnings)
    std::fprintf(stderr, "tunable: %s\n", warning.c_str());
  arguments.settings = with_absolute_paths(environment.settings);
  const std::string folder = expand_pattern(arguments.settings.cache_dir, 0);
  if (keeps_nothing(folder)) throw std::runtime_error("--pending: there is no cache; set TUNABLE_CACHE_DIR");
  return tune_pending(arguments,
                      {folder, environment.is_set("cache_dir") ? Trust::any_owner : Trust::own_files});
}

int run(int count, char** words) {
  CLI::App app("The subcommands of tunable that need a GPU.", "tunable");
  app.require_subcommand(1);
  TuneArguments tuning;
  BenchArguments benchmark;
  const CLI::App* tune = add_tune(app, tuning);
  add_bench(app, benchmark);
  try {
    app.parse(count, words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : usage_status;
  }
  if (tuning.pending) return run_pending(tuning);
  // Both commands are there to measure, and what they write must be complete by itself.
  setenv("TUNABLE_CACHE_DIR", "", 1);
  unsetenv("TUNABLE_RESULTS_PATH");
  const Environment environment = read_environment();
  if (!tune->parsed()) {
    benchmark.results_are_named = environment.is_set("filename");
    return run_bench(benchmark, words);
  }
  for (const std::string& warning : environment.warnings)
    std::fprintf(stderr, "tunable: %s\n", warning.c_str());
  tuning.settings = environment.settings;
  if (!environment.is_set("search")) tuning.settings.search = Search::guided;  // No job is waiting.
  tuning.budget_is_set = environment.is_set("shape_budget_ms");
  tuning.results_are_named = environment.is_set("filename");
  return run_tune(tuning);
}

}  // namespace
}  // namespace tunable

int main(int count, char** words) {
  try {
    return tunable::run(count, words);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tunable: %s\n", error.what());
    return dynamic_cast<const std::invalid_argument*>(&error) != nullptr ? tunable::usage_status : 1;
  }
}
