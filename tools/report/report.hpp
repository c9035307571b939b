// What the winners gain, for the terminal or a web page.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "shim/problem/floor.hpp"
#include "tools/formats/exports.hpp"
#include "tools/formats/run_statistics.hpp"
#include "tools/report/verdict.hpp"

namespace tunable::report {

struct ReportRow {
  std::string label;  // Short, and not always unique: "bf16 TN 4096x8x4096".
  std::string signature, kernel;
  std::uint64_t calls = 0;
  // One call's. All are 0 where unknown.
  double default_ms = 0, time_ms = 0, floor_ms = 0;
  double saved_ms = 0;            // Over all calls, if the report is weighted.
  double tuning_ms = 0;           // What the run spent on it.
  double emulation_saves_ms = 0;  // An estimate, over the same calls as `saved_ms`.
  bool is_pending = false;
  std::vector<std::string> hints;

  bool is_measured() const { return default_ms > 0 && time_ms > 0; }
  double speedup() const { return is_measured() ? default_ms / time_ms : 1; }
  std::string kind() const { return kernel.substr(0, kernel.find(' ')); }
};

struct UntunedRow {
  std::string signature, reason;
  std::uint64_t calls = 0;
};

// What the terminal and the page both show.
struct Report {
  std::string sources;
  Platform platform;
  std::optional<Peaks> peaks;
  bool weighted = false, has_tuning_times = false;
  std::vector<ReportRow> rows;      // The greatest saving first.
  std::vector<UntunedRow> untuned;  // Called, but not in the results; the most called first.
  RunStatistics statistics;

  // Of a run that made no GEMM, and no results: there is only the verdict to show.
  bool is_empty() const { return rows.empty() && !statistics.times.empty() && statistics.calls() == 0; }
  double weight_of(const ReportRow& row) const { return weighted ? static_cast<double>(row.calls) : 1; }
  // The sources and their platform.
  std::string subject() const;
  // On the run, or without one, on the winners alone.
  Verdict verdict() const;
  // Of the winners. Each a name and a figure.
  std::vector<std::pair<std::string, std::string>> headlines() const;
  // Each hint, with the labels of the rows that it applies to, in the order of the rows.
  std::vector<std::pair<std::string, std::string>> hints() const;
  // Empty unless NUMERICS=emulate would save a good share of the GEMM time.
  std::string emulation_advice() const;
  std::string method() const;

  // calls, default, tuned, speed-up, saved, distance from the floor, and tuning time if any row has one.
  std::vector<std::string> figures(const ReportRow& row) const;
};

// For each signature, by its text, the winner that the shim would run.
std::map<std::string, Winner> winners_in_force(const Results& results);

// The winners that a run's calls had. The platform is left empty unless there was just one.
Results results_of(const RunStatistics& statistics);

// `files` are where the results came from. `calls` has counts from elsewhere than the statistics, by the text
// of the signature.
Report make_report(const Results& results, const std::optional<Peaks>& peaks, const RunStatistics& statistics,
                   std::map<std::string, UntunedRow> calls, const std::vector<std::string>& files = {});

std::string report_text(const Report& report, std::size_t most_rows);
std::string report_html(const Report& report);
// To put in another page, such as a notebook, whose own look it leaves alone.
std::string report_html_part(const Report& report);

}  // namespace tunable::report
