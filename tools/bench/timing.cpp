#include "tools/bench/timing.hpp"

#include <algorithm>
#include <chrono>
#include <deque>
#include <memory>
#include <numeric>

namespace tunable::bench {
namespace {

using Clock = std::chrono::steady_clock;

// Long enough to hide the gap between two graphs, and short enough that neighbours run at one clock rate.
constexpr double sample_us = 1500;
constexpr int most_calls = 400, most_rounds = 2000;

// Turning the order by one each round, and reversing it each full turn, gives everybody every place and
// neighbour.
std::vector<std::size_t> order_in(int round, std::size_t count) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::rotate(order, order.begin() + static_cast<std::ptrdiff_t>(round % count));
  if (count > 2 && round / count % 2 == 1) std::ranges::reverse(order);
  return order;
}

using Graph = std::unique_ptr<CUgraphExec_st, PFN_cuGraphExecDestroy_v10000>;
using Event = std::unique_ptr<CUevent_st, PFN_cuEventDestroy_v4000>;

Graph capture(const Application& application, const Caller& caller, int calls) {
  const Driver& driver = application.driver();
  const GraphFunctions& graphs = application.graphs();
  driver.check(graphs.cuStreamBeginCapture(application.stream(), CU_STREAM_CAPTURE_MODE_GLOBAL),
               "starting a capture");
  std::exception_ptr refusal;
  try {
    for (int call = 0; call < calls; ++call) caller(call);
  } catch (const std::exception&) {
    refusal = std::current_exception();
  }
  CUgraph captured = nullptr;
  const CUresult ended = graphs.cuStreamEndCapture(application.stream(), &captured);
  const std::unique_ptr<CUgraph_st, PFN_cuGraphDestroy_v10000> owner(captured, graphs.cuGraphDestroy);
  if (refusal) std::rethrow_exception(refusal);
  driver.check(ended, "ending a capture");
  CUgraphExec ready = nullptr;
  driver.check(graphs.cuGraphInstantiateWithFlags(&ready, captured, 0), "instantiating a graph");
  return {ready, graphs.cuGraphExecDestroy};
}

Event mark(const Application& application) {
  const Driver& driver = application.driver();
  CUevent created = nullptr;
  driver.check(driver.cuEventCreate(&created, CU_EVENT_DEFAULT), "creating an event");
  Event event(created, driver.cuEventDestroy);
  driver.check(driver.cuEventRecord(created, application.stream()), "recording an event");
  return event;
}

double run_us(const Application& application, const Caller& caller, int calls) {
  caller(0);  // It may switch the shim, which then looks the signature up again.
  application.synchronize();
  const Clock::time_point start = Clock::now();
  for (int call = 1; call <= calls; ++call) caller(call);
  application.synchronize();
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count() / calls;
}

}  // namespace

Schedule Schedule::of(double total_us, std::size_t contenders, double call_us, int sets, int fewest_rounds) {
  const double share_us = total_us / static_cast<double>(contenders);
  const auto wanted =
      static_cast<int>(std::clamp(std::min(sample_us, share_us) / call_us, 1.0, double{most_calls}));
  const auto calls = static_cast<int>(round_up(wanted, sets));
  return {calls,
          static_cast<int>(std::clamp<double>(share_us / (calls * call_us), fewest_rounds, most_rounds))};
}

double rough_time_us(const Application& application, const Caller& caller) {
  return time_as_graphs(application, {caller}, {run_us(application, caller, 1) < 200 ? 16 : 1, 1})[0][0];
}

std::vector<Samples> time_as_graphs(const Application& application, const std::vector<Caller>& callers,
                                    Schedule schedule) {
  const Driver& driver = application.driver();
  std::vector<Graph> graphs;
  graphs.reserve(callers.size());
  for (const Caller& caller : callers) graphs.push_back(capture(application, caller, schedule.calls));
  const auto replay = [&](const Graph& graph) {
    driver.check(application.graphs().cuGraphLaunch(graph.get(), application.stream()), "replaying a graph");
  };
  // All is queued at once, behind a replay of each that uploads it, so the GPU never waits for the host.
  for (const Graph& graph : graphs) replay(graph);
  std::deque<Event> marks;
  marks.push_back(mark(application));
  for (int round = 0; round < schedule.rounds; ++round) {
    for (const std::size_t index : order_in(round, graphs.size())) {
      replay(graphs[index]);
      marks.push_back(mark(application));
    }
  }
  application.synchronize();

  std::vector<Samples> samples(callers.size());
  for (int round = 0; round < schedule.rounds; ++round) {
    for (const std::size_t index : order_in(round, graphs.size())) {
      float milliseconds = 0;
      driver.check(driver.cuEventElapsedTime(&milliseconds, marks[0].get(), marks[1].get()),
                   "reading a time");
      samples[index].push_back(1000.0 * milliseconds / schedule.calls);
      marks.pop_front();
    }
  }
  return samples;
}

std::vector<Samples> time_eagerly(const Application& application, const std::vector<Caller>& callers,
                                  Schedule schedule) {
  std::vector<Samples> samples(callers.size());
  for (int round = 0; round < schedule.rounds; ++round) {
    for (const std::size_t index : order_in(round, callers.size())) {
      samples[index].push_back(run_us(application, callers[index], schedule.calls));
    }
  }
  return samples;
}

}  // namespace tunable::bench
