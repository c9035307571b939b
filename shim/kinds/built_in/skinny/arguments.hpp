#pragma once

#include "shim/kernels/scheduler.hpp"
#include "shim/kernels/tma_layout.hpp"

namespace tunable::kernels {

// A cluster computes one tile, and each of its blocks takes a part of k.
struct Skinny {
  static constexpr std::uint32_t most_rows = 128, most_columns = 128, most_stages = 15;

  CUtensorMap x_map, y_map;
  Divider parts;
  RasterOrder order;
  std::uint32_t rows, depth, stages, stage_bytes;
  std::uint32_t chunks;  // Stages' worth of k.
  std::uint32_t ahead;   // Values of k that a block prefetches while the kernel before is running.
  TmaLayout x, y;
  Product product;
};

// ROW(inputs, columns): the kernel "tunable_skinny_<inputs>_<columns>".
#define TUNABLE_SKINNY_WIDTHS(ROW, inputs) \
  ROW(inputs, 8) ROW(inputs, 16) ROW(inputs, 32) ROW(inputs, 64) ROW(inputs, 128)
#define TUNABLE_SKINNY_KERNELS(ROW)     \
  TUNABLE_SKINNY_WIDTHS(ROW, fp16)      \
  TUNABLE_SKINNY_WIDTHS(ROW, bf16)      \
  TUNABLE_SKINNY_WIDTHS(ROW, tf32)      \
  TUNABLE_SKINNY_WIDTHS(ROW, e4m3_e4m3) \
  TUNABLE_SKINNY_WIDTHS(ROW, e4m3_e5m2) \
  TUNABLE_SKINNY_WIDTHS(ROW, e5m2_e4m3)

}  // namespace tunable::kernels
