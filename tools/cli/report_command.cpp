#include <algorithm>

#include "shim/base/format.hpp"
#include "shim/base/open_file.hpp"
#include "shim/options/environment.hpp"
#include "shim/problem/signature_text.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/loading.hpp"
#include "tools/process/output.hpp"
#include "tools/process/pattern_files.hpp"
#include "tools/process/shell_words.hpp"
#include "tools/report/known_gpus.hpp"
#include "tools/report/report.hpp"

namespace tunable::cli {
namespace {

std::map<std::string, report::UntunedRow> logged_calls(const std::vector<std::string>& paths, bool strict) {
  const ProblemSet set = collect_problems(paths);
  for (const Reading& reading : set.readings) account_for(reading, strict);
  std::map<std::string, report::UntunedRow> calls;
  for (const Problem& problem : set.problems) {
    if (problem.calls == 0) throw BadInput("--calls takes files that count calls: cuBLASLt logs");
    calls[to_text(problem.signature)].calls = problem.calls;
  }
  return calls;
}

// The files that the run used, or else the default one. None means that the statistics must do.
std::vector<std::string> default_results(const RunStatistics& statistics, bool has_statistics) {
  const std::string pattern = read_environment().settings.filename;
  std::vector<std::string> paths;
  for (const std::string& path : statistics.results_files) {
    if (!is_absent(path)) paths.push_back(path);
  }
  if (statistics.results_files.empty() && statistics.platforms.empty()) paths = files_named_by(pattern);
  if (paths.empty() && !has_statistics) {
    throw BadInput(format("{}: name a results file, or make one with: tunable run -- COMMAND",
                          pattern.empty() ? "TUNABLE_FILENAME is empty" : format("there is no {}", pattern)));
  }
  std::ranges::transform(paths, paths.begin(), path_argument);
  return paths;
}

}  // namespace

int report_command(const FileArguments& files, const ReportArguments& arguments) {
  RunStatistics statistics;
  for (const std::string& path : arguments.stats) statistics.add_file(path);
  const std::vector<std::string> paths =
      files.inputs.empty() ? default_results(statistics, !arguments.stats.empty()) : files.inputs;
  for (const auto* inputs : {&paths, &arguments.stats, &arguments.calls})
    refuse_to_overwrite(arguments.html, *inputs);
  const Results results = paths.empty() ? report::results_of(statistics) : load_results(paths, files.strict);
  const std::optional<Peaks> peaks = arguments.bandwidth > 0
                                         ? Peaks{arguments.bandwidth, arguments.tflops}
                                         : report::known_peaks(results.platform, statistics);

  const report::Report report =
      report::make_report(results, peaks, statistics, logged_calls(arguments.calls, files.strict), paths);
  if (!arguments.html.empty())
    write_output(arguments.html,
                 arguments.embed ? report::report_html_part(report) : report::report_html(report));
  if (arguments.html != "-") print(report::report_text(report, arguments.top));
  return 0;
}

}  // namespace tunable::cli
