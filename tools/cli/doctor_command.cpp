#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "shim/base/file_pattern.hpp"
#include "shim/base/folders.hpp"
#include "shim/base/format.hpp"
#include "shim/base/text.hpp"
#include "shim/options/options.hpp"
#include "shim/store/ownership.hpp"
#include "shim/store/results_file.hpp"
#include "shim/store/shipped_results.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/cuda_survey.hpp"
#include "tools/cli/reach_check.hpp"
#include "tools/cli/shimmed_run.hpp"
#include "tools/process/installation.hpp"
#include "tools/process/output.hpp"
#include "tools/report/display.hpp"

namespace tunable::cli {
namespace {

constexpr int oldest_driver = 12000;
constexpr std::size_t most_problems_shown = 5;

void print_section(std::string_view title, std::string_view lines) {
  std::string text = format("{}\n", title);
  while (!lines.empty()) text += format("  {}\n", take_until(lines, '\n'));
  print(text + "\n");
}

std::string machine_text(const CudaSurvey& cuda) {
  report::Table table;
  if (cuda.driver > 0) {
    table.push_back({"driver", format("CUDA {}.{}{}", cuda.driver / 1000, cuda.driver % 1000 / 10,
                                      cuda.driver < oldest_driver ? ", but the shim needs 12.0" : "")});
  }
  if (cuda.gpus.empty()) table.push_back({"GPU", format("none: {}", cuda.trouble)});
  for (std::size_t ordinal = 0; ordinal < cuda.gpus.size(); ++ordinal) {
    table.push_back({format("GPU {}", ordinal), report::gpu_text(cuda.gpus[ordinal])});
  }
  for (const auto& [path, version] : cuda.cublas_lt)
    table.push_back({"cuBLASLt", format("{} at {}", version, path)});
  if (cuda.cublas_lt.empty())
    table.push_back({"cuBLASLt", "none on the loader's path; a framework may bring its own"});
  return report::table_text(table, "ll");
}

std::string settings_text(const Environment& environment, const Variables& flags) {
  report::Table table;
  for (const Option& option : option_table) {
    const std::string& variable = environment.sources[index_of(option)];
    const std::string value = option.type.show(environment.settings);
    table.push_back({option.variable(), value.empty() ? "(none)" : value,
                     variable.empty()           ? "default"
                     : flags.contains(variable) ? format("flag {}", option.flag())
                                                : format("environment ({})", variable)});
  }
  std::string text = report::table_text(table, "lll");
  for (const std::string& warning : environment.warnings) text += format("warning: {}\n", warning);
  if (environment.settings.workspace_config_is_set && !environment.settings.numerics) {
    text += "CUBLAS_WORKSPACE_CONFIG is set, so only plans that give the default's bits are used\n";
  }
  return text;
}

std::string fit_text(const Platform& platform, const CudaSurvey& cuda) {
  if (cuda.gpus.empty()) return "";
  const auto is_for = [&](Platform gpu) {
    gpu.cublas_lt = platform.cublas_lt;
    return gpu == platform;
  };
  if (std::ranges::none_of(cuda.gpus, is_for)) return "no GPU here is of that kind, so they won't apply\n";
  if (std::ranges::count(cuda.cublas_lt, platform.cublas_lt, &CudaSurvey::Library::version) > 0) return "";
  return "they apply only to a program that brings that version of cuBLASLt\n";
}

// Missing folders are made, so it is the nearest existing one that decides.
bool can_be_made(std::string path) {
  while (path.size() > 1 && is_absent(path))
    path.erase(std::clamp<std::size_t>(path.rfind('/'), 1, path.size() - 1));
  return is_folder(path) && access(path.c_str(), W_OK | X_OK) == 0;
}

std::string file_text(const std::string& pattern, Trust trust, const CudaSurvey& cuda) {
  if (pattern.empty()) return "none: winners aren't kept\n";
  const std::string path = expand_pattern(absolute_pattern(pattern), 0);
  if (access(path.c_str(), F_OK) != 0)
    return format("{} doesn't exist{}\n", path, can_be_made(path) ? " yet" : ", and its folder is read-only");
  try {
    const OpenFile opened = open_trusted(path, O_RDONLY, trust);
    CsvReader reader{LineReader(opened, {0, 0})};
    const ResultsFile file = read_results(reader);
    const Parsed<Platform> platform = platform_of(file.validators);
    if (!platform.value) return format("{} can't be used: {}\n", path, platform.error);
    std::string text =
        format("{}{} has {} for {}\n", path, access(path.c_str(), W_OK) == 0 ? "" : " (read-only)",
               report::counted(file.winners.size(), "winner"), report::platform_text(*platform.value));
    text += fit_text(*platform.value, cuda);
    if (file.skipped_lines > 0)
      text += format("{} can't be used\n", report::counted(file.skipped_lines, "line"));
    for (std::size_t i = 0; i < std::min(file.problems.size(), most_problems_shown); ++i) {
      text += to_text(path, file.problems[i]) + "\n";
    }
    return text;
  } catch (const std::runtime_error& error) {
    return format("{}\n", error.what());
  }
}

std::string results_path_text(const Settings& settings, const CudaSurvey& cuda) {
  std::string text;
  for (const std::string& pattern : settings.results_path) {
    const std::string place = expand_pattern(pattern, 0);
    try {
      if (is_absent(place)) throw std::runtime_error(place + " doesn't exist");
      const std::vector<std::string> paths = shipped_files(place);
      if (paths.empty()) throw std::runtime_error(place + " has no .csv file");
      for (const std::string& path : paths) text += file_text(literal_pattern(path), Trust::any_owner, cuda);
    } catch (const std::runtime_error& error) {
      text += format("{}\n", error.what());
    }
  }
  return text;
}

std::string cache_text(const Settings& settings) {
  const std::string folder = expand_pattern(settings.cache_dir, 0);
  if (keeps_nothing(folder)) return "none\n";
  if (!settings.may_tune()) return format("{} isn't used while tuning is off\n", folder);
  if (keeps_nothing(settings.filename)) return format("{} isn't used without a results file\n", folder);
  return format("{}{}; `tunable cache` shows what it holds\n", folder,
                can_be_made(folder) ? "" : " can't be written");
}

}  // namespace

int doctor_command(const RunArguments& arguments) {
  const std::string gpu_program = installed_path("bin/tunable-gpu");
  print_section(
      "Installation",
      report::table_text(
          {{"version", TUNABLE_VERSION},
           {"library", library_path()},
           {"tune, bench", gpu_program + (access(gpu_program.c_str(), X_OK) == 0 ? "" : " is missing")}},
          "ll"));
  // The command runs first: a process that has started CUDA has threads, and a fork of it is unsafe.
  const ReachCheck reach =
      arguments.command.empty() ? ReachCheck{true} : check_reach(arguments.command, arguments.variables);

  const CudaSurvey cuda = survey_cuda();
  print_section("This machine", machine_text(cuda));
  const Environment environment = settings_with(arguments.variables);
  print_section("Settings", settings_text(environment, arguments.variables));
  const bool is_named = environment.is_set("filename");
  print_section("Results file", file_text(environment.settings.filename,
                                          is_named ? Trust::any_owner : Trust::own_files, cuda));
  if (const std::string& pinned = environment.settings.override_file; !pinned.empty()) {
    print_section("Override file", file_text(pinned, Trust::any_owner, cuda));
  }
  const Settings absolute = with_absolute_paths(environment.settings);
  if (!absolute.results_path.empty()) print_section("Results path", results_path_text(absolute, cuda));
  print_section("Cache", cache_text(absolute));
  if (arguments.command.empty()) {
    print("To see whether a program's GEMMs are reached: tunable doctor -- COMMAND...\n");
  } else {
    print_section("The command, run with tuning off", reach.text);
  }
  return reach.reached ? 0 : status_failed;
}

}  // namespace tunable::cli
