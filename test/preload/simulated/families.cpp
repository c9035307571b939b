#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

const Environment usual_limit{{"TUNABLE_FAMILY_LIMIT", "8"}, {"TUNABLE_SEARCH", "heuristic"}};

std::string sized(const std::string& problem, const char* dimension, int size) {
  return problem + " " + dimension + "=" + std::to_string(size);
}

}  // namespace

TEST_CASE("thousands of sizes take few tunings and leave a winner in every power-of-two range") {
  const Workplace place;
  Host host(place, usual_limit);
  for (int n = 1; n <= 3000; ++n) host.gemm_unobserved(sized("m=8 k=16 entry=GemmEx", "n", n));
  CHECK(host.attempts() <= 8 + 12);
  CHECK(place.rows().size() <= 8 + 12);
  for (int low = 1; low <= 2048; low *= 2) {
    INFO("from " << low);
    bool has_winner = false;
    for (const std::string& row : place.rows())
      has_winner |= field(row, "n") >= low && field(row, "n") < 2 * low;
    CHECK(has_winner);
  }

  host.ask("prepare job m=8 k=16 n=2900 entry=GemmEx");
  const std::int64_t gemms = host.count("gemms"), allocations = host.count("allocations");
  CHECK(host.observe("launch job").reason == "family_limit");
  CHECK(host.count("gemms") == gemms + 1);
  CHECK(host.count("allocations") == allocations);
}

TEST_CASE("a size past the family limit is tuned once it keeps coming back") {
  const Workplace place;
  Host host(place, usual_limit);
  for (int n = 33; n <= 40; ++n) {
    CHECK(host.gemm(sized(aligned, "n", n)).reason == "winner");
    host.gemm(sized(aligned, "n", n));
  }
  CHECK(host.gemm(aligned + " n=41").reason == "family_limit");
  CHECK(host.gemm(aligned + " n=200").reason == "winner");
  CHECK(host.gemm(deep).reason == "winner");
  host.gemm_unobserved(aligned + " n=41 repeat=64");
  CHECK(host.gemm(aligned + " n=41").reason == "winner");
}

TEST_CASE("a restaging carries over to other sizes and to the next run") {
  const Workplace place;
  const std::string problem = ragged + " entry=GemmEx beta=1";
  Host first(place, usual_limit);
  for (int n = 33; n <= 40; ++n) REQUIRE(kind_of(first.gemm(sized(problem, "n", n)).kernel) == "Restaged");
  Host second(place, usual_limit);
  for (Host* host : {&first, &second}) {
    const std::int64_t attempts = host->attempts();
    for (int n = 41; n <= 50; ++n) {
      const Product carried = host->gemm(sized(problem, "n", n));
      CHECK(carried.reason == "neighbour");
      CHECK(!contains(carried.kernel, "id="));
    }
    CHECK(host->attempts() == attempts);
  }
  CHECK(place.rows().size() == 8);
}

TEST_CASE("split-K is never carried to another k") {
  const Workplace place;
  Host host(place, {{"TUNABLE_FAMILY_LIMIT", "2"}});
  for (const std::string& problem : {deep, deep + " m=13"}) {
    for (const int k : {2064, 2080})
      REQUIRE(contains(host.gemm(sized(problem, "k", k)).kernel, "reduction=2"));
    for (int k = 2096; k < 2200; k += 16) {
      const Product later = host.gemm(sized(problem, "k", k));
      CHECK(later.verdict() != "measured");
      CHECK(field(later.launch, "splitk") == 1);
    }
  }
}

TEST_CASE("tuning stops when shapes shrink together and never come back") {
  const Workplace place;
  Host host(place, usual_limit);
  for (int size = 400; size > 0; size -= 2) {
    host.gemm_unobserved(
        sized(sized("entry=Dgemm type=fp64 op=NN ld=400 k=2 alpha=-1 beta=1", "m", size), "n", size));
  }
  CHECK(host.attempts() >= 1);
  CHECK(host.attempts() <= 16);
  host.gemm_unobserved(aligned + " repeat=64");
  CHECK(host.gemm(aligned).reason == "winner");
}

TEST_CASE("capturing a size past the family limit is reported") {
  const Workplace place;
  Host host(place, {{"TUNABLE_FAMILY_LIMIT", "1"}});
  host.gemm(aligned);
  host.ask("prepare job " + aligned + " n=40");
  CHECK(host.observe("launch job").reason == "family_limit");
  CHECK(host.warnings().empty());
  host.ask("begin_capture main");
  host.ask("launch job");
  host.ask("end_capture main graph");
  REQUIRE(host.warnings().size() == 1);
  CHECK_CONTAINS(host.warnings()[0], "TUNABLE_FAMILY_LIMIT");
}

}  // namespace tunable::test
