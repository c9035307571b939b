#pragma once

#include "shim/kernels/scheduler.hpp"

namespace tunable::kernels {

// A block computes one tile, and its warps share k.
struct Streamed {
  static constexpr std::uint32_t most_warps = 16;
  static constexpr std::uint32_t load_bytes = 64;  // What one load of a warp covers of each row.

  RasterOrder order;
  std::uint32_t rows;   // At most the kernel's.
  std::uint32_t ahead;  // Bytes of each row that a block prefetches while the kernel before is running.
  Product product;
};

// ROW(type, Element, rows, columns, loads): the kernel "tunable_streamed_<type>_<rows>x<columns>_<loads>".
#define TUNABLE_STREAMED_TILES(ROW, type, Element) \
  ROW(type, Element, 8, 8, 2)                      \
  ROW(type, Element, 8, 8, 4)                      \
  ROW(type, Element, 8, 8, 6)                      \
  ROW(type, Element, 8, 8, 8)                      \
  ROW(type, Element, 16, 8, 2)                     \
  ROW(type, Element, 16, 8, 4)                     \
  ROW(type, Element, 16, 16, 2)                    \
  ROW(type, Element, 16, 16, 4)
#define TUNABLE_STREAMED_KERNELS(ROW)       \
  TUNABLE_STREAMED_TILES(ROW, fp16, __half) \
  TUNABLE_STREAMED_TILES(ROW, bf16, __nv_bfloat16) TUNABLE_STREAMED_TILES(ROW, e4m3, __nv_fp8_e4m3)

}  // namespace tunable::kernels
