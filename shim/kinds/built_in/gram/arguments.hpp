#pragma once

#include "shim/kernels/scheduler.hpp"
#include "shim/kernels/tma_layout.hpp"

namespace tunable::kernels {

// The tiles that reach a square's diagonal or lie under it. They needn't be square themselves, so a shape can
// be chosen whose tiles just fill the GPU. They are numbered as in a `BandedOrder`.
struct Staircase {
  Divider rows, per_batch;
  std::uint32_t columns, tiles_u, tiles_v, band, batches;

  static Staircase of(std::uint32_t side, std::uint32_t rows, std::uint32_t columns, std::uint32_t band,
                      std::uint32_t batches) {
    const std::uint32_t tiles_u = (side + rows - 1) / rows, tiles_v = (side + columns - 1) / columns;
    std::uint32_t count = 0;
    for (std::uint32_t v = 0; v < tiles_v; ++v) count += tiles_u - v * columns / rows;
    return {Divider::by(rows), Divider::by(count), columns, tiles_u, tiles_v, band, batches};
  }

  std::int64_t count() const { return std::int64_t{per_batch.divisor} * batches; }

  // Calls `work(tile)`, in elements, for the tile numbered `next` and for every `step`th after it.
  template <typename Work>
  TUNABLE_ANYWHERE void for_each_tile(std::uint32_t next, std::uint32_t step, Work work) const {
    for (std::uint32_t batch = 0;; ++batch) {
      std::uint32_t skipped = next;
      next = per_batch.take_from(skipped);
      batch += skipped;
      if (batch >= batches) return;
      for (std::uint32_t top = 0; top < tiles_u; top += band) {
        const std::uint32_t end = top + band < tiles_u ? top + band : tiles_u;
        for (std::uint32_t v = 0; v < tiles_v; ++v) {
          const std::uint32_t diagonal = rows.quotient(v * columns), start = diagonal > top ? diagonal : top;
          if (start >= end) break;
          for (; next < end - start; next += step)
            work(TileIndex{start + next, v, batch}.in_elements(rows.divisor, columns));
          next -= end - start;
        }
      }
    }
  }
};

// Each block works through many tiles of 128 rows. D's lines run along v.
struct Gram {
  static constexpr std::uint32_t rows = 128, threads = 384, most_stages = 7;

  CUtensorMap x_map, y_map;
  Staircase order;
  std::uint32_t stages, chunks;
  TmaLayout x, y;
  Product product;
};

// ROW(type, Element, columns): the kernel "tunable_gram_<type>_<columns>".
#define TUNABLE_GRAM_WIDTHS(ROW, type, Element) \
  ROW(type, Element, 128) ROW(type, Element, 160) ROW(type, Element, 192) ROW(type, Element, 256)
#define TUNABLE_GRAM_KERNELS(ROW) \
  TUNABLE_GRAM_WIDTHS(ROW, fp16, __half) TUNABLE_GRAM_WIDTHS(ROW, bf16, __nv_bfloat16)

}  // namespace tunable::kernels
