#include <chrono>
#include <thread>

#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

// A classic call lends no workspace, so a restaging of it needs the shim's scratch. On a GPU it is large
// enough for two launches to overlap.
std::string needs_scratch() { return (on_fakes() ? ragged : "m=1001 n=512 k=256") + " entry=GemmEx"; }

Product capture(Host& host, const std::string& job, const std::string& mode = "global") {
  host.ask("begin_capture main mode=" + mode);
  Product product = host.observe("launch " + job);
  host.ask("end_capture main " + job);
  CHECK(product.status == 0);
  return product;
}

void check_replay(Host& host, const std::string& graph, const std::string& job) {
  host.ask("reset " + job);
  host.ask("replay " + graph + " main");
  host.check(job);
}

void check_first_call_in_capture(const std::string& mode) {
  const SearchingPlace place;
  const std::string problem = needs_scratch() + " beta=1";
  Host cold(place, {{"TUNABLE_RECORD_UNTUNED", "1"}});
  cold.ask("prepare job " + problem);
  const Product miss = capture(cold, "job", mode);
  CHECK(miss.reason == "capturing");
  CHECK(cold.ask("check_untouched job")["fault"].text() == std::string());
  check_replay(cold, "job", "job");
  CHECK(place.read(untuned_file) == miss.signature + "\n");
  CHECK(cold.warnings().size() == 1);
  CHECK(place.rows().empty());

  place.write("saved.csv", cold.file_with(problem, padded_plan));
  CHECK(cold.settle(problem).verdict() == "measured");
  check_replay(cold, "job", "job");

  Host warm(place, {{"TUNABLE_FILENAME", "saved.csv"}});
  warm.ask("prepare job " + problem);
  const Product hit = capture(warm, "job", mode);
  CHECK(hit.reason == "winner");
  CHECK(hit.kernel == padded_plan);
  check_replay(warm, "job", "job");
  check_replay(warm, "job", "job");
}

}  // namespace

TEST_CASE("the first call ever may be in a global capture") {
  if (!lacks_gpu()) check_first_call_in_capture("global");
}

TEST_CASE("the first call ever may be in a thread-local capture") {
  if (!lacks_gpu()) check_first_call_in_capture("thread_local");
}

TEST_CASE("the first call ever may be in a relaxed capture") {
  if (!lacks_gpu()) check_first_call_in_capture("relaxed");
}

TEST_CASE("one thread tunes while another captures in global mode") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place);
  host.ask("prepare captured " + aligned);
  host.ask("prepare fresh " + ragged + " stream=other");
  host.ask("on capturer begin_capture main mode=global");
  CHECK(host.observe("on capturer launch captured").status == 0);
  const Product fresh = host.observe("launch fresh");
  CHECK(fresh.status == 0);
  CHECK(host.attempts() == 1);
  if (on_fakes()) CHECK(fresh.reason == "winner");
  host.ask("on capturer end_capture main graph");
  host.check("fresh");
  check_replay(host, "graph", "captured");
}

TEST_CASE("graphs keep their scratch after their thread and stream end and replay side by side") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place);
  host.force(needs_scratch(), padded_plan);
  const std::vector<std::string> jobs{"1", "2", "3"};
  for (const std::string& job : jobs) {
    host.ask("prepare " + job + " stream=brief seed=" + job + " " + needs_scratch());
    host.ask("on capturer begin_capture brief");
    CHECK(host.observe("on capturer launch " + job).reason == "winner");
    host.ask("on capturer end_capture brief " + job);
    host.ask("configure " + job + " stream=" + job);
  }
  host.ask("end_thread capturer");
  host.ask("destroy_stream brief");
  CHECK(host.stats()["device_memory_bytes"].integer() > 0);

  const std::string larger = needs_scratch() + (on_fakes() ? " m=125 n=64" : " m=2001 n=1024");
  CHECK(host.settle(larger).verdict() == "measured");
  host.force(larger, padded_plan);
  host.ask("prepare larger " + larger);
  // Held until all are queued, so that they start together.
  host.observe("launch larger");
  host.ask("hold main");
  for (const std::string& job : jobs) host.ask("follow " + job + " main");
  for (int round = 0; round < 10; ++round) {
    for (const std::string& job : jobs) host.ask("replay " + job + " " + job);
    host.ask("launch larger");
  }
  host.ask("release");
  for (const std::string& job : jobs) host.check(job);
  host.check("larger");
}

TEST_CASE("each branch of a forked capture gets scratch of its own") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place);
  host.force(needs_scratch(), padded_plan);
  host.ask("prepare left " + needs_scratch());
  host.ask("prepare right " + needs_scratch() + " seed=2 stream=branch handle=branch");
  host.ask("begin_capture main");
  host.ask("follow branch main");
  const Product left = host.observe("launch left");
  const Product right = host.observe("launch right");
  host.ask("follow main branch");
  host.ask("end_capture main graph");
  CHECK(left.reason == "winner");
  CHECK(right.reason == "winner");
  if (on_fakes()) CHECK(field(left.launch, "d") != field(right.launch, "d"));
  for (int round = 0; round < 5; ++round) {
    check_replay(host, "graph", "left");
    host.check("right");
  }
}

TEST_CASE("thousands of graphs stay within the scratch limit and give their scratch back") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  constexpr std::int64_t limit = 8 << 20;
  Host host(place, {{"TUNABLE_SCRATCH_LIMIT", std::to_string(limit)}});
  host.force(needs_scratch(), padded_plan);
  host.ask("prepare job " + needs_scratch());
  for (int graph = 0; graph < 2000; ++graph) {
    host.ask("begin_capture main");
    REQUIRE(host.ask("launch job")["status"].integer() == 0);
    host.ask("end_capture main " + std::to_string(graph));
  }
  const Json stats = host.stats();
  CHECK(stats["device_memory_bytes"].integer() <= limit);
  CHECK(stats["reasons"]["winner"].integer() == 2000);
  for (const char* graph : {"0", "1", "1000", "1999"}) check_replay(host, graph, "job");

  host.ask("destroy_graphs");
  // CUDA tells of a graph's end from a thread of its own, some time later.
  const auto held = [&] { return host.stats()["device_memory_bytes"].integer(); };
  for (int attempt = 0; attempt < 100 && held() > 0; ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(attempt));
    host.gemm(aligned);
  }
  CHECK(held() == 0);
  CHECK(capture(host, "job").reason == "winner");
  check_replay(host, "job", "job");
}

TEST_CASE("graphs that were given one workspace replay side by side") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place);
  const std::string problem = needs_scratch() + " workspace=32MiB";
  host.force(problem, padded_plan);
  host.ask("prepare 1 " + problem);
  host.ask("prepare 2 seed=2 " + problem);
  host.ask("configure 1");  // Both calls get the first one's workspace.
  for (const std::string job : {"1", "2"}) {
    host.ask("begin_capture main");
    CHECK(host.observe("call " + job).reason == "winner");
    host.ask("end_capture main " + job);
  }
  CHECK(host.stats()["device_memory_bytes"].integer() > 0);
  host.ask("hold main");
  host.ask("follow other main");
  for (int round = 0; round < 10; ++round) {
    host.ask("replay 1 main");
    host.ask("replay 2 other");
  }
  host.ask("release");
  host.ask("sync");
  host.check("1");
  host.check("2");
}

}  // namespace tunable::test
