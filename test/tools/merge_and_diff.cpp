#include <algorithm>

#include "test/tools/workbench.hpp"

using namespace tunable::test;

namespace {

std::string row(int m, int tile, const std::string& time, const std::string& search = "guided") {
  return "Gemm_bf16_TN,m=" + std::to_string(m) + " n=8 k=8,Algorithm id=66 tile=" + std::to_string(tile) +
         " stages=35 cluster=4 custom=1 splitk=1 reduction=0 swizzle=0 inner=0," + time + ",0.9,0,1,same,," +
         search;
}

}  // namespace

TEST_CASE("merge gives the same bytes in any order") {
  const Workbench bench;
  bench.write("a", results({row(8, 1, "0.3"), row(16, 1, "0.5")}));
  bench.write("b", results({row(16, 2, "0.5"), row(8, 2, "0.2")}));
  bench.write("c", results({row(24, 3, "0.1")}));
  bench.write("d", results({}));
  Words files{"a", "b", "c", "d"};
  do {
    bench.succeeds({"merge", files[0], files[1], files[2], files[3], "-o", "all"});
    CHECK(bench.read("all") == results({row(8, 2, "0.2"), row(16, 1, "0.5"), row(24, 3, "0.1")}));
  } while (std::next_permutation(files.begin(), files.end()));
}

TEST_CASE("merge refuses files of different platforms") {
  const Workbench bench;
  bench.write("a", results({row(8, 1, "0.3")}));
  bench.write("b", replaced(results({row(16, 1, "0.3")}), "130100", "120900"));
  CHECK_CONTAINS(bench.fails({"merge", "a", "b", "-o", "all"}),
                 "b: CUBLASLT_VERSION is 120900 in the file but 130100 in a");
  CHECK(!bench.has("all"));
}

TEST_CASE("merge names the rows that it can't read, and may write over an input") {
  const Workbench bench;
  const std::string unknown = "Gemm_bf16_TN,m=1 n=1 k=1,Teleported far=1,0.1";
  bench.write("a", results({row(16, 1, "0.3")}));
  bench.write("later", results({row(8, 1, "0.3"), unknown}));
  CHECK_CONTAINS(bench.succeeds({"merge", "a", "later", "-o", "later"}).err, "later:8: skipped 1 row");
  CHECK(bench.read("later") == results({row(8, 1, "0.3"), row(16, 1, "0.3"), unknown}));
}

TEST_CASE("the files of writers that couldn't lock are merged in") {
  const Workbench bench;
  bench.write("r.csv", results({row(16, 1, "0.3")}));
  bench.write("r.nvidia-h100-80gb-hbm3-cc90-sm132-lt130100.node-42.csv", results({row(8, 1, "0.3")}));
  CHECK(bench.succeeds({"merge", "r.csv"}).out == results({row(8, 1, "0.3"), row(16, 1, "0.3")}));
}

TEST_CASE("diff compares the winners that would run") {
  const Workbench bench;
  bench.write("a", results({row(8, 1, "0.3"), row(16, 1, "0.5"), row(24, 1, "0.5")}));
  bench.write("b", replaced(results({row(8, 1, "0.31"), row(16, 1, "0.5"), row(16, 2, "0.25", "brute_force"),
                                     row(32, 1, "0.5")}),
                            "130100", "130200"));
  const std::string text = bench.succeeds({"diff", "a", "b"}).out;
  CHECK_CONTAINS(text, "+ NVIDIA H100 80GB HBM3 (compute capability 9.0, 132 SMs), cuBLASLt 130200");
  CHECK(lines_with(text, "~ Gemm_bf16_TN,m=16 ").at(0).ends_with("(2.00x faster)"));
  CHECK_CONTAINS(text, "- Gemm_bf16_TN,m=24 ");
  CHECK_CONTAINS(text, "+ Gemm_bf16_TN,m=32 ");
  CHECK_CONTAINS(text, "1 with the same plan (1 with another time), 1 changed, 1 only in a, 1 only in b");
  CHECK(bench.tunable({"diff", "--exit-code", "a", "b"}).status == 3);
  CHECK(bench.tunable({"diff", "--exit-code", "a", "a"}).status == 0);
  CHECK(bench.tunable({"diff", "a"}).status == 2);
}
