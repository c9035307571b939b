// Asynchronous copies into shared memory whose bytes an mbarrier counts: TMA, and stores within a cluster.
#pragma once

#include <cuda.h>

#include "shim/kernels/ptx/sync.cuh"

namespace tunable::kernels {

TUNABLE_DEVICE void prefetch_tensor_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
}

// One box, multicast to the first `blocks` of the cluster if those are several.
//
// No load asks to leave L2 first. That wins any timing which cycles through copies of the weights, since what
// other loads left there then stays, and a model has no such luck.
TUNABLE_DEVICE void tma_load(std::uint32_t to, const CUtensorMap& map, uint4 at, Mbarrier full,
                             std::uint32_t blocks = 1) {
#define TUNABLE_LOAD(suffix, mask)                                                                  \
  asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes" suffix \
               " [%0], [%1, {%2, %3, %4, %5}], [%6]" mask ";" ::"r"(to),                            \
               "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w), "r"(full.address),            \
               "h"(static_cast<std::uint16_t>((1U << blocks) - 1))                                  \
               : "memory")
  if (blocks > 1) {
    TUNABLE_LOAD(".multicast::cluster", ", %7");
  } else {
    TUNABLE_LOAD("", "");
  }
#undef TUNABLE_LOAD
}

// Adjacent bytes.
TUNABLE_DEVICE void tma_load(std::uint32_t to, std::uint64_t from, std::uint32_t bytes, Mbarrier full) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(to),
      "l"(from), "r"(bytes), "r"(full.address)
      : "memory");
}

// Four floats. The address and the barrier are another block's.
TUNABLE_DEVICE void st_async(std::uint32_t to, const float* values, std::uint32_t barrier) {
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [%0], {%1, %2, %3, %4}, [%5];" ::"r"(
          to),
      "f"(values[0]), "f"(values[1]), "f"(values[2]), "f"(values[3]), "r"(barrier)
      : "memory");
}

}  // namespace tunable::kernels
