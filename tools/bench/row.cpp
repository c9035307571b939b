#include "tools/bench/row.hpp"

#include <algorithm>

#include "shim/base/format.hpp"
#include "shim/problem/floor.hpp"
#include "shim/problem/geometry.hpp"
#include "shim/tuning/samples.hpp"
#include "tools/bench/agreement.hpp"

namespace tunable::bench {
namespace {

constexpr int most_tuning_calls = 8;  // The shim tries again, after a pause, if its timings were disturbed.

constexpr double host_call_us = 6;

// Of the time for measuring.
constexpr double graph_share = 0.55, eager_share = 0.3, picking_share = 0.15;

double floor_us(const Application& application, const Signature& signature, const BenchArguments& arguments) {
  const Platform platform = application.platform();
  const double bytes_a_us =
      1e3 * (arguments.gigabytes_a_second > 0 ? arguments.gigabytes_a_second : platform.clocks.bandwidth);

  const double rate = arithmetic_rate(signature, platform);
  double products_a_us = rate * platform.clocks.core_mhz * platform.multiprocessors;
  // Tensor cores are held back by the power limit, at every width alike; other arithmetic isn't.
  if (arguments.tflops > 0 && uses_tensor_rates(signature)) {
    const Signature half = tight_signature(DataType::f16, Transpose::none, Transpose::none, 1, 1, 1);
    products_a_us = 0.5e6 * arguments.tflops * rate / arithmetic_rate(half, platform);
  }
  if (bytes_a_us <= 0 || products_a_us <= 0) return 0;
  const double products =
      operations(signature) / (is_complex(signature.a.type) ? 8 : 2) / (signature.b_is_a ? 2 : 1);
  return std::max(bytes_moved(signature) / bytes_a_us, products / products_a_us);
}

// The shim tunes inside the application's first call.
void let_tune(const Application& application, const Caller& tuned, Row& row) {
  const preloaded::Statistics before = preloaded::statistics();
  const std::int64_t free_before = application.free_memory();
  for (int call = 0; call < most_tuning_calls && (call == 0 || row.decision.outcome == "untuned"); ++call) {
    tuned(0);
    application.synchronize();
    const preloaded::Statistics after = preloaded::statistics();
    row.tuning_ms = after.tuning_ms - before.tuning_ms;
    for (const auto& [reason, calls] : after.reasons) {
      if (!before.reasons.contains(reason) || calls > before.reasons.at(reason))
        row.decision = {"", "passed_through", reason};
    }
    for (const auto& [signature, decision] : after.decisions) {
      const auto earlier = before.decisions.find(signature);
      if (earlier == before.decisions.end() || decision.calls > earlier->second.calls)
        row.decision = decision;
    }
  }
  // The call may also free the scratch of earlier rows.
  row.tuning_bytes = std::max<std::int64_t>(0, free_before - application.free_memory());
  if (row.decision.reason.empty()) throw std::runtime_error("the call didn't reach the shim");
}

// Picked on samples of its own, so that luck in the picking doesn't count as speed.
std::optional<cublasLtMatmulAlgo_t> pick_suggestion(const Application& application, const Product& product,
                                                    double call_us, double total_us) {
  preloaded::enable(false);
  std::vector<cublasLtMatmulAlgo_t> running = product.suggestions();
  std::erase_if(running, [&](const cublasLtMatmulAlgo_t& algorithm) { return !product.runs(algorithm); });
  if (running.empty()) return std::nullopt;
  std::vector<Caller> callers;
  callers.reserve(running.size());
  for (const cublasLtMatmulAlgo_t& algorithm : running)
    callers.emplace_back([&](int set) { product.call(set, algorithm); });
  Schedule schedule = Schedule::of(total_us / 3, callers.size(), call_us, product.sets(), 1);
  schedule.rounds = call_us < 2000 ? std::max(3, schedule.rounds) : schedule.rounds;
  const std::vector<Samples> samples = time_as_graphs(application, callers, schedule);
  return running[std::ranges::min_element(samples, {}, [](const Samples& one) { return median(one); }) -
                 samples.begin()];
}

void measure(const Application& application, const BenchArguments& arguments, Row& row) {
  std::optional<preloaded::Override> numerics;
  if (row.problem.signature.bitwise) numerics.emplace("numerics", "bitwise");
  if (row.problem.signature.emulate) numerics.emplace("numerics", "emulate");
  if (is_invariant(row.problem.signature)) numerics.emplace("numerics", "invariant");
  const Product product(application, row.problem.signature, arguments.paired);
  const auto switched = [&](bool on) {
    return [&product, on](int set) {
      if (set == 0) preloaded::enable(on);  // Every run of calls starts at 0.
      product.call(set);
    };
  };
  const Caller plain = switched(false), tuned = switched(true);
  plain(0);
  const double call_us = rough_time_us(application, plain), total_us = 1000 * arguments.measure_ms;
  let_tune(application, tuned, row);
  row.difference = output_difference(application, product, plain, tuned);
  row.floor_us = floor_us(application, product.signature(), arguments);

  std::vector<Caller> callers = {plain, tuned};
  if (!arguments.no_peers)
    row.best_suggestion = pick_suggestion(application, product, call_us, picking_share * total_us);
  if (row.best_suggestion) {
    callers.emplace_back([&](int set) {
      preloaded::enable(false);
      product.call(set, *row.best_suggestion);
    });
  }
  const std::vector<Samples> replayed = time_as_graphs(
      application, callers, Schedule::of(graph_share * total_us, callers.size(), call_us, product.sets(), 6));
  row.default_us = median(replayed[0]);
  row.tuned_us = median(replayed[1]);
  row.speedup = median_ratio(replayed[0], replayed[1]);
  if (row.floor_us > 0) row.floor_speedup = row.default_us / row.floor_us;
  if (row.best_suggestion) row.best_of_8 = median_ratio(replayed[0], replayed[2]);

  if (!arguments.no_eager) {
    const std::vector<Samples> eager = time_eagerly(
        application, {plain, tuned},
        Schedule::of(eager_share * total_us, 2, std::max(call_us, host_call_us), product.sets(), 4));
    row.eager_default_us = median(eager[0]);
    row.eager_tuned_us = median(eager[1]);
    row.eager_speedup = median_ratio(eager[0], eager[1]);
  }
  if (!(row.difference <= difference_allowed(product.signature()))) {
    row.error = format("the tuned output differs from the default's by {:.2g} of its largest element",
                       row.difference);
  }
}

}  // namespace

Row measure_row(const Application& application, const Problem& problem, const BenchArguments& arguments) {
  Row row{problem};
  try {
    measure(application, arguments, row);
  } catch (const std::exception& error) {
    row.error = error.what();
  }
  return row;
}

}  // namespace tunable::bench
