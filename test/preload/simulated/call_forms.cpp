// GEMVs, pointer arrays and products of a matrix with itself, beside the plain GEMMs that they resemble.
#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

const std::string gemv = "type=fp32 m=12 n=1 k=40 entry=Sgemv",
                  pointers = "type=fp32 m=3 n=3 k=3 batch=50 entry=SgemmBatched";
const std::string square = "m=512 n=512 k=64", results = "tunableshim_results.csv";
const Environment fast_kernels{{"FAKE_BUILT_IN_US", "3"}}, no_tuning{{"TUNABLE_TUNING", "0"}};

}  // namespace

TEST_CASE("a built-in kernel wins a pointer array and serves it at any alignment") {
  const Workplace place;
  const Product tuned = Host(place, fast_kernels).gemm(pointers);
  CHECK(kind_of(tuned.kernel) == "Direct");
  CHECK(tuned.signature == "Gemm_fp32_TN,m=3 n=3 k=3 batch=50 lda=3 ldb=3 ldc=3 ldd=3 pointer_array=1");
  Host host(place, no_tuning);
  CHECK(host.gemm(pointers + " offset_a=4 offset_d=12 stride_b=0").reason == "winner");
  CHECK(host.gemm(pointers + " entry=SgemmStridedBatched").reason == "tuning_off");
}

TEST_CASE("no plan that takes a pointer array for a matrix runs, even from a file") {
  const Workplace place;
  Host host(place, no_tuning);
  for (const std::string plan :
       {"Algorithm id=1", "Transposed inputs=a", "Restaged m=pad n=keep k=keep", "Split parts=2"}) {
    INFO(plan);
    host.force(pointers + " k=32", plan);
    CHECK(host.gemm(pointers + " k=32").kernel == "Default");
  }
  CHECK(Host(place, {{"TUNABLE_KERNELS", "0"}}).gemm(pointers).reason == "pointer_array");
}

TEST_CASE("a GEMV doesn't take the winner of a GEMM, whose Default is another kernel") {
  const Workplace place;
  REQUIRE(Host(place, fast_kernels).gemm(gemv + " entry=Sgemm").reason == "winner");
  CHECK(Host(place, no_tuning).gemm(gemv).reason == "tuning_off");
}

TEST_CASE("a GEMV keeps its precision on a handle that allows TF32") {
  const Workplace place;
  const Product product = Host(place).gemm(gemv + " math_mode=3 data=fine");
  CHECK(product.reason == "winner");
  CHECK(product.signature.starts_with("Gemm_fp32_"));
}

TEST_CASE("REQUIRE_TUNED fails a GEMV or pointer array that a tuning run would have stored") {
  const Workplace place;
  Host(place).gemm(aligned);
  Host host(place, {{"TUNABLE_REQUIRE_TUNED", "1"}});
  for (const std::string& problem : {gemv, pointers})
    CHECK(host.observe("gemm " + problem).reason == "required");
  CHECK(host.warnings().size() == 2);
}

TEST_CASE("rows of these forms mark their file, so that a version without them leaves it alone") {
  const Workplace place;
  const std::string problem = GENERATE(values<std::string>(
      {gemv, pointers, "m=128 n=128 b_is_a=1", "entry=Ssyrk type=fp32 m=8 n=8 uplo=lower"}));
  Host(place).gemm(problem);
  CHECK_CONTAINS(place.read(results), "TUNABLESHIM_FORMAT,1+kinds");
}

TEST_CASE("GEMVs of ever new sizes and alignments are soon no longer tuned") {
  const Workplace place;
  Host host(place, {{"TUNABLE_FAMILY_LIMIT", "1"}});
  for (int step = 1; step < 40; ++step) {
    host.gemm_unobserved(gemv + " m=" + std::to_string(200 - 3 * step) + " k=" + std::to_string(step) +
                         (step % 2 == 0 ? "" : " offset_a=4") + " repeat=9");
  }
  CHECK(host.attempts() == 6 + 1);
}

TEST_CASE("a matrix times its own transpose is computed by halves and passes the verifier") {
  const Workplace place;
  const std::string type = GENERATE(" type=bf16", " type=fp64 op=NT", " type=c32");
  Host host(
      place,
      {{"FAKE_RULES", "m=512:time=8"}, {"TUNABLE_SEARCH", "heuristic"}, {"TUNABLE_SHAPE_BUDGET_MS", "0"}});
  CHECK(host.gemm(square + type + " b_is_a=1").kernel.starts_with("Symmetric levels=1"));
  host.api("tuning_disable");
  CHECK(host.gemm(square + type).reason == "tuning_off");
}

TEST_CASE("the verifier refuses a symmetric plan whose squares are wrong") {
  const Workplace place;
  Host host(place, {{"FAKE_RULES", "m=512:time=8;m=256&batch=2:drop_k"},
                    {"TUNABLE_SEARCH", "heuristic"},
                    {"TUNABLE_SHAPE_BUDGET_MS", "0"},
                    {"TUNABLE_LOG_LEVEL", "1"}});
  CHECK(kind_of(host.gemm(square + " b_is_a=1").kernel) != "Symmetric");
  CHECK_CONTAINS(host.finish().err, "rejected Symmetric");
}

TEST_CASE("one launch computes a 16-bit triangle with any beta, and passes the verifier") {
  const Workplace place;
  Host host(place, {{"FAKE_BUILT_IN_US", "3"},
                    {"TUNABLE_DENY", "kind=Wide,kind=Skinny,kind=Buffered,kind=Gathered"}});
  CHECK(kind_of(host.gemm("m=264 n=264 k=64 b_is_a=1" + std::string(GENERATE("", " beta=-2"))).kernel) ==
        "Gram");
}

TEST_CASE("a SYRK whose sums lose terms fails the verifier") {
  const Workplace place;
  Host host(
      place,
      {{"FAKE_RULES", "default:time=8;other:drop_k"}, {"TUNABLE_KERNELS", "0"}, {"TUNABLE_LOG_LEVEL", "1"}});
  host.gemm("entry=Dsyrk type=fp64 op=NT m=64 n=64 k=300 uplo=upper");
  CHECK_CONTAINS(host.finish().err, "rejected Masked");
}

TEST_CASE("what was stored or pinned for two matrices still serves one") {
  const Workplace place;
  const std::string problem = "m=128 n=128 k=48";
  const Product general = Host(place).gemm(problem);
  Host strict(place, {{"TUNABLE_REQUIRE_TUNED", "1"}});
  const Product own = strict.gemm(problem + " b_is_a=1");
  CHECK(own.signature == general.signature + " b_is_a=1");
  CHECK(own.kernel == general.kernel);
  strict.force(problem, "Transposed inputs=a");
  CHECK(kind_of(strict.gemm(problem + " b_is_a=1").kernel) == "Transposed");

  Host tuning(place);
  CHECK(tuning.gemm(problem + " b_is_a=1").kernel == general.kernel);
  CHECK(tuning.attempts() == 0);
}

}  // namespace tunable::test
