#include "shim/model/plan_text.hpp"
#include "test/tools/workbench.hpp"
#include "tools/formats/problems.hpp"

using namespace tunable::test;

TEST_CASE("PyTorch's results import") {
  CHECK(Workbench().imported(data_text("pytorch_results.csv")) ==
        untuned({"Gemm_bf16_TN,m=4096 n=8 k=4096", "Gemm_fp16_TN,m=1000 n=16 k=2048 epilogue=bias",
                 "Gemm_fp32_NT,m=512 n=256 k=384 lda=512 ldb=512 ldc=512", "Gemm_tf32_NN,m=512 n=6000 k=1536",
                 "Gemm_bf16_NN,m=64 n=128 k=128 batch=32",
                 "Gemm_e4m3_TN,m=4096 n=64 k=4096 in_place=0 align_a_scale=4 align_b_scale=4"}));
}

TEST_CASE("PyTorch's rarer rows import, AMD's too") {
  CHECK(Workbench().imported("ScaledGemmTunableOp_Float8_e5m2fnuz_Float8_e4m3fnuz_Half_TN,tn_32_16_64_ld_64_"
                             "64_32_rw_1_bias_Half,"
                             "Gemm_Hipblaslt_-5,0.1\n"
                             "GemmTunableOp_c10::complex<double>_CN,cn_8_16_24_ld_24_24_8\n"
                             "GemmTunableOp_double_CN,cn_8_16_24_ld_24_24_8\n"
                             "GemmStridedBatchedTunableOp_Half_TN,tn_128_96_64_B_12_ld_2304_768_128\n"
                             "GemmStridedBatchedTunableOp_Half_NN,nn_8_16_24_B_1_ld_8_24_8\n") ==
        untuned(
            {("Gemm_e5m2_TN,m=32 n=16 k=64 type_b=e4m3 type_d=fp16 in_place=0 epilogue=bias align_a_scale=16 "
              "align_b_scale=16 a_scale_mode=outer_vector b_scale_mode=outer_vector"),
             "Gemm_c64_CN,m=8 n=16 k=24", "Gemm_fp64_TN,m=8 n=16 k=24",
             "Gemm_fp16_TN,m=128 n=96 k=64 batch=12 lda=2304 ldb=768 stride_a=64 stride_b=64",
             "Gemm_fp16_NN,m=8 n=16 k=24"}));
}

TEST_CASE("TensorPlay's row-major sizes change places") {
  CHECK(Workbench().imported(data_text("tensorplay_results.csv")) ==
        untuned({"Gemm_fp32_TN,m=768 n=128 k=3072 epilogue=bias", "Gemm_tf32_NN,m=512 n=6000 k=1536",
                 "Gemm_fp64_NN,m=1000 n=1000 k=1000"}));
}

TEST_CASE("other tools' winners become seeds, and ours stay whole") {
  const Workbench bench;
  bench.write("ours.csv", sample_results());
  const auto problems = tunable::collect_problems({data_file("pytorch_results.csv"),
                                                   data_file("tensorplay_results.csv"), bench / "ours.csv"})
                            .problems;
  REQUIRE(problems.size() == 9);
  CHECK(to_text(problems[0].seed.value()) ==
        "Algorithm id=66 tile=10 stages=35 cluster=4 custom=1 splitk=1 reduction=0 swizzle=0 inner=0");
  CHECK(problems[0].winner.value().default_ms == 0.015);
  CHECK(problems[0].platform.value().multiprocessors == 132);
  CHECK(!problems[1].seed);
  CHECK(!problems[1].winner);
  CHECK(to_text(problems[6].seed.value()) ==
        "Algorithm id=55 tile=15 stages=31 cluster=0 custom=0 splitk=11 reduction=2 swizzle=1 inner=0");
}

TEST_CASE("one untuned file may hold the rows of several tools") {
  CHECK(Workbench().imported("Gemm_bf16_TN,m=8 n=16 k=24\nGemmTunableOp_Half_NN,nn_8_16_24\n") ==
        untuned({"Gemm_bf16_TN,m=8 n=16 k=24", "Gemm_fp16_NN,m=8 n=16 k=24"}));
}

TEST_CASE("rows that can't be used are counted by cause, and --strict refuses them") {
  const Workbench bench;
  bench.write(
      "p.csv",
      "Validator,PT_VERSION,2.14.0\nGemmTunableOp_Half_NN,nn_8_16_24\nGemmTunableOp_Float4_NN,nn_8_8_8\n"
      "GemmTunableOp_Float4_NN,nn_8_8_16\nGemmTunableOp_Half_NN,nn_8_8_8_ld_4_8_8\nGemmTunableOp_Half_NN,tn_"
      "8_8_8\n"
      "GemmTunableOp_Half_NN,nn_8_8_8_ld_8_8");
  const Finished finished = bench.succeeds({"import", "p.csv"});
  CHECK(finished.out == untuned({"Gemm_fp16_NN,m=8 n=16 k=24"}));
  CHECK_CONTAINS(finished.err, "p.csv:3: skipped 2 rows, this being the first: the type 'Float4'");
  CHECK_CONTAINS(finished.err, "p.csv:5: skipped 1 row: a leading dimension is smaller than its matrix");
  CHECK_CONTAINS(finished.err, "p.csv:6: skipped 1 row: the op and the params name different transpositions");
  CHECK_CONTAINS(finished.err, "p.csv:7: skipped 1 row: the params");
  CHECK_CONTAINS(finished.err, "1 new problem from 1 row; 5 skipped");
  CHECK_CONTAINS(bench.fails({"import", "--strict", "p.csv"}), "p.csv: 5 rows can't be used");
}

TEST_CASE("endless different causes are all counted, in a few lines") {
  const Workbench bench;
  std::string rows = "GemmTunableOp_Half_NN,nn_8_8_8\n";
  for (int i = 0; i < 500; ++i) rows += "GemmTunableOp_Half_NN,nn_x" + std::to_string(i) + "\n";
  bench.write("p.csv", rows);
  const std::string message = bench.succeeds({"import", "p.csv"}).err;
  CHECK_CONTAINS(message, "500 skipped");
  CHECK(lines_of(message).size() < 30);
}
