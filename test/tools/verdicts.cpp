// The arithmetic and the wording of verdicts, on plain numbers.
#include <random>

#include "shim/problem/geometry.hpp"
#include "test/preload/runner/check_contains.hpp"
#include "tools/report/comparison.hpp"
#include "tools/report/known_gpus.hpp"
#include "tools/report/net_effect.hpp"
#include "tools/report/paired_times.hpp"
#include "tools/report/report.hpp"

using namespace tunable;
using namespace tunable::report;

namespace {

using Times = std::vector<double>;

std::string words_of(const Verdict& verdict) {
  std::string text = verdict_text(verdict);
  const auto repeated = std::ranges::unique(text, [](char x, char y) { return x == ' ' && y == ' '; });
  text.erase(repeated.begin(), repeated.end());
  return text;
}

// Of 1,000 calls that took 10 ms each, in each process.
RunStatistics run_of(const std::vector<ProcessTimes>& times, const std::string& outcome = "tuned") {
  RunStatistics run{.processes = times.size(), .results_files = {"r.csv"}, .times = times};
  for (const ProcessTimes& process : times) {
    run.outcomes[outcome] += 1000;
    run.tuning_ms += process.tuning_ms;
    run.effect.gpu_saved_ms = run.effect.saved_ms += process.saved_ms;
    run.signatures[{"op", std::to_string(++run.signatures_tuned), ""}] = {"", 1000, 1000, 10,
                                                                          10 - process.saved_ms / 1000};
  }
  return run;
}

RunStatistics with_graphs(RunStatistics run) {
  run.effect.graphs = 4;
  run.effect.graphs_save_ms = 1;
  run.effect.most_of_a_graph_ms = 0.4;
  return run;
}

}  // namespace

TEST_CASE("the margin of a saving is Student's, at 99%") {
  // Savings of -1, 1 and otherwise 0 have a standard error of sqrt(2 / (n - 1) / n).
  const auto [pairs, t] = GENERATE(table<int, double>({{3, 9.925}, {8, 3.499}, {31, 2.750}, {1001, 2.581}}));
  Times before(pairs, 5);
  const Times after = before;
  before[0] = 4;
  before[1] = 6;
  CHECK(std::abs(paired_saving(before, after).margin / std::sqrt(2.0 / (pairs - 1) / pairs) - t) < 0.01);
}

TEST_CASE("a saving shows through drift, but not through an outlier or two pairs") {
  const Times drifting{100, 120, 140, 160}, faster{97, 117.2, 136.9, 157};
  CHECK(paired_saving(drifting, faster).is_gain());
  CHECK(paired_saving(faster, drifting).is_loss());
  CHECK(!paired_saving(Times{100, 101, 99, 900}, Times{100, 100, 100, 100}).is_gain());
  CHECK(!paired_saving(Times{100, 100}, Times{1, 1}).is_gain());
  const Saving none = paired_saving(drifting, drifting);
  CHECK(!(none.is_gain() || none.is_loss()));
}

TEST_CASE("skewed noise alone is rarely taken for a difference") {
  std::mt19937 random(1);
  const auto noisy = [&] { return 100 - 5 * std::log((static_cast<double>(random()) + 1) / 0x1p32); };
  int claims = 0;
  for (int trial = 0; trial < 200; ++trial) {
    Times off(8), on(8);
    std::ranges::generate(off, noisy);
    std::ranges::generate(on, noisy);
    const Saving saving = paired_saving(off, on);
    claims += saving.is_gain() || saving.is_loss() ? 1 : 0;
  }
  CHECK(claims <= 4);
}

TEST_CASE("a comparison gives a break-even only for a gain that it has shown") {
  const Times slow{2000, 2010, 1990}, fast{1500, 1500, 1500};
  const std::string gain = words_of(verdict_on(Comparison{slow, fast, 14000, 12100, 3}));
  CHECK(gain.starts_with("faster with the shim: 500.00 ms saved in each run (1.33x)\n"));
  for (const char* part :
       {"shim off 2.00 s +/- 10.00 ms, from 1.99 s to 2.01 s in 3 runs",
        "3 signatures took 12.10 s in a first run of 14.00 s", "break-even 25 runs at worst 28 runs"})
    CHECK_CONTAINS(gain, part);

  const std::string loss = words_of(verdict_on(Comparison{fast, slow, 14000, 12100, 3, 40}));
  CHECK(loss.starts_with("slower with the shim: 500.00 ms lost"));
  CHECK_CONTAINS(loss, "break-even never");
  CHECK_CONTAINS(loss, "tuned for 40.00 ms more");

  const std::string neither = words_of(verdict_on(Comparison{slow, {1990, 1990, 1990}, 14000, 12100, 3}));
  CHECK(neither.starts_with("no difference that can be measured\n"));
  CHECK_CONTAINS(neither, "break-even unknown");
  CHECK_CONTAINS(neither, "can't show a difference under 57.");
}

TEST_CASE("processes add up only where they follow each other") {
  const auto effect = [](const std::vector<ProcessTimes>& times) {
    const NetEffect net = net_effect_of(times);
    return Times{net.wall_ms, net.tuning_ms, net.saved_ms};
  };
  CHECK(effect({{0, 100, 30, 5}, {1, 100, 20, 6}}) == Times{101, 30, 6});
  CHECK(effect({{500, 100, 30, 5}, {0, 100, 20, 6}}) == Times{200, 50, 11});
  // A launcher around two ranks, and then one more process.
  CHECK(effect({{0, 400}, {10, 100, 30, 5}, {12, 95, 20, 6}, {200, 100, 1, 7}}) == Times{400, 31, 13});
  CHECK(effect({{0, 0, 30, 5}, {0, 0, 20, 6}, {50, 100, 1, 1}}) == Times{0, 51, 12});
}

TEST_CASE("a run's verdict sets its tuning against its saving") {
  const auto [run, sentence, detail] = GENERATE(table<RunStatistics, std::string, std::string>({
      {run_of({{0, 25000, 12900, 233}}), "not worth it yet: tuning cost 12.67 s more than it saved",
       "break-even 56 runs"},
      {run_of({{0, 25000, 1000, 5000}}), "worth it: about 4.00 s saved", "5.00 s 20.0% of the wall"},
      {run_of({{0, 25000, 0, 5000}}), "worth it: about 5.00 s saved, with no tuning", "may not be wall time"},
      {run_of({{0, 90000, 100, 233}}), "next to nothing to gain here", "wall time 90.00 s"},
      {run_of({{0, 25000, 9000, 0}}, "default_won"), "nothing to gain here", "break-even never"},
      {run_of({{0, 25000, 9000, 0, 300}}, "default_won"), "nothing to gain here", "this run lost 9.30 s"},
      {run_of({{0, 25000, 0, 500, 3500}}), "slower with the shim: this run lost 3.00 s",
       "the shim's own time 3.50 s"},
      {run_of({{0, 25000, 1000, 500, 3500}}), "slower with the shim: this run lost 4.00 s, and 3.00 s",
       "break-even unknown"},
      {run_of({{0, 25000, 0, -900}}), "slower with the shim: this run lost 900.00 ms", "saved none"},
      {with_graphs(run_of({{0, 90000, 437, 1, 1}})),
       "worth it after 1,748 replays: each replay of a graph saves about 250.0 us",
       "the mean of 4 graphs; at most 400.0 us"},
      {with_graphs(run_of({{0, 90000, 0, 30}})),
       "worth it: about 30.00 ms saved, and 250.0 us more in each replay", "outside graphs"},
      {run_of({{0, 25000, 0, 0}}, "untuned"), "nothing was gained", "saved none"},
      {run_of({{0, 25000, 0, 0}}), "can't tell", "saved unknown"},
      {run_of({{0, 25000, 3000, 2000}, {0, 25000, 0, 2000}}), "not worth it yet: tuning cost 1.00 s more",
       "all 2 together saved 4.00 s"},
  }));
  const std::string text = words_of(verdict_on(run));
  CHECK(text.substr(0, sentence.size()) == sentence);
  CHECK_CONTAINS(text, detail);
}

TEST_CASE("a report says what emulation would save only where large fp32 products take much of the time") {
  const Platform hopper{"NVIDIA H100 80GB HBM3", 90, 132, 130100}, ampere{"A100-SXM4-80GB", 80, 108, 130100};
  const auto cube = [](DataType type, std::int64_t side, double time_ms) {
    return Winner{
        tight_signature(type, Transpose::none, Transpose::none, side, side, side), {}, time_ms, time_ms};
  };
  const auto text = [](const Platform& platform, const std::vector<Winner>& winners) {
    return report_text(
        make_report({platform, {winners.begin(), winners.end()}}, known_peaks(platform, {}), {}, {}), 10);
  };
  Winner large = cube(DataType::f32, 4096, 2.66);
  CHECK_CONTAINS(text(hopper, {large}), "likely to save 1.47 ms of 2.66 ms");
  for (const std::string& silent : {text(ampere, {large}), text(hopper, {cube(DataType::f32, 256, 0.01)}),
                                    text(hopper, {large, cube(DataType::f64, 8192, 20)})}) {
    CHECK(silent.find("emulate") == std::string::npos);
  }
  // Too shallow to be emulated, and too near the floor that memory sets.
  for (const auto& [k, time_ms] : {std::pair(16, 4.0), {32, 0.4}}) {
    const Winner flat{tight_signature(DataType::f32, Transpose::none, Transpose::none, 16384, 16384, k),
                      {},
                      time_ms,
                      time_ms};
    CHECK(text(hopper, {flat}).find("emulate") == std::string::npos);
  }
  large.signature.emulate = true;
  CHECK(text(hopper, {large}).find("emulate") == std::string::npos);
}
