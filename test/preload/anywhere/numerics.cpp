#include "test/preload/support/testing.hpp"

namespace tunable::test {

TEST_CASE("TF32 is used only where the handle's math mode asks for it") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place);
  for (const std::string entry : {"entry=Sgemm", "entry=GemmEx n=40", "entry=GemmEx m=61"}) {
    INFO(entry);
    const Product fast = host.settle(entry + " type=fp32 math_mode=3");
    CHECK_CONTAINS(fast.signature, "Gemm_tf32_TN");
    const Product exact = host.settle(entry + " type=fp32 data=fine");
    CHECK_CONTAINS(exact.signature, "Gemm_fp32_TN");
    CHECK(exact.verdict() == "measured");
    if (!on_fakes()) continue;
    CHECK(field(fast.launch, "compute") == 77);
    CHECK(field(exact.launch, "compute") == 68);
  }
}

TEST_CASE("bitwise numerics keep the bits of the application's own call") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  const std::string size = on_fakes() ? deep : "m=256 n=8 k=8192";
  for (const Environment& asks :
       {Environment{{"TUNABLE_NUMERICS", "bitwise"}}, Environment{{"CUBLAS_WORKSPACE_CONFIG", ":16:8"}}}) {
    Host host(place, asks);
    for (const char* details : {"", " entry=GemmEx", " m=61", " type=fp32 entry=Sgemm"}) {
      const std::string problem = size + " out=fp32 data=random" + details;
      INFO(asks.begin()->first << " " << problem);
      const Product tuned = host.settle(problem);
      CHECK(tuned.verdict() == "measured");
      CHECK_CONTAINS(tuned.signature, "bitwise=1");
      CHECK(tuned.bits == host.gemm_switched_off(problem).bits);
    }
    if (on_fakes()) CHECK(host.stats()["reasons"]["winner"].integer() >= 3);
  }
}

}  // namespace tunable::test
