#include "tools/cli/next_commands.hpp"

#include <unistd.h>

#include "shim/base/file_pattern.hpp"
#include "shim/base/format.hpp"
#include "tools/cli/shimmed_run.hpp"
#include "tools/process/pattern_files.hpp"
#include "tools/process/shell_words.hpp"

namespace tunable::cli {
namespace {

using Words = std::vector<std::string>;

// The same command and settings under another subcommand.
std::string launch_again(const std::string& subcommand, const RunArguments& arguments) {
  Words words{"tunable", subcommand};
  for (const Option& option : option_table) {
    const auto set = arguments.variables.find(option.variable());
    if (set != arguments.variables.end()) words.push_back(format("{}={}", option.flag(), set->second));
  }
  words.emplace_back("--");
  words.insert(words.end(), arguments.command.begin(), arguments.command.end());
  return shell_command(words);
}

std::string tune_offline(RunArguments arguments, const Settings& settings) {
  if (!settings.record_untuned) {
    arguments.variables["TUNABLE_RECORD_UNTUNED"] = "1";
    return format("to tune the rest offline, record them: {}\n", launch_again("run", arguments));
  }
  // The shim records under this name when the usual one is another user's.
  Words files =
      files_named_by(insert_before_extension(settings.untuned_filename, format(".uid{}", geteuid())));
  if (files.empty()) files = files_named_by(settings.untuned_filename);
  if (files.empty()) return "";
  Words words{"tunable", "tune"};
  for (const std::string& file : files) words.push_back(path_argument(file));
  if (!keeps_nothing(settings.filename) && settings.filename != Settings().filename)
    words.insert(words.end(), {"-o", path_argument(settings.filename)});
  return format("next: {}\n", shell_command(words));
}

}  // namespace

std::string doctor_hint(const RunArguments& arguments) { return launch_again("doctor", arguments); }

std::string next_commands(const RunStatistics& statistics, const RunArguments& arguments,
                          const std::string& saved_stats) {
  const Settings settings = settings_with(arguments.variables).settings;
  std::string text;
  if (!settings.may_tune() && statistics.calls(Outcome::untuned) > 0)
    text += tune_offline(arguments, settings);
  if (statistics.calls(Outcome::tuned) > 0)
    text += format("to measure the wall time saved: {}\n", launch_again("compare", arguments));
  for (const std::string& file : statistics.results_files) {
    if (access(file.c_str(), R_OK) != 0) continue;
    Words words{"tunable", "report", path_argument(file)};
    if (!saved_stats.empty()) words.insert(words.end(), {"--stats", path_argument(saved_stats)});
    text += format("details: {}\n", shell_command(words));
  }
  return text;
}

}  // namespace tunable::cli
