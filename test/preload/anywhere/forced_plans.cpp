// Random problems under each kind of plan. The host compares every output with an exact reference, and finds
// any change to inputs, padding and guard bytes.
#include "test/preload/anywhere/dice.hpp"

namespace tunable::test {
namespace {

// Returns how many of the problems ran the plan. The real library refuses some, with or without the shim.
template <typename Choose>
int run_forced(int count, const Choose& choose, const std::string& numerics = "same") {
  const SearchingPlace place;
  std::optional<Host> current;
  int ran = 0;
  for (int i = 0; i < count; ++i) {
    // Each call reads the statistics, which grow with every problem.
    if (i % 25 == 0)
      current.emplace(place, Environment{{"TUNABLE_TUNING", "0"}, {"TUNABLE_NUMERICS", numerics}});
    Host& host = *current;
    const auto [problem, plan] = choose();
    INFO(problem << ": " << plan);
    if (host.observe("gemm" + problem).status != 0) continue;
    host.force(problem, plan);
    ran += host.gemm(problem).reason == "winner" ? 1 : 0;
  }
  return ran;
}

}  // namespace

TEST_CASE("random restagings of random problems are exact and stay inside their operands") {
  if (lacks_gpu()) return;
  Dice dice(1);
  CHECK(run_forced(200, [&] { return std::pair{dice.any_problem(), dice.restaging()}; }) >= 160);
}

TEST_CASE("interleaved plans for random problems are exact and stay inside their operands") {
  if (lacks_gpu()) return;
  Dice dice(2);
  const auto choose = [&] {
    return std::pair{dice.interleavable_problem(),
                     "Interleaved grain=" + dice.one_of({"16", "32", "64", "128"})};
  };
  CHECK(run_forced(40, choose) >= 32);
}

TEST_CASE("direct plans for random problems are exact and stay inside their operands") {
  if (lacks_gpu()) return;
  Dice dice(4);
  CHECK(run_forced(300, [&] { return std::pair{dice.thin_problem(), dice.direct_plan()}; }) >= 220);
}

TEST_CASE("direct plans for random GEMVs and pointer arrays are exact and stay inside their operands") {
  if (lacks_gpu()) return;
  Dice dice(6);
  CHECK(run_forced(150, [&] { return std::pair{dice.unstrided_problem(), dice.direct_plan()}; }) >= 120);
}

TEST_CASE("buffered plans for random problems are exact and stay inside their operands") {
  if (lacks_gpu()) return;
  Dice dice(10);
  CHECK(run_forced(100, [&] {
          return std::pair{dice.any_problem(), dice.buffered_plan({"4x4", "4x4", "16x16", "32x32"})};
        }) >= 35);
  CHECK(run_forced(150, [&] {
          return std::pair{dice.thin_problem(), dice.buffered_plan({"1x1", "1x4", "4x1", "4x4"})};
        }) >= 100);
  const auto scaling_an_input = [&] {
    return std::pair{dice.thin_problem(),
                     "Buffered outputs=4x4 rows=32 columns=16 matrices=2 depth=8 parts=1 alpha_on=" +
                         dice.one_of({"a", "b"})};
  };
  CHECK(run_forced(60, scaling_an_input) >= 12);
  const auto in_halves = [&] { return dice.fed_problem({"bf16", "fp16"}, {"NN", "NT", "TN", "TT"}, 100); };
  CHECK(run_forced(40, [&] { return std::pair{in_halves(), dice.buffered_plan({"16x16", "32x32"})}; }) >= 20);
}

TEST_CASE("skinny plans for random problems are exact and stay inside their operands") {
  if (lacks_gpu()) return;
  Dice dice(11);
  const auto choose = [&] {
    return std::pair{
        dice.fed_problem({"bf16", "bf16", "fp16", "tf32", "e4m3"}, {"TN", "TN", "NN", "NT", "TT"}, 200),
        dice.skinny_plan()};
  };
  CHECK(run_forced(120, choose) >= 80);
}

TEST_CASE("streamed plans for random problems are exact and stay inside their operands") {
  if (lacks_gpu()) return;
  Dice dice(12);
  const auto choose = [&] {
    const bool is_smallest = dice.below(2) == 0;
    return std::pair{dice.fed_problem({"bf16", "fp16", "e4m3"}, {"TN"}, 100, 8),
                     dice.streamed_plan(is_smallest)};
  };
  CHECK(run_forced(60, choose) >= 45);
}

TEST_CASE("wide plans for random problems are exact and stay inside their operands") {
  if (lacks_gpu()) return;
  Dice dice(13);
  // Under an SM count target, each block has several tiles.
  const auto problem = [&] {
    return dice.fed_problem({"bf16", "fp16"}, {"NN", "NT", "TN", "TT"}, 600) +
           dice.one_of({"", " sm_target=2"});
  };
  CHECK(run_forced(40, [&] { return std::pair{problem(), dice.wide_plan()}; }) >= 28);
  CHECK(run_forced(60, [&] {
          return std::pair{dice.any_problem(), "Copied inputs=both with " + dice.wide_plan()};
        }) >= 15);
  // Where k runs along its lines, the input that has D's lines may be misaligned.
  const auto shifted = [&] {
    const int n = 8 + dice.below(300), k = 8 + dice.below(200), ldb = k + dice.below(3);
    return dice.fed_problem({"bf16", "fp16"}, {"NN"}, 300) +
           " ldd=700 stride_d=220001 stride_a=0 n=" + std::to_string(n) + " k=" + std::to_string(k) +
           " ldb=" + std::to_string(ldb) + " stride_b=" + std::to_string(ldb * n) +
           " offset_b=" + std::to_string(2 * dice.below(8)) + dice.one_of({"", " op=TN lda=208"});
  };
  CHECK(run_forced(40, [&] {
          return std::pair{shifted(), dice.one_of({dice.wide_plan(), "Wide columns=64 sharers=1"})};
        }) >= 24);
}

TEST_CASE("emulated plans for random problems are exact and stay inside their operands") {
  if (lacks_gpu()) return;
  Dice dice(14);
  const auto choose = [&] {
    return std::pair{dice.emulable_problem() + dice.one_of({"", "", "", " sm_target=2"}),
                     dice.emulated_plan()};
  };
  CHECK(run_forced(80, choose, "emulate") >= 50);
}

TEST_CASE("split plans for random problems are exact and stay inside their operands") {
  if (lacks_gpu()) return;
  Dice dice(7);
  const auto choose = [&] {
    return std::pair{dice.thin_problem(true), "Split parts=" + dice.one_of({"3", "4", "7", "20", "300"})};
  };
  CHECK(run_forced(100, choose) >= 80);
}

TEST_CASE("transposed plans for random problems are exact and stay inside their operands") {
  if (lacks_gpu()) return;
  Dice dice(8);
  const auto plan = [&] { return "Transposed inputs=" + dice.one_of({"a", "b", "both"}); };
  CHECK(run_forced(60, [&] { return std::pair{dice.any_problem(), plan()}; }) >= 48);
  CHECK(run_forced(30, [&] { return std::pair{dice.integer_problem(), plan()}; }) >= 10);
  CHECK(run_forced(60, [&] { return std::pair{dice.thin_problem(), plan()}; }) >= 36);
}

TEST_CASE("symmetric plans for random problems are exact and stay inside their operands") {
  if (lacks_gpu()) return;
  Dice dice(9);
  const auto choose = [&] {
    return std::pair{dice.symmetric_problem(), "Symmetric levels=" + dice.one_of({"1", "2", "3", "4"})};
  };
  CHECK(run_forced(40, choose) >= 32);
  // Two matrices, or a C, make no symmetric result.
  for (const char* other : {"", " b_is_a=1 beta=1", " b_is_a=1 epilogue=bias"})
    CHECK(run_forced(1, [&] {
            return std::pair{std::string(" m=128 n=128") + other, "Symmetric levels=1"};
          }) == 0);
}

TEST_CASE("mended plans for random problems are exact and stay inside their operands") {
  if (lacks_gpu()) return;
  Dice dice(15);
  const auto choose = [&] {
    return std::pair{dice.thin_problem(), dice.mending() + " with " + dice.direct_plan()};
  };
  CHECK(run_forced(100, choose) >= 12);
}

TEST_CASE("folded plans for random problems are exact and stay inside their operands") {
  if (lacks_gpu()) return;
  Dice dice(5);
  CHECK(run_forced(60, [&] { return dice.foldable_problem_and_plan(); }) >= 48);
  for (const std::string layout :
       {" op=NT n=1 stride_a=0", " op=NN m=1 stride_b=0 order=row", " op=TN m=5 stride_b=0 order=row"}) {
    const auto choose = [&] { return std::pair{" batch=7 suggestion=-1" + layout, "Folded batch=merged"}; };
    CHECK(run_forced(1, choose) == (contains(layout, "m=5") ? 0 : 1));
  }
}

TEST_CASE("the best searched plan for random problems is exact and stays inside its operands") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  const std::string restage = GENERATE("0", "1");
  // Under a cap on the SMs a plan replaces Default even where it is no faster.
  Host host(
      place,
      {{"TUNABLE_STREAMK_MAX_CUS", "100"}, {"TUNABLE_RESTAGE", restage}, {"TUNABLE_SEARCH", "heuristic"}});
  Dice dice(3);
  int ran = 0;
  for (int i = 0; i < 30; ++i) {
    const std::string problem = dice.any_problem();
    INFO(problem);
    host.api("disable");
    const bool is_refused = host.observe("gemm" + problem).status != 0;
    host.api("enable 1");
    if (!is_refused) ran += host.settle(problem).reason == "winner" ? 1 : 0;
  }
  CHECK(ran >= 20);
}

}  // namespace tunable::test
