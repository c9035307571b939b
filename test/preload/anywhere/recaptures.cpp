// Same nodes and own memory: programs that capture a product again and again, or in parallel branches.
#include <chrono>
#include <thread>

#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

std::string staged() { return (on_fakes() ? ragged : "m=1001 n=512 k=256") + " entry=GemmEx"; }
// Room for the staging of three or four such products.
std::int64_t small_limit() { return on_fakes() ? 48 << 10 : 5 << 20; }

std::int64_t capture(Host& host, const std::string& job, const std::string& graph) {
  host.ask("begin_capture main");
  REQUIRE(host.ask("launch " + job)["status"].integer() == 0);
  return host.ask("end_capture main " + graph)["nodes"].integer();
}

std::int64_t held(Host& host) { return host.stats()["device_memory_bytes"].integer(); }

}  // namespace

TEST_CASE("a thousand captures update one graph and allocate next to nothing") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  const bool keeps_captures = GENERATE(false, true);
  Host host(place, {{"TUNABLE_SCRATCH_LIMIT", std::to_string(small_limit())}});
  host.force(staged(), padded_plan);
  for (const char* job : {"0", "1"})
    host.ask(std::string("prepare ") + job + " seed=" + job + " " + staged());
  const std::int64_t nodes = capture(host, "0", "graph");
  const std::int64_t allocations = on_fakes() ? host.count("allocations") : 0;
  for (int step = 0; step < 1000; ++step) {
    const std::string name = keeps_captures ? std::to_string(step) : "latest";
    REQUIRE(capture(host, std::to_string(step % 2), name) == nodes);
    host.ask("update graph " + name);
  }
  host.ask("replay graph main");
  host.check("1");
  CHECK(host.stats()["reasons"]["winner"].integer() == 1001);
  CHECK(held(host) <= small_limit());
  CHECK(host.warnings().empty());
  if (on_fakes()) CHECK(host.count("allocations") - allocations < 10);
}

TEST_CASE("graphs past the scratch limit keep their nodes and bits and share nothing") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place, {{"TUNABLE_SCRATCH_LIMIT", std::to_string(small_limit())}});
  const std::string problem = staged() + " workspace=32MiB data=random";
  host.force(problem, padded_plan);
  constexpr int graphs = 12;
  std::vector<std::string> bits;
  std::set<std::int64_t> nodes;
  for (int i = 0; i < graphs; ++i) {
    const std::string job = std::to_string(i);
    host.ask("prepare " + job + " seed=" + job + " " + problem);
    host.ask("launch " + job);
    bits.push_back(host.ask("check " + job)["bits"].text());
    host.ask("reset " + job);
  }
  const std::int64_t for_the_stream = held(host);
  host.ask("configure 0");  // Every capture gets this one's workspace.
  for (int i = 0; i < graphs; ++i) {
    host.ask("begin_capture main");
    CHECK(host.observe("call " + std::to_string(i)).reason == "winner");
    nodes.insert(host.ask("end_capture main " + std::to_string(i))["nodes"].integer());
  }
  CHECK(nodes.size() == 1);
  CHECK(held(host) <= small_limit());
  REQUIRE(host.warnings().size() == 1);
  CHECK_CONTAINS(host.warnings()[0], "TUNABLE_SCRATCH_LIMIT");

  host.ask("hold main");
  for (int i = 0; i < graphs; ++i) {
    const std::string name = std::to_string(i);
    host.ask("follow " + name + " main");
    host.ask("replay " + name + " " + name);
  }
  host.ask("release");
  host.ask("sync");
  for (int i = 0; i < graphs; ++i) {
    const Json result = host.ask("check " + std::to_string(i));
    CHECK(result["fault"].text() == std::string());
    CHECK(result["bits"].text() == bits[i]);
  }

  // CUDA tells of a graph's end from a thread of its own, some time later. Any call then frees the memory.
  host.ask("destroy_graphs");
  for (int attempt = 0; attempt < 100 && held(host) > for_the_stream; ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(attempt));
    host.ask("launch 0");
  }
  CHECK(held(host) <= for_the_stream);
  if (on_fakes()) CHECK(host.count("pool_bytes") + host.count("host_pool_bytes") == held(host));
}

TEST_CASE("graphs stay in the GPU's memory past the default scratch limit, while it has some free") {
  if (lacks_gpu()) return;
  const Workplace place;
  Host host(place, {{"FAKE_ARITHMETIC", "0"}, {"TUNABLE_TUNING", "0"}});
  host.ask("prepare job type=fp16 op=NT m=1 n=1 k=1100000");  // Padded, its inputs take over 32 MiB.
  const std::string signature = host.observe("launch job").signature;
  place.write("pins.csv", host.ask("api get_validators")["value"].text() + "\n" + signature +
                              ",Restaged m=pad n=pad k=keep,0\n");
  host.set("tuning_override_file", "pins.csv");
  host.ask("begin_capture main");
  for (int branch = 0; branch < 20; ++branch) {
    host.ask("branch main");
    CHECK(host.observe("call job").reason == "winner");
  }
  CHECK(held(host) > 600 << 20);
  CHECK(host.warnings().empty());
  if (on_fakes()) CHECK(host.count("host_pool_bytes") == 0);
  host.expect_to_die();  // Its capture has no end, since the branches are never joined.
}

TEST_CASE("parallel branches from one stream get scratch of their own and a chain shares it") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  const bool are_parallel = GENERATE(false, true);
  Host host(place);
  host.force(staged(), padded_plan);
  host.ask("prepare left " + staged());
  host.ask("prepare right seed=2 " + staged());
  host.ask("begin_capture main");
  CHECK(host.observe("launch left").reason == "winner");
  const std::int64_t for_one = held(host);
  if (are_parallel) host.ask("branch main");
  CHECK(host.observe("launch right").reason == "winner");
  host.ask("end_capture main graph");
  CHECK(held(host) == (are_parallel ? 2 : 1) * for_one);
  for (int round = 0; round < 5; ++round) {
    host.ask("replay graph main");
    host.check("left");
    host.check("right");
  }
}

TEST_CASE("a signature that was first captured as Default is always captured so") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  const std::string problem = GENERATE(staged(), aligned);
  Host host(place);
  host.ask("prepare job " + problem);
  const std::int64_t nodes = capture(host, "job", "graph");
  host.settle(problem);
  CHECK(place.rows().size() == 1);
  host.ask("begin_capture main");
  const Product later = host.observe("launch job");
  CHECK(host.ask("end_capture main later")["nodes"].integer() == nodes);
  host.ask("update graph later");
  if (on_fakes()) CHECK(field(later.launch, "default") == 1);
}

}  // namespace tunable::test
