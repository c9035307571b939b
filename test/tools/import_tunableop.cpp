#include "shim/plan/plan_text.hpp"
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

TEST_CASE("a row's BLAS_PARAMS give what its params leave out") {
  const std::string expected = untuned(
      {"Gemm_bf16_TN,m=400 n=98 k=256 epilogue=gelu_bias", "Gemm_bf16_NN,m=408 n=98 k=256 beta=nonzero",
       "Gemm_bf16_NN,m=56 n=40 k=64 batch=8 beta=nonzero", "Gemm_bf16_NN,m=72 n=40 k=64 batch=8 stride_a=0",
       "Gemm_bf16_NN,m=512 n=6 k=128 batch=16 ldb=3072 stride_b=192"});
  const Workbench bench;
  const std::string rows = data_text("blas_params.csv");
  CHECK(bench.imported(rows) == expected);
  CHECK(bench.imported(replaced(rows, ",BLAS_PARAMS", ",Default,0.01,BLAS_PARAMS")) == expected);
  CHECK(bench.imported(
            "GemmTunableOp_c10::complex<float>_NN,nn_8_16_24,BLAS_PARAMS: - { beta: (0.0000, 1.0000) }") ==
        untuned({"Gemm_c32_NN,m=8 n=16 k=24 beta=nonzero"}));
  bench.write("cut", rows.substr(0, rows.find("activation")));
  CHECK_CONTAINS(bench.fails({"import", "cut"}), "cut:1: skipped 1 row: the entry is cut short");
}

TEST_CASE("some of a tensor's heads lie side by side too") {
  CHECK(Workbench().imported(data_text("three_of_four_heads.csv")) ==
        untuned({"Gemm_bf16_TN,m=32 n=512 k=256 batch=3 ldb=1024 stride_b=256"}));
}

TEST_CASE("a matrix of one line gets the leading dimension that PyTorch passes") {
  CHECK(Workbench().imported(data_text("unit_size.csv")) ==
        "Gemm_bf16_TN,m=352 n=1 k=64 lda=64 ldb=64 ldc=352 ldd=352\n");
  CHECK(Workbench().imported("GemmTunableOp_Half_TN,tn_1_8_64_ld_1_72_5\n"
                             "GemmTunableOp_Half_NT,nt_16_8_1_ld_0_900_16\n"
                             "GemmTunableOp_Half_NT,nt_16_1_8_ld_16_7_1\n"
                             "GemmStridedBatchedTunableOp_Half_TN,tn_16_1_8_B_4_ld_8_100_1\n"
                             "GemmAndBiasTunableOp_Half_TN,tn_16_1_8_ld_8_80_1\n") ==
        untuned({"Gemm_fp16_TN,m=1 n=8 k=64 ldb=72 ldc=5", "Gemm_fp16_NT,m=16 n=8 k=1",
                 "Gemm_fp16_NT,m=16 n=1 k=8 ldb=7", "Gemm_fp16_TN,m=16 n=1 k=8 batch=4",
                 "Gemm_fp16_TN,m=16 n=1 k=8 ldb=80 epilogue=bias"}));
}

TEST_CASE("a conjugation is in PyTorch's params alone") {
  CHECK(Workbench().imported(data_text("conjugate.csv")) ==
        "Gemm_c32_CN,m=304 n=32 k=64 lda=64 ldb=64 ldc=304 ldd=304\n");
  CHECK(
      Workbench().imported("GemmStridedBatchedTunableOp_c10::complex<double>_TT,tc_8_16_24_B_2_ld_24_16_8") ==
      untuned({"Gemm_c64_TC,m=8 n=16 k=24 batch=2"}));
}

TEST_CASE("PyTorch's keys with scales and epilogues import") {
  CHECK(Workbench().imported(data_text("pytorch_2_16.csv")) ==
        untuned({"Gemm_e4m3_TN,m=4096 n=64 k=4096 in_place=0 align_a_scale=4 align_b_scale=4 fast_accum=1",
                 "Gemm_fp16_TN,m=1000 n=16 k=2048 epilogue=gelu_bias", "Gemm_fp16_TN,m=1000 n=16 k=2048"}));
  const std::string scaled =
      "ScaledGemmTunableOp_Float8_e4m3fn_Float8_e5m2_Half_TN,tn_128_256_512_ld_512_512_128_a_Float8_e4m3fn_b_"
      "Float8_e5m2_c_Half_as_Float_bs_Float_";
  const std::string product = "Gemm_e4m3_TN,m=128 n=256 k=512 type_b=e5m2 type_d=fp16 in_place=0 ";
  CHECK(Workbench().imported("GemmAndBiasTunableOp_float_NN,nn_8_16_24_ld_8_24_8_act_RELU\n"
                             "GemmAndBiasTunableOp_float_NN,nn_8_16_24_ld_8_24_8_act_GELU_bias_None\n"
                             "GemmAndBiasTunableOp_float_NN,nn_8_16_24_ld_8_24_8_bias_None_act_RELU\n" +
                             scaled + "ast_5_bst_4_dscale_0_fast_0_bias_None\n" + scaled +
                             "ast_0_bst_0_dscale_1_fast_0_bias_Half\n") ==
        untuned({"Gemm_fp32_NN,m=8 n=16 k=24 epilogue=relu_bias", "Gemm_fp32_NN,m=8 n=16 k=24 epilogue=gelu",
                 "Gemm_fp32_NN,m=8 n=16 k=24 epilogue=relu",
                 product + "align_a_scale=16 align_b_scale=16 a_scale_mode=block128x128 b_scale_mode=vec128",
                 product + "align_a_scale=4 align_b_scale=4 align_d_scale=4 epilogue=bias"}));
}

TEST_CASE("PyTorch's wildcards and unknown activations are explained") {
  const Workbench bench;
  bench.write("p.csv",
              "GemmTunableOp_Half_TN,tn_64_*_32_ld_32_32_64,Default,0.1\nGemmTunableOp_Half_NN,nn_8_8_8\n"
              "GemmAndBiasTunableOp_Half_NN,nn_8_8_8_ld_8_8_8_act_SILU\n");
  const Finished finished = bench.succeeds({"import", "p.csv"});
  CHECK(finished.out == untuned({"Gemm_fp16_NN,m=8 n=8 k=8"}));
  CHECK_CONTAINS(finished.err, "p.csv:1: skipped 1 row: its '*' is a wildcard");
  CHECK_CONTAINS(finished.err, "p.csv:3: skipped 1 row: the activation 'SILU'");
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
