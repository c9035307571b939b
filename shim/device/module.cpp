#include "shim/device/module.hpp"

#include <algorithm>

namespace tunable {
namespace {

constexpr CUresult lasting_refusals[] = {CUDA_ERROR_NO_BINARY_FOR_GPU,
                                         CUDA_ERROR_INVALID_IMAGE,
                                         CUDA_ERROR_INVALID_PTX,
                                         CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
                                         CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
                                         CUDA_ERROR_JIT_COMPILATION_DISABLED};

void check_load(const Driver& driver, CUresult result) {
  if (std::ranges::count(lasting_refusals, result) != 0)
    throw ImageRefused(result, "this GPU or driver can't load the shim's kernels");
  driver.check(result, "loading the shim's kernels");
}

}  // namespace

CUmodule load_image(const Driver& driver, const Image& image) {
  if (!image.is_built()) throw ImageRefused(CUDA_ERROR_NO_BINARY_FOR_GPU, "the build left these kernels out");
  CUmodule module = nullptr;
  CUresult result = driver.cuModuleLoadData(&module, image.machine_code);
  // A driver older than the toolkit refuses its machine code, and so does a GPU that the build didn't know.
  if (result != CUDA_SUCCESS && *image.portable_code != 0)
    result = driver.cuModuleLoadData(&module, image.portable_code);
  check_load(driver, result);
  return module;
}

CUfunction load_function(const Driver& driver, CUmodule module, const char* name, int most_shared_bytes) {
  CUfunction function = nullptr;
  check_load(driver, driver.cuModuleGetFunction(&function, module, name));
  int fixed = 0;
  driver.check(driver.cuFuncGetAttribute(&fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function),
               "asking about a kernel");
  driver.check(driver.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                         most_shared_bytes - fixed),
               "giving a kernel its shared memory");
  return function;
}

CUresult Kernel::launch(const void* arguments, unsigned blocks, CUstream stream, bool starts_early) const {
  void* parameters[] = {const_cast<void*>(arguments)};
  std::array<CUlaunchAttribute, 2> attributes{};
  CUlaunchConfig config{blocks, 1, 1, shape_.threads, 1, 1, shape_.shared_bytes, stream, attributes.data(),
                        0};
  const auto add = [&](CUlaunchAttributeID id) -> CUlaunchAttributeValue& {
    attributes[config.numAttrs].id = id;
    return attributes[config.numAttrs++].value;
  };
  if (shape_.cluster > 1) add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {shape_.cluster, 1, 1};
  if (starts_early)
    add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION).programmaticStreamSerializationAllowed = 1;
  return driver_.cuLaunchKernelEx(&config, function_, parameters, nullptr);
}

CUresult make_tensor_map(const Driver& driver, const TiledTensor& tensor, std::uint64_t address,
                         CUtensorMap& map) {
  constexpr cuuint32_t every_element[] = {1, 1, 1, 1};
  return driver.cuTensorMapEncodeTiled(
      &map, tensor.type, tensor.sizes.size(), reinterpret_cast<void*>(address), tensor.sizes.data(),
      tensor.steps.data(), tensor.box.data(), every_element, CU_TENSOR_MAP_INTERLEAVE_NONE, tensor.swizzle,
      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

}  // namespace tunable
