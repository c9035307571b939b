#pragma once

#include "shim/kernels/divider.hpp"
#include "shim/kernels/product.hpp"

namespace tunable::kernels {

// A block's share of an operand, in shared memory. It moves as runs of adjacent bytes: a line, a matrix or
// the whole box. Each element's address there equals that in global memory modulo 16, so every run moves in
// aligned pieces of 16 bytes, however the operand is aligned.
struct Box {
  std::uint32_t offset;       // Of its room, in a stage.
  std::uint32_t i, j, batch;  // Bytes for each step of an index.
  // Bytes from a run to the next, in the operand and here. Runs that are lines repeat for each matrix.
  std::int64_t run_step;
  std::uint32_t run_pitch;
  Divider threads_of_a_run;
  std::uint32_t runs_at_a_time;
  bool runs_along_i, joins_lines, joins_matrices;
  bool has_aligned_lines;
};

// An item is a box of D with one part of k. A block works through its items' k in steps of `depth`, while it
// loads the steps that follow. Items are numbered along u, along v, through the batch and by part.
//
// A box is cut into tiles. Each belongs to a thread, or with tensor cores to a warp. If k takes several
// steps, or is shared, then no thread has more than one tile. Adjacent threads can share k, and so can groups
// of warps.
struct Buffered {
  static constexpr std::uint32_t blocks_on_an_sm = 2;
  static constexpr std::uint32_t sums_exchanged = 4;  // At a time, by each thread that shares k across warps.

  Product product;
  Box x, y, d;
  std::uint32_t rows, columns, matrices, depth;     // Of a box.
  Divider steps, boxes_u, boxes_v, boxes_in_batch;  // The first are an item's.
  Divider tiles_fast, tiles_slow;                   // Along u and v, or else along v and u.
  bool v_is_fast;
  bool scales_x, scales_y;  // By a complex alpha, in the sums' place.
  std::uint32_t items, tiles, lane_bits, group_bits;
  std::uint32_t stages, stage_bytes, exchange;  // The last is an offset in shared memory, as is D's.
  std::uint32_t part_k, parts;
  std::uint64_t partial;  // See `partial_index`.
};

// ROW(type, Element, tile along u, tile along v): the kernel "tunable_buffered_<type>_<u>x<v>".
#define TUNABLE_BUFFERED_PLAIN(ROW, type, Element) \
  ROW(type, Element, 1, 1) ROW(type, Element, 1, 4) ROW(type, Element, 4, 1) ROW(type, Element, 4, 4)
#define TUNABLE_BUFFERED_HALF(ROW, type, Element) \
  TUNABLE_BUFFERED_PLAIN(ROW, type, Element) ROW(type, Element, 16, 16) ROW(type, Element, 32, 32)
#define TUNABLE_BUFFERED_KERNELS(ROW) TUNABLE_EVERY_TYPE(TUNABLE_BUFFERED_HALF, TUNABLE_BUFFERED_PLAIN, ROW)

}  // namespace tunable::kernels
