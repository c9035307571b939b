#pragma once

#include "shim/kernels/feed.hpp"
#include "shim/kernels/product.hpp"
#include "shim/kernels/tile_order.hpp"

namespace tunable::kernels {

// Each block works through many tiles of 128 rows. D's lines run along v. The blocks of a cluster take tiles
// that lie side by side along u, which `order` counts as one, and fetch their common Y together.
struct Wide {
  static constexpr std::uint32_t rows = 128, threads = 384, most_stages = 6;

  // A finished tile waits in shared memory, behind the stages.
  static constexpr std::uint32_t line_pitch(std::uint32_t columns) { return 2 * columns + 16; }
  static constexpr std::uint32_t stage_bytes(std::uint32_t columns) {
    return (rows + columns) * Feed::line_bytes;
  }

  CUtensorMap x_map, y_map;
  TileOrder order;
  std::uint32_t sharers, stages, chunks;
  Feed x, y;
  Product product;
};

// ROW(type, Element, columns): the kernel "tunable_wide_<type>_<columns>".
#define TUNABLE_WIDE_WIDTHS(ROW, type, Element) \
  ROW(type, Element, 128) ROW(type, Element, 192) ROW(type, Element, 256)
#define TUNABLE_WIDE_KERNELS(ROW) \
  TUNABLE_WIDE_WIDTHS(ROW, fp16, __half) TUNABLE_WIDE_WIDTHS(ROW, bf16, __nv_bfloat16)

}  // namespace tunable::kernels
