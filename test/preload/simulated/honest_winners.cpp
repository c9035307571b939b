// What a winner must be besides right and once fast, at default settings.
#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

// Makes the rows look like those of a release that didn't hold winners to Default's accuracy and equal rows.
void drop_marks_of_checks(const Workplace& place) {
  std::string file = place.read(results_file);
  for (std::size_t at = 0; (at = file.find("checks=1")) != std::string::npos;) file.erase(at, 8);
  place.write(results_file, file);
}

const std::string tf32 = "type=fp32 compute=tf32 m=32 n=16 k=64";
const std::string wide_output = "m=32 n=16 k=64 out=fp32";

}  // namespace

TEST_CASE("a plan that is less accurate than Default, or gives equal rows unequal bits, doesn't win") {
  const auto [problem, rules] =
      GENERATE(table<std::string, std::string>({{tf32, "default:full_inputs"},
                                                {wide_output, "other:odd_last_row"},
                                                {wide_output, "other:odd_last_column"},
                                                {"m=32 n=16 k=64", "other:odd_last_row"}}));
  INFO(problem << " " << rules);
  const Workplace place;
  const Environment faulty{{"FAKE_RULES", rules}};
  Host fresh(place, {{"FAKE_RULES", rules}, {"TUNABLE_FILENAME", ""}});
  CHECK(fresh.gemm(problem).reason == "default_won");

  REQUIRE(Host(place).gemm(problem).reason == "winner");
  drop_marks_of_checks(place);
  CHECK(Host(place, {{"TUNABLE_TUNING", "0"}}).gemm(problem).reason == "winner");
  Host shipped(place, {{"FAKE_RULES", rules}, {"TUNABLE_REQUIRE_TUNED", "1"}});
  CHECK(field(shipped.gemm(problem).launch, "default") == 1);
  REQUIRE(shipped.warnings().size() == 1);
  CHECK_CONTAINS(shipped.warnings()[0], "less accurate");

  for (const int attempts : {1, 0}) {
    Host host(place, faulty);
    CHECK(host.gemm(problem).reason == "default_won");
    CHECK(host.attempts() == attempts);
  }
}

TEST_CASE("a plan may have unequal bits where Default has them too") {
  const Workplace place;
  CHECK(Host(place, {{"FAKE_RULES", "all:odd_last_row"}}).gemm(wide_output).reason == "winner");
}

TEST_CASE("a peeled edge runs the plan's own algorithm") {
  const Workplace place;
  Host host(place, {{"FAKE_TRACE", "trace"}});
  const std::string problem = "m=61 n=35 k=48 op=NT epilogue=bias beta=1";
  host.force(problem,
             "Restaged m=peel n=peel k=keep id=66 tile=15 stages=35 cluster=0 custom=1 splitk=1 "
             "reduction=0 swizzle=0 inner=0");
  const std::size_t before = lines_of(place.read("trace")).size();
  CHECK(host.gemm(problem).reason == "winner");
  const std::vector<std::string> launches = lines_of(place.read("trace"));
  REQUIRE(launches.size() == before + 4);
  for (std::size_t i = before; i < launches.size(); ++i) CHECK(field(launches[i], "tile") == 15);
}

TEST_CASE("an emulated plan is held to Default's own error") {
  const Workplace place;
  const std::string problem = "type=fp32 m=64 n=64 k=512";
  Environment environment{{"TUNABLE_NUMERICS", "emulate"},
                          {"FAKE_BUILT_IN_US", "5"},
                          {"TUNABLE_FILENAME", ""},
                          {"TUNABLE_DENY", "kind=Buffered,kind=Precise,kind=Gathered"},
                          {"TUNABLE_LOG_LEVEL", "1"}};
  REQUIRE(kind_of(Host(place, environment).gemm(problem).kernel) == "Emulated");
  environment["FAKE_BUILT_IN_ERROR"] = "0.000002";
  Host host(place, environment);
  CHECK(kind_of(host.gemm(problem).kernel) != "Emulated");
  CHECK_CONTAINS(host.finish().err, "times Default's error");
}

TEST_CASE("times under blocking launches or a sanitizer decide nothing and aren't stored") {
  const Workplace place;
  REQUIRE(Host(place).gemm(ragged).reason == "winner");
  Environment environment{{"TUNABLE_CACHE_DIR", place / "cache"}};
  environment.insert(GENERATE(Environment::value_type{"FAKE_LAUNCH_BLOCKING", "1"},
                              Environment::value_type{"FAKE_LAUNCH_US", "40"}));
  Host host(place, environment);
  for (int call = 0; call < 3; ++call) CHECK(host.gemm(aligned).reason == "instrumented");
  CHECK(host.gemm(ragged).reason == "winner");
  CHECK(place.rows().size() == 1);
  CHECK(!place.has("cache"));
  CHECK(host.warnings().size() == 1);
}

TEST_CASE("a row doesn't claim a kind whose kernels were refused") {
  Workplace place;
  place.environment["FAKE_BUILT_IN_US"] = "5";
  place.environment["TUNABLE_CACHE_DIR"] = place / "cache";
  const std::string problem = "m=256 n=40 k=64";
  REQUIRE(kind_of(Host(place, {{"FAKE_REFUSES_IMAGES", "2"}}).gemm(problem).kernel) == "Algorithm");
  CHECK(!contains(place.read(results_file), "Skinny"));
  CHECK(kind_of(Host(place, {{"TUNABLE_FILENAME", "healthy.csv"}}).gemm(problem).kernel) == "Skinny");
}

TEST_CASE("a plan that loses back to back doesn't win") {
  const Workplace place;
  // Short enough for overlap to matter, and too long for this machine's own speed to.
  const std::string scale = "all:time=0.45;";
  Host host(place, {{"FAKE_RULES", scale + "other:back_to_back=2"}});
  CHECK(host.gemm(aligned).reason == "default_won");
  host.ask("fake_set RULES " + scale + "custom=1&tile=15:back_to_back=2");
  const Product second_best = host.gemm(shape(0));
  CHECK(second_best.reason == "winner");
  CHECK(field(second_best.launch, "tile") != 15);
}

TEST_CASE("a process that spreads products over streams judges winners side by side") {
  Workplace place;
  place.environment["FAKE_RULES"] = "other:side_by_side=20";
  place.environment["TUNABLE_TUNING_SHARE"] = "1";
  Host host(place);
  REQUIRE(host.gemm(aligned).reason == "winner");
  host.ask("prepare job " + aligned);
  for (int call = 0; call < 12; ++call) host.ask("launch job stream=s" + std::to_string(call % 2));
  host.ask("sync");
  CHECK(host.gemm(shape(0)).reason == "winner");
  for (int call = 0; call < 12; ++call) host.ask("launch job stream=s" + std::to_string(call % 4));
  host.ask("sync");
  CHECK(host.gemm(shape(1)).reason == "default_won");
  // The earlier winner is judged again in slices, for the next run.
  for (int round = 0; round < 400 && place.rows().size() == 3; ++round)
    host.gemm_unobserved(aligned + " repeat=20");
  CHECK(Host(place).gemm(aligned).reason == "default_won");
}

TEST_CASE("Default is timed with one pointer for A and B where the application gives it that") {
  const Workplace place;
  Host host(place, {{"FAKE_TRACE", "trace"}});
  host.gemm("m=128 n=128 k=16 b_is_a=1");
  const std::vector<std::string> timed = lines_with(place.read("trace"), "timed=1");
  REQUIRE(!timed.empty());
  CHECK(field(timed.front(), "default") == 1);
  CHECK(field(timed.front(), "b_is_a") == 1);
}

TEST_CASE("a mask that was given for two columns binds a call with one") {
  const Workplace place;
  Host host(place);
  host.ask("prepare other " + deep + " n=2 reductions=0");
  const Product product = host.gemm(deep + " n=1 suggestion=-1");
  CHECK(product.reason == "winner");
  CHECK(field(product.launch, "splitk") == 1);
}

TEST_CASE("the digest of plans covers MIN_GAIN and what it is held against") {
  const Workplace place;
  const auto digest = [&](const std::string& file, const std::string& min_gain) {
    Host host(place, {{"TUNABLE_TUNING", "0"}, {"TUNABLE_FILENAME", file}, {"TUNABLE_MIN_GAIN", min_gain}});
    host.gemm(aligned);
    return host.stats()["plans_digest"].text();
  };
  const std::string plan = Host(place).gemm(aligned).kernel;
  REQUIRE(Host(place, {{"TUNABLE_FILENAME", "slow.csv"}, {"FAKE_RULES", "default:time=1.4"}})
              .gemm(aligned)
              .kernel == plan);
  CHECK(digest(results_file, "0.5") == digest(results_file, "0.5"));
  CHECK(digest(results_file, "0.5") != digest(results_file, "0.02"));
  CHECK(digest(results_file, "0.5") != digest("slow.csv", "0.5"));
}

}  // namespace tunable::test
