#include "test/preload/support/testing.hpp"

namespace tunable::test {

TEST_CASE("slow candidates end within the budget of a shape and a launch or two") {
  const Workplace place;
  const std::string rules = GENERATE("other:wall_ms=300", "all:wall_ms=300", "other:load_ms=300");
  INFO(rules);
  Host host(place, {{"FAKE_RULES", rules},
                    {"FAKE_TRACE", "trace"},
                    {"TUNABLE_SHAPE_BUDGET_MS", "1000"},
                    {"TUNABLE_SEARCH", "brute_force"}});
  const std::string verdict = host.gemm(deep).verdict();
  CHECK((verdict == "measured" || verdict == "untried"));
  CHECK(place.rows().size() == 1);
  // Counted rather than timed, which a loaded machine would spoil. Four fill the budget, and the
  // application's own call is one more.
  const std::string trace = place.read("trace");
  const std::size_t slow = contains(rules, "load")
                               ? host.count("configurations")
                               : lines_with(trace, contains(rules, "all:") ? "=" : "default=0").size();
  CHECK(slow <= 4 + 2 + 1);
}

TEST_CASE("a kernel that is slow to load doesn't cost the winner that was found before it") {
  const Workplace place;
  Host host(place, {{"FAKE_RULES", "id=66&tile=17:load_ms=3000"}, {"TUNABLE_SHAPE_BUDGET_MS", "2500"}});
  CHECK(host.gemm(aligned).reason == "winner");
  CHECK_CONTAINS(place.rows().at(0), "budget_ms=2500");
}

TEST_CASE("a spent process budget stops tuning with one warning and keeps the winners") {
  const Workplace place;
  Host host(place);
  CHECK(host.gemm(aligned).reason == "winner");
  host.set("process_budget_ms", "1");
  host.ask("fake_set RULES all:wall_ms=2");
  host.gemm(shape(0));  // Spends it, if the first shape didn't.
  for (int i = 1; i < 4; ++i) CHECK(host.gemm(shape(i)).reason == "budget_spent");
  CHECK(host.gemm(aligned).reason == "winner");
  REQUIRE(host.warnings().size() == 1);
  CHECK_CONTAINS(host.warnings()[0], "PROCESS_BUDGET_MS");
}

TEST_CASE("limits for one candidate and a narrower search time fewer launches") {
  const Workplace place;
  const auto timed = [&](Environment environment) {
    environment["TUNABLE_FILENAME"] = "";
    Host host(place, environment);
    CHECK(host.gemm(aligned).reason == "winner");
    return host.count("timed_gemms");
  };
  const std::int64_t usual = timed({});
  CHECK(timed({{"TUNABLE_MAX_TUNING_SAMPLES", "1"}}) < usual);
  CHECK(timed({{"TUNABLE_MAX_TUNING_DURATION_MS", "1"}}) < usual);
  CHECK(timed({{"TUNABLE_SEARCH", "heuristic"}}) < timed({{"TUNABLE_SEARCH", "guided"}}));
  CHECK(timed({{"TUNABLE_SEARCH", "brute_force"}}) > usual);
}

TEST_CASE("a winner from a narrower search is used and is tuned again when tuning is on") {
  const Workplace place;
  const Product narrow = Host(place, {{"TUNABLE_SEARCH", "heuristic"}}).gemm(aligned);
  CHECK(Host(place, {{"TUNABLE_TUNING", "0"}}).gemm(aligned).kernel == narrow.kernel);
  const Product wide = Host(place).gemm(aligned);
  CHECK(wide.kernel != narrow.kernel);

  Host later(place, {{"TUNABLE_SEARCH", "heuristic"}});
  CHECK(later.gemm(aligned).kernel == wide.kernel);
  CHECK(later.attempts() == 0);
}

TEST_CASE("Default is kept when candidates differ only by noise and drift") {
  const SearchingPlace place;
  Host host(place, {{"FAKE_TIMES", "equal"}, {"FAKE_NOISE", "0.05"}, {"FAKE_DRIFT", "0.05"}});
  for (int i = 0; i < 20; ++i) CHECK(host.gemm(shape(i)).reason == "default_won");
  const Product classic = host.gemm(ragged + " entry=GemmEx");
  CHECK(classic.kernel == "Default");
  CHECK_CONTAINS(classic.launch, "entry=cublasGemmEx");
}

TEST_CASE("a plan must gain MIN_GAIN whether it is measured or loaded") {
  const Workplace place;
  const Environment faster_by_a_quarter{{"FAKE_TIMES", "equal"}, {"FAKE_RULES", "other:time=0.8"}};
  CHECK(Host(place, faster_by_a_quarter).gemm(aligned).reason == "winner");
  Host demanding(place, faster_by_a_quarter);
  demanding.set("min_gain", "0.4");
  CHECK(demanding.gemm(aligned).reason == "default_won");
  CHECK(demanding.gemm(shape(0)).reason == "default_won");
}

TEST_CASE("a Default that won under stricter settings is tuned again under the usual ones") {
  const Workplace place;
  const auto [name, value] = GENERATE(table<std::string, std::string>(
      {{"TUNABLE_MIN_GAIN", "50%"}, {"TUNABLE_TUNING_MEMORY_LIMIT", "1GiB"}}));
  Host strict(place, {{name, value}, {"FAKE_TIMES", "equal"}});
  REQUIRE(strict.gemm(aligned).reason == "default_won");
  CHECK(Host(place, {{name, value}}).gemm(aligned).reason == "default_won");
  CHECK(Host(place).gemm(aligned).reason == "winner");
  Host later(place);
  CHECK(later.gemm(aligned).reason == "winner");
  CHECK(later.attempts() == 0);
}

TEST_CASE("a product that is too slow for its budget is said to be untried") {
  Workplace place;
  place.environment["TUNABLE_SHAPE_BUDGET_MS"] = "2000";
  place.environment["FAKE_RULES"] = "all:time=4000";
  Host host(place);
  CHECK(host.gemm(aligned).reason == "untried");
  REQUIRE(host.warnings().size() == 1);
  CHECK_CONTAINS(host.warnings()[0], "TUNABLE_SHAPE_BUDGET_MS");
  CHECK_CONTAINS(place.rows().at(0), "untried=1");
  CHECK(Host(place, {{"TUNABLE_REQUIRE_TUNED", "1"}}).gemm(aligned).reason == "untried");
  CHECK(Host(place, {{"TUNABLE_SHAPE_BUDGET_MS", "0"}}).gemm(aligned).reason == "winner");
}

TEST_CASE("a restaging is cut into panels only where their copies are faster") {
  const Workplace place;
  const auto plan_with_cache = [&](const char* mib) {
    Host host(place, {{"FAKE_CACHE_MIB", mib},
                      {"FAKE_ARITHMETIC", "0"},
                      {"FAKE_RULES", "all:time=0.001;id!=66:time=1000"},
                      {"TUNABLE_SEARCH", "heuristic"},
                      {"TUNABLE_FILENAME", ""}});
    host.ask("prepare job m=2045 n=6000 k=1 op=NN entry=GemmEx");
    return host.observe("launch job").kernel;
  };
  const std::string whole = plan_with_cache("0");
  CHECK(kind_of(whole) == "Restaged");
  CHECK(!contains(whole, "panel_"));
  CHECK_CONTAINS(plan_with_cache("32"), "panel_");
}

}  // namespace tunable::test
