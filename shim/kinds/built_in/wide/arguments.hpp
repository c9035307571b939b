#pragma once

#include "shim/kernels/scheduler.hpp"
#include "shim/kernels/tma_layout.hpp"

namespace tunable::kernels {

// Each block works through many tiles of 128 rows. D's lines run along v. The blocks of a cluster take tiles
// that lie side by side along u, which `order` counts as one, and load their common Y together.
//
// X is shifted if k runs along its lines and those are misaligned. Every eighth line is then aligned alike,
// so each such set has a tensor map that starts a little before its first line, and a warp that moves its
// values into place.
struct Wide {
  static constexpr std::uint32_t rows = 128, threads = 384, most_stages = 6;
  static constexpr std::uint32_t sets = 8, shifted_line = TmaLayout::line_bytes + 16;

  CUtensorMap x_maps[sets], y_map;
  std::uint32_t x_bytes, stage_bytes;
  std::uint32_t lines_apart;  // Between the matrices of a shifted X.
  BandedOrder order;
  Divider sharers;
  std::uint32_t stages, chunks;
  TmaLayout x, y;
  Product product;
};

// A finished tile waits in shared memory, behind the stages.
TUNABLE_ANYWHERE constexpr std::uint32_t finished_pitch(std::uint32_t columns) { return 2 * columns + 16; }

// ROW(type, Element, columns, x): the kernel "tunable_wide_<type>_<columns>_<x>".
#define TUNABLE_WIDE_WIDTHS(ROW, type, Element, x) \
  ROW(type, Element, 64, x) ROW(type, Element, 128, x) ROW(type, Element, 192, x) ROW(type, Element, 256, x)
#define TUNABLE_WIDE_TYPE(ROW, type, Element) \
  TUNABLE_WIDE_WIDTHS(ROW, type, Element, aligned) TUNABLE_WIDE_WIDTHS(ROW, type, Element, shifted)
#define TUNABLE_WIDE_KERNELS(ROW) \
  TUNABLE_WIDE_TYPE(ROW, fp16, __half) TUNABLE_WIDE_TYPE(ROW, bf16, __nv_bfloat16)

}  // namespace tunable::kernels
