// SEARCH=auto, which is the default.
#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

const std::string results = "tunableshim_results.csv";

}  // namespace

TEST_CASE("first sight of a product at the floor times only Default, and still records a row") {
  AutoPlace place;
  place.environment["FAKE_RULES"] = "m=64:time=0.01";
  Host host(place);
  CHECK(host.gemm(aligned).reason == "default_won");
  CHECK(host.count("configurations") == 1);
  CHECK(place.rows().size() == 1);
  CHECK(host.gemm(ragged).reason == "winner");
}

TEST_CASE("a slow product is tried if a plan near its floor could be checked within the budget") {
  AutoPlace place;
  place.environment["FAKE_RULES"] = "default:time=3000";
  place.environment["TUNABLE_FILENAME"] = "";
  const auto reason_within = [&](const char* budget_ms) {
    return Host(place, {{"TUNABLE_SHAPE_BUDGET_MS", budget_ms}}).gemm(aligned).reason;
  };
  CHECK(reason_within("2400") == "winner");
  CHECK(reason_within("1000") == "untried");
}

TEST_CASE("plans that were skipped for a far faster one are tried when that proves wrong") {
  const AutoPlace place;
  Host host(place, {{"TUNABLE_KERNELS", "0"}, {"FAKE_RULES", "batch=1:time=0.2,drop_k;batch>1:time=10"}});
  CHECK(kind_of(host.gemm("m=64 n=16 k=64 batch=16 stride_a=0").kernel) == "Algorithm");
}

TEST_CASE("the quick pass times fewer plans, and its row is kept by auto and improved by guided") {
  const AutoPlace place;
  Host quick(place);
  REQUIRE(quick.gemm(deep).reason == "winner");
  CHECK_CONTAINS(place.read(results), ",auto\n");
  Host again(place);
  CHECK(again.gemm(deep).reason == "winner");
  CHECK(again.attempts() == 0);

  Host guided(place, {{"TUNABLE_SEARCH", "guided"}});
  guided.gemm(deep);
  CHECK(guided.count("configurations") > 2 * quick.count("configurations"));
  CHECK_CONTAINS(place.read(results), ",guided\n");
}

TEST_CASE("a deep row that lacks a kind is searched again as deeply, and only once") {
  const AutoPlace place;
  Host(place, {{"TUNABLE_SEARCH", "guided"}, {"TUNABLE_KERNELS", "0"}}).gemm(deep);
  for (const int attempts : {1, 0}) {
    Host host(place);
    host.gemm(deep);
    CHECK(host.attempts() == attempts);
  }
}

TEST_CASE("a much used signature is searched deeper once, and keeps its bits") {
  const AutoPlace place;
  const std::string share = GENERATE("1", "0");
  // The winner takes 40 ms on the simulated clock, so a search pays after 51,250 calls.
  Host host(
      place,
      {{"FAKE_RULES", "all:time=1000"}, {"FAKE_BUILT_IN_US", "100000"}, {"TUNABLE_TUNING_SHARE", share}});
  const std::string problem = "m=8 n=8 k=16 data=random";
  const Product first = host.gemm(problem);
  REQUIRE(first.reason == "winner");
  host.ask("fake_set ARITHMETIC 0");
  host.ask("gemm " + problem + " repeat=50000");
  CHECK(host.attempts() == 1);
  host.ask("fake_set ARITHMETIC 1");
  host.gemm_unobserved(problem + " repeat=2000");
  for (int round = 0; round < 200 && share == "1" && place.rows().size() == 1; ++round)
    host.gemm_unobserved(problem + " repeat=500");
  CHECK(host.attempts() == (share == "1" ? 2 : 1));
  CHECK(contains(place.read(results), ",guided\n") == (share == "1"));
  CHECK(host.gemm(problem).bits == first.bits);
}

}  // namespace tunable::test
