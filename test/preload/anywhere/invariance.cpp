// NUMERICS=invariant. B's first column is the same at every n, so D's must have the same bits.
#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

const Environment invariant{{"TUNABLE_NUMERICS", "invariant"}};
const Environment untuned{
    {"TUNABLE_NUMERICS", "invariant"}, {"TUNABLE_TUNING", "0"}, {"TUNABLE_FILENAME", ""}};
const std::string column = "m=64 k=1040 data=random bits_of=first_column ";

}  // namespace

TEST_CASE("an invariant column has one value in any batch, layout and entry point, tuned or not") {
  if (lacks_gpu()) return;
  const std::string layer =
      column + GENERATE("type=bf16 out=fp32", "type=fp16", "type=fp32", "type=fp64", "type=fp32 compute=tf32",
                        "type=bf16 out=fp32 alpha=0.7 beta=1.3");
  INFO(layer);
  const Workplace place;
  Host tuning(place, invariant), not_tuning(place, untuned);
  std::set<std::string> bits;
  for (const std::string form :
       {" n=1", " n=8", " n=70 op=NN", " n=9 op=NT offset_a=8 ldb=11", " n=8 order=row",
        " n=3 batch=2 entry=GemmStridedBatchedEx", " n=8 pointer_mode=device"}) {
    for (Host* host : {&tuning, &not_tuning}) bits.insert(host->gemm(layer + form + " suggestion=-1").bits);
  }
  CHECK(bits.size() == 1);
  CHECK(tuning.stats()["reasons"]["not_invariant"].integer() == 0);
}

TEST_CASE("invariant GEMVs and pointer arrays give a GEMM's bits") {
  if (lacks_gpu()) return;
  const Workplace place;
  Host host(place, invariant);
  std::set<std::string> bits;
  for (const std::string form :
       {"n=20", "n=1 entry=Sgemv", "n=1 entry=SgemvBatched", "n=40 entry=SgemmBatched"})
    bits.insert(host.gemm(column + "type=fp32 " + form).bits);
  CHECK(bits.size() == 1);
}

TEST_CASE("an invariant product that is first met in a capture, or beside a busy stream, has the same bits") {
  if (lacks_gpu()) return;
  const Workplace place;
  Environment settings = invariant;
  settings["FAKE_LOAD_WAITS"] = "1";
  Host host(place, settings);
  const std::string layer = column + "out=fp32 ", right = host.gemm(layer + "n=8").bits;
  host.ask("prepare captured " + layer + "n=24");
  host.ask("prepare hurried " + layer + "n=40 lda=1041 suggestion=-1");
  host.ask("begin_capture main");
  CHECK(host.observe("launch captured").reason == "capturing");
  host.ask("end_capture main graph");
  host.ask("replay graph main");
  CHECK(host.ask("check captured")["bits"].text() == right);
  host.ask("hold other");
  CHECK(host.observe("launch hurried").reason == "stream_busy");
  host.ask("release");
  CHECK(host.ask("check hurried")["bits"].text() == right);
}

TEST_CASE(
    "a call that can't be made invariant is counted and named once, and fails if winners are required") {
  if (lacks_gpu()) return;
  const Workplace place;
  std::vector<std::string> calls{"type=c32", "type=fp32 batch=2 entry=SgemmGroupedBatched",
                                 "epilogue=gelu_aux"};
  if (GENERATE(false, true)) std::swap(calls[0], calls[1]);
  Host host(place, invariant),
      strict(place, {{"TUNABLE_NUMERICS", "invariant"}, {"TUNABLE_REQUIRE_TUNED", "1"}});
  for (const std::string& call : calls) {
    CHECK(host.gemm(call).reason == "not_invariant");
    CHECK(strict.observe("gemm " + call).status == 15);  // CUBLAS_STATUS_NOT_SUPPORTED
  }
  CHECK(host.gemm("type=int8 suggestion=-1").verdict() == "measured");
  REQUIRE(host.warnings().size() == 1);
  CHECK_CONTAINS(host.warnings()[0], calls[0] == "type=c32" ? "Gemm_c32_TN" : "cublasSgemmGroupedBatched");
}

}  // namespace tunable::test
