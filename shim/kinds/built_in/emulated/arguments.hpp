#pragma once

#include "shim/kernels/scheduler.hpp"

namespace tunable::kernels {

// An input as a real matrix. A complex X has its two parts side by side along k. A complex Y has the rows
// (re, -im) and (im, re) for each of its own, which give a result's two parts.
struct RealInput {
  // Which loads the alignment allows: four or two values along k, two adjacent rows, or one value.
  enum class Access : std::uint32_t { fours, pairs, rows, singles };

  std::int64_t row, pair, second;  // Bytes to the next row, two values along k, and the second of those two.
  std::uint32_t rows;              // As it is stored.
  Access access;
};

// A cluster computes tiles of 128 x 128 reals, and each of its blocks takes a part of k.
struct Emulated {
  static constexpr std::uint32_t side = 128, slab_k = 32, pieces = 3;  // A stage is a slab of Y.
  static constexpr std::uint32_t piece_bytes = side * slab_k * 2, slab_bytes = pieces * piece_bytes;
  static constexpr std::uint32_t threads = 384, splitting_threads = 128, stages = 4, consumers = 8;  // Warps.

  Product product;
  RealInput x, y;
  BandedOrder order;
  Divider parts, slabs, tiles_v;
  std::uint32_t k;  // In reals.
  // Where a launch of its own leaves Y's pieces as [batch][tile][slab]. Without one, each block splits Y
  // itself.
  std::uint64_t split_y;
  std::uint32_t split_slabs;
};

// ROW(type, Element): the kernels "tunable_emulated_<type>" and "tunable_emulated_split_<type>".
#define TUNABLE_EMULATED_KERNELS(ROW) ROW(fp32, float) ROW(c32, Complex<float>)

}  // namespace tunable::kernels
