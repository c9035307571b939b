#pragma once

#include "shim/kernels/scheduler.hpp"

namespace tunable::kernels {

// Each block works through many tiles, each with one part of k. D's lines run along u.
struct Precise {
  static constexpr std::uint32_t threads = 384, most_stages = 16;
  static constexpr std::uint32_t slab_bytes = 128;  // Of one row's k, in a stage.

  // In a stage, an input has lines as it does in memory, with padding that spreads a warp over all banks.
  struct Steps {
    std::uint32_t row, k, bytes;

    static TUNABLE_ANYWHERE constexpr Steps of(bool runs_along_k, std::uint32_t rows, std::uint32_t element) {
      const std::uint32_t pitch = runs_along_k ? slab_bytes + 4 * element : rows * element + 32;
      return runs_along_k ? Steps{pitch, element, rows * pitch}
                          : Steps{element, pitch, slab_bytes / element * pitch};
    }
  };
  struct Input {
    Steps steps;
    bool runs_along_k;
    std::uint32_t unit;  // The bytes of one copy, which the input's alignment decides: 4, 8 or 16.
  };

  Product product;
  Input x, y;
  BandedOrder order;  // Its batches count the parts too: [part][batch].
  Triangle triangle;
  Divider batches;
  std::uint32_t stages, slabs, part_slabs;
  Strided partial;  // With several parts, their sums go here, in fp64.
};

// ROW(type, Element, rows, columns): the kernel "tunable_precise_<type>_<rows>x<columns>".
// clang-format off
#define TUNABLE_PRECISE_SQUARES(ROW, type, Element) \
  ROW(type, Element, 128, 128) ROW(type, Element, 96, 96) ROW(type, Element, 64, 64) ROW(type, Element, 32, 32)
#define TUNABLE_PRECISE_KERNELS(ROW)                                                   \
  TUNABLE_PRECISE_SQUARES(ROW, fp32, float) TUNABLE_PRECISE_SQUARES(ROW, fp64, double) \
  ROW(fp32, float, 96, 128) ROW(fp32, float, 64, 128) ROW(fp32, float, 128, 64)        \
  ROW(fp32, float, 32, 128) ROW(fp32, float, 128, 32)                                  \
  ROW(c32, Complex<float>, 96, 64) ROW(c32, Complex<float>, 64, 64) ROW(c32, Complex<float>, 32, 32)
// clang-format on

}  // namespace tunable::kernels
