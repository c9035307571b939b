#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

const std::string classic = deep + " entry=GemmEx";

// Makes a call without touching its handle first.
bool is_starved(Host& host) {
  const Product product = host.observe("call job");
  host.check("job");
  return contains(product.signature, "starved=1");
}

}  // namespace

TEST_CASE("a plan runs with the stream and SM target of the handle") {
  const Workplace place;
  Host host(place);
  for (const char* state : {" stream=null", " stream=other sm_target=48", " stream=third sm_target=48"}) {
    INFO(state);
    const Product own = host.gemm_switched_off(classic + state);
    const Product tuned = host.gemm(classic + state);
    CHECK(tuned.reason == "winner");
    CHECK(field(tuned.launch, "stream") == field(own.launch, "stream"));
    CHECK(field(tuned.launch, "sm_target") == field(own.launch, "sm_target"));
  }
}

TEST_CASE("a plan uses the handle's workspace where SCRATCH_LIMIT leaves no other way") {
  const Workplace place;
  Host host(place, {{"TUNABLE_SCRATCH_LIMIT", "256"}});
  CHECK(field(host.gemm(classic + " workspace=4MiB").launch, "splitk") > 1);
  CHECK(is_composite(host.gemm(ragged + " entry=GemmEx workspace=4MiB").kernel));
  CHECK(host.stats()["device_memory_bytes"].integer() == 0);
}

TEST_CASE("a handle's workspace is followed even while the shim is off") {
  const Workplace place;
  Host host(place, {{"TUNABLE_ENABLED", "0"}});
  host.ask("prepare job " + classic + " workspace=4096");
  host.ask("configure job");
  host.api("enable 1");
  CHECK(is_starved(host));

  host.api("disable");
  host.ask("set_stream main");  // Which gives the handle its own pool again.
  host.api("enable 1");
  CHECK(!is_starved(host));
}

TEST_CASE("a new handle doesn't inherit the workspace of a destroyed one") {
  const Workplace place;
  Host host(place);
  // The allocator soon gives a new handle the address of an old one.
  for (int round = 0; round < 10; ++round) {
    CHECK_CONTAINS(host.gemm(classic + " workspace=4096").signature, "starved=1");
    host.ask("destroy_handle main");
    host.ask("prepare job " + classic + " stream=null");
    CHECK(!is_starved(host));
  }
}

TEST_CASE("a hit allocates nothing and asks no heuristic and tuning never waits for the device") {
  const Workplace place;
  Host host(place);
  host.ask("prepare job " + ragged + " entry=GemmEx");
  const std::int64_t syncs = host.count("device_syncs");
  REQUIRE(host.observe("launch job").reason == "winner");
  const std::string heuristic = "calls.libcublasLt.so.13.cublasLtMatmulAlgoGetHeuristic";
  const std::int64_t queries = host.count(heuristic), allocations = host.count("allocations");
  for (int call = 0; call < 20; ++call) host.ask("launch job");
  CHECK(host.count(heuristic) == queries);
  CHECK(host.count("allocations") == allocations);
  CHECK(host.count("device_syncs") == syncs);
  host.check("job");
}

}  // namespace tunable::test
