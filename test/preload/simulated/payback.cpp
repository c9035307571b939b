// SEARCH=auto, which is the default.
#include <thread>

#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

const std::string results = "tunableshim_results.csv";

struct AutoPlace : Workplace {
  AutoPlace() { environment.erase("TUNABLE_SEARCH"); }
};

}  // namespace

TEST_CASE("first sight of a product at the floor times only Default, and still records a row") {
  AutoPlace place;
  place.environment["FAKE_GPU_NAME"] = "NVIDIA H100 80GB HBM3";
  place.environment["FAKE_RULES"] = "m=64:time=0.01";
  Host host(place);
  CHECK(host.gemm(aligned).reason == "default_won");
  CHECK(host.count("configurations") == 1);
  CHECK(place.rows().size() == 1);
  CHECK(host.gemm(ragged).reason == "winner");
}

TEST_CASE("a slow product is tried if a plan near its floor could be checked within the budget") {
  AutoPlace place;
  place.environment["FAKE_GPU_NAME"] = "NVIDIA H100 80GB HBM3";
  place.environment["FAKE_RULES"] = "default:time=3000";
  place.environment["TUNABLE_FILENAME"] = "";
  const auto reason_within = [&](const char* budget_ms) {
    return Host(place, {{"TUNABLE_SHAPE_BUDGET_MS", budget_ms}}).gemm(aligned).reason;
  };
  CHECK(reason_within("2400") == "winner");
  CHECK(reason_within("1000") == "untried");
}

TEST_CASE("the quick pass times fewer plans, and its row is kept by auto and improved by guided") {
  const AutoPlace place;
  Host quick(place);
  REQUIRE(quick.gemm(deep).reason == "winner");
  CHECK_CONTAINS(place.read(results), "quick=1,heuristic\n");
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
  // The winner takes 4 ms on the simulated clock, so a search of 400 ms pays after 10,000 calls.
  Host host(place, {{"FAKE_RULES", "all:time=200"},
                    {"FAKE_BUILT_IN_US", "4000"},
                    {"TUNABLE_TUNING_SHARE", share},
                    {"TUNABLE_SHAPE_BUDGET_MS", "400"}});
  const std::string problem = "m=8 n=8 k=64 data=random";
  const Product first = host.gemm(problem);
  REQUIRE(first.reason == "winner");
  std::this_thread::sleep_for(std::chrono::milliseconds(400));
  host.gemm_unobserved(problem + " repeat=100");
  CHECK(host.attempts() == 1);
  host.gemm_unobserved(problem + " repeat=12000");
  CHECK(host.attempts() == (share == "1" ? 2 : 1));
  CHECK(contains(place.read(results), ",guided\n") == (share == "1"));
  CHECK(host.gemm(problem).bits == first.bits);
}

TEST_CASE("sizes that recur in a full family are tuned only within the share") {
  const AutoPlace place;
  const std::string share = GENERATE("1", "0.0001");
  Host host(
      place,
      {{"TUNABLE_FAMILY_LIMIT", "1"}, {"TUNABLE_TUNING_SHARE", share}, {"TUNABLE_SHAPE_BUDGET_MS", "300"}});
  host.gemm("m=64 n=63 k=48");
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  host.gemm_unobserved("m=64 n=60 k=48 repeat=70");
  CHECK(host.attempts() == (share == "1" ? 2 : 1));
}

TEST_CASE("a size that no winner is carried to is tuned at first sight, if the share has room") {
  const AutoPlace place;
  const std::string share = GENERATE("1", "0.0001");
  Host host(
      place,
      {{"TUNABLE_FAMILY_LIMIT", "1"}, {"TUNABLE_TUNING_SHARE", share}, {"TUNABLE_SHAPE_BUDGET_MS", "300"}});
  host.gemm("m=64 n=33 k=48");
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  CHECK(host.gemm("m=64 n=63 k=48").reason == (share == "1" ? "winner" : "family_limit"));
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  CHECK(host.gemm("m=64 n=62 k=48").reason == (share == "1" ? "neighbour" : "family_limit"));
}

TEST_CASE("a carried plan whose kernel is loaded doesn't wait for a busy stream") {
  const AutoPlace place;
  Host host(place, {{"TUNABLE_FAMILY_LIMIT", "1"}});
  REQUIRE(host.gemm("m=64 n=63 k=48").reason == "winner");
  host.ask("prepare job m=64 n=62 k=48");
  host.ask("hold main");
  CHECK(host.observe("launch job").reason == "neighbour");
  host.ask("release");
  host.check("job");
}

TEST_CASE("endless sizes and leading dimensions run carried winners without being measured") {
  const AutoPlace place;
  Host host(place, {{"TUNABLE_FAMILY_LIMIT", "1"}});
  const Product measured = host.gemm("m=64 n=63 k=48");
  REQUIRE(measured.reason == "winner");
  for (int n = 56; n < 63; ++n) {
    const Product carried = host.gemm("m=64 k=48 n=" + std::to_string(n));
    CHECK(carried.reason == "neighbour");
    CHECK(carried.kernel == measured.kernel);
  }
  for (int ld = 56; ld < 200; ld += 8)
    host.gemm_unobserved("m=64 n=63 k=48 repeat=70 ldb=" + std::to_string(ld));
  CHECK(host.stats()["reasons"]["neighbour"].integer() == 7 + 18 * 70);
  CHECK(host.gemm("m=64 n=63 k=40").reason != "neighbour");
  CHECK(host.attempts() == 1);

  Host guided(place, {{"TUNABLE_FAMILY_LIMIT", "1"}, {"TUNABLE_SEARCH", "guided"}});
  CHECK(guided.gemm("m=64 k=48 n=60").reason == "family_limit");
}

}  // namespace tunable::test
