#include <algorithm>
#include <cmath>
#include <random>
#include <set>
#include <tuple>
#include <vector>

#include "shim/kernels/patterns.hpp"
#include "test/catch.hpp"

using namespace tunable;
using namespace tunable::kernels;

namespace {

View random_view(std::mt19937& random, DataType type) {
  const auto up_to = [&](unsigned most) { return static_cast<std::int64_t>(random() % most + 1); };
  View view{.width = up_to(70),
            .lines = up_to(9),
            .batches = up_to(3),
            .element_bytes = static_cast<std::int32_t>(bytes_of(type)),
            .type = type,
            .u_runs_along = random() % 2 == 0};
  if (random() % 2 == 0) {
    view.uplo = random() % 2 == 0 ? Uplo::lower : Uplo::upper;
    view.lines = view.width;
  }
  view.ld = view.width + up_to(3) - 1;
  view.stride = view.ld * view.lines + up_to(3) - 1;
  return view;
}

template <typename Work>
void on_one_block(const Work& work) {
  for (std::uint32_t thread = 0; thread < block_size; ++thread) work(Thread{0, thread, 1});
}

}  // namespace

TEST_CASE("the threads of a sweep visit each element once") {
  std::mt19937 random(GENERATE(range(0U, 100U)));
  const View view = random_view(random, DataType::f16);
  const auto tuple_of = [](const Element& at) { return std::tuple(at.u, at.v, at.batch, at.offset); };
  std::set<decltype(tuple_of({}))> all;
  for (std::int64_t index = 0; index < view.elements(); ++index) all.insert(tuple_of(view.element(index)));

  std::multiset<decltype(tuple_of({}))> visited;
  on_one_block([&](Thread thread) {
    view.for_each(thread, [&](const Element& at) { visited.insert(tuple_of(at)); });
  });
  CHECK(std::ranges::equal(visited, all));
}

TEST_CASE("a fill stores its pattern's values, whichever loop it takes") {
  const DataType type = GENERATE(DataType::bf16, DataType::f16, DataType::f32, DataType::f64);
  const auto kind =
      static_cast<Pattern::Kind>(GENERATE(range(0, static_cast<int>(Pattern::Kind::mirrored_negated) + 1)));
  const bool is_twin = GENERATE(false, true);
  std::mt19937 random(static_cast<unsigned>(kind));
  View view = random_view(random, type);
  std::vector<double> memory(view.span_bytes() / sizeof(double) + 1);
  view.address = reinterpret_cast<std::uint64_t>(memory.data());
  const Pattern pattern{.kind = kind,
                        .scale = {-2},
                        .seed = 5,
                        .is_twin = is_twin,
                        .mirror = 8,
                        .orders = 4,
                        .factor = {3, 4, 2}};
  on_one_block([&](Thread thread) { run(Fill{view, pattern}, thread); });

  std::int64_t wrong = 0;
  for (std::int64_t index = 0; index < view.elements(); ++index) {
    const Element at = view.element(index);
    double room = 0;
    const auto address = reinterpret_cast<std::uint64_t>(&room);
    save(address, type, pattern.at(at.u, at.v, at.batch));
    const double found = load(view.address + at.offset, type).real;
    wrong += (kind == Pattern::Kind::erased ? std::isnan(found) : found == load(address, type).real) ? 0 : 1;
  }
  CHECK(wrong == 0);
}
