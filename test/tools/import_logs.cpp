#include "test/tools/workbench.hpp"
#include "tools/formats/problems.hpp"

using namespace tunable::test;

namespace {

// A [Trace] line for m = 32, n = 16, k = 64, with the given descriptor attributes.
std::string trace(const std::string& attributes = "") {
  return "[2026-01-01 00:00:00][cublasLt][7][Trace][cublasLtMatmul] A=0X1000 Adesc=[type=R_16F rows=32 "
         "cols=64 ld=32] "
         "B=0X2000 Bdesc=[type=R_16F rows=64 cols=16 ld=64] C=0X3000 Cdesc=[type=R_16F rows=32 cols=16 "
         "ld=32] "
         "D=0X3000 Ddesc=[type=R_16F rows=32 cols=16 ld=32] computeDesc=[computeType=COMPUTE_32F "
         "scaleType=R_32F" +
         attributes +
         "] algo=[algoId=66] workSpace=0X9000 workSpaceSizeInBytes=1048576 beta=0 outOfPlace=0 stream=0X0\n";
}

const std::string plain = "Gemm_fp16_NN,m=32 n=16 k=64";

}  // namespace

TEST_CASE("a real cuBLASLt log imports") {
  CHECK(Workbench().imported(data_text("cublaslt_trace.log")) ==
        untuned({"Gemm_bf16_TN,m=512 n=64 k=512", "Gemm_bf16_TN,m=512 n=64 k=512 epilogue=bias",
                 "Gemm_bf16_NN,m=512 n=64 k=512 batch=4", "Gemm_fp32_NN,m=512 n=64 k=512",
                 "Gemm_fp64_NN,m=512 n=64 k=512",
                 "Gemm_e4m3_TN,m=512 n=64 k=512 in_place=0 align_a_scale=4 align_b_scale=4",
                 "Gemm_int8_TN,m=512 n=64 k=512 starved=1"}));
}

TEST_CASE("a log's beta=? is a host's nonzero beta") {
  CHECK(Workbench().imported(data_text("beta.log")) ==
        "Gemm_fp32_NN,m=48 n=32 k=64 lda=48 ldb=64 ldc=48 ldd=48 beta=nonzero\n");
}

TEST_CASE("a classic call with one row or column may have been a GEMV") {
  const Workbench bench;
  const std::string row = data_text("gemv_lt.log"), gemm = "Gemm_fp32_NN,m=1 n=104 k=32";
  CHECK(bench.imported(row) == untuned({gemm, "Gemm_fp32_TN,m=104 n=1 k=32 gemv=1"}));
  CHECK(bench.imported(replaced(row, "cols=32 ld=1", "cols=32 ld=3")) ==
        untuned({gemm + " lda=3", "Gemm_fp32_TT,m=104 n=1 k=32 ldb=3 gemv=1"}));
  CHECK(bench.imported(replaced(row, "cols=104 ld=1", "cols=104 ld=2")) == untuned({gemm + " ldc=2"}));
  CHECK(bench.imported(replaced(row, "SSSMatmul", "Matmul")) == untuned({gemm + " sm_target=132 starved=1"}));

  const std::string column = replaced(replaced(trace(), "cols=16", "cols=1"), "LtMatmul", "LtHSHMatmul");
  CHECK(bench.imported(column) == untuned({"Gemm_fp16_NN,m=32 n=1 k=64"}));
  CHECK(bench.imported(replaced(column, "R_16F", "R_32F")) ==
        untuned({"Gemm_fp32_NN,m=32 n=1 k=64", "Gemm_fp32_NN,m=32 n=1 k=64 gemv=1"}));
}

TEST_CASE("each part of a logged call reaches its signature") {
  const auto [line, params] = GENERATE(table<std::string, std::string>({
      {replaced(trace(), "A=0X1000", "A=0x100a"), "align_a=2"},
      {replaced(trace(), "C=0X3000", "C=0X0"), "in_place=0 align_c=0"},
      {replaced(trace(), "beta=0", "beta=0.5"), "beta=nonzero"},
      {replaced(trace(), "beta=0", "beta=-0.0"), ""},
      {replaced(trace(), "beta=0", "beta=?"), "beta=nonzero"},
      {replaced(trace(" pointerMode=ALPHA_DEVICE_VECTOR_BETA_HOST"), "beta=0", "beta=?"),
       "beta=nonzero pointer_mode=alpha_vector_beta_host"},
      {trace(" epilgoueAuxAmaxPointer=0x40"), "align_aux_amax=4"},
      {replaced(trace(" pointerMode=MODE_DEVICE"), "beta=0", "beta=?"),
       "beta=unreadable pointer_mode=device"},
      {replaced(trace(" pointerMode=ALPHA_DEVICE_VECTOR_BETA_ZERO"), "beta=0", "beta=?"),
       "pointer_mode=alpha_vector_beta_zero"},
      {replaced(trace(), "cols=64 ld=32", "cols=64 ld=72 order=ORDER_ROW"), "lda=72 order_a=row"},
      {replaced(trace(), "cols=64 ld=32", "cols=64 ld=32 stridedBatchOffset=2048"), ""},
      {replaced(trace(), "=1048576", "=1048575"), "starved=1"},
      {trace(" smCountTarget=100"), "sm_target=100"},
      {replaced(replaced(trace(" smCountTarget=132"), "LtMatmul", "LtHSHMatmul"), "=1048576", "=0"), ""},
      {trace(" biasPointer=0x40 biasDataType=0 epilogueAuxLd=32"), ""},
      {trace(" epilogue=EPILOGUE_BIAS biasPointer=0x48 biasDataType=2"), "epilogue=bias align_bias=8"},
      {trace(" epilogue=EPILOGUE_BIAS biasPointer=0x40 biasDataType=0"), "epilogue=bias bias_type=fp32"},
      {trace(" epilogue=EPILOGUE_GELU_AUX epilogueAuxPointer=0x40 epilogueAuxLd=40"),
       "epilogue=gelu_aux aux_ld=40"},
      {trace(" amaxDPointer=0x40 aScalePointer=0x40 fastAccumulationFlag=1 aScaleMode=OUTER_VEC_32F"),
       "align_amax_d=4 align_a_scale=16 a_scale_mode=outer_vector fast_accum=1"},
  }));
  INFO(line);
  CHECK(Workbench().imported(line) == untuned({plain + " " + params}));
}

TEST_CASE("only a log's [Trace] lines count, wherever they are") {
  const Workbench bench;
  std::string chatter;
  for (int step = 0; step < 30000; ++step) chatter += "step " + std::to_string(step) + ", loss=0.5\n";
  bench.write("x.log", chatter + replaced(trace(), "[Trace]", "[Api]") + "50%|### |" + trace() +
                           std::string(100000, '.') + "\n" + replaced(trace(), "\n", "") + trace());
  const tunable::ProblemSet set = tunable::collect_problems({bench / "x.log"});
  REQUIRE(set.problems.size() == 1);
  CHECK(set.problems[0].calls == 3);
  CHECK(set.readings[0].skipped.empty());
  CHECK_CONTAINS(explain_skipped(set.readings[0]), "over 64KiB");
}

TEST_CASE("logged calls that the shim would forward are explained") {
  const Workbench bench;
  bench.write("x.log", trace() + trace(" fillMode=MODE_UPPER") +
                           replaced(trace(), "ld=64", "ld=64 batchMode=POINTER_ARRAY") +
                           replaced(trace(), "R_16F", "R_4F_E2M1") + replaced(trace(), "rows=64", "rows=63"));
  const std::string message = bench.succeeds({"import", "x.log"}).err;
  CHECK_CONTAINS(message, "x.log:2: skipped 1 row: the call sets 'fillMode'");
  CHECK_CONTAINS(message, "x.log:3: skipped 1 row: the call sets 'batchMode'");
  CHECK_CONTAINS(message, "x.log:4: skipped 1 row: the type 'R_4F_E2M1'");
  CHECK_CONTAINS(message, "x.log:5: skipped 1 row: the sizes of the matrices don't agree");
}

TEST_CASE("a log line cut at any place is never taken for another problem") {
  const Workbench bench;
  const std::string line = replaced(trace(), "beta=0", "beta=0.5");
  std::string log = line;
  for (std::size_t length = 0; length < line.size(); ++length) log += line.substr(0, length) + "\n";
  bench.write("x.log", log);
  CHECK(bench.succeeds({"import", "x.log"}).out == untuned({plain + " beta=nonzero"}));
}

TEST_CASE("a long log streams through a pipe in constant memory") {
  Workbench bench;
  bench.write("line", trace());
  // The peak is read while the command still waits for the end of its input.
  const auto peak_kib = [&](const std::string& lines) {
    const Finished finished = bench.shell(
        "rm -f pipe; mkfifo pipe; \"$0\" import - < pipe > out & exec 3> pipe; yes \"$(cat line)\" | head "
        "-n " +
        lines + " >&3; grep VmHWM /proc/$!/status; exec 3>&-; wait $!");
    INFO(finished.describe());
    REQUIRE(finished.status == 0);
    CHECK(bench.read("out") == untuned({plain}));
    return std::stol(finished.out.substr(finished.out.find(':') + 1));
  };
  bench.environment["ASAN_OPTIONS"] = "quarantine_size_mb=0";
  CHECK(peak_kib("150000") < peak_kib("5000") + 8192);  // 60 MB against 2.
}
