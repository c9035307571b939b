// Dependent launch, clusters, barriers and rings of stages: the skeleton of the sm_90a kernels.
#pragma once

#include "shim/kernels/warp.cuh"

namespace tunable::kernels {

// The kernel before may still be writing any operand, so nothing but prefetches into L2 may come before this.
// The kernel after is let in only then, so that it never overlaps the one before.
__device__ __forceinline__ void follow_previous_kernel() {
  asm volatile("griddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;" ::: "memory");
}

// Threads 0 to `threads` - 1 share the work.
__device__ __forceinline__ void prefetch_lines(std::uint64_t address, std::int64_t pitch, std::uint32_t lines,
                                               std::uint32_t bytes, std::uint32_t threads) {
#pragma unroll 1
  for (std::uint32_t line = threadIdx.x / 8; line < lines; line += threads / 8) {
#pragma unroll 1
    for (std::uint32_t at = threadIdx.x % 8 * 128; at < bytes; at += 8 * 128)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(address + line * pitch + at));
  }
}

__device__ __forceinline__ bool is_elected() {
  std::uint32_t elected;
  asm volatile("{.reg .pred p; elect.sync _|p, -1; selp.u32 %0, 1, 0, p;}" : "=r"(elected));
  return elected != 0;
}

// A barrier for some of the block's warps.
__device__ __forceinline__ void meet(int name, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(name), "r"(threads) : "memory");
}

// Counts as having come to such a barrier, without waiting.
__device__ __forceinline__ void let_pass(int name, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(name), "r"(threads) : "memory");
}

__device__ __forceinline__ void meet_cluster() {
  asm volatile("barrier.cluster.arrive;\n\tbarrier.cluster.wait;" ::: "memory");
}

// The same place in the shared memory of another block of the cluster.
__device__ __forceinline__ std::uint32_t in_block(std::uint32_t rank, std::uint32_t address) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

// Stores four 8 x 8 matrices of 16-bit values. Each eight threads give the addresses of one's rows.
__device__ __forceinline__ void store_fragments(std::uint32_t row_address, uint4 pairs) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row_address),
               "r"(pairs.x), "r"(pairs.y), "r"(pairs.z), "r"(pairs.w)
               : "memory");
}

// Every warp of a warpgroup calls these, to move registers from the warps that load to those that multiply.
template <int Registers>
__device__ __forceinline__ void keep_only() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}
template <int Registers>
__device__ __forceinline__ void take_up_to() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

// Counts arrivals, and the bytes of asynchronous copies.
struct Barrier {
  std::uint32_t address;

  __device__ __forceinline__ void set_up(std::uint32_t arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals) : "memory");
  }
  // After the last `set_up`, and before the threads meet.
  static __device__ __forceinline__ void publish() {
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  __device__ __forceinline__ void arrive() const {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory");
  }
  __device__ __forceinline__ void arrive_in(std::uint32_t rank) const {
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(in_block(rank, address)) : "memory");
  }
  __device__ __forceinline__ void arrive_expecting(std::uint32_t bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes)
                 : "memory");
  }
  // A new barrier lets a wait for the odd phase pass.
  __device__ __forceinline__ void wait(std::uint32_t parity) const {
    asm volatile(
        "{.reg .pred p;\n\tagain: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1;\n\t@!p bra again;}" ::
            "r"(address),
        "r"(parity)
        : "memory");
  }
};

// One thread's place in a ring of buffers that some warps fill and others use up.
class Ring {
 public:
  // `barriers` has two for each stage.
  __device__ __forceinline__ Ring(std::uint64_t* barriers, std::uint32_t stages)
      : barriers_(shared_address(barriers)), stages_(stages) {}

  // By one warp.
  __device__ __forceinline__ void set_up(std::uint32_t fillers, std::uint32_t users) const {
    if (const std::uint32_t lane = threadIdx.x % 32; lane < 2 * stages_)
      Barrier{barriers_ + 8 * lane}.set_up(lane % 2 == 0 ? fillers : users);
  }

  __device__ __forceinline__ std::uint32_t stage() const { return stage_; }
  __device__ __forceinline__ Barrier full() const { return {barriers_ + 16 * stage_}; }
  __device__ __forceinline__ Barrier empty() const { return {barriers_ + 16 * stage_ + 8}; }
  __device__ __forceinline__ void wait_until_full() const { full().wait(lap_); }
  __device__ __forceinline__ void wait_until_empty() const { empty().wait(lap_ ^ 1); }
  __device__ __forceinline__ void advance() {
    if (++stage_ == stages_) stage_ = 0, lap_ ^= 1;
  }

 private:
  std::uint32_t barriers_, stages_, stage_ = 0, lap_ = 0;
};

}  // namespace tunable::kernels
