#pragma once

#include "shim/kernels/scheduler.hpp"

namespace tunable::kernels {

// A block has one small tile and one part of k, whose steps its warps take in turn. D's lines run along u.
struct Gathered {
  static constexpr std::uint32_t warps = 16, threads = 32 * warps;

  // The terms of one `mma.sync`.
  static TUNABLE_ANYWHERE constexpr int step_k(int element_bytes) { return element_bytes == 2 ? 16 : 8; }
  // Of a warp's sums in shared memory. The padding spreads it over all banks.
  static TUNABLE_ANYWHERE constexpr int line_bytes(int rows, int sum_bytes) { return rows * sum_bytes + 16; }

  Product product;
  RasterOrder order;  // Its batches count the parts too: [part][batch].
  Divider batches;
  std::uint32_t part_k;
  Strided partial;  // With several parts, their sums go here.
};

// ROW(type, Element, rows, columns): the kernel "tunable_gathered_<type>_<rows>x<columns>".
#define TUNABLE_GATHERED_TILES(ROW, type, Element) \
  ROW(type, Element, 16, 16) ROW(type, Element, 16, 32) ROW(type, Element, 32, 16) ROW(type, Element, 32, 32)
#define TUNABLE_GATHERED_KERNELS(ROW)              \
  TUNABLE_GATHERED_TILES(ROW, fp16, __half)        \
  TUNABLE_GATHERED_TILES(ROW, bf16, __nv_bfloat16) \
  TUNABLE_GATHERED_TILES(ROW, fp32, float) ROW(fp64, double, 16, 16)

}  // namespace tunable::kernels
