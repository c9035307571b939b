// A call that Default runs is recognised from its raw arguments the next time, and so is a query of the
// heuristic.
#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

const std::string classic =
    "entry=GemmStridedBatchedEx type=fp32 op=NN m=32 n=32 k=32 ld=64 batch=2 stride_a=4096 stride_b=4096 "
    "stride_d=4096 ";

// Leaves a shortcut, and takes it.
Product call_twice(Host& host, const std::string& problem) {
  const Product first = host.gemm(problem);
  Product second = host.gemm(problem);
  CHECK(second.signature == first.signature);
  CHECK(second.reason == first.reason);
  return second;
}

}  // namespace

TEST_CASE("a repeated classic call isn't mistaken for one that differs in any one way") {
  const Workplace place;
  Host host(place, {{"TUNABLE_TUNING", "0"}});
  std::set<std::string> signatures;
  for (const char* difference : {"",
                                 "m=24",
                                 "n=24",
                                 "k=24",
                                 "batch=3",
                                 "op=TN",
                                 "op=NT",
                                 "lda=72",
                                 "ldb=72",
                                 "ldd=72",
                                 "stride_a=0",
                                 "stride_b=0",
                                 "stride_d=8192",
                                 "type=bf16 out=fp32",
                                 "type=fp16 out=fp32",
                                 "type=fp16",
                                 "compute=tf32",
                                 "offset_a=4",
                                 "offset_b=4",
                                 "offset_d=4",
                                 "beta=1",
                                 "pointer_mode=device",
                                 "math_mode=16",
                                 "sm_target=48",
                                 "workspace=4096",
                                 "workspace=8192"}) {
    INFO(difference);
    const Product product = call_twice(host, classic + difference);
    CHECK(product.reason == "tuning_off");
    CHECK(signatures.insert(product.signature).second);
  }
  CHECK(host.gemm(classic + "alpha=0").reason == "nothing_to_multiply");
}

TEST_CASE("a repeated cuBLASLt call isn't mistaken for one that differs in any one way") {
  const Workplace place;
  Host host(place, {{"TUNABLE_TUNING", "0"}});
  const std::string lt = "type=fp32 op=TN m=128 n=128 k=32 ld=128 ";
  std::set<std::string> signatures;
  for (const char* difference : {"",
                                 "m=24",
                                 "n=24",
                                 "k=24",
                                 "batch=3",
                                 "op=NT",
                                 "lda=136",
                                 "ldb=136",
                                 "ldd=136",
                                 "type=fp16",
                                 "compute=tf32",
                                 "offset_a=4",
                                 "offset_b=4",
                                 "offset_d=4",
                                 "beta=1",
                                 "beta=1 c=apart",
                                 "beta=1 c=apart offset_c=4",
                                 "b_is_a=1",
                                 "epilogue=relu",
                                 "epilogue=bias",
                                 "epilogue=bias offset_bias=4",
                                 "pointer_mode=device",
                                 "sm_target=48",
                                 "workspace=4096",
                                 "reductions=2"}) {
    INFO(difference);
    const Product product = call_twice(host, lt + difference);
    CHECK(product.reason == "tuning_off");
    CHECK(signatures.insert(product.signature).second);
    CHECK(host.gemm(lt + difference + " alpha=0").reason ==
          (contains(difference, "device") ? "tuning_off" : "nothing_to_multiply"));
  }
}

TEST_CASE("a repeated call still follows the settings, the files and the device") {
  const Workplace place;
  Host host(place, {{"TUNABLE_TUNING", "0"}, {"FAKE_DEVICES", "2"}});
  const std::string problem = ragged + GENERATE(" entry=GemmEx", " entry=LtMatmul");
  const std::string signature = call_twice(host, problem).signature;

  host.ask("device 1");
  call_twice(host, problem);
  const Json stats = host.stats();
  REQUIRE(stats["signatures"].items().size() == 2);
  for (const Json& row : stats["signatures"].items()) CHECK(row["calls"].integer() == 2);

  host.set("numerics", "bitwise");
  CHECK(call_twice(host, problem).signature != signature);
  host.set("numerics", "same");

  place.write("later.csv", host.file_with(problem, padded_plan));
  CHECK(call_twice(host, problem).reason == "tuning_off");
  REQUIRE(host.api("read_file later.csv") == 1);
  CHECK(call_twice(host, problem).reason == "winner");
}

TEST_CASE("every repeat of a call is traced") {
  const std::string problem = GENERATE(classic, aligned);
  const Workplace place;
  Host host(place, {{"TUNABLE_TUNING", "0"}});
  call_twice(host, problem);
  host.set("log_level", "2");
  for (int call = 0; call < 3; ++call) host.gemm(problem);
  CHECK(lines_with(host.finish().err, "(tuning_off, status 0)").size() == 3);
}

TEST_CASE("a repeated query reaches the library only where the shim must stay out of it") {
  const Workplace place;
  Host host(place, {{"TUNABLE_TUNING", "0"}, {"FAKE_DEVICES", "2"}});
  const std::string queries = "calls.libcublasLt.so.13.cublasLtMatmulAlgoGetHeuristic";
  const auto reaches_the_library = [&](const std::string& problem) {
    const std::int64_t before = host.count(queries);
    host.ask("prepare job " + problem);
    return host.count(queries) > before;
  };
  const std::string biased = aligned + " epilogue=bias";
  host.gemm(aligned);
  CHECK(reaches_the_library(biased));
  CHECK(!reaches_the_library(biased));

  SECTION("several algorithms") {
    CHECK(reaches_the_library(biased + " suggestion=1"));
    CHECK(reaches_the_library(biased + " suggestion=1"));
  }
  SECTION("another GPU") {
    host.ask("device 1");
    CHECK(reaches_the_library(biased));
  }
  SECTION("the same bits") {
    host.set("numerics", "bitwise");
    CHECK(reaches_the_library(biased));
  }
  SECTION("switched off") {
    host.api("disable");
    CHECK(reaches_the_library(biased));
  }
}

TEST_CASE("a repeated query still tells which masks the next call obeys") {
  const Workplace place;
  Host host(place, {{"TUNABLE_TUNING", "0"}});
  host.gemm(aligned);
  const std::string free = host.gemm(deep).signature, masked = host.gemm(deep + " reductions=0").signature;
  REQUIRE(free != masked);
  CHECK(host.gemm(deep).signature == free);
  CHECK(host.gemm(deep + " reductions=0").signature == masked);
}

}  // namespace tunable::test
