// The logs of rocBLAS and hipBLASLt, and the tables that their benchmarks print.
#include "test/tools/workbench.hpp"
#include "tools/formats/problems.hpp"

using namespace tunable::test;

namespace {

const std::string lt = "hipblaslt-bench --api_method c -m 32 -n 16 -k 64 ";
const std::string blas = "./rocblas-bench -m 32 -n 16 -k 64 ";
const std::string fp8 = lt + "--transA T --a_type f8_r --b_type bf8_fnuz_r --c_type f16_r --d_type f16_r ";

// "Gemm_fp16_NN batch=2" with the sizes of those commands.
std::string sized(std::string signature) {
  signature += " ";
  return untuned({signature.insert(signature.find(' '), ",m=32 n=16 k=64")});
}

}  // namespace

TEST_CASE("a hipBLASLt bench log and a rocBLAS profile import") {
  CHECK(Workbench().imported(data_text("hipblaslt_bench.txt")) ==
        "Gemm_bf16_TN,m=896 n=40 k=2304 lda=2304 ldb=2304 ldc=896 ldd=896\n");
  CHECK(Workbench().imported(data_text("rocblas.yaml")) ==
        "Gemm_fp64_TN,m=96 n=40 k=264 lda=264 ldb=264 ldc=96 ldd=96 beta=nonzero\n");
}

TEST_CASE("each flag of a benchmark's command reaches its signature") {
  const std::pair<std::string, std::string> cases[] = {
      {lt, "Gemm_fp16_NN"},
      {blas, "Gemm_fp32_NN"},
      {blas + "-f gemm -r f16_r --transposeB T --alpha -1 --beta -0.5",
       "Gemm_fp16_NT compute=fp16 beta=nonzero"},
      {blas + "-f gemm -r f32_c --transposeA C --beta 0 --betai 1", "Gemm_c32_CN beta=nonzero"},
      {blas + "-r d --transposeA C --lda=72 --atomics_not_allowed", "Gemm_fp64_TN lda=72"},
      {blas + "-f gemm -r f32_r --math_mode 1", "Gemm_tf32_NN"},
      {blas + "-f gemm_ex --a_type bf16_r --b_type bf16_r --c_type f32_r --d_type f32_r --compute_type f32_r",
       "Gemm_bf16_NN type_d=fp32"},
      {blas + "-f gemm_ex --a_type i8_r --b_type i8_r --c_type i32_r --d_type i32_r --compute_type i32_r",
       "Gemm_int8_NN starved=1"},
      {blas + "-f gemm_strided_batched -r s --batch_count 3 --ldb 80 --stride_a 0 --stride_c 1024",
       "Gemm_fp32_NN batch=3 ldb=80 stride_a=0 stride_d=1024"},
      {lt + "--batch_count 3 --stride_a 0 --stride_b 0 --stride_c 0 --stride_d 0", "Gemm_fp16_NN batch=3"},
      {lt + "--ldc 40 --ldd 48 --beta 1.000000", "Gemm_fp16_NN ldc=40 ldd=48 beta=nonzero in_place=0"},
      {lt + "-r f32_r --compute_type xf32_r", "Gemm_tf32_NN"},
      {lt + "--bias_type f32_r --scaleA 0 --scaleB 0 --activation_type none", "Gemm_fp16_NN"},
      {lt + "--bias_vector --bias_source d --bias_type f16_r --activation_type relu",
       "Gemm_fp16_NN epilogue=relu_bias"},
      {lt + "--activation_type gelu --use_e --lde 40", "Gemm_fp16_NN epilogue=gelu_aux aux_ld=40"},
      {lt + "--activation_type gelu --use_e --gradient --bias_vector", "Gemm_fp16_NN epilogue=dgelu_bgrad"},
      {lt + "--gradient --bias_vector --bias_source b", "Gemm_fp16_NN epilogue=bgrad_b"},
      {fp8 + "--scaleA --scaleB 2 --amaxD",
       "Gemm_e4m3_TN type_b=e5m2 type_d=fp16 in_place=0 align_a_scale=4 align_b_scale=16 "
       "b_scale_mode=outer_vector align_amax_d=4"},
      {fp8 + "--scaleA 0 --scaleB 0", "Gemm_e4m3_TN type_b=e5m2 type_d=fp16 in_place=0"},
      {"#!/bin/sh\n# " + blas + "\n" + lt + "\\\r\n  --transB 'T' 2>&1 | tee out\n", "Gemm_fp16_NT"},
      {"step 1\n 50%|## |" + blas + "--transposeA T " + blas + "--transposeA T\n", "Gemm_fp32_TN"},
  };
  const Workbench bench;
  for (const auto& [command, signature] : cases) {
    INFO(command);
    CHECK(bench.imported(command) == sized(signature));
  }
}

TEST_CASE("layouts that are too small are raised, as the benchmarks raise them") {
  CHECK(Workbench().imported(data_text("small_ld.txt")) ==
        untuned({"Gemm_fp32_NT,m=640 n=320 k=1 ldb=320",
                 "Gemm_fp32_NT,m=96 n=40 k=200 batch=36 lda=200 ldb=200 ldc=128 stride_a=40000 "
                 "stride_b=40000 stride_c=5120"}));
  CHECK(Workbench().imported(lt + "--batch_count 2 --lda 8 --ldc 64 --stride_c 32") ==
        sized("Gemm_fp16_NN batch=2 ldc=64 stride_d=32"));
}

TEST_CASE("rocBLAS's GEMVs and pointer arrays import") {
  CHECK(Workbench().imported(data_text("gemv_and_pointers.log") +
                             "rocblas-bench -f gemv_strided_batched -r d --transposeA T -m 24 -n 40 --lda 32 "
                             "--incx 2 --stride_x 100 --stride_y 48 --batch_count 3\n"
                             "- { rocblas_function: rocblas_hssgemv_batched, M: 24, N: 40, incx: 1, incy: 1, "
                             "batch_count: 5 }\n") ==
        untuned({"Gemm_fp32_NN,m=24 n=1 k=1000000 gemv=1",
                 "Gemm_fp64_NN,m=10 n=10 k=10 batch=2000 pointer_array=1",
                 "Gemm_fp64_TT,m=40 n=1 k=24 batch=3 lda=32 ldb=2 stride_b=100 stride_d=48 gemv=1",
                 "Gemm_fp16_NN,m=24 n=1 k=40 batch=5 type_d=fp32 gemv=1 pointer_array=1"}));
}

TEST_CASE("a profile's entries import, with their counts of calls") {
  const Workbench bench;
  bench.write(
      "p.yaml",
      "loss: 0.5\n"
      "- { rocblas_function: \"rocblas_zgemm_strided_batched\", transA: 'N', transB: 'C', M: 32, N: 16, "
      "K: 64, alpha: (1,0), beta: (0,2), stride_a: 4096, batch_count: 2, call_count: 7 }\n"
      "- { function: matmul, M: 32, N: 16, K: 64, transA: T, a_type: bf16_r, bias_vector: true, "
      "compute_type: c_f32_r, scaleAlpha_vector: false, call_count: 5 }\n"
      "- {'K': 64, 'M': 32, 'N': 16, 'a_type': 'f16_r', 'compute_type': 'f32_r',\n"
      "  'rocblas_function': 'rocblas_gemm_ex'}\n");
  CHECK(bench.succeeds({"import", "p.yaml", "--strict"}).out ==
        sized("Gemm_c64_NC batch=2 stride_a=4096 beta=nonzero") + sized("Gemm_bf16_TN epilogue=bias") +
            sized("Gemm_fp16_NN"));
  const auto problems = tunable::collect_problems({bench / "p.yaml"}).problems;
  CHECK(problems.at(0).calls == 7);
  CHECK(problems.at(2).calls == 1);
}

TEST_CASE("what a ROCm log holds beyond the shim's products is explained") {
  const std::pair<std::string, std::string> cases[] = {
      {"rocblas-bench -f gemv -m 8 -n 8 --incy 2", "a GEMV is tuned only if incx is positive and incy is 1"},
      {blas + "-f trsm -r s", "the function 'trsm'"},
      {lt + "--grouped_gemm", "products with grouped_gemm"},
      {lt + "--a_type f4_r", "the type 'f4_r'"},
      {lt + "--a_type f8_r --b_type f16_r", "cuBLAS has no product of e4m3 and fp16"},
      {lt + "--scaleA 1", "cuBLAS scales only fp8"},
      {fp8 + "--scaleA 1001", "the scale mode '1001'"},
      {lt + "--activation_type swish", "the activation 'swish'"},
      {lt + "--ldb", "'ldb' has no value"},
      {lt + "--beta $B", "beta is '$B'"},
      {lt + "-m 48", "m is given twice"},
      {"rocblas-bench -m 8 -n 8", "k is missing"},
      {"- { rocblas_function: rocblas_sgemm, M: 8, N: 8, K: 1", "the entry is cut short"},
      {"- { function: matmul, M: 8, N: 8, K: 8, alpha: (1, beta: 1 }",
       "a bracket in 'alpha: (1, beta: 1' is never closed"},
      {"- rocblas_function: rocblas_sgemm\n  M: 8", "write each entry as"},
  };
  const Workbench bench;
  for (const auto& [line, cause] : cases) {
    bench.write("x.log", lt + "--novel 3\n" + line + "\n");
    const Finished finished = bench.succeeds({"import", "x.log"});
    CHECK(finished.out == sized("Gemm_fp16_NN"));
    CHECK_CONTAINS(finished.err, "x.log:2: skipped 1 row: " + cause);
    CHECK_CONTAINS(finished.err, "the argument 'novel' is ignored");
  }
}

TEST_CASE("a benchmark's printed rows are found among its other output") {
  const std::string header =
      "transA,transB,grouped_gemm,batch_count,m,n,k,alpha,lda,stride_a,beta,ldb,stride_b,ldc,stride_c,ldd,"
      "stride_d,a_type,b_type,c_type,d_type,compute_type,scaleA,activation_type,bias_vector,bias_type,us\n";
  const Workbench bench;
  bench.write(
      "out",
      "Device ID 0 : a GPU\nwith 64 GB memory, max. SCLK 1700 MHz\n[0]:" + header +
          "    T,N,0,2,32,16,64,1,72,4096,1,64,1024,32,512,32,512,bf16_r,bf16_r,bf16_r,bf16_r,f32_r,0,"
          "none,0,non-supported type,9.5\n    --Solution index: 7\nWinner:\n[1]:" +
          header +
          "    N,T,0,1,32,16,64,1,32,2048,0,16,1024,32,512,32,512,f16_r,f16_r,f32_r,f32_r,f32_r,0,gelu,"
          "1,f32_r,9.5\n");
  const Finished finished = bench.succeeds({"import", "out", "--strict"});
  CHECK(finished.out == sized("Gemm_bf16_TN batch=2 lda=72 stride_a=4096 beta=nonzero") +
                            sized("Gemm_fp16_NT type_d=fp32 epilogue=gelu_bias"));
  CHECK_CONTAINS(finished.err, "4 lines from line 1 on are no rows of the table");
  CHECK(bench.imported("transA,transB,M,N,batch_count,K,alpha,beta,lda,ldb,ldc,input_type,output_type,"
                       "compute_type,solution_index\nN,N,32,16,1,64,1,0,32,64,40,f16_r,f16_r,f16_r,-9\n") ==
        sized("Gemm_fp16_NN ldc=40 compute=fp16"));
}
