// Synchronisation on sm_90: dependent launch, named barriers, clusters and mbarriers.
#pragma once

#include "shim/kernels/product.hpp"

namespace tunable::kernels {

// The kernel before may still be writing any operand, so nothing but prefetches into L2 may come before this.
// The kernel after is let in only then, so that it never overlaps the one before.
TUNABLE_DEVICE void grid_dependency_sync() {
  asm volatile("griddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;" ::: "memory");
}

// True for one thread of the warp.
TUNABLE_DEVICE bool elect_one() {
  std::uint32_t elected;
  asm volatile("{.reg .pred p; elect.sync _|p, -1; selp.u32 %0, 1, 0, p;}" : "=r"(elected));
  return elected != 0;
}

// Every warp of a warpgroup calls these, to move registers from the producers to the consumers.
template <int Registers>
TUNABLE_DEVICE void setmaxnreg_decrease() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}
template <int Registers>
TUNABLE_DEVICE void setmaxnreg_increase() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

// For some of the block's warps.
TUNABLE_DEVICE void named_barrier_sync(int name, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(name), "r"(threads) : "memory");
}
TUNABLE_DEVICE void named_barrier_arrive(int name, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(name), "r"(threads) : "memory");
}

TUNABLE_DEVICE void cluster_arrive_relaxed() { asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory"); }
TUNABLE_DEVICE void cluster_wait() { asm volatile("barrier.cluster.wait;" ::: "memory"); }
TUNABLE_DEVICE void cluster_sync() {
  asm volatile("barrier.cluster.arrive;\n\tbarrier.cluster.wait;" ::: "memory");
}

// The same place in the shared memory of another block of the cluster.
TUNABLE_DEVICE std::uint32_t map_shared_rank(std::uint32_t address, std::uint32_t rank) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

// Between ordinary stores to shared memory and their use by `wgmma` or TMA.
TUNABLE_DEVICE void fence_proxy_async() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// After the last `Mbarrier::init`, and before the threads synchronise.
TUNABLE_DEVICE void fence_mbarrier_init() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

// Counts arrivals, and the bytes of asynchronous copies.
struct Mbarrier {
  std::uint32_t address;

  TUNABLE_DEVICE void init(std::uint32_t arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals) : "memory");
  }
  TUNABLE_DEVICE void arrive() const {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory");
  }
  // Once this thread's copies so far are complete.
  TUNABLE_DEVICE void arrive_after_cp_async() const {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(address) : "memory");
  }
  TUNABLE_DEVICE void arrive_in(std::uint32_t rank) const {
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(map_shared_rank(address, rank))
                 : "memory");
  }
  TUNABLE_DEVICE void arrive_expect_tx(std::uint32_t bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes)
                 : "memory");
  }
  // A new barrier lets a wait for the odd phase pass.
  TUNABLE_DEVICE void wait(std::uint32_t parity) const {
    asm volatile(
        "{.reg .pred p;\n\tagain: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1;\n\t@!p bra again;}" ::
            "r"(address),
        "r"(parity)
        : "memory");
  }
};

}  // namespace tunable::kernels
