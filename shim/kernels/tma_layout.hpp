// How TMA brings an input into shared memory, in the layouts that `wgmma` reads.
#pragma once

#include <cuda.h>

#include "shim/kernels/thread.hpp"

namespace tunable::kernels {

// k comes in blocks of 128 bytes, and a stage holds one or more of them for some rows of the input.
//
// Where k runs along the input's lines, a block is one line of 128 bytes for each row, and one box brings a
// whole stage. Otherwise a box is 64 rows wide, with one line for each k of the stage.
//
// A map of blocks can't make its last one shorter than the others. So all of them are longer by what is left
// of k, and a last stage fetches that excess from the last whole block, followed by zeros.
struct TmaLayout {
  static constexpr std::uint32_t line_bytes = 128, slice_rows = 64, slice_bytes = slice_rows * line_bytes;

  std::uint32_t runs_along_k;
  // What a step along the tensor map's four dimensions is, for the next stage's k and the next batch.
  std::uint32_t k_step, block_step, batch_step;
  std::uint32_t rest_k, rest_block;          // Where that last stage starts. Zeros if there is none.
  std::uint32_t boxes, box_rows, box_bytes;  // Of a stage.
  // In a stage: from a block of k to the next, and from 64 rows to the next.
  std::uint32_t block_pitch, slice_pitch;

  TUNABLE_ANYWHERE std::uint32_t bytes() const { return boxes * box_bytes; }
};

}  // namespace tunable::kernels
