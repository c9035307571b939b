#include "shim/problem/floor.hpp"

#include <cmath>

#include "shim/problem/geometry.hpp"
#include "test/catch.hpp"

using namespace tunable;

TEST_CASE("the peaks that follow from a GPU's attributes are near its data sheet's, and not under them") {
  // The sheets' dense TFLOP/s in fp16, fp32 and fp64, some of them at less than the highest clock.
  const auto [platform, sheet] = GENERATE(table<Platform, Peaks>({
      {{"V100", 70, 80, 0, {1530, 900, 2}}, {0, 125, 15.7, 7.8}},
      {{"T4", 75, 40, 0, {1590, 320, 32}}, {0, 65, 8.1, 0.25}},
      {{"A100", 80, 108, 0, {1410, 2039, 2}}, {0, 312, 19.5, 19.5}},
      {{"L4", 89, 58, 0, {2040, 300, 64}}, {0, 121, 30.3, 0.47}},
      {{"H100", 90, 132, 0, {1980, 3352, 2}}, {0, 989, 67, 67}},
      {{"B200", 100, 148, 0, {1965, 7672, 2}}, {0, 2250, 75, 37}},
      {{"RTX 5090", 120, 170, 0, {2407, 1792, 64}}, {0, 419, 104.8, 1.64}},
  }));
  INFO(platform.gpu);
  const Peaks peaks = peaks_of(platform).value_or(Peaks{});
  for (const double Peaks::*rate : {&Peaks::half, &Peaks::single, &Peaks::twice}) {
    CHECK(peaks.*rate > 0.99 * sheet.*rate);
    CHECK(peaks.*rate < 1.09 * sheet.*rate);
  }
}

TEST_CASE("Default doesn't beat an H100's floor") {
  const Platform h100{"H100", 90, 132, 0, {1980, 3352, 2}};
  const auto floor_us = [&](std::int64_t m, std::int64_t n, std::int64_t k) {
    return practical_floor_us(
        tight_signature(DataType::bf16, Transpose::transposed, Transpose::none, m, n, k), h100);
  };
  CHECK(floor_us(8192, 8192, 8192) < 1378);  // 798 TFLOP/s.
  CHECK(floor_us(8192, 8192, 8192) > 0.96 * 1378);
  CHECK(floor_us(152064, 1, 3584) < 346);
}
