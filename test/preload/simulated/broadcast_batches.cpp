// On compute capability 12.x, cuBLAS can read outside an input that a batch shares.
#include "test/preload/support/testing.hpp"

namespace tunable::test {

TEST_CASE("no stored plan makes a broadcast batch on compute capability 12") {
  const std::string capability = GENERATE("100", "120", "121");
  const Workplace place;
  Host host(place, {{"TUNABLE_TUNING", "0"}, {"FAKE_COMPUTE_CAPABILITY", capability}});
  const auto runs = [&](const std::string& problem, const std::string& plan) {
    host.force(problem, plan);
    return host.gemm(problem).reason == "winner";
  };
  const bool is_safe = capability == "100";
  CHECK(runs("m=201 n=64 k=32", "Interleaved grain=16") == is_safe);
  CHECK(runs(ragged + " batch=3 stride_a=0", padded_plan) == is_safe);
  CHECK(runs(ragged + " batch=3", padded_plan));
  CHECK(runs(aligned + " batch=3 stride_a=0", "Folded batch=merged"));
}

TEST_CASE("interleaved plans aren't tried on compute capability 12") {
  const std::string capability = GENERATE("100", "120");
  const Workplace place;
  Host host(place, {{"FAKE_COMPUTE_CAPABILITY", capability},
                    {"TUNABLE_SEARCH", "heuristic"},
                    {"TUNABLE_LOG_LEVEL", "4"},
                    {"TUNABLE_LOG_FILE", "log"}});
  host.gemm("m=81 n=1024 k=8");
  host.finish();
  CHECK(contains(place.read("log"), "Interleaved") == (capability == "100"));
}

}  // namespace tunable::test
