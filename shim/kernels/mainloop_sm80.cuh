// The mainloop of a block whose threads all load, with `cp.async`, and all multiply.
#pragma once

#include "shim/kernels/pipeline.cuh"

namespace tunable::kernels {

// Goes through `count` steps with two or three stages. `load(step, stage)` starts a step's copies, and
// `multiply(step, stage)` uses them. What `foresee(step)` leaves in shared memory is there for both.
template <typename Foresee, typename Load, typename Multiply>
TUNABLE_DEVICE void mainloop_sm80(std::uint32_t memory, std::uint32_t stages, std::uint32_t stage_bytes,
                                  std::uint32_t count, Foresee foresee, Load load, Multiply multiply) {
  Ring producer{stage_bytes, stages * stage_bytes}, consumer = producer;
  // The first turns only load.
#pragma unroll 1
  for (std::uint32_t turn = 0; turn + 1 < count + stages; ++turn) {
    foresee(turn);
    stages == 2 ? cp_async_wait<0>() : cp_async_wait<1>();
    __syncthreads();
    if (turn < count) load(turn, memory + producer.place);
    cp_async_commit();
    producer.advance();
    if (turn + 1 < stages) continue;
    multiply(turn + 1 - stages, memory + consumer.place);
    consumer.advance();
  }
}

}  // namespace tunable::kernels
