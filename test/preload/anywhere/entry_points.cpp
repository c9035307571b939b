#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

std::vector<std::string> classic_problems() {
  std::vector<std::string> problems;
  for (const std::string suffix : {"", "_64"}) {
    const auto add = [&](const std::string& entry, const std::string& details) {
      // Each gets an n of its own, so that each is tuned through its own entry point.
      const std::string n = std::to_string(8 * (problems.size() + 1));
      problems.push_back("entry=" + entry + suffix + " n=" + n + " alpha=2 beta=-1 " + details);
    };
    for (const auto& [letter, details] :
         std::map<std::string, std::string>{{"H", "type=fp16 compute=fp16 op=NN"},
                                            {"S", "type=fp32 op=TN"},
                                            {"D", "type=fp64 op=NT"},
                                            {"C", "type=c32 op=CN"},
                                            {"Z", "type=c64 op=TC"}}) {
      add(letter + "gemm", details);
      add(letter + "gemmStridedBatched", details + " batch=3");
    }
    add("GemmEx", "type=bf16 op=TT");
    add("GemmStridedBatchedEx", "type=fp16 out=fp32 batch=2");
    add("SgemmEx", "type=fp16");
  }
  return problems;
}

// The thin pointer arrays, and every GEMV.
std::vector<std::string> unstrided_problems() {
  std::vector<std::string> problems;
  for (const std::string suffix : {"", "_64"}) {
    const auto add = [&](const std::string& entry, const std::string& details) {
      const std::string m = std::to_string(problems.size() + 2);
      problems.push_back("entry=" + entry + suffix + " m=" + m + " n=1 k=24 alpha=2 beta=-1 " + details);
    };
    for (const auto& [letters, details] : std::map<std::string, std::string>{{"S", "type=fp32 op=TN"},
                                                                             {"D", "type=fp64 op=NT ldb=3"},
                                                                             {"C", "type=c32 op=CN"},
                                                                             {"Z", "type=c64 op=NN"},
                                                                             {"HSH", "type=fp16"},
                                                                             {"HSS", "type=fp16 out=fp32"},
                                                                             {"TST", "type=bf16"},
                                                                             {"TSS", "type=bf16 out=fp32"}}) {
      add(letters + "gemvStridedBatched", details + " batch=3");
      if (!contains(details, "out=")) add(letters + "gemvBatched", details + " batch=3");
      if (letters.size() > 1) continue;
      add(letters + "gemv", details);
      add(letters + "gemmBatched", details + " n=3 batch=5");
    }
    add("GemmBatchedEx", "type=bf16 n=4 batch=2");
  }
  return problems;
}

void check_each_is_tuned_once(Host& host, const std::vector<std::string>& problems) {
  for (const std::string& problem : problems) {
    INFO(problem);
    const Product first = host.settle(problem);
    CHECK(first.verdict() == "measured");
    const std::int64_t attempts = host.attempts();
    CHECK(host.gemm(problem + " seed=2").reason == first.reason);
    CHECK(host.attempts() == attempts);
    if (on_fakes() && first.reason == "winner") CHECK(field(first.launch, "default") == 0);
  }
}

}  // namespace

TEST_CASE("every classic entry point is tuned and counted once and gives the right result") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place);
  check_each_is_tuned_once(host, classic_problems());
  CHECK(place.rows().size() == classic_problems().size());
}

TEST_CASE("every GEMV and thin pointer array is tuned and counted once and gives the right result") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place, {{"TUNABLE_FAMILY_LIMIT", "0"}});
  check_each_is_tuned_once(host, unstrided_problems());
  CHECK(place.rows().size() == unstrided_problems().size());
}

TEST_CASE("every type and layout of cublasLtMatmul is tuned and gives the right result") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place);
  check_each_is_tuned_once(
      host,
      {"type=fp16", "type=fp16 compute=fp16", "type=bf16 out=fp32", "type=fp32", "type=fp32 compute=tf32",
       "type=fp32 compute=fp32-fast-bf16", "type=fp64", "type=c32 op=CT", "type=c64 op=NC",
       "type=int8 suggestion=-1 workspace=0", "type=int8 out=int8 scale_type=fp32", "type=e4m3 scales=scalar",
       "type=e4m3 type_b=e5m2 out=fp32 scales=scalar fast_accumulation=1", "type=e4m3 out=e4m3 scales=scalar",
       "op=NN order=row", "op=NT batch=3", "op=TT c=apart ldc=72 beta=1", "c=null suggestion=-1"});
}

TEST_CASE("a classic call and the same product through cuBLASLt share a winner") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place);
  const Product lt = host.settle(aligned);
  const Product classic = host.gemm(aligned + " entry=GemmEx");
  CHECK(classic.signature == lt.signature);
  CHECK(classic.verdict() == "measured");
  CHECK(place.rows().size() == 1);
}

TEST_CASE("large pointer arrays and grouped and legacy calls are passed through and counted") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place);
  for (const auto& [entry, reason] :
       std::map<std::string, std::string>{{"SgemmBatched", "pointer_array"},
                                          {"SgemmBatched_64", "pointer_array"},
                                          {"GemmBatchedEx", "pointer_array"},
                                          {"GemmBatchedEx_64", "pointer_array"},
                                          {"SgemmGroupedBatched", "grouped"},
                                          {"GemmGroupedBatchedEx", "grouped"}}) {
    INFO(entry);
    CHECK(host.gemm("type=fp32 batch=3 beta=1 entry=" + entry).reason == reason);
  }
  CHECK(host.gemm("type=fp32 stream=null entry=legacy_Sgemm").reason == "legacy_api");
  for (const std::string entry :
       {"HSSgemvBatched type=fp16", "HSSgemvBatched_64 type=fp16", "TSSgemvBatched", "TSSgemvBatched_64"})
    CHECK(host.gemm("n=1 batch=3 out=fp32 entry=" + entry).reason == "pointer_array");
  for (const std::string entry : {"HgemmBatched", "HgemmBatched_64"})
    CHECK(host.gemm("type=fp16 compute=fp16 batch=3 entry=" + entry).reason == "pointer_array");
  CHECK(host.gemm("type=fp32 n=1 entry=Sgemv order_d=row ldd=2").reason == "unknown_layout");
  CHECK(host.attempts() == 0);
  CHECK(place.names().empty());
}

TEST_CASE("a ragged product gets a composite plan and a second run repeats its bits without tuning") {
  if (lacks_gpu()) return;
  SearchingPlace place;
  if (!on_fakes()) place.environment["TUNABLE_SHAPE_BUDGET_MS"] = "400";
  place.environment["TUNABLE_KERNELS"] = "0";
  const std::string problem = (on_fakes() ? ragged : "m=5001 n=1024 k=768") + " entry=GemmEx data=random";
  Host first(place);
  const Product tuned = first.settle(problem);
  CHECK(tuned.reason == "winner");
  INFO(tuned.kernel);
  CHECK(is_composite(tuned.kernel));

  Host second(place);
  const Product loaded = second.gemm(problem);
  CHECK(loaded.kernel == tuned.kernel);
  CHECK(loaded.bits == tuned.bits);
  CHECK(second.attempts() == 0);
  CHECK(second.finish().err.empty());
}

}  // namespace tunable::test
