#include "tools/report/verdict.hpp"

#include <algorithm>
#include <cmath>

#include "shim/base/format.hpp"
#include "tools/report/display.hpp"
#include "tools/report/net_effect.hpp"

namespace tunable::report {
namespace {

// Of the wall time. One run differs from the next by more than this.
constexpr double least_noticeable_share = 0.01;

bool has_nothing_to_gain(const RunStatistics& statistics) {
  const std::uint64_t won = statistics.calls(Outcome::default_won);
  return won > 0 && won + statistics.calls(Outcome::passed_through) == statistics.calls();
}

std::string sentence_without_saving(const RunStatistics& statistics) {
  if (statistics.calls() == 0) return "no GEMM call was reached, so nothing was gained";
  if (has_nothing_to_gain(statistics))
    return "nothing to gain here: cuBLAS's own choice was as fast as any plan";
  if (statistics.calls(Outcome::tuned) > 0)
    return "can't tell: the plans that ran have no times, so the saving is unknown";
  return "nothing was gained in this run, for the reasons below";
}

std::string sentence_on_saving(const NetEffect& effect) {
  const std::string net = duration_text(std::abs(effect.saved_ms - effect.tuning_ms));
  if (effect.saved_ms < least_noticeable_share * (effect.wall_ms - effect.tuning_ms)) {
    return format(
        "next to nothing to gain here: the saving is under {:g}% of the run{}", 100 * least_noticeable_share,
        effect.tuning_ms > effect.saved_ms ? format(", and tuning cost {} more than it saved", net) : "");
  }
  if (effect.tuning_ms > effect.saved_ms)
    return format("not worth it yet: tuning cost {} more than it saved", net);
  return effect.tuning_ms > 0 ? format("worth it: about {} saved, after paying for the tuning", net)
                              : format("worth it: about {} saved, with no tuning in this run", net);
}

Verdict::Figure saving_of(const RunStatistics& statistics, const NetEffect& effect) {
  Verdict::Figure figure{"estimated GEMM time saved", "none"};
  if (effect.saved_ms <= 0) {
    if (statistics.calls(Outcome::tuned) > 0) figure.value = "unknown";
    return figure;
  }
  figure.value = duration_text(effect.saved_ms);
  const double before = statistics.default_ms(), after = before - statistics.saved_ms();
  if (after > 0) figure.note = format("{} on the GEMMs", ratio_text(before / after));
  if (after > 0 && effect.saved_ms < effect.wall_ms)
    figure.note += format(", {} of the wall time", percent_text(effect.saved_ms, effect.wall_ms));
  return figure;
}

Verdict::Figure break_even_of(const RunStatistics& statistics, const NetEffect& effect) {
  if (effect.saved_ms >= effect.tuning_ms) return {"break-even", "reached", "within this run"};
  if (effect.saved_ms > 0) {
    return {"break-even", break_even_text(effect.tuning_ms, effect.saved_ms),
            statistics.results_files.empty() ? "like this one, if a results file kept the winners"
                                             : "like this one; later runs reuse the winners"};
  }
  if (has_nothing_to_gain(statistics)) return {"break-even", "never", "since nothing can be gained"};
  return {"break-even", "unknown"};
}

std::vector<std::string> cautions_on(const RunStatistics& statistics, const NetEffect& effect) {
  std::vector<std::string> cautions;
  if (effect.saved_ms > 0) {
    cautions.emplace_back(
        "the saving is an estimate of GPU time, and may not be wall time: a job that waits for its CPU gains "
        "less, or loses");
    cautions.emplace_back("a CUDA graph's GEMMs count once, so a job that replays graphs gains more");
  }
  constexpr double rounding = 1.0001;
  if (statistics.tuning_ms > rounding * effect.tuning_ms ||
      statistics.saved_ms() > rounding * effect.saved_ms) {
    cautions.push_back(format(
        "of processes that ran side by side the greatest time counts; all {} together saved {} and tuned for "
        "{}",
        statistics.processes, duration_text(statistics.saved_ms()), duration_text(statistics.tuning_ms)));
  } else if (effect.wall_ms <= 0 && statistics.processes > 1) {
    cautions.push_back(
        format("these are sums over {} processes, which may have run side by side", statistics.processes));
  }
  return cautions;
}

// Plans are timed against the kernel that adds in order, not against cuBLAS, so no saving is known.
Verdict verdict_on_invariance(const RunStatistics& statistics, const NetEffect& effect) {
  const std::uint64_t varying = statistics.calls_that_may_vary();
  return {varying == 0 ? "every GEMM call that was reached was invariant"
                       : format("not invariant: the results of {} may depend on the batch",
                                counted(varying, "GEMM call")),
          {{"wall time", effect.wall_ms > 0 ? duration_text(effect.wall_ms) : "unknown"},
           {"time spent tuning", effect.tuning_ms > 0 ? duration_text(effect.tuning_ms) : "none"}},
          {"this covers matrix products, not attention kernels or norms"}};
}

}  // namespace

Verdict verdict_on(const RunStatistics& statistics) {
  const NetEffect effect = net_effect_of(statistics.times);
  if (statistics.wants_invariance && statistics.calls() > 0) return verdict_on_invariance(statistics, effect);
  Verdict verdict{effect.saved_ms > 0 ? sentence_on_saving(effect) : sentence_without_saving(statistics)};
  if (statistics.calls() == 0) return verdict;
  verdict.figures = {{"wall time", effect.wall_ms > 0 ? duration_text(effect.wall_ms) : "unknown"},
                     saving_of(statistics, effect)};
  if (effect.tuning_ms > 0) {
    verdict.figures.push_back({format("tuning {} took", counted(statistics.signatures_tuned, "signature")),
                               duration_text(effect.tuning_ms)});
    verdict.figures.push_back(break_even_of(statistics, effect));
  } else {
    verdict.figures.push_back({"time spent tuning", "none"});
  }
  verdict.cautions = cautions_on(statistics, effect);
  return verdict;
}

std::string break_even_text(double tuning_ms, double saved_ms) {
  constexpr double most_runs = 1e9;
  const double runs = std::ceil(tuning_ms / saved_ms);
  return runs <= most_runs ? counted(static_cast<std::uint64_t>(runs), "run") : "never";
}

std::string verdict_text(const Verdict& verdict) {
  Table table;
  for (const auto& [name, value, note] : verdict.figures) table.push_back({name, value, note});
  std::string text = format("{}\n{}", verdict.sentence, table_text(table, "lrl", "  "));
  for (const std::string& caution : verdict.cautions) text += caution + "\n";
  return text;
}

}  // namespace tunable::report
