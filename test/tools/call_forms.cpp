// GEMVs, pointer arrays and symmetric products, without an application to show how they are called.
#include "test/tools/workbench.hpp"

using namespace tunable::test;

TEST_CASE("each form of call is recorded, tuned offline through its own entry point, and hit") {
  Workbench bench;
  bench.environment = {{"TUNABLE_SHAPE_BUDGET_MS", "0"}, {"FAKE_BUILT_IN_US", "3"}};
  const auto run_job = [&](Environment variables) {
    Command host = bench.command({});
    host.arguments = {built("test/bin/gemm_host"),
                      "gemm type=fp32 m=12 n=1 k=40 op=NT ldb=3 entry=Sgemv",
                      "gemm type=c64 m=12 n=1 k=40 op=CN batch=3 entry=ZgemvStridedBatched",
                      "gemm type=bf16 m=12 n=1 k=20 batch=3 entry=TSTgemvBatched",
                      "gemm type=fp16 out=fp32 m=16 n=1 k=40 entry=HSSgemvStridedBatched",
                      "gemm type=fp64 m=3 n=3 k=3 batch=50 entry=DgemmBatched",
                      "gemm m=128 n=128 k=16 b_is_a=1",
                      "api get_stats"};
    host.preload = {shim_library()};
    host.environment.merge(variables);
    const Finished job = run(host);
    INFO(job.describe());
    REQUIRE(job.status == 0);
    CHECK(lines_with(job.out, R"("fault":"")").size() == 6);
    return job.out;
  };
  run_job({{"TUNABLE_TUNING", "0"}, {"TUNABLE_RECORD_UNTUNED", "1"}});

  bench.environment["FAKE_TRACE"] = "trace";
  CHECK_CONTAINS(
      bench.succeeds({"tune", "tunableop_untuned0.csv", "-o", "r.csv", "--search", "heuristic"}).err,
      "6 tuned");
  for (const std::string entry :
       {"Sgemv_v2", "ZgemvStridedBatched", "TSTgemvBatched", "HSSgemvStridedBatched", "GemmBatchedEx"})
    CHECK(contains(bench.read("trace"), "entry=cublas" + entry + "_64"));
  CHECK_CONTAINS(run_job({{"TUNABLE_FILENAME", "r.csv"}, {"TUNABLE_REQUIRE_TUNED", "1"}}), R"("winner": 6,)");
}

TEST_CASE("bench calls each form as an application would") {
  Workbench bench;
  bench.environment = {
      {"TUNABLE_SHAPE_BUDGET_MS", "0"}, {"FAKE_BUILT_IN_US", "3"}, {"FAKE_RULES", "m=512:time=8"}};
  bench.write(
      "forms.csv",
      untuned({"Gemm_fp32_NN,m=3 n=3 k=3 batch=20000 pointer_array=1", "Gemm_fp32_TN,m=4 n=1 k=4096 gemv=1",
               "Gemm_c64_TN,m=512 n=512 k=64 b_is_a=1", "Gemm_fp64_NT,m=12 n=12 k=900 uplo=lower"}));
  Command command =
      bench.command({"bench", "forms.csv", "--measure-ms", "1", "--no-eager", "--search", "heuristic"});
  command.preload = {
      "libm.so.6"};  // Any preload brings a sanitizer's runtime, which must come before the shim.
  const Finished finished = run(command);
  INFO(finished.describe());
  REQUIRE(finished.status == 0);
  CHECK(lines_with(finished.out, "  Direct").size() == 2);
  CHECK(lines_with(finished.out, "Symmetric").size() == 1);
  CHECK(lines_with(finished.out, "Masked").size() == 1);
  CHECK_CONTAINS(finished.out, "outputs agree");
}
