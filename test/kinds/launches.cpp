#include <numeric>

#include "shim/device/resources.hpp"
#include "test/kinds/cluster_sum.hpp"
#include "test/kinds/test_gpu.hpp"

using namespace tunable;
using kernels::ClusterSum;

extern "C" const Image tunable_image_cluster_sum_sm_90a;

TEST_CASE("a launch can have a tensor map and a cluster and much shared memory") {
  Gpu& gpu = test::test_gpu().gpu();
  const Driver& driver = gpu.driver();
  CUstream stream = gpu.trial_stream();
  constexpr std::size_t lines = 1000, pitch = sizeof(int) * ClusterSum::width;  // The last box overhangs.
  std::vector<int> matrix(lines * ClusterSum::width);
  for (std::size_t i = 0; i < matrix.size(); ++i) matrix[i] = static_cast<int>(i % 101);
  std::array<int, 2> sums{};
  const DeviceMemory input(driver, gpu.trial_pool(), stream, lines * pitch),
      output(driver, gpu.trial_pool(), stream, sizeof sums);
  REQUIRE(driver.cuMemcpyHtoDAsync(input.address(), matrix.data(), lines * pitch, stream) == CUDA_SUCCESS);

  ClusterSum arguments{{}, input.address(), lines, output.address()};
  TiledTensor tensor{CU_TENSOR_MAP_DATA_TYPE_INT32,
                     {ClusterSum::width, lines, 1, 1},
                     {pitch, pitch, pitch},
                     {ClusterSum::width, ClusterSum::box_lines, 1, 1}};
  REQUIRE(make_tensor_map(driver, tensor, input.address(), arguments.map) == CUDA_SUCCESS);
  const Kernel kernel =
      gpu.kernel(tunable_image_cluster_sum_sm_90a, "tunable_cluster_sum", {128, ClusterSum::box_bytes, 2});
  REQUIRE(kernel.launch(&arguments, 4, stream) == CUDA_SUCCESS);
  REQUIRE(driver.cuMemcpyDtoHAsync(sums.data(), output.address(), sizeof sums, stream) == CUDA_SUCCESS);
  REQUIRE(driver.cuStreamSynchronize(stream) == CUDA_SUCCESS);
  const auto middle = matrix.begin() + std::ptrdiff_t{2} * ClusterSum::box_lines * ClusterSum::width;
  CHECK(sums == std::array{std::reduce(matrix.begin(), middle), std::reduce(middle, matrix.end())});

  CHECK(kernel.launch(&arguments, 3, stream) != CUDA_SUCCESS);
  tensor.steps[0] += sizeof(int);
  CHECK(make_tensor_map(driver, tensor, input.address(), arguments.map) != CUDA_SUCCESS);
}
