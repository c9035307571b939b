// The host's side of a `kernels::TmaLayout`.
#pragma once

#include "shim/kernels/tma_layout.hpp"
#include "shim/kinds/built_in/product.hpp"

namespace tunable {

constexpr std::int64_t prefetched_bytes = 4 * mib;  // What memory delivers while a launch is under way.

// Of an image of sm_90a kernels.
inline bool can_offer(const Image& image, const Resources& resources) {
  return resources.capability == hopper && image.is_built();
}

// Whether every line of the input starts on a multiple of 16 bytes.
bool has_aligned_lines(const Signature& signature, Matrix input);
bool runs_along_k(const Signature& signature, Matrix input);

// Whether TMA can load an input, or both, in a layout that `wgmma` takes for its type.
bool suits_tma(const Signature& signature, Matrix input);
bool suits_tma(const Signature& signature);
// Whether it can load a misaligned 16-bit input as eight sets of lines. See `kernels::Wide`.
bool can_be_shifted(const Signature& signature, Matrix input);

// Blocks of k, the last of which may be short.
std::int64_t blocks_of_k(const Signature& signature);
bool has_whole_blocks(const Signature& signature);
// A short block can follow stages of several only where k runs along both inputs' lines. It then has a stage
// of its own.
std::int64_t most_blocks_in_a_stage(const Signature& signature);
std::int64_t stages_of_k(const Signature& signature, std::int64_t depth);

// Of a kernel that waits for the one before by itself.
CUresult launch_early(const Kernel& kernel, const void* call, unsigned blocks, const Arguments& arguments);

class TmaInput {
 public:
  // `rows` is a multiple of 8. An input that two blocks share comes in two boxes or more, and has a multiple
  // of 16.
  TmaInput(const Signature& signature, Matrix input, std::int64_t rows, std::int64_t depth,
           bool is_shared = false);

  const kernels::TmaLayout& layout() const { return layout_; }
  CUresult map(const Driver& driver, std::uint64_t address, CUtensorMap& map) const;

 private:
  kernels::TmaLayout layout_;
  TiledTensor tensor_;
};

// For a kernel whose `call` has a `product` that is bound already, and a map for each input.
template <typename Call>
Launch launch_with_maps(const Kernel& kernel, Call& call, const TmaInput& x, const TmaInput& y,
                        unsigned blocks, const Arguments& arguments) {
  CUresult result = x.map(kernel.driver(), call.product.x.address, call.x_map);
  if (result == CUDA_SUCCESS) result = y.map(kernel.driver(), call.product.y.address, call.y_map);
  if (result == CUDA_SUCCESS) result = launch_early(kernel, &call, blocks, arguments);
  return launch_of(result);
}

}  // namespace tunable
