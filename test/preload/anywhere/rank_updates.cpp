// SYRK and HERK. The host fills the other triangle with values of its own, and expects to find them again.
#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

// On the fakes, built-in kernels then beat the library. On a GPU they do so for a long k.
const Environment fast_kernels{{"FAKE_BUILT_IN_US", "3"}, {"FAKE_RULES", "default:time=8"}};

std::string update(const std::string& entry, const std::string& type, int side, bool is_transposed) {
  const std::string turned = contains(entry, "herk") ? "C" : "T", size = std::to_string(side);
  return "entry=" + entry + " type=" + type + " op=" + (is_transposed ? turned + "N" : "N" + turned) +
         " m=" + size + " n=" + size + (on_fakes() ? " k=300" : " k=20000");
}

const std::string dsyrk = "entry=Dsyrk type=fp64 op=NT m=12 n=12 k=300 uplo=lower";

}  // namespace

TEST_CASE("every SYRK and HERK is tuned at default settings, and writes only its own triangle") {
  if (lacks_gpu()) return;
  const auto [entry, type] = GENERATE(table<std::string, std::string>({{"Ssyrk", "fp32"},
                                                                       {"Dsyrk", "fp64"},
                                                                       {"Csyrk", "c32"},
                                                                       {"Zsyrk", "c64"},
                                                                       {"Cherk", "c32"},
                                                                       {"Zherk", "c64"},
                                                                       {"CsyrkEx", "c32"},
                                                                       {"CherkEx", "c32"}}));
  const Workplace place;
  Host host(place, fast_kernels);
  const bool has_complex_scalars = type.starts_with("c") && contains(entry, "syrk");
  for (const std::string& problem : {update(entry, type, 12, false) + " uplo=lower",
                                     update(entry + "_64", type, 9, true) + " uplo=upper alpha=2 beta=-1",
                                     update(entry, type, 5, true) + " uplo=lower beta=1 ldd=7" +
                                         (has_complex_scalars ? "" : " pointer_mode=device")}) {
    INFO(problem);
    const Product tuned = host.settle(problem);
    CHECK(tuned.verdict() == "measured");
    CHECK_CONTAINS(tuned.signature, "uplo=");
    if (on_fakes() || !contains(entry, "herk")) CHECK(kind_of(tuned.kernel) == "Masked");
    CHECK(Host(place, {{"TUNABLE_REQUIRE_TUNED", "1"}}).gemm(problem + " seed=2").kernel == tuned.kernel);
  }
  CHECK(host.warnings().empty());
}

TEST_CASE("no plan that writes both triangles runs for a SYRK, and no GEMM is masked, even from a file") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place, {{"TUNABLE_TUNING", "0"}});
  for (const std::string plan : {"Direct outputs=1x1 lanes=1 parts=1", "Split parts=2", "Transposed inputs=a",
                                 "Precise rows=32 columns=32 parts=1", "Masked with Masked"}) {
    INFO(plan);
    host.force(dsyrk, plan);
    CHECK(host.gemm(dsyrk).kernel == "Default");
  }
  const std::string gemm = "type=fp64 op=NT m=128 n=128 k=30 b_is_a=1";
  host.force(gemm, "Masked");
  CHECK(host.gemm(gemm).kernel == "Default");
}

TEST_CASE(
    "a SYRK or HERK that cuBLAS refuses is refused alike, and one that must keep its bits is left alone") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place, fast_kernels);
  Host off(place, {{"TUNABLE_ENABLED", "0"}});
  for (const std::string mistake :
       {"uplo=full b_is_a=1", "mistake=short_lda", "mistake=wrong_k", "entry=Zsyrk type=c64 op=CN",
        "entry=Zherk type=c64 op=TN", "entry=CsyrkEx type=fp32"}) {
    INFO(mistake);
    const std::string call = "gemm " + dsyrk + " " + mistake;
    CHECK(host.ask(call)["status"].integer() == off.ask(call)["status"].integer());
  }
  CHECK(host.attempts() == 0);
  host.set("numerics", "bitwise");
  CHECK(host.gemm(dsyrk).kernel == "Default");
}

}  // namespace tunable::test
