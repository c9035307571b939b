#pragma once

#include <array>
#include <cstdint>

#include "shim/device/driver.hpp"
#include "shim/kernels/image.hpp"

namespace tunable {

// The GPU or its driver can't run an image, and never will in this process.
class ImageRefused : public CudaError {
 public:
  using CudaError::CudaError;
};

// Into the current context. Throws ImageRefused, or another CudaError for a cause that may pass.
CUmodule load_image(const Driver& driver, const Image& image);
// Likewise. Its launches may have up to `most_shared_bytes`, which is the GPU's limit for a block.
CUfunction load_function(const Driver& driver, CUmodule module, const char* name, int most_shared_bytes);

// What every launch of a kernel has in common.
struct KernelShape {
  unsigned threads = 0;
  unsigned shared_bytes = 0;  // Dynamic shared memory.
  unsigned cluster = 1;       // Blocks in a cluster.
};

// A loaded kernel. It takes one struct of arguments, which may hold tensor maps.
class Kernel {
 public:
  Kernel(const Driver& driver, CUfunction function, const KernelShape& shape)
      : driver_(driver), function_(function), shape_(shape) {}

  // `blocks` is a multiple of the cluster's. A kernel that `starts_early` waits for the one before by
  // itself.
  CUresult launch(const void* arguments, unsigned blocks, CUstream stream, bool starts_early = false) const;

  const Driver& driver() const { return driver_; }

 private:
  const Driver& driver_;
  CUfunction function_;
  KernelShape shape_;
};

// Four dimensions in device memory, and the box of them that a kernel fetches at a time.
struct TiledTensor {
  CUtensorMapDataType type;
  std::array<cuuint64_t, 4> sizes;  // In elements.
  std::array<cuuint64_t, 3> steps;  // In bytes, of all but the first.
  std::array<cuuint32_t, 4> box;
  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE;
};

// Works on the host alone, so it is safe in a capture. What lies outside the tensor reads as zeros.
CUresult make_tensor_map(const Driver& driver, const TiledTensor& tensor, std::uint64_t address,
                         CUtensorMap& map);

}  // namespace tunable
