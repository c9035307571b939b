#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

const std::string decoding = "m=256 n=8 k=256", single = "type=fp32 m=96 n=64 k=128";
const std::string emulated = "Emulated rows_of=a panel=0 parts=1";
const Environment fast_kernels{{"FAKE_BUILT_IN_US", "3"}};

Environment with(Environment environment, const std::string& name, const std::string& value) {
  environment[name] = value;
  return environment;
}

}  // namespace

TEST_CASE("Hopper kernels win where they are faster and other GPUs never load them") {
  const std::string ragged = "m=201 n=150 k=64";
  {
    const SearchingPlace place;
    Host host(place, with(fast_kernels, "TUNABLE_DENY", "kind=Buffered,kind=Streamed,kind=Gathered"));
    CHECK(kind_of(host.gemm(decoding).kernel) == "Skinny");
    host.set("deny", "kind=Buffered,kind=Skinny,kind=Gathered");
    CHECK(kind_of(host.gemm(decoding + " n=4").kernel) == "Streamed");
    CHECK(kind_of(host.gemm(ragged).kernel) == "Wide");
  }
  const SearchingPlace place;
  Host host(place, with(fast_kernels, "FAKE_COMPUTE_CAPABILITY", "80"));
  CHECK(kind_of(host.gemm(decoding).kernel) == "Streamed");
  host.force(ragged, "Wide columns=128 sharers=1");
  CHECK(kind_of(host.gemm(ragged).kernel) != "Wide");
}

TEST_CASE(
    "fp32 runs on the fp64 tensor cores by default, but never with pedantic math or for the same bits") {
  const Workplace place;
  Host host(place, with(fast_kernels, "TUNABLE_DENY", "kind=Buffered,kind=Gathered"));
  CHECK(kind_of(host.gemm(single).kernel) == "Precise");
  const std::string pedantic = single + " entry=Sgemm math_mode=2";
  host.force(pedantic, "Precise rows=32 columns=32 parts=1");
  CHECK(kind_of(host.gemm(pedantic).kernel) != "Precise");
  host.set("numerics", "bitwise");
  host.force(single, "Precise rows=32 columns=32 parts=1");
  CHECK(kind_of(host.gemm(single).kernel) != "Precise");
}

TEST_CASE("a Hopper kernel keeps to an SM count target or doesn't run") {
  const Workplace place;
  Host host(place, {{"TUNABLE_TUNING", "0"}});
  for (const auto& [target, runs] : {std::pair(" sm_target=8", true), {" sm_target=7", false}}) {
    host.force(decoding + target, "Skinny rows_of=a rows=64 columns=8 parts=2 depth=1 buffers=2");
    CHECK((host.gemm(decoding + target).reason == "winner") == runs);
  }
}

TEST_CASE("a misaligned batch is fetched in place only if no gap lies between its matrices") {
  const Workplace place;
  Host host(place, {{"TUNABLE_TUNING", "0"}});
  for (const auto& [lines_apart, runs] : {std::pair(130, true), {131, false}}) {
    const std::string problem =
        "m=136 n=130 k=45 lda=48 ldb=45 batch=2 stride_b=" + std::to_string(45 * lines_apart);
    host.force(problem, "Wide columns=128 sharers=1");
    CHECK((host.gemm(problem).reason == "winner") == runs);
  }
}

TEST_CASE("trials run each product behind a kernel of another sort") {
  const Workplace place;
  Host host(place, {{"TUNABLE_SEARCH", "heuristic"}});
  host.gemm(aligned);
  CHECK(host.count("kernels.tunable_spacer") > host.count("kernels.tunable_delay"));
}

TEST_CASE("only NUMERICS=emulate runs an emulated plan, whatever a file says") {
  const Workplace place;
  const Product found = Host(place, with(fast_kernels, "TUNABLE_NUMERICS", "emulate")).gemm(single);
  REQUIRE(kind_of(found.kernel) == "Emulated");
  CHECK_CONTAINS(found.signature, "emulate=1");

  for (const Environment& level :
       {Environment{}, {{"TUNABLE_NUMERICS", "same"}}, {{"TUNABLE_NUMERICS", "bitwise"}}}) {
    Host host(place, with(level, "FAKE_BUILT_IN_US", "3"));
    CHECK(kind_of(host.gemm(single).kernel) != "Emulated");
    host.force(single, emulated);
    host.gemm(single);
    CHECK(host.count("kernels.tunable_emulated_fp32") == 0);
  }

  Host host(place, {{"TUNABLE_NUMERICS", "emulate"}, {"TUNABLE_TUNING", "0"}});
  for (const std::string other : {" entry=Sgemm math_mode=2", " compute=tf32", " type=fp64"}) {
    host.force(single + other, emulated);
    CHECK(!contains(host.gemm(single + other).signature, "emulate"));
  }
  CHECK(host.count("kernels.tunable_emulated_fp32") == 0);
  CHECK(host.gemm(single).kernel == found.kernel);
  host.set("numerics", "same");
  CHECK(kind_of(host.gemm(single).kernel) != "Emulated");
}

TEST_CASE("under NUMERICS=emulate a winner of the usual level runs until it is tuned again") {
  const Workplace place;
  const std::string problem = single + GENERATE("", " m=128 n=128 b_is_a=1");
  const Product usual = Host(place).gemm(problem);
  CHECK(Host(place, {{"TUNABLE_NUMERICS", "emulate"}, {"TUNABLE_REQUIRE_TUNED", "1"}}).gemm(problem).kernel ==
        usual.kernel);
  CHECK(kind_of(Host(place, with(fast_kernels, "TUNABLE_NUMERICS", "emulate")).gemm(problem).kernel) ==
        "Emulated");
}

TEST_CASE("an emulated plan's error is compared with Default's on three kinds of data") {
  const Workplace place;
  Host host(place, {{"TUNABLE_NUMERICS", "emulate"},
                    {"FAKE_BUILT_IN_US", "3"},
                    {"TUNABLE_VERBOSE", "1"},
                    {"TUNABLE_LOG_FILE", "log"}});
  host.gemm(single);
  host.finish();
  for (const std::string data : {"normal", "all-positive", "wide-range"})
    CHECK_CONTAINS(place.read("log"), "Default's on " + data + " data");
}

}  // namespace tunable::test
