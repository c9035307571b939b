// What the statistics say that the shim did to a run.
#include <cmath>

#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

double gain_ms(Host& host) {
  const Json row = host.stats()["signatures"].items().at(0);
  return row["default_ms"].real() - row["tuned_ms"].real();
}

double effect(Host& host, const char* name) { return host.stats()["effect"][name].real(); }

bool is_near(double found, double wanted) { return wanted > 0 && std::abs(found / wanted - 1) < 1e-6; }

}  // namespace

TEST_CASE("captured calls are counted by graph, and not as time saved") {
  const Workplace place;
  Host host(place);
  host.ask("prepare job " + aligned);
  host.ask("launch job");
  for (const int calls : {3, 1}) {
    host.ask("begin_capture main");
    for (int call = 0; call < calls; ++call) host.ask(call == 1 ? "on other call job" : "launch job");
    host.ask("end_capture main graph");
  }
  CHECK(effect(host, "graphs") == 2);
  CHECK(is_near(effect(host, "graphs_save_ms"), 4 * gain_ms(host)));
  CHECK(is_near(effect(host, "most_of_a_graph_ms"), 3 * gain_ms(host)));
  CHECK(is_near(effect(host, "gpu_saved_ms"), gain_ms(host)));
}

TEST_CASE("a class's plan is counted as saving time too") {
  const Workplace place;
  Host host(place);
  for (const char* n : {" n=10", " n=20", " n=12", " n=14"}) host.gemm(aligned + n);
  const double before = effect(host, "gpu_saved_ms");
  REQUIRE(host.gemm(aligned + " n=30").reason == "neighbour");
  CHECK(effect(host, "gpu_saved_ms") > before);
}

TEST_CASE("time saved on a GPU that waits for the host doesn't count, and the shim's own time does") {
  const Workplace place;
  Host(place).gemm(aligned);
  Host host(place, {{"TUNABLE_STATS_FILE", "stats.json"}, {"FAKE_ARITHMETIC", "0"}});
  const bool is_busy = GENERATE(false, true);
  host.ask("prepare job " + aligned);
  host.ask("launch job");
  if (is_busy) host.ask("hold main");
  for (int call = 0; call < 300; ++call) {
    host.ask("launch job");
    if (!is_busy) host.ask("sync");
  }
  host.ask("release");
  CHECK(is_near(effect(host, "gpu_saved_ms"), 301 * gain_ms(host)));
  CHECK((effect(host, "idle_share") < 0.5) == is_busy);
  CHECK((effect(host, "saved_ms") > 0.8 * effect(host, "gpu_saved_ms")) == is_busy);
  CHECK(effect(host, "host_ms") > 0);
}

TEST_CASE("a call whose query the shim answered has cost the host nothing") {
  const Workplace place;
  Host host(place, {{"FAKE_ARITHMETIC", "0"}, {"TUNABLE_TUNING", "0"}, {"TUNABLE_STATS_FILE", "stats.json"}});
  for (int call = 0; call < 2; ++call) host.ask("gemm " + aligned);
  const double before_ms = effect(host, "host_ms");
  for (int call = 0; call < 500; ++call) host.ask("gemm " + aligned);
  CHECK(effect(host, "host_ms") == before_ms);
  host.ask("gemm " + aligned + " repeat=500");
  CHECK(effect(host, "host_ms") > before_ms);
}

TEST_CASE("without a statistics file no stream is asked whether it is idle") {
  const Workplace place;
  Host host(place, {{"FAKE_ARITHMETIC", "0"}});
  host.ask("gemm " + aligned + " repeat=1000");
  CHECK(!host.stats()["effect"].has("idle_share"));
}

TEST_CASE("a call that waits for its tuning is a stall") {
  const Workplace place;
  Host host(place, {{"FAKE_RULES", "other&tile=20&custom=1:load_ms=40"}});
  host.gemm_unobserved(aligned + " repeat=5");
  CHECK(effect(host, "stalls") == 1);
  CHECK(effect(host, "longest_wait_ms") >= 40);
}

}  // namespace tunable::test
