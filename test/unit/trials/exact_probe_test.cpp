#include "shim/trials/exact_probe.hpp"

#include "shim/problem/geometry.hpp"
#include "test/catch.hpp"

using namespace tunable;
using kernels::Factor;

TEST_CASE("An exact probe's answer is the sum of its terms at any k") {
  const std::int64_t k = GENERATE(std::int64_t{77}, Factor::lap, 9 * Factor::lap + 77);
  const DataType type = GENERATE(DataType::f32, DataType::bf16);
  const ExactProbe probe(tight_signature(type, Transpose::none, Transpose::none, 4, 2, k), {}, 1);
  const Factor &a = probe.check().a, &b = probe.check().b;
  double sum = 0;
  for (std::int64_t at = 0; at < k; ++at) sum += (a.at(3, at, 0) * b.at(1, at, 0)).real;
  CHECK(sum == (a.unit(3, 0) * b.unit(1, 0)).real * probe.dots()[3 * Factor::classes + 1]);
}
