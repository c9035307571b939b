#include <dlfcn.h>

#include <cstdio>

#include "shim/cublas/lt_catalog.hpp"
#include "shim/kinds/executable.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/problem/geometry.hpp"
#include "shim/trials/offline.hpp"
#include "shim/tuning/search_state.hpp"
#include "test/catch.hpp"

using namespace tunable;

namespace {

// The shim's own table has none of these. cuda.h turns each name into that of its newest form.
#define NAME_OF(function) #function
#define DRIVER(function) \
  reinterpret_cast<decltype(&function)>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), NAME_OF(function)))

// Of the launches that a plan makes. They are captured and never run, so any address will do.
unsigned widest_grid(const OfflineGpu& gpu, const Executable& plan) {
  const float one = 1, zero = 0;
  void* somewhere = pointer_to(mib);
  CUstream stream = gpu.gpu().trial_stream();
  CUgraph graph = nullptr;
  REQUIRE(DRIVER(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_RELAXED) == CUDA_SUCCESS);
  plan.run(gpu.handle(), {&one, &zero, somewhere, somewhere, somewhere, somewhere, {}, somewhere, 0, stream},
           nullptr);
  REQUIRE(DRIVER(cuStreamEndCapture)(stream, &graph) == CUDA_SUCCESS);
  std::array<CUgraphNode, 8> nodes{};
  std::size_t count = nodes.size();
  REQUIRE(DRIVER(cuGraphGetNodes)(graph, nodes.data(), &count) == CUDA_SUCCESS);
  unsigned widest = 0;
  for (std::size_t i = 0; i < count; ++i) {
    CUDA_KERNEL_NODE_PARAMS launch{};
    if (DRIVER(cuGraphKernelNodeGetParams)(nodes[i], &launch) == CUDA_SUCCESS)
      widest = std::max(widest, launch.gridDimX * launch.gridDimY * launch.gridDimZ);
  }
  DRIVER(cuGraphDestroy)(graph);
  return widest;
}

// The algorithms that a guided search asks about.
struct Asked final : AlgorithmTimer {
  std::optional<double> time(const Algorithm& algorithm) override {
    all.push_back(algorithm);
    return 10 + static_cast<double>(all.size() * 7 % 5);
  }
  bool spent() override { return false; }

  std::vector<Algorithm> all;
};

}  // namespace

TEST_CASE("On a GPU every algorithm that the rules allow under an SM count target keeps to it") {
  std::optional<OfflineGpu> gpu;
  try {
    gpu.emplace(0);
  } catch (const std::runtime_error&) {
    return void(std::puts("skipped: no GPU"));
  }
  struct Size {
    std::int64_t m, n, k, batch;
  };
  const Settings settings;
  const Platform platform = gpu->device().platform;
  int allowed = 0;
  for (const DataType type : {DataType::bf16, DataType::f32}) {
    for (const auto [m, n, k, batch] : {Size{4096, 4096, 4096, 1},
                                        {768, 8, 16384, 1},
                                        {128, 256, 8192, 1},
                                        {256, 64, 512, 3},
                                        {2048, 1, 2048, 1}}) {
      Signature signature = tight_signature(type, Transpose::transposed, Transpose::none, m, n, k, batch);
      signature.sm_target = 50;
      const Rules rules(settings, signature, platform);
      LtCatalog catalog(gpu->lt(), gpu->handle(), signature, settings.max_workspace, true);
      Asked asked;
      search(Search::guided, {signature, platform, {}}, catalog, asked);
      for (const Algorithm& algorithm : asked.all) {
        const auto prepared =
            prepare_plan({{gpu->gpu(), gpu->lt(), gpu->handle()}, signature, Plan::of(algorithm), rules})
                .plan;
        if (!prepared) continue;
        ++allowed;
        INFO(info(type).name << " " << m << " " << n << " " << k << ": " << to_text(Plan::of(algorithm)));
        CHECK(widest_grid(*gpu, static_cast<const Executable&>(*prepared)) <= 50);
      }
    }
  }
  CHECK(allowed > 100);
}
