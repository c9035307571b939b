// Adds up a tile whose k the blocks of a cluster share, without any workspace.
//
// The tile is cut into fragments, each `Count` sums for every thread of a warp. Fragments are dealt to the
// blocks in turn. Their owner is sent every block's sums, and adds them in the order of k.
#pragma once

#include "shim/kernels/ptx/memory.cuh"
#include "shim/kernels/ptx/tma.cuh"
#include "shim/kernels/scheduler.hpp"

namespace tunable::kernels {

template <int Count>
class ClusterReduction {
 public:
  // The inbox, of `inbox_bytes`, is [slot][block][Count / 4][lane].
  TUNABLE_DEVICE ClusterReduction(const Scheduler& scheduler, std::uint64_t& barrier, std::uint32_t inbox,
                                  std::uint32_t fragments)
      : parts_(scheduler.cluster),
        part_(scheduler.rank),
        delivered_{shared_address(&barrier)},
        inbox_(inbox + threadIdx.x % 32 * sizeof(float4)),
        slots_(parts_.quotient(fragments + parts_.divisor - 1 - part_)) {}

  // By one thread, before a barrier of the whole cluster.
  TUNABLE_DEVICE void init() const {
    delivered_.init(1);
    if (parts_.divisor > 1) delivered_.arrive_expect_tx(slots_ * parts_.divisor * fragment_bytes);
  }

  TUNABLE_DEVICE void send(std::uint32_t fragment, const float* sums) const {
    const std::uint32_t owner = parts_.take_from(fragment),
                        to = map_shared_rank(address(fragment, part_), owner);
    UNROLLED(i, Count / 4) st_async(to + 512 * i, sums + 4 * i, map_shared_rank(delivered_.address, owner));
  }

  // This block's fragments have the slots from 0. It mustn't leave before some thread has waited for them.
  TUNABLE_DEVICE std::uint32_t slots() const { return slots_; }
  TUNABLE_DEVICE void wait() const { delivered_.wait(0); }

  // Returns the slot's fragment.
  TUNABLE_DEVICE std::uint32_t add(std::uint32_t slot, float (&total)[Count]) const {
    // A small fragment has the loads of all its parts in flight at once.
    constexpr bool is_small = Count == 4;
    UNROLLED(i, Count) total[i] = 0;
#pragma unroll(is_small ? largest_cluster : 1)
    for (std::uint32_t part = 0; part < (is_small ? largest_cluster : parts_.divisor); ++part) {
#pragma unroll
      for (int i = 0; i < Count; i += 4) {
        const float4 sent =
            part < parts_.divisor ? in_shared_memory<float4>(address(slot, part) + 128 * i) : float4{};
        total[i] += sent.x, total[i + 1] += sent.y, total[i + 2] += sent.z, total[i + 3] += sent.w;
      }
    }
    return slot * parts_.divisor + part_;
  }

 private:
  static constexpr std::uint32_t fragment_bytes = inbox_bytes(1, Count, 1);

  TUNABLE_DEVICE std::uint32_t address(std::uint32_t slot, std::uint32_t part) const {
    return inbox_ + (slot * parts_.divisor + part) * fragment_bytes;
  }

  const Divider& parts_;
  const std::uint32_t part_;
  const Mbarrier delivered_;
  const std::uint32_t inbox_, slots_;
};

}  // namespace tunable::kernels
