// Stages of shared memory that producers fill and consumers use up, in turn.
#pragma once

#include "shim/kernels/ptx/memory.cuh"
#include "shim/kernels/ptx/sync.cuh"

namespace tunable::kernels {

// One thread's place among the stages, which goes from 0 to `end` in steps, and round again.
struct Ring {
  std::uint32_t step, end, place = 0, phase = 0;

  TUNABLE_DEVICE void advance() {
    if ((place += step) == end) place = 0, phase ^= 1;
  }
};

// A ring whose stages each have two mbarriers, `full` and `empty`. Each thread has a copy of its own.
class Pipeline {
 public:
  TUNABLE_DEVICE Pipeline(std::uint64_t* barriers, std::uint32_t stages, std::uint32_t address = 0,
                          std::uint32_t stage_bytes = 0)
      : barriers_(shared_address(barriers)), address_(address), stage_bytes_(stage_bytes), ring_{1, stages} {}

  // By one warp. The arguments count arrivals.
  TUNABLE_DEVICE void init(std::uint32_t producers, std::uint32_t consumers) const {
    if (const std::uint32_t lane = threadIdx.x % 32; lane < 2 * ring_.end)
      Mbarrier{barriers_ + 8 * lane}.init(lane % 2 == 0 ? producers : consumers);
  }

  TUNABLE_DEVICE std::uint32_t stage() const { return address_ + ring_.place * stage_bytes_; }
  TUNABLE_DEVICE std::uint32_t end_of_stages() const { return address_ + ring_.end * stage_bytes_; }
  TUNABLE_DEVICE Mbarrier empty() const { return {barriers_ + 16 * ring_.place + 8}; }
  TUNABLE_DEVICE void consumer_wait() const { full().wait(ring_.phase); }
  TUNABLE_DEVICE void advance() { ring_.advance(); }

  // By each of the threads that fill a stage with stores of their own, in `store(stage)`.
  template <typename Store>
  TUNABLE_DEVICE void produce(Store store) {
    empty().wait(ring_.phase ^ 1);
    store(stage());
    full().arrive();
    advance();
  }

  // By one thread, which starts TMA in `load(stage, chunk, full)`. In the first lap it needn't wait.
  template <typename Load>
  TUNABLE_DEVICE void produce_by_tma(std::uint32_t first_chunk, std::uint32_t end, Load load,
                                     bool waits = true) {
#pragma unroll 1
    for (std::uint32_t chunk = first_chunk; chunk < end; ++chunk, advance()) {
      const std::uint32_t to = stage();
      if (waits) empty().wait(ring_.phase ^ 1);
      full().arrive_expect_tx(stage_bytes_);
      load(to, chunk, full());
    }
  }

  // By each of the threads that start a stage's `cp.async` in `load(stage, chunk)`.
  template <typename Load>
  TUNABLE_DEVICE void produce_by_cp_async(std::uint32_t first_chunk, std::uint32_t end, Load load) {
#pragma unroll 1
    for (std::uint32_t chunk = first_chunk; chunk < end; ++chunk, advance()) {
      empty().wait(ring_.phase ^ 1);
      load(stage(), chunk);
      full().arrive_after_cp_async();
    }
  }

 private:
  TUNABLE_DEVICE Mbarrier full() const { return {barriers_ + 16 * ring_.place}; }

  std::uint32_t barriers_, address_, stage_bytes_;
  Ring ring_;
};

}  // namespace tunable::kernels
