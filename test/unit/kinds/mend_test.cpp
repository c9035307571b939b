#include <complex>
#include <random>

#include "shim/kinds/rewrites/mended/kernel.hpp"
#include "test/catch.hpp"

using namespace tunable::kernels;

namespace {

using Value = std::complex<double>;
constexpr double infinity = std::numeric_limits<double>::infinity();

// Two 3 x 2 products with a k of 4, of which the second is the rest. Every element of D starts as NaN.
struct Batch {
  Batch(Scaled scaled, Scaled in_rest) {
    std::mt19937 dice(1);
    for (std::vector<Value>* all : {&x, &y, &c}) {
      for (Value& value : *all) value = {1.0 + dice() % 5, 1.0 + dice() % 5};
    }
    const auto strided = [](const std::vector<Value>& all, std::int64_t rows) {
      constexpr std::int64_t bytes = sizeof(Value);
      return Strided{reinterpret_cast<std::uint64_t>(all.data()), bytes, rows * bytes,
                     std::ssize(all) / 2 * bytes};
    };
    mend = {{{.x = strided(x, 3),
              .y = strided(y, 2),
              .k = 4,
              .d = strided(d, 3),
              .alpha = {1},
              .c = strided(c, 3)},
             Divider::by(3),
             Divider::by(2),
             12,
             1,
             scaled,
             in_rest}};
  }

  void launch() const {
    for (std::uint32_t thread = 0; thread < block_size; ++thread) run(mend, {0, thread, 1});
  }

  std::vector<Value> x = std::vector<Value>(24), y = std::vector<Value>(16), c = std::vector<Value>(12),
                     d = std::vector<Value>(12, std::nan(""));
  Mend<double> mend;
};

}  // namespace

TEST_CASE("mending gives the product wherever alpha is applied, and leaves finite outputs alone") {
  const Scaled scaled = GENERATE(Scaled::sums, Scaled::x, Scaled::y);
  Batch batch(scaled, scaled);
  batch.mend.product.alpha = {2, -1};
  batch.mend.product.beta = {0, 3};
  batch.mend.product.conjugates_x = true;
  batch.d[0] = 7;
  batch.d[1] = {0, -infinity};
  batch.launch();
  CHECK(batch.d[0] == Value{7});
  for (int at = 1; at < 12; ++at) {
    Value sum;
    for (int k = 0; k < 4; ++k)
      sum += std::conj(batch.x[at / 6 * 12 + k * 3 + at % 3]) * batch.y[at / 6 * 8 + k * 2 + at % 6 / 3];
    CHECK(batch.d[at] == Value{2, -1} * sum + Value{0, 3} * batch.c[at]);
  }
}

TEST_CASE("an Inf stays one only where alpha multiplies the other input") {
  const Scaled scaled = GENERATE(Scaled::sums, Scaled::x, Scaled::y);
  const Scaled in_rest = GENERATE(Scaled::sums, Scaled::x, Scaled::y);
  Batch batch(scaled, in_rest);
  batch.x[0] = batch.x[12] = infinity;
  batch.launch();
  CHECK((batch.d[0] == Value{infinity, infinity}) == (scaled == Scaled::y));
  CHECK((batch.d[6] == Value{infinity, infinity}) == (in_rest == Scaled::y));
}
