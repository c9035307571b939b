// The mainloops of warps that multiply what a producer brings through a pipeline.
#pragma once

#include "shim/kernels/pipeline.cuh"
#include "shim/kernels/ptx/tma.cuh"
#include "shim/kernels/ptx/wgmma.cuh"
#include "shim/kernels/tma_layout.hpp"

namespace tunable::kernels {

// Brings the stage `chunk` of some rows to `to`. The blocks of a cluster of `sharers` each load some of the
// boxes for all of them.
TUNABLE_DEVICE void load_stage(const CUtensorMap& map, const TmaLayout& layout, std::uint32_t to,
                               std::uint32_t row, std::uint32_t chunk, std::uint32_t batch, Mbarrier full,
                               std::uint32_t rank = 0, std::uint32_t sharers = 1) {
  std::uint32_t box = rank;
#pragma unroll 1
  do {
    const std::uint32_t k = chunk * layout.k_step, first = row + box * layout.box_rows;
    tma_load(to + box * layout.box_bytes, map,
             {layout.runs_along_k ? k : first, layout.runs_along_k ? first : k, chunk * layout.block_step,
              batch * layout.batch_step},
             full, sharers);
  } while ((box += sharers) < layout.boxes);
}

// Brings the stage that holds what is left of k after the whole blocks.
TUNABLE_DEVICE void load_rest(const CUtensorMap& map, const TmaLayout& layout, std::uint32_t to,
                              std::uint32_t row, std::uint32_t batch, Mbarrier full) {
  tma_load(to, map, {layout.rest_k, row, layout.rest_block, batch * layout.batch_step}, full);
}

// How a stage's products reach the sums.
enum class Accumulation {
  direct,      // By the tensor cores. A stage has one block of k.
  overlapped,  // Likewise, but a stage is released once the next has begun, so there are two or more.
  promoted,    // Tensor cores add with few bits, or truncate. They get one block, and FADD adds the blocks.
};

// For a pipeline that counts one arrival for each warp of its own block.
struct ReleaseByWarp {
  TUNABLE_DEVICE void operator()(Mbarrier empty) const {
    if (threadIdx.x % 32 == 0) empty.arrive();
  }
};

// For one that counts the warps of all the blocks that share its loads.
struct ReleaseInCluster {
  std::uint32_t sharers;

  TUNABLE_DEVICE void operator()(Mbarrier empty) const {
    __syncwarp();
    if (const std::uint32_t lane = threadIdx.x % 32; lane < sharers) empty.arrive_in(lane);
  }
};

// No block may leave while another still signals it. Without a cluster the barrier would be the block's own,
// which all threads must reach by the same instruction.
TUNABLE_DEVICE void leave_cluster(std::uint32_t sharers) {
  if (sharers > 1) cluster_sync();
}

// For a warp that loads each stage into registers, in `multiply(stage, chunk)`. The pipeline counts an
// arrival for each thread, since racecheck doesn't accept one lane's for the loads of the others.
template <typename Multiply>
TUNABLE_DEVICE void mainloop_in_registers(Pipeline& pipeline, std::uint32_t first_chunk, std::uint32_t end,
                                          Multiply multiply) {
#pragma unroll 1
  for (std::uint32_t chunk = first_chunk; chunk < end; ++chunk, pipeline.advance()) {
    pipeline.consumer_wait();
    multiply(pipeline.stage(), chunk);
    pipeline.empty().arrive();
  }
}

// For `wgmma`. Adds the pipeline's chunks from `first_chunk` to `end` to the sums. Each has `depth` blocks of
// k. `prepare(stage, chunk)` runs before the stage is full. Each `issue(into, adds)` starts and commits the
// products of its next block. `release(empty)` hands a stage back.
template <Accumulation How, int Count, typename Prepare, typename Issue, typename Release>
TUNABLE_DEVICE void mainloop_sm90(float (&sums)[Count], Pipeline& pipeline, std::uint32_t first_chunk,
                                  std::uint32_t end, std::uint32_t depth, Prepare prepare, Issue issue,
                                  Release release) {
  Mbarrier previous{};
#pragma unroll 1
  for (std::uint32_t chunk = first_chunk; chunk < end; ++chunk, pipeline.advance()) {
    prepare(pipeline.stage(), chunk);
    pipeline.consumer_wait();
    if constexpr (How == Accumulation::promoted) {
      const auto add_blocks = [&]<int Blocks>() {
        float parts[Blocks][Count];
        UNROLLED(block, Blocks) issue(parts[block], false);
        UNROLLED(block, Blocks) {
          wgmma_wait(parts[block]);
          UNROLLED(i, Count) sums[i] += parts[block][i];
        }
      };
      constexpr int at_a_time = Count <= 16 ? 4 : Count <= 32 ? 2 : 1;
      std::uint32_t left = depth;
#pragma unroll 1
      for (; left >= at_a_time; left -= at_a_time) add_blocks.template operator()<at_a_time>();
#pragma unroll 1
      for (; left > 0; --left) add_blocks.template operator()<1>();
      release(pipeline.empty());
    } else if constexpr (How == Accumulation::overlapped) {
      issue(sums, true);
      wgmma_wait_for_all_but_one();
      if (chunk > first_chunk) release(previous);
      previous = pipeline.empty();
#pragma unroll 1
      for (std::uint32_t block = 1; block < depth; ++block) issue(sums, true);
    } else {
      issue(sums, true);
      wgmma_wait(sums);
      release(pipeline.empty());
    }
  }
  // Nothing waits for the last stage of a pipeline that is used once.
  if constexpr (How == Accumulation::overlapped) wgmma_wait(sums);
}

// What a descriptor moves by for 32 bytes of k. An input is transposed if k counts its lines.
template <bool IsTransposed>
constexpr std::uint32_t descriptor_step = IsTransposed ? TmaLayout::line_bytes : 2;

// The mainloop for stages that hold X and then Y, each as its layout says. `group` counts warpgroups.
template <Inputs Types, Accumulation How, bool SameLayout = false, int Count, typename Release>
TUNABLE_DEVICE void multiply_stages(float (&sums)[Count], Pipeline& pipeline, const TmaLayout& x_layout,
                                    const TmaLayout& y_layout, std::uint32_t group, std::uint32_t chunks,
                                    std::uint32_t depth, Release release) {
  const auto run = [&]<bool TransX, bool TransY>(std::bool_constant<TransX>,
                                                 std::bool_constant<TransY>) TUNABLE_INLINE {
    const std::uint32_t x_offset = group * x_layout.slice_pitch, y_offset = x_layout.bytes();
    std::uint64_t x, y;
    const auto prepare = [&](std::uint32_t stage, std::uint32_t /*chunk*/) {
      x = wgmma_descriptor(stage + x_offset);
      y = wgmma_descriptor(stage + y_offset, TransY ? y_layout.slice_pitch : 16);
    };
    const auto issue = [&](float(&into)[Count], bool adds) TUNABLE_INLINE {
      wgmma_fence();
      UNROLLED(step, 4) {
        wgmma<Types, 2 * Count, TransX, TransY>(into, x + step * descriptor_step<TransX>,
                                                y + step * descriptor_step<TransY>, adds || step > 0);
      }
      wgmma_commit();
      x += x_layout.block_pitch / 16, y += y_layout.block_pitch / 16;
    };
    mainloop_sm90<How>(sums, pipeline, 0, chunks, depth, prepare, issue, release);
  };
  // Only 16-bit inputs can be transposed.
  constexpr std::false_type plain;
  constexpr std::bool_constant<Types <= Inputs::bf16> transposed;
  if (!transposed.value || (x_layout.runs_along_k && y_layout.runs_along_k)) return run(plain, plain);
  if constexpr (!SameLayout) {
    if (x_layout.runs_along_k) return run(plain, transposed);
    if (y_layout.runs_along_k) return run(transposed, plain);
  }
  run(transposed, transposed);
}

}  // namespace tunable::kernels
