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

bool is_noticeable(double ms, const NetEffect& effect) {
  return ms > 0 && ms >= least_noticeable_share * (effect.wall_ms - effect.tuning_ms);
}

bool waits_for_its_cpu(const RunStatistics& statistics) { return statistics.effect.idle_share > 0.5; }

// Of one replay of one graph.
double saved_by_a_replay_ms(const Effect& effect) {
  return effect.graphs > 0 ? effect.graphs_save_ms / static_cast<double>(effect.graphs) : 0;
}

std::string sentence_without_saving(const RunStatistics& statistics, const NetEffect& effect) {
  if (statistics.calls() == 0) return "no GEMM call was reached, so nothing was gained";
  const std::string loss = is_noticeable(-effect.net_ms(), effect)
                               ? format("; this run lost {}", duration_text(-effect.net_ms()))
                               : "";
  if (has_nothing_to_gain(statistics))
    return "nothing to gain here: cuBLAS's own choice was as fast as any plan" + loss;
  if (statistics.calls(Outcome::tuned) > 0)
    return "can't tell: the plans that ran have no times, so the saving is unknown";
  return "nothing was gained in this run, for the reasons below" + loss;
}

std::string sentence_on_graphs(const RunStatistics& statistics, const NetEffect& effect) {
  const double replay_ms = saved_by_a_replay_ms(statistics.effect);
  if (effect.net_ms() >= 0) {
    return format("worth it: about {} saved, and {} more in each replay of a graph",
                  duration_text(effect.net_ms()), duration_text(replay_ms));
  }
  return format("worth it after {}: each replay of a graph saves about {}, and the rest of the run lost {}",
                break_even_text(-effect.net_ms(), replay_ms, "replay"), duration_text(replay_ms),
                duration_text(-effect.net_ms()));
}

std::string sentence_on_saving(const NetEffect& effect) {
  const std::string net = duration_text(std::abs(effect.net_ms()));
  if (is_noticeable(-effect.gain_ms(), effect)) {
    return format("slower with the shim: this run lost {}{}", net,
                  effect.tuning_ms > 0
                      ? format(", and {} of that wasn't tuning", duration_text(-effect.gain_ms()))
                      : "");
  }
  if (!is_noticeable(effect.gain_ms(), effect)) {
    return format(
        "next to nothing to gain here: the saving is under {:g}% of the run{}", 100 * least_noticeable_share,
        effect.tuning_ms > 0 && effect.net_ms() < 0 ? format(", and tuning cost {} more than it saved", net)
                                                    : "");
  }
  if (effect.net_ms() < 0) return format("not worth it yet: tuning cost {} more than it saved", net);
  return effect.tuning_ms > 0 ? format("worth it: about {} saved, after paying for the tuning", net)
                              : format("worth it: about {} saved, with no tuning in this run", net);
}

std::string sentence_on(const RunStatistics& statistics, const NetEffect& effect) {
  if (statistics.effect.graphs_save_ms > 0) return sentence_on_graphs(statistics, effect);
  return statistics.effect.gpu_saved_ms != 0 ? sentence_on_saving(effect)
                                             : sentence_without_saving(statistics, effect);
}

Verdict::Figure saving_of(const RunStatistics& statistics, const NetEffect& effect) {
  Verdict::Figure figure{"estimated GEMM time saved", "none"};
  if (statistics.effect.gpu_saved_ms <= 0) {
    if (statistics.calls(Outcome::tuned) > 0 && statistics.effect.gpu_saved_ms == 0 &&
        statistics.effect.graphs_save_ms <= 0)
      figure.value = "unknown";
    return figure;
  }
  figure.value = duration_text(effect.saved_ms);
  if (statistics.effect.graphs > 0) {
    figure.note = "outside graphs";
  } else if (waits_for_its_cpu(statistics)) {
    figure.note = format("the GPU saved {}, but was mostly waiting for the CPU",
                         duration_text(statistics.effect.gpu_saved_ms));
  } else if (effect.saved_ms < effect.wall_ms) {
    figure.note = format("{} of the wall time", percent_text(effect.saved_ms, effect.wall_ms));
  }
  return figure;
}

Verdict::Figure break_even_of(const RunStatistics& statistics, const NetEffect& effect) {
  if (effect.net_ms() >= 0) return {"break-even", "reached", "within this run"};
  if (statistics.effect.graphs_save_ms > 0)
    return {"break-even",
            break_even_text(-effect.net_ms(), saved_by_a_replay_ms(statistics.effect), "replay")};
  if (effect.gain_ms() > 0) {
    return {"break-even", break_even_text(effect.tuning_ms, effect.gain_ms()),
            statistics.results_files.empty() ? "like this one, if a results file kept the winners"
                                             : "like this one; later runs reuse the winners"};
  }
  if (has_nothing_to_gain(statistics)) return {"break-even", "never", "since nothing can be gained"};
  return {"break-even", "unknown"};
}

// Those that only some runs have.
void add_further_figures(const Effect& sum, const NetEffect& effect, std::vector<Verdict::Figure>& figures) {
  if (sum.graphs_save_ms > 0) {
    figures.push_back({"saved by each replay of a graph", duration_text(saved_by_a_replay_ms(sum)),
                       sum.graphs > 1 ? format("the mean of {}; at most {}", counted(sum.graphs, "graph"),
                                               duration_text(sum.most_of_a_graph_ms))
                                      : ""});
  }
  if (effect.host_ms > 0)
    figures.push_back({"the shim's own time", duration_text(effect.host_ms), "apart from tuning"});
  if (sum.stalls > 0) {
    figures.push_back({format("stalls over {:g} ms", Effect::stall_ms), count_text(sum.stalls),
                       format("the longest took {}", duration_text(sum.longest_wait_ms))});
  }
}

std::vector<std::string> cautions_on(const RunStatistics& statistics, const NetEffect& effect) {
  std::vector<std::string> cautions;
  if (effect.saved_ms > 0 && !statistics.effect.idle_share) {
    cautions.emplace_back(
        "the saving is an estimate of GPU time, and may not be wall time: a job that waits for its CPU gains "
        "less, or loses");
  }
  if (statistics.effect.graphs > 0) cautions.emplace_back("the shim can't see how often a graph is replayed");
  constexpr double rounding = 1.0001;
  if (statistics.tuning_ms > rounding * effect.tuning_ms ||
      statistics.effect.saved_ms > rounding * effect.saved_ms) {
    cautions.push_back(format(
        "of processes that ran side by side the greatest time counts; all {} together saved {} and tuned for "
        "{}",
        statistics.processes, duration_text(statistics.effect.saved_ms),
        duration_text(statistics.tuning_ms)));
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
  Verdict verdict{sentence_on(statistics, effect)};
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
  add_further_figures(statistics.effect, effect, verdict.figures);
  verdict.cautions = cautions_on(statistics, effect);
  return verdict;
}

std::string break_even_text(double tuning_ms, double saved_ms, const std::string& unit) {
  constexpr double most_runs = 1e9;
  const double runs = std::ceil(tuning_ms / saved_ms);
  return runs <= most_runs ? counted(static_cast<std::uint64_t>(runs), unit) : "never";
}

std::string verdict_text(const Verdict& verdict) {
  Table table;
  for (const auto& [name, value, note] : verdict.figures) table.push_back({name, value, note});
  std::string text = format("{}\n{}", verdict.sentence, table_text(table, "lrl", "  "));
  for (const std::string& caution : verdict.cautions) text += caution + "\n";
  return text;
}

}  // namespace tunable::report
