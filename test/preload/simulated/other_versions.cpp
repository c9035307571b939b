// Drivers and versions of cuBLAS that differ from the usual ones.
#include "test/preload/support/testing.hpp"

namespace tunable::test {

TEST_CASE("a heuristic that would break a capture isn't called in one") {
  Workplace place;
  place.environment["FAKE_LT_VERSION_13"] = "130501";
  const std::string algorithm =
      " id=66 tile=15 stages=35 cluster=0 custom=1 splitk=1 reduction=0 swizzle=0 inner=0";
  const auto [plan, reason] =
      GENERATE_COPY(table<std::string, std::string>({{"Restaged m=peel n=keep k=keep" + algorithm, "winner"},
                                                     {"Interleaved grain=16" + algorithm, "capturing"}}));
  const std::string problem = "m=61 n=32 k=48";
  place.write("pins.csv", Host(place).file_with(problem, plan));
  Host host(place, {{"TUNABLE_TUNING_OVERRIDE_FILE", "pins.csv"}});
  host.ask("prepare job " + problem);
  host.ask("begin_capture main");
  CHECK(host.observe("launch job").reason == reason);
  host.ask("end_capture main graph");
  host.ask("replay graph main");
  host.check("job");
}

TEST_CASE("a stream whose context the driver won't name runs Default") {
  Workplace place;
  place.environment["FAKE_DRIVER_VERSION"] = "12040";
  REQUIRE(Host(place).gemm(aligned).reason == "winner");
  Host host(place, {{"FAKE_GREEN_STREAMS", "1"}});
  for (const std::string& problem : {aligned, ragged})
    CHECK(field(host.gemm(problem).launch, "default") == 1);
  CHECK(host.count("timed_gemms") == 0);
}

TEST_CASE("no captured kernel starts early on a driver without programmatic edges") {
  const Workplace place;
  Host host(place, {{"FAKE_DRIVER_VERSION", "12020"}, {"FAKE_BUILT_IN_US", "5"}});
  const std::string problem = "m=256 n=40 k=64";
  REQUIRE(kind_of(host.gemm(problem).kernel) == "Skinny");
  host.ask("prepare job " + problem);
  host.ask("begin_capture main");
  for (int call = 0; call < 3; ++call) CHECK(host.observe("launch job").reason == "winner");
  host.ask("end_capture main graph");
}

TEST_CASE("a plan that has run keeps its graph nodes when it couldn't be prepared again") {
  Workplace place;
  place.environment["FAKE_LT_VERSION_13"] = "130501";
  Host host(place, {{"TUNABLE_TUNING", "0"}});
  host.force(ragged, padded_plan);
  host.ask("prepare job " + ragged);
  const auto captured_nodes = [&] {
    host.ask("begin_capture main");
    host.ask("launch job stream=main");
    return host.ask("end_capture main graph")["nodes"].integer();
  };
  host.ask("launch job");
  const std::int64_t nodes = captured_nodes();
  host.api("write_file");  // Every signature then looks for its winner again.
  CHECK(captured_nodes() == nodes);
}

}  // namespace tunable::test
