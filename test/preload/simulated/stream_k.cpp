#include "test/preload/support/testing.hpp"

namespace tunable::test {

// The problems here are smaller than any tile, so a grid has as many blocks as splits.

TEST_CASE("SOLUTION_SELECTION_METHOD=2 divides K wherever that is valid") {
  const Workplace place;
  const std::string shallow = "m=16 n=8 k=128";
  REQUIRE(field(Host(place).gemm(shallow).launch, "splitk") == 1);
  Host host(place, {{"TUNABLE_SOLUTION_SELECTION_METHOD", "2"}});
  CHECK(field(host.gemm(shallow).launch, "splitk") > 1);
  CHECK(field(host.gemm("m=16 n=8 k=16").launch, "splitk") == 1);
  CHECK(field(Host(place).gemm(shallow).launch, "splitk") == 1);
}

TEST_CASE("STREAMK_DYNAMIC_GRID=0 takes the split that fills the GPU") {
  const Workplace place;
  Host host(place, {{"TUNABLE_STREAMK_DYNAMIC_GRID", "0"}, {"FAKE_SM_COUNT", "13"}});
  CHECK(field(host.gemm(deep).launch, "splitk") == 13);
}

TEST_CASE("STREAMK_FIXED_GRID bounds the blocks of the grid") {
  const Workplace place;
  REQUIRE(field(Host(place).gemm(deep).launch, "splitk") > 7);
  Host host(place, {{"TUNABLE_STREAMK_FIXED_GRID", "7"}});
  CHECK(field(host.gemm(deep).launch, "splitk") == 7);
  CHECK(field(host.gemm(deep + " batch=2").launch, "splitk") == 3);
}

TEST_CASE("STREAMK_MAX_CUS lowers the SM target but never raises it") {
  const Workplace place;
  Host host(place, {{"TUNABLE_STREAMK_MAX_CUS", "40"}});
  for (const std::string entry : {"entry=LtMatmul", "entry=GemmEx"}) {
    INFO(entry);
    CHECK(field(host.gemm(entry).launch, "sm_target") == 40);
    CHECK(field(host.gemm(entry + " sm_target=100").launch, "sm_target") == 40);
    CHECK(field(host.gemm(entry + " sm_target=20").launch, "sm_target") == 20);
    CHECK(field(host.gemm_switched_off(entry).launch, "sm_target") == 0);
  }
}

}  // namespace tunable::test
