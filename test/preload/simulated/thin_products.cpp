#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

const std::string tiny = "type=fp32 m=3 n=3 k=3 batch=50", results = "tunableshim_results.csv";
const std::string kinds_line = "Validator,TUNABLESHIM_FORMAT,1+kinds\n";
const Environment fast_kernels{{"FAKE_BUILT_IN_US", "3"}};

}  // namespace

TEST_CASE("a built-in kernel wins where it is faster and KERNELS=0 neither searches nor loads it") {
  const SearchingPlace place;
  REQUIRE(kind_of(Host(place, fast_kernels).gemm(tiny).kernel) == "Direct");
  CHECK(kind_of(Host(place, {{"TUNABLE_TUNING", "0"}}).gemm(tiny).kernel) == "Direct");
  Host host(place, {{"FAKE_BUILT_IN_US", "3"}, {"TUNABLE_KERNELS", "0"}});
  CHECK(kind_of(host.gemm(tiny).kernel) != "Direct");
  CHECK(kind_of(host.gemm(tiny + " n=4").kernel) != "Direct");
}

TEST_CASE("a row that didn't search the built-in kernels is searched again once") {
  const SearchingPlace place;
  Host(place, {{"TUNABLE_KERNELS", "0"}}).gemm(tiny);
  CHECK(!contains(place.read(results), "kinds="));
  CHECK(kind_of(Host(place, fast_kernels).gemm(tiny).kernel) == "Direct");
  Host later(place, fast_kernels);
  CHECK(kind_of(later.gemm(tiny).kernel) == "Direct");
  CHECK(later.attempts() == 0);
}

TEST_CASE("built-in kernels keep to the caller's requests") {
  const Workplace place;
  const std::string dot = "type=fp32 m=2 n=2 k=4096";
  CHECK(
      kind_of(Host(place, {{"FAKE_BUILT_IN_US", "3"}, {"TUNABLE_NUMERICS", "bitwise"}}).gemm(tiny).kernel) !=
      "Direct");
  Host host(place, {{"TUNABLE_TUNING", "0"}});
  for (const std::string request : {"", " workspace=0", " reductions=0"}) {
    host.force(dot + request, "Direct outputs=1x1 lanes=32 parts=1");
    CHECK((host.gemm(dot + request).reason == "winner") == request.empty());
  }
}

TEST_CASE("int8 splits k without a workspace, unless its sums could overflow") {
  const Workplace place;
  Host host(place, {{"TUNABLE_SEARCH", "heuristic"}, {"FAKE_RULES", "splitk=1:time=5"}});
  for (const auto& [k, may_split] : {std::pair("4096", true), {"131072", false}}) {
    const Product product = host.gemm("type=int8 m=4 n=4 suggestion=-1 workspace=0 k=" + std::string(k));
    CHECK((field(product.launch, "splitk") > 1) == may_split);
  }
}

TEST_CASE("a TF32 weight gradient has its smaller input transposed") {
  const Workplace place;
  Host host(place, {{"FAKE_RULES", "trans_a=0:time=5"}});
  CHECK(host.gemm("type=fp32 compute=tf32 op=NT m=128 n=256 k=64").kernel.starts_with("Transposed inputs=a"));
}

TEST_CASE("a built-in kernel reaches elements that lie more than 4 GiB apart") {
  const Workplace place;
  Host host(place, {{"TUNABLE_TUNING", "0"}});
  const std::string problem = "m=5 n=40 k=16 ldb=60000000 entry=GemmEx";
  host.force(problem, "Direct outputs=4x4 lanes=2 parts=1");
  CHECK(host.gemm(problem).reason == "winner");
}

TEST_CASE("a file without the line that marks later kinds gets it once, and stays readable") {
  const Workplace place;
  Host(place).gemm("type=fp64 m=64 n=48");
  place.write(results, replaced(place.read(results), kinds_line, ""));
  Host host(place, fast_kernels);
  host.gemm(tiny);
  host.gemm(tiny + " n=4");
  for (int rewrites = 0; rewrites < 3; ++rewrites) {
    const std::string text = place.read(results);
    REQUIRE(contains(text, kinds_line));
    CHECK(text.find(kinds_line) == text.rfind(kinds_line));
    CHECK(Host(place, {{"TUNABLE_TUNING", "0"}}).gemm(tiny).reason == "winner");
    host.api("write_file");
  }
}

TEST_CASE("a batch that shares its weights runs as one product unless RESTAGE=0") {
  const Workplace place;
  const std::string shared = "m=64 n=1 k=64 batch=32 stride_a=0";
  const Product product = Host(place, {{"FAKE_RULES", "batch>1:time=5"}}).gemm(shared);
  CHECK(product.kernel.starts_with("Folded batch=merged id="));
  CHECK(field(product.launch, "n") == 32);
  CHECK(kind_of(Host(place, {{"TUNABLE_RESTAGE", "0"}}).gemm(shared).kernel) != "Folded");
}

TEST_CASE("a batch that shares its weights and has transposed columns is copied so that it can be folded") {
  const Workplace place;
  Host host(place, {{"FAKE_RULES", "batch>1:time=20"}});
  for (const std::string layout : {"op=NT", "op=NC type=c32"}) {
    const Product product = host.gemm("m=64 n=3 k=64 batch=32 stride_a=0 " + layout);
    CHECK(product.kernel.starts_with("Transposed inputs=b with Folded batch=merged id="));
    CHECK(field(product.launch, "n") == 96);
  }
}

TEST_CASE("an int8 product whose layout is slow reads a transposed copy") {
  const Workplace place;
  Host host(place, {{"FAKE_RULES", "trans_a=0:time=5"}});
  const Product product = host.gemm("type=int8 op=NN m=96 n=64 k=80 suggestion=-1 workspace=0");
  CHECK(product.kernel.starts_with("Transposed inputs=a id="));
  CHECK(product.reason == "winner");
}

TEST_CASE("a huge k with few outputs is split, unless the caller forbids it") {
  const Workplace place;
  const std::string gram = "type=fp32 m=20 n=20 k=20000";
  Host host(place, {{"FAKE_RULES", "k>10000:time=20"},
                    {"FAKE_BUILT_IN_US", "3"},
                    {"TUNABLE_DENY", "kind=Buffered,kind=Precise,kind=Gathered"},
                    {"TUNABLE_SEARCH", "heuristic"},
                    {"TUNABLE_SHAPE_BUDGET_MS", "0"}});
  const Product product = host.gemm(gram);
  CHECK(kind_of(product.kernel) == "Split");
  CHECK(field(product.launch, "batch") * field(product.launch, "k") <= 20000);
  host.api("tuning_disable");
  for (const std::string request : {" workspace=0", " reductions=0"}) {
    host.force(gram + request, "Split parts=8");
    CHECK(host.gemm(gram + request).kernel == "Default");
  }
}

}  // namespace tunable::test
