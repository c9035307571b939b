#include <algorithm>
#include <cmath>

#include "shim/problem/floor.hpp"
#include "shim/problem/geometry.hpp"
#include "shim/tuning/payback.hpp"
#include "shim/tuning/search_cost.hpp"
#include "shim/tuning/search_forecast.hpp"
#include "test/catch.hpp"
#include "test/unit/tuning/landscape.hpp"

namespace tunable::test {
namespace {

constexpr std::int32_t tile_64x64 = 15, tile_128x128 = 20, tile_128x256 = 23;

SearchProblem h100_problem(std::int64_t m, std::int64_t n, std::int64_t k) {
  return {tight_signature(DataType::bf16, Transpose::transposed, Transpose::none, m, n, k),
          {"H100", 90, 132, 130100}};
}

// Two families of six unsplit algorithms and their split forms, whose times owe nothing to any model.
Landscape small_landscape(unsigned seed) {
  Landscape landscape;
  landscape.problem = h100_problem(256, 256, 96);
  std::mt19937 random(seed);
  for (const int id : {21, 66}) {
    for (const int tile : {tile_64x64, tile_128x128, tile_128x256}) {
      for (const int custom : {0, 9}) {
        for (const int split : {1, 2, 3}) {
          const Algorithm algorithm{id, tile, 7, id == 66 ? 2 : 0, custom, split, split > 1 ? 2 : 0};
          landscape.add(algorithm, 10 + static_cast<double>(random() % 1000),
                        custom == 0 && split == 1 && id == 21 ? tile : 0);
        }
      }
    }
  }
  return landscape;
}

// A landscape as settings narrow it.
struct Narrowed : Catalog {
  Narrowed(Landscape& whole, std::function<bool(const Algorithm&)> allows)
      : whole(whole), allows(std::move(allows)), listed(whole.families()) {}
  std::vector<Algorithm> suggestions() override { return {}; }
  std::vector<AlgorithmFamily> families() override { return listed; }
  bool accepts(const Algorithm& algorithm) override { return whole.accepts(algorithm) && allows(algorithm); }

  Landscape& whole;
  std::function<bool(const Algorithm&)> allows;
  std::vector<AlgorithmFamily> listed;
};

bool anything(const Algorithm&) { return true; }

bool keeps_promises(const Replay& timer, Catalog& catalog) {
  return std::set(timer.asked.begin(), timer.asked.end()).size() == timer.asked.size() &&
         std::ranges::all_of(timer.asked, [&](const Algorithm& asked) { return catalog.accepts(asked); });
}

// The geometric mean of the recorded landscapes' shortfalls.
double replay_all(const std::function<double(Landscape&)>& shortfall_of) {
  REQUIRE(recorded_landscapes().size() == 18);
  double sum = 0;
  for (Landscape& landscape : recorded_landscapes()) sum += std::log(shortfall_of(landscape));
  return std::exp(sum / 18);
}

TEST_CASE("the guided search ends near the best recorded row") {
  const double noise = GENERATE(0.0, 0.02);
  CHECK(replay_all([&](Landscape& landscape) {
          INFO(landscape.name);
          Replay timer(landscape, noise);
          search(Search::guided, landscape.problem, landscape, timer);
          const Signature& signature = landscape.problem.signature;
          const bool plain = bytes_of(signature.a.type) >= 4 && signature.compute != ComputeType::tf32;
          CHECK(timer.asked.size() <= (plain ? 100U : 300U));
          CHECK(timer.kernels() <= 50);
          CHECK(keeps_promises(timer, landscape));
          return timer.shortfall(noise > 0 ? 10 : 1);
        }) < 1.015);
}

TEST_CASE("a guided search that is cut short has had its best ideas first") {
  const auto shortfall_after_30 = [](Search strategy) {
    return replay_all([&](Landscape& landscape) {
      Replay timer(landscape);
      timer.limit = 30;
      search(strategy, landscape.problem, landscape, timer);
      CHECK(timer.asked.size() <= 30);
      return timer.shortfall();
    });
  };
  CHECK(shortfall_after_30(Search::heuristic) > 1.05);
  CHECK(shortfall_after_30(Search::guided) < 1.025);
}

TEST_CASE("the quick pass loads few kernels and ends near the best recorded row") {
  const double noise = GENERATE(0.0, 0.02);
  std::size_t kernels = 0;
  const double shortfall = replay_all([&](Landscape& landscape) {
    INFO(landscape.name);
    const double default_us = landscape.times_us.at(landscape.suggestions().front());
    SearchProblem problem = landscape.problem;
    problem.quick_guesses =
        quick_guesses({default_us, practical_floor_us(problem.signature, problem.platform)});
    if (problem.quick_guesses == 0) return default_us / landscape.best_us;
    Replay timer(landscape, noise);
    search(Search::automatic, problem, landscape, timer);
    CHECK(timer.asked.size() <= 32);
    CHECK(keeps_promises(timer, landscape));
    kernels += timer.kernels();
    return timer.shortfall(10);
  });
  CHECK(shortfall < 1.02);
  CHECK(kernels < 18 * 16);
}

TEST_CASE("the quick pass lists no other family where the library suggests its persistent one") {
  Landscape& landscape = *std::ranges::find(recorded_landscapes(), "llama8b-qkv-1", &Landscape::name);
  SearchProblem problem = landscape.problem;
  problem.quick_guesses = 24;
  Replay timer(landscape);
  landscape.checks = 0;
  search(Search::automatic, problem, landscape, timer);
  CHECK(landscape.checks < 1500);
  CHECK(std::ranges::count(timer.asked, Algorithm::persistent_family, &Algorithm::id) ==
        std::ssize(timer.asked));
}

TEST_CASE("the heuristic search asks about the suggestions, in order") {
  Landscape landscape = small_landscape(1);
  Replay timer(landscape);
  search(Search::heuristic, landscape.problem, landscape, timer);
  CHECK(timer.asked == landscape.suggestions());
}

TEST_CASE("the best of a small catalog is found without suggestions, wherever it is") {
  const Search strategy = GENERATE(Search::guided, Search::brute_force);
  for (unsigned seed = 0; seed < 10; ++seed) {
    Landscape landscape = small_landscape(seed);
    Narrowed catalog(landscape, anything);
    Replay timer(landscape);
    search(strategy, landscape.problem, catalog, timer);
    CHECK(timer.shortfall() == 1);
    CHECK(keeps_promises(timer, catalog));
  }
}

TEST_CASE("brute force asks about every unsplit algorithm and varies each") {
  Landscape& landscape = *std::ranges::find(recorded_landscapes(), "deepbench-g", &Landscape::name);
  Replay timer(landscape);
  search(Search::brute_force, landscape.problem, landscape, timer);
  const std::set asked(timer.asked.begin(), timer.asked.end());
  CHECK(std::ranges::all_of(landscape.times_us, [&](const auto& row) { return asked.contains(row.first); }));
  CHECK(keeps_promises(timer, landscape));
}

TEST_CASE("searches keep to a dictated split count") {
  const Search strategy = GENERATE(Search::heuristic, Search::guided, Search::brute_force);
  Landscape landscape = small_landscape(1);
  landscape.problem.fixed_split = [](const Algorithm& unsplit) { return unsplit.tile == tile_64x64 ? 2 : 5; };
  Replay timer(landscape);
  search(strategy, landscape.problem, landscape, timer);
  CHECK(timer.asked.size() == (strategy == Search::heuristic ? 3U : 12U));
  for (const Algorithm& asked : timer.asked) {
    CHECK(asked.splitk == (asked.tile == tile_64x64 ? 2 : 5));
    CHECK(asked.reduction == reduction_in_compute_type);
  }
}

TEST_CASE("searches work when only split algorithms are allowed, or only named values") {
  const Search strategy = GENERATE(Search::guided, Search::brute_force);
  const bool named = GENERATE(false, true);
  Landscape landscape = small_landscape(1);
  Narrowed catalog(landscape,
                   [&](const Algorithm& one) { return named ? one.splitk == 11 : one.divides_k(); });
  if (named) {
    for (AlgorithmFamily& family : catalog.listed) family.only_splits = {11};
  }
  Replay timer(landscape);
  search(strategy, landscape.problem, catalog, timer);
  CHECK(timer.asked.size() == (named ? 12U : 24U));
}

TEST_CASE("a family with vast capabilities and nothing valid costs few checks") {
  Landscape landscape = small_landscape(1);
  Narrowed catalog(landscape, anything);
  AlgorithmFamily barren{.id = 67, .stages = {35, 36}, .custom_max = 200, .can_split = true};
  for (int tile = 1; tile < 630; ++tile) barren.tiles.push_back(tile);
  catalog.listed.insert(catalog.listed.begin(), barren);
  Replay timer(landscape);
  search(Search::guided, landscape.problem, catalog, timer);
  CHECK(landscape.checks < 10000);
  CHECK(timer.shortfall() == 1);
}

TEST_CASE("an empty catalog, or no time, ends a search at once") {
  const Search strategy = GENERATE(Search::heuristic, Search::guided, Search::brute_force);
  Landscape empty, landscape = small_landscape(1);
  empty.problem = landscape.problem;
  Replay timer(landscape);
  search(strategy, empty.problem, empty, timer);
  timer.limit = 0;
  search(strategy, landscape.problem, landscape, timer);
  CHECK(timer.asked.empty());
  CHECK(landscape.checks < 100);
}

TEST_CASE("estimates know of waves, tile efficiency and idle multiprocessors") {
  const auto cycles = [](std::int64_t m, std::int64_t n, std::int64_t k, int tile, int cluster, int split) {
    return estimate_cycles(h100_problem(m, n, k), {.tile = tile, .cluster = cluster, .splitk = split}, true);
  };
  CHECK(cycles(4096, 4096, 4096, tile_128x256, 3, 1) < 0.7 * cycles(4096, 4096, 4096, tile_64x64, 3, 1));
  CHECK(cycles(4096, 4096, 4096, tile_128x256, 3, 1) < 0.9 * cycles(4096, 4096, 4096, tile_128x256, 3, 2));
  CHECK(cycles(256, 256, 65536, tile_64x64, 2, 8) < 0.5 * cycles(256, 256, 65536, tile_64x64, 2, 1));
  // 128 blocks are one wave, but two in clusters of four.
  CHECK(cycles(2048, 2048, 8192, tile_128x256, 6, 1) > 1.5 * cycles(2048, 2048, 8192, tile_128x256, 3, 1));
}

}  // namespace
}  // namespace tunable::test
