#include "shim/kernels/ptx/warp.cuh"
#include "shim/kinds/built_in/direct/kernel.hpp"

namespace tunable::kernels {

// The first thread of each `warps` gets the sums of their first threads, added in order.
template <typename Tile>
TUNABLE_DEVICE void add_warps(Tile& tile, unsigned warps) {
  __shared__ Tile shares[block_size / 32];
  const unsigned warp = threadIdx.x / 32;
  if (threadIdx.x % 32 == 0) shares[warp] = tile;
  __syncthreads();
#pragma unroll 1
  for (unsigned other = 1; other < warps && (threadIdx.x & (32 * warps - 1)) == 0; ++other)
    tile.add(shares[warp + other]);
  __syncthreads();
}

template <typename Kernel>
TUNABLE_DEVICE void run(const Direct& call) {
  const unsigned lanes = 1U << call.lane_bits, lane = threadIdx.x & (lanes - 1);
  const unsigned per_block = block_size >> call.lane_bits;
  // A block's threads go round together, so that all of them are there for each shuffle.
  for (unsigned first = blockIdx.x * per_block; first < call.items; first += gridDim.x * per_block) {
    const unsigned number = first + (threadIdx.x >> call.lane_bits);
    const auto item = Kernel::item_of(call, min(number, call.items - 1));
    auto tile = Kernel::accumulate(call, item, lane);
    for (unsigned apart = min(lanes, 32U) / 2; apart > 0; apart /= 2) {
      for (auto& row : tile.sums) {
        for (auto& sum : row) sum = sum + shuffle_xor(sum, apart);
      }
    }
    if (lanes > 32) add_warps(tile, lanes / 32);
    if (lane == 0 && number < call.items) Kernel::store(call, item, tile);
  }
}

#define ROW(type, Element, u, v) \
  TUNABLE_KERNEL(direct_##type##_##u##x##v, Direct, block_size) { run<DirectKernel<Element, u, v>>(call); }
TUNABLE_DIRECT_KERNELS(ROW)

}  // namespace tunable::kernels
