#include "tools/report/run_summary.hpp"

#include <algorithm>

#include "shim/base/format.hpp"
#include "tools/report/display.hpp"
#include "tools/report/known_gpus.hpp"
#include "tools/report/report.hpp"

namespace tunable::report {

std::string calls_text(const RunStatistics& statistics) {
  const std::uint64_t calls = statistics.calls();
  Table table;
  const auto add_row = [&](std::uint64_t count, const std::string& what) {
    table.push_back(
        {count_text(count), percent_text(static_cast<double>(count), static_cast<double>(calls)), what});
  };
  add_row(statistics.calls(Outcome::tuned), "tuned");
  if (const std::uint64_t count = statistics.calls(Outcome::default_won); count > 0) {
    add_row(count, format("default won: {}", info(Reason::default_won).sentence));
  }
  for (const ReasonCount& miss : statistics.misses()) {
    add_row(miss.calls, format("{} ({}): {}", miss.outcome, miss.name, miss.sentence));
  }
  std::string text = format("reached {} in {}\n{}", counted(calls, "GEMM call"),
                            counted(statistics.processes, "process"), table_text(table, "rrl", "  "));
  if (statistics.unfinished > 0) {
    text += format("{} didn't exit normally, and may have made more calls\n",
                   counted(statistics.unfinished, "process"));
  }
  return text;
}

std::string slowest_text(const RunStatistics& statistics) {
  constexpr std::size_t most_rows = 3;
  const Results results = results_of(statistics);
  const std::optional<Peaks> peaks = known_peaks(results.platform, statistics);
  const Report report = make_report(results, peaks, statistics, {});
  std::vector<ReportRow> rows = report.rows;
  if (rows.empty()) return "";
  std::ranges::stable_sort(rows, std::greater(), [](const ReportRow& row) {
    return static_cast<double>(row.calls) * (row.time_ms - row.floor_ms);
  });
  rows.resize(std::min(rows.size(), most_rows));
  std::string text = peaks ? "most time above the GPU's floor:\n" : "most GEMM time:\n";
  for (const ReportRow& row : rows) {
    text += format("  {}: {} of {}", row.label, counted(row.calls, "call"), duration_text(row.time_ms));
    text += peaks ? format(", {} the floor\n", ratio_text(row.time_ms / row.floor_ms)) : "\n";
    if (!row.hints.empty()) text += format("    {}\n", row.hints.front());
  }
  const std::string advice = report.emulation_advice();
  return advice.empty() ? text : text + advice + "\n";
}

}  // namespace tunable::report
