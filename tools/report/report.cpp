#include "tools/report/report.hpp"

#include <algorithm>
#include <cmath>

#include "shim/base/format.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/problem/signature_text.hpp"
#include "shim/store/results_file.hpp"
#include "tools/report/display.hpp"
#include "tools/report/hints.hpp"

namespace tunable::report {
namespace {

constexpr std::size_t most_labels_for_a_hint = 3;

std::string label_of(const Signature& signature) {
  std::string label = op_text(signature);
  label.erase(0, label.find('_') + 1);
  std::ranges::replace(label, '_', ' ');
  label += format(" {}x{}x{}", signature.m, signature.n, signature.k);
  if (signature.batch > 1) label += format(" batch {}", signature.batch);
  if (signature.epilogue != Epilogue::none)
    label += signature.epilogue == Epilogue::bias ? " +bias" : " +epilogue";
  if (signature.beta != BetaClass::zero) label += " +C";
  return label;
}

}  // namespace

std::map<std::string, Winner> winners_in_force(const Results& results) {
  std::map<std::string, Winner> winners;
  for (const Winner& winner : compact(results.winners)) winners.emplace(to_text(winner.signature), winner);
  return winners;
}

Results results_of(const RunStatistics& statistics) {
  Results results;
  if (statistics.platforms.size() == 1) results.platform = *statistics.platforms.begin();
  for (const auto& [key, row] : statistics.signatures) {
    const auto& [op, params, kernel] = key;
    const Parsed<Signature> signature = parse_signature(op, params);
    const Parsed<Plan> plan = parse_plan(kernel);
    if (signature.value && plan.value && row.tuned_ms > 0)
      results.winners.push_back({*signature.value, *plan.value, row.tuned_ms, row.default_ms});
  }
  return results;
}

Report make_report(const Results& results, const std::optional<Peaks>& peaks, const RunStatistics& statistics,
                   std::map<std::string, UntunedRow> calls, const std::vector<std::string>& files) {
  std::map<std::string, double> tuning_ms;
  for (const auto& [key, counts] : statistics.signatures) {
    const std::string signature = format("{},{}", std::get<0>(key), std::get<1>(key));
    calls[signature].calls += counts.calls;
    calls[signature].reason = sentence_of(counts.reason);
    if (counts.tuning_ms > 0) tuning_ms[signature] += counts.tuning_ms;
  }
  Report report{.sources = files.empty() ? "This run" : files.front(),
                .platform = results.platform,
                .peaks = peaks,
                .weighted = !calls.empty(),
                .has_tuning_times = !tuning_ms.empty(),
                .statistics = statistics};
  if (files.size() > 1) report.sources += format(" and {} more", files.size() - 1);
  // A hint may have `tune` add to the file, which it can't do to a pipe or an export.
  const std::string file = files.size() == 1 && files[0].ends_with(".csv") ? files[0] : "";
  for (const auto& [signature, winner] : winners_in_force(results)) {
    ReportRow row{label_of(winner.signature), signature, to_text(winner.plan)};
    row.tuning_ms = tuning_ms[signature];
    if (const auto called = calls.extract(signature)) row.calls = called.mapped().calls;
    row.default_ms = winner.default_ms;
    row.time_ms = winner.time_ms;
    row.is_pending = winner.is_pending();
    if (peaks) row.floor_ms = floor_ms(winner.signature, *peaks);
    if (row.is_measured()) row.saved_ms = (row.default_ms - row.time_ms) * report.weight_of(row);
    row.emulation_saves_ms = saved_by_emulation_ms(winner, results.platform, peaks) * report.weight_of(row);
    row.hints = hints_for(winner, results.platform, peaks, file);
    report.rows.push_back(std::move(row));
  }
  for (const auto& [signature, row] : calls) report.untuned.push_back({signature, row.reason, row.calls});
  std::ranges::stable_sort(report.rows, std::greater(),
                           [](const ReportRow& row) { return std::pair(row.saved_ms, row.calls); });
  std::ranges::stable_sort(report.untuned, std::greater(), &UntunedRow::calls);
  return report;
}

std::string Report::subject() const {
  return platform.gpu.empty() ? sources : format("{}: {}", sources, platform_text(platform));
}

Verdict Report::verdict() const {
  if (!statistics.times.empty()) return verdict_on(statistics);
  const auto gains_nothing = [](const ReportRow& row) { return row.is_measured() && row.speedup() <= 1; };
  if (!rows.empty() && std::ranges::all_of(rows, gains_nothing))
    return {"nothing to gain here: no plan in these results beat cuBLAS's own choice"};
  return {
      "whether tuning paid off depends on the run: save one with 'tunable run --save-stats', and give it as "
      "--stats"};
}

std::vector<std::pair<std::string, std::string>> Report::headlines() const {
  double logarithms = 0, before = 0, saved = 0, best = 0;
  std::uint64_t measured = 0, faster = 0;
  for (const ReportRow& row : rows) {
    if (!row.is_measured()) continue;
    ++measured;
    if (row.time_ms < row.default_ms) ++faster;
    logarithms += std::log(row.speedup());
    best = std::max(best, row.speedup());
    before += row.default_ms * weight_of(row);
    saved += row.saved_ms;
  }
  const std::size_t pending = std::ranges::count_if(rows, &ReportRow::is_pending);
  std::vector<std::pair<std::string, std::string>> figures{
      {"Signatures made faster", format("{} of {}", count_text(faster), count_text(rows.size() - pending))}};
  if (pending > 0) figures.emplace_back("Other sizes, not measured", count_text(pending));
  if (measured == 0) return figures;
  figures.emplace_back("Geometric mean", ratio_text(std::exp(logarithms / static_cast<double>(measured))));
  figures.emplace_back("Best speed-up", ratio_text(best));
  if (statistics.effect.graphs > 0) return figures;  // Their calls count once, however often they ran.
  figures.emplace_back(weighted ? "GEMM time saved" : "Saved, calling each once",
                       format("{} of {}", duration_text(saved), duration_text(before)));
  if (weighted && before > saved)
    figures.emplace_back("Weighted by calls", ratio_text(before / (before - saved)));
  return figures;
}

std::vector<std::pair<std::string, std::string>> Report::hints() const {
  std::vector<std::pair<std::string, std::string>> hints;
  std::map<std::string, std::vector<std::string>> labels;
  const auto add = [&](const std::string& hint, const ReportRow& row) {
    if (labels[hint].empty()) hints.emplace_back(hint, "");
    labels[hint].push_back(row.label);
  };
  const std::string advice = emulation_advice();
  for (const ReportRow& row : rows) {
    if (!advice.empty() && row.emulation_saves_ms > 0) add(advice, row);
  }
  for (const ReportRow& row : rows) {
    for (const std::string& hint : row.hints) add(hint, row);
  }
  for (auto& [hint, text] : hints) {
    const std::vector<std::string>& all = labels[hint];
    const std::size_t shown = std::min(all.size(), most_labels_for_a_hint);
    for (std::size_t i = 0; i < shown; ++i) text += (i == 0 ? "" : ", ") + all[i];
    if (shown < all.size()) text += format(" and {} more", all.size() - shown);
  }
  return hints;
}

std::string Report::emulation_advice() const {
  constexpr double least_share = 0.1;
  double all_ms = 0, saved_ms = 0;
  for (const ReportRow& row : rows) {
    all_ms += row.time_ms * weight_of(row);
    saved_ms += row.emulation_saves_ms;
  }
  if (saved_ms <= least_share * all_ms) return "";
  return format(
      "TUNABLE_NUMERICS=emulate would run the large fp32 products on tensor cores, and is likely to save {} "
      "of {} of GEMM time",
      duration_text(saved_ms), duration_text(all_ms));
}

std::string Report::method() const {
  return format("Shapes are m x n x k. Times are one call's, as measured while tuning. {}\n{}\n",
                statistics.effect.graphs > 0 ? "Savings count a captured call once, and none of its replays."
                : weighted                   ? "Savings are those times by the calls counted."
                                             : "Give --stats or --calls to weight them by calls.",
                peaks
                    ? format("The floor is the time that the bytes or the operations take at peak rates "
                             "({:g} GB/s; {:g} TFLOP/s in 16 bits).",
                             peaks->bandwidth, peaks->half)
                    : "This GPU's peak rates aren't known: give --bandwidth and --tflops to see the floor.");
}

std::vector<std::string> Report::figures(const ReportRow& row) const {
  const auto shown_if = [](bool known, const std::string& text) { return known ? text : "-"; };
  std::vector<std::string> figures{
      shown_if(weighted, count_text(row.calls)),
      shown_if(row.default_ms > 0, duration_text(row.default_ms)),
      shown_if(row.time_ms > 0, duration_text(row.time_ms)),
      shown_if(row.is_measured(), ratio_text(row.speedup())),
      shown_if(row.saved_ms != 0, duration_text(row.saved_ms)),
      row.floor_ms > 0 && row.time_ms > 0 ? ratio_text(row.time_ms / row.floor_ms) : "-"};
  if (has_tuning_times) figures.push_back(shown_if(row.tuning_ms > 0, duration_text(row.tuning_ms)));
  return figures;
}

}  // namespace tunable::report
