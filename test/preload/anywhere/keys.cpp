#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

// Tunes each problem, and finds each one's own winner again in a new process.
void check_signatures_are_separate(const std::vector<std::string>& problems) {
  const SearchingPlace place;
  std::vector<Product> products;
  std::set<std::string> signatures;
  Host first(place);
  for (const std::string& problem : problems) {
    INFO(problem);
    products.push_back(first.settle(problem));
    CHECK(products.back().verdict() == "measured");
    INFO(products.back().signature);
    CHECK(signatures.insert(products.back().signature).second);
  }

  Host second(place, {{"TUNABLE_TUNING", "0"}});
  for (std::size_t i = 0; i < problems.size(); ++i) {
    INFO(problems[i]);
    const Product loaded = second.gemm(problems[i]);
    CHECK(loaded.signature == products[i].signature);
    CHECK(loaded.reason == products[i].reason);
    CHECK(loaded.kernel == products[i].kernel);
  }
}

}  // namespace

TEST_CASE("leading dimensions and alignments have signatures of their own and padding is untouched") {
  if (lacks_gpu()) return;
  std::vector<std::string> problems{"ld=1024", "ld=1025", "ld=1032", "ld=1024 ldd=1025",
                                    "ld=1024 epilogue=bias"};
  for (const std::string bytes : {"2", "4", "8"}) {
    problems.push_back("ld=1024 offset_a=" + bytes);
    problems.push_back("ld=1024 offset_b=" + bytes);
    problems.push_back("ld=1024 beta=1 offset_d=" + bytes);
    problems.push_back("ld=1024 epilogue=bias offset_bias=" + bytes);
  }
  check_signatures_are_separate(problems);
}

TEST_CASE("no kernel that needs an aligned bias is tried on a misaligned one") {
  if (lacks_gpu()) return;
  SearchingPlace place;
  if (!on_fakes()) place.environment["TUNABLE_SHAPE_BUDGET_MS"] = "500";
  Host host(place, {{"TUNABLE_RESTAGE", "0"}, {"FAKE_TRACE", "trace"}});
  for (const std::string details :
       {"offset_bias=2", "offset_bias=8 type=fp16", "offset_bias=4 type=fp32 compute=tf32"}) {
    CHECK(host.settle("epilogue=bias " + details).verdict() == "measured");
  }
  host.finish();
  if (on_fakes()) CHECK(lines_with(place.read("trace"), " id=66 ").empty());
}

TEST_CASE("any one attribute makes a separate signature that survives saving and loading") {
  if (lacks_gpu()) return;
  std::vector<std::string> problems{"",
                                    "type=fp16",
                                    "out=fp32",
                                    "type=fp32",
                                    "type=fp32 compute=tf32",
                                    "op=NN",
                                    "order=row",
                                    "beta=1",
                                    "beta=1 c=apart",
                                    "epilogue=relu",
                                    "epilogue=bias",
                                    "batch=2",
                                    "batch=2 stride_a=0",
                                    "batch=2 stride_d=4096",
                                    "pointer_mode=device",
                                    "sm_target=64",
                                    "reductions=0",
                                    "workspace=0",
                                    "type=e4m3",
                                    "type=e4m3 scales=scalar",
                                    "type=e4m3 scales=scalar fast_accumulation=1",
                                    "type=e4m3 scales=scalar epilogue=bias"};
  // Only some GPUs and versions have vectors of scales.
  if (on_fakes()) problems.emplace_back("type=e4m3 scales=vector");
  check_signatures_are_separate(problems);
}

TEST_CASE("a winner tuned with a large workspace stays inside a smaller one") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place);
  // Split-K wins here, and needs more than 1 MiB.
  const std::string problem = on_fakes() ? "type=fp32 m=128 n=128 k=2048" : "type=fp32 m=768 n=256 k=8192";
  for (const std::string entry : {" entry=LtMatmul", " entry=Sgemm"}) {
    INFO(entry);
    const Product roomy = host.settle(problem + entry + " workspace=32MiB");
    CHECK(roomy.verdict() == "measured");
    CHECK(host.gemm(problem + entry + " workspace=1MiB").signature == roomy.signature);
    for (const char* workspace : {" workspace=131", " workspace=0"}) {
      CHECK(host.gemm(problem + entry + workspace).signature != roomy.signature);
    }
  }
}

TEST_CASE("shared and spread batches and a C with no leading dimension are tuned within bounds") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place);
  for (const std::string& size : {aligned, ragged}) {
    for (const char* layout :
         {" batch=3 stride_a=0", " batch=3 stride_b=0 entry=GemmStridedBatchedEx",
          " batch=3 stride_a=6144 stride_b=3072 stride_d=4096 beta=1", " c=apart ldc=0 beta=1"}) {
      INFO(size << layout);
      CHECK(host.settle(size + layout).verdict() == "measured");
    }
  }
}

TEST_CASE("operands that span over two billion elements are addressed in 64 bits", "[alone]") {
  if (lacks_gpu()) return;
  const SearchingPlace place(GpuLock::Kind::exclusive);
  Host host(place);
  // Lines 2^26 + 1 elements apart, and batches 2^31 + 1.
  for (const std::string layout : {"lda=67108865", "ldd=67108865 beta=1", "batch=2 stride_d=2147483649"}) {
    INFO(layout);
    const std::string problem = "op=NN m=61 n=40 k=40 " + layout;
    const Product first = host.gemm(problem);
    CHECK(first.reason == "low_memory");
    CHECK_CONTAINS(first.signature, layout.substr(0, layout.find(' ')));
    host.force(problem, padded_plan);
    CHECK(host.gemm(problem).reason == "winner");
  }
  if (on_fakes()) return;  // The fakes would fill gigabytes of host memory.
  Host roomy(place, {{"TUNABLE_TUNING_MEMORY_LIMIT", "24GiB"}, {"TUNABLE_SHAPE_BUDGET_MS", "500"}});
  CHECK(roomy.settle("op=NN m=64 n=40 k=40 lda=67108864").verdict() == "measured");
}

}  // namespace tunable::test
