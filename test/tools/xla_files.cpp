#include "test/tools/workbench.hpp"

using namespace tunable::test;

namespace {

// A text dump of one custom call. Quotes in `config` are single.
std::string dump(const std::string& call, const std::string& target, const std::string& config,
                 const std::string& result = "") {
  std::string hlo = call + ", custom_call_target='__cublas$" + target +
                    "', backend_config={'gemm_backend_config':{" + config + "}}";
  while (contains(hlo, "'")) hlo = replaced(hlo, "'", "\\\"");
  return "# A remark\nversion: 3\nresults {\n  device: \"CUDA: 9.0\"\n  hlo: \"" + hlo + "\"\n  result { " +
         result + " }\n}\n";
}

std::string contracting(int left, int right, const std::string& more = "") {
  return "'dot_dimension_numbers':{'lhs_contracting_dimensions':['" + std::to_string(left) +
         "'],'rhs_contracting_dimensions':['" + std::to_string(right) + "']" + more + "}";
}

const std::string batched = ",'lhs_batch_dimensions':['0'],'rhs_batch_dimensions':['0']";
const std::string plain_call =
    "(bf16[32,48]{1,0}, s8[33554432]{0}) custom-call(bf16[32,64]{1,0}, bf16[64,48]{1,0})";

}  // namespace

TEST_CASE("XLA's custom calls become the cuBLAS calls that it makes") {
  const auto [text, signature] = GENERATE(table<std::string, std::string>({
      {dump(plain_call, "gemm", contracting(1, 0)), "Gemm_bf16_NN,m=48 n=32 k=64"},
      {dump("(f32[32,48]{1,0}, s8[20480]{0}) custom-call(f32[32,64]{1,0}, f32[48,64]{1,0})", "gemm",
            contracting(1, 1) + ",'beta':1"),
       "Gemm_tf32_TN,m=48 n=32 k=64 beta=nonzero starved=1"},
      {dump("f32[32,48]{0,1} custom-call(f32[32,64]{0,1} a, f32[64,48]{1,0} b)", "gemm",
            contracting(1, 0) + ",'precision_config':{'operand_precision':['HIGHEST','HIGHEST']}"),
       "Gemm_fp32_NT,m=32 n=48 k=64"},
      {dump("f16[6,32,48]{2,1,0} custom-call(f16[6,32,64]{2,0,1}, f16[6,64,48]{2,1,0})", "gemm",
            contracting(2, 1, batched)),
       "Gemm_fp16_NN,m=48 n=32 k=64 batch=6 ldb=384 stride_b=64"},
      {dump("bf16[4,8,48]{2,1,0} custom-call(bf16[4,8,64]{2,1,0}, bf16[64,48]{1,0})", "gemm",
            contracting(2, 0)),
       "Gemm_bf16_NN,m=48 n=32 k=64"},
      {dump(plain_call, "lt$matmul", contracting(1, 0) + ",'epilogue':'BIAS_RELU'",
            "scratch_bytes: 4096 triton { block_m: 1 }"),
       "Gemm_bf16_NN,m=48 n=32 k=64 epilogue=relu_bias in_place=0 align_c=0"},
      {dump("c128[32,48]{1,0} custom-call(c128[64,32]{1,0}, c128[64,48]{1,0})", "lt$matmul",
            contracting(0, 0), "other { config { [type.googleapis.com/xla.Unknown] { algorithm: 1 } } }"),
       "Gemm_c64_NN,m=48 n=32 k=64 order_b=row in_place=0 align_c=0 starved=1"},
  }));
  INFO(text);
  CHECK(Workbench().imported(text) == untuned({signature}));
}

TEST_CASE("a dump from JAX 0.11 gives the signatures that the shim recorded in the same run") {
  CHECK(Workbench().succeeds({"import", data_file("jax_dump.textproto")}).out ==
        untuned({"Gemm_bf16_NN,m=1024 n=256 k=512 epilogue=bias in_place=0 align_c=0 starved=1",
                 "Gemm_tf32_NN,m=130 n=197 k=64 batch=4 in_place=0 order_a=row align_c=0 starved=1"}));
}

TEST_CASE("an XLA dump without shapes is refused with the flag that keeps them") {
  const Workbench bench;
  bench.write("d.textproto",
              "entries {\n  key {\n    target {\n      hlo_fingerprint: \"032e\"\n    }\n  }\n}\n");
  CHECK_CONTAINS(bench.fails({"import", "d.textproto"}), "--xla_gpu_use_new_autotune_cache_format=false");
}

TEST_CASE("XLA entries that aren't cuBLAS calls, or make no sense, are explained") {
  const Workbench bench;
  const auto entry = [](const std::string& text) { return text.substr(text.find("results {")); };
  bench.write("d.txt", dump(plain_call, "gemm", contracting(1, 0)) +
                           "results { hlo: \"{ ROOT tmp_0 = f32[] add() }\" }\n" +
                           entry(dump(plain_call, "gemm", contracting(0, 0))) +
                           entry(dump(plain_call, "gemm", contracting(7, 0))) +
                           entry(dump(plain_call, "gemm", "'dot_dimension_numbers':")));
  const std::string message = bench.succeeds({"import", "d.txt"}).err;
  CHECK_CONTAINS(message, "d.txt:2: skipped 1 row: the entry isn't a call of cuBLAS");
  CHECK_CONTAINS(message, "d.txt:3: skipped 1 row: the sizes of the matrices don't agree");
  CHECK_CONTAINS(message, "d.txt:4: skipped 1 row: the dimension numbers don't suit the shapes");
  CHECK_CONTAINS(message, "d.txt:5: skipped 1 row: the call's backend_config can't be read");
}

TEST_CASE("results come back from XLA's formats without loss") {
  const Workbench bench;
  bench.write("r.csv", sample_results());
  bench.succeeds({"export", "r.csv", "--format", GENERATE("xla", "xla-text"), "-o", "exported"});
  CHECK(bench.succeeds({"merge", "exported"}).out == sample_results());
  CHECK(bench.succeeds({"import", "exported"}).out == bench.succeeds({"import", "r.csv"}).out);
}

TEST_CASE("protoc decodes the XLA exports, with XLA's field numbers") {
  if (!is_installed("protoc")) return;
  const Workbench bench;
  bench.write("r.csv", sample_results());
  bench.succeeds({"export", "r.csv", "--format", "xla", "-o", "r.pb"});
  bench.succeeds({"export", data_file("tuning_log.json"), "--format", "xla-logs", "-o", "log.pb"});
  const std::string protoc = "protoc -I'" SOURCE_DIR "/tools/formats' xla_autotuning.proto ";

  const std::string text = bench.succeeds({"export", "r.csv", "--format", "xla-text"}).out;
  CHECK(bench.shell(protoc + "--decode=xla.AutotuneResults < r.pb").out == text);
  const std::string raw = bench.shell("protoc --decode_raw < r.pb | tr -s ' \\n' ' '").out;
  CHECK(raw.starts_with("1: 3 4 { 1: \"TUNABLESHIM_FORMAT: 1; GPU: NVIDIA H100 80GB HBM3;"));
  CHECK_CONTAINS(raw, "2: \"Gemm_bf16_TN,m=4096 n=8 k=4096");
  CHECK_CONTAINS(raw, "3 { 8: 1024 9 { 2: 12500 } 19 { 1: \"Algorithm id=66");

  const std::string logs = bench.shell(protoc + "--decode=xla.AutotuningLogs < log.pb").out;
  CHECK(lines_with(logs, "logs {").size() == 2);
  CHECK(lines_with(logs, "results {").size() == 6);
  for (const char* part : {"kind: WRONG_RESULT", "kind: DISQUALIFIED", "nanos: 13800",
                           "blas_version: \"130100\"", "0000:18:00.0"}) {
    CHECK_CONTAINS(logs, part);
  }
}
