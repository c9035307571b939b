// Which plans NUMERICS=invariant admits. The fake library's unsplit kernels add in order, unless a rule says
// not.
#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

const std::string layer = "m=64 n=16 k=2048 data=random";

struct InvariantPlace : Workplace {
  InvariantPlace() { environment["TUNABLE_NUMERICS"] = "invariant"; }
};

}  // namespace

TEST_CASE("a library's kernel wins an invariant product only if it keeps k whole and adds in order") {
  const InvariantPlace place;
  const Product found = Host(place).gemm(layer);
  CHECK(kind_of(found.kernel) == "Algorithm");
  CHECK(field(found.kernel, "splitk") == 1);
  CHECK_CONTAINS(found.signature, "invariant=1");

  // A 16-bit output hides nearly every difference on ordinary data.
  Host odd(place, {{"FAKE_RULES", "all:odd_last_row"}, {"TUNABLE_FILENAME", ""}, {"TUNABLE_LOG_LEVEL", "1"}});
  const Product kept = odd.gemm(layer);
  CHECK(kept.reason == "default_won");
  CHECK(kept.bits == found.bits);
  CHECK_CONTAINS(odd.finish().err, "another order of addition");
}

TEST_CASE("the default level does let a column's bits depend on the batch") {
  const Workplace place;
  Host host(place, {{"FAKE_RULES", "n>8&splitk>1:time=9"}});
  const std::string column = "m=16 k=2048 out=fp32 data=random bits_of=first_column";
  CHECK(host.gemm(column + " n=8").bits != host.gemm(column + " n=64").bits);
}

TEST_CASE("no library's kernel runs where probes couldn't show its order or its epilogue") {
  const InvariantPlace place;
  Host host(place);
  for (const char* change : {" k=32", " m=8 n=4", " epilogue=gelu_bias", " alpha=2 beta=1",
                             " beta=1 epilogue=bias", " alpha=-1", " alpha=0.7"}) {
    INFO(change);
    CHECK(host.gemm(layer + change).kernel == "Default");
  }
  CHECK(host.count("gemms") == 0);
}

TEST_CASE("a typed plan, or one of the default level, doesn't run for an invariant product unproven") {
  const InvariantPlace place;
  REQUIRE(field(Host(place, {{"TUNABLE_NUMERICS", "same"}}).gemm(layer).kernel, "splitk") > 1);
  const std::string winner = Host(place, {{"TUNABLE_FILENAME", ""}}).gemm(layer).kernel;
  Host host(place, {{"TUNABLE_TUNING", "0"}, {"FAKE_RULES", "all:odd_last_row"}});
  CHECK(host.gemm(layer).reason == "tuning_off");
  for (const std::string& plan :
       {winner, std::string("Direct outputs=1x1 lanes=1 parts=1"),
        std::string("Skinny rows_of=a rows=64 columns=16 parts=2 depth=1 buffers=3")}) {
    host.force(layer, plan);
    CHECK(host.gemm(layer).kernel == "Default");
  }
}

TEST_CASE("a size class lends an invariant product no library's kernel") {
  const InvariantPlace place;
  Host host(place, {{"FAKE_RULES", "n=28:odd_last_row"}});
  std::set<std::string> bits;
  for (const char* n : {"8", "12", "20", "26", "28"})
    bits.insert(host.gemm("m=64 k=128 out=fp32 data=random bits_of=first_column n=" + std::string(n)).bits);
  CHECK(bits.size() == 1);
  CHECK_CONTAINS(place.read(results_file), "class=n");
}

TEST_CASE(
    "the first invariant call returns while its stream waits for the host, and the next one is invariant") {
  const InvariantPlace place;
  Host host(place, {{"FAKE_LOAD_WAITS", "1"}, {"TUNABLE_TUNING", "0"}});
  host.gemm_switched_off(layer);
  host.ask("prepare job " + layer);
  host.ask("hold main");
  for (int call = 0; call < 2; ++call) host.ask("launch job");
  CHECK(host.stats()["reasons"]["not_invariant"].integer() == 2);
  host.ask("release");
  host.check("job");
  const std::int64_t gemms = host.count("gemms");
  host.gemm(layer);
  CHECK(host.count("gemms") == gemms);
}

TEST_CASE("a call with a defect or types that cuBLAS refuses doesn't pass for invariant") {
  const InvariantPlace place;
  Host host(place);
  CHECK(host.observe("gemm epilogue=bias offset_bias=1 suggestion=-1").reason == "not_invariant");
  CHECK(host.observe("gemm type=fp64 compute=fp32 scale_type=fp64 suggestion=-1").status != 0);
}

TEST_CASE("a late winner takes over an invariant product at once") {
  const InvariantPlace place;
  Host host(place);
  host.ask("prepare job " + layer);
  host.ask("begin_capture main");
  REQUIRE(host.observe("launch job").reason == "capturing");
  host.ask("end_capture main graph");
  CHECK(host.gemm(layer).reason == "winner");
}

TEST_CASE("an invariant product never falls back to cuBLAS's own choice") {
  const InvariantPlace place;
  const std::string right = Host(place).gemm(layer).bits;
  for (const Environment& obstacle : {Environment{{"FAKE_RULES", "all:refuse"}},
                                      {{"TUNABLE_KERNELS", "0"}, {"TUNABLE_DENY", "kind=Algorithm"}},
                                      {{"FAKE_COMPUTE_CAPABILITY", "80"}, {"TUNABLE_TUNING", "0"}}}) {
    Host host(place, obstacle);
    CHECK(host.gemm(layer + " suggestion=-1").bits == right);
    CHECK(host.count("gemms") == 0);
  }
  CHECK(Host(place, {{"FAKE_COMPUTE_CAPABILITY", "75"}}).gemm("type=fp16").reason == "not_invariant");
}

}  // namespace tunable::test
