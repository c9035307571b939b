#include <cstdio>

#include "shim/plan/plan_text.hpp"
#include "shim/problem/geometry.hpp"
#include "shim/trials/offline.hpp"
#include "test/catch.hpp"

using namespace tunable;

TEST_CASE("On an H100 the verifier rejects the split-K kernel that drops the end of k") {
  std::optional<OfflineGpu> gpu;
  try {
    gpu.emplace(0);
  } catch (const std::runtime_error&) {
    return void(std::puts("skipped: no GPU"));
  }
  const Platform platform = gpu->device().platform;
  if (platform.capability != 90 || platform.cublas_lt != 130100) {
    return void(std::puts("skipped: the wrong kernel is known only in cuBLAS 13.1.0 on Hopper"));
  }
  Signature signature = tight_signature(DataType::f16, Transpose::none, Transpose::none, 768, 8, 3080);
  signature.c.type = signature.d.type = DataType::f32;
  const Settings settings;
  const std::unique_ptr<Trials> trials = gpu->open_trials(signature, settings);
  CHECK(trials->fault_of(Plan{}).empty());

  int rejected = 0, passed = 0;
  for (int variant = 0; variant < 13 * 4; ++variant) {
    Algorithm algorithm{66, 10, 35, variant / 4, variant % 4, 16, reduction_in_compute_type};
    if (!trials->inspect(Plan::of(algorithm))) continue;
    const std::string fault = trials->fault_of(Plan::of(algorithm));
    if (!fault.empty() && rejected++ == 0)
      std::printf("rejected %s: %s\n", to_text(Plan::of(algorithm)).c_str(), fault.c_str());
    algorithm.splitk = 1;
    algorithm.reduction = 0;
    if (trials->inspect(Plan::of(algorithm))) passed += trials->fault_of(Plan::of(algorithm)).empty() ? 1 : 0;
  }
  CHECK(rejected > 0);
  CHECK(passed >= rejected);
}
