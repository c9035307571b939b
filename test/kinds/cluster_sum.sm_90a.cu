#include <cooperative_groups.h>

#include "test/kinds/cluster_sum.hpp"

using tunable::kernels::ClusterSum;

extern "C" __global__ void tunable_cluster_sum(const __grid_constant__ ClusterSum sum) {
  extern __shared__ __align__(128) int box[];
  __shared__ std::uint64_t arrival;
  __shared__ int total;
  const auto barrier = static_cast<unsigned>(__cvta_generic_to_shared(&arrival));
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier),
                 "r"(ClusterSum::box_bytes));
    asm volatile(
        "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, %2, 0, "
        "0}], "
        "[%3];" ::"r"(static_cast<unsigned>(__cvta_generic_to_shared(box))),
        "l"(&sum.map), "r"(blockIdx.x * ClusterSum::box_lines), "r"(barrier)
        : "memory");
    for (int has_arrived = 0; has_arrived == 0;) {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p; }"
                   : "=r"(has_arrived)
                   : "r"(barrier)
                   : "memory");
    }
    total = 0;
  }
  const auto cluster = cooperative_groups::this_cluster();
  cluster.sync();
  int own = 0;
  for (unsigned i = threadIdx.x; i < ClusterSum::box_bytes / sizeof(int); i += blockDim.x) own += box[i];
  atomicAdd(cluster.map_shared_rank(&total, 0), own);
  cluster.sync();
  if (threadIdx.x == 0 && cluster.block_rank() == 0) reinterpret_cast<int*>(sum.sums)[blockIdx.x / 2] = total;
}
