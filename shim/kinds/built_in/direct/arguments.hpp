#pragma once

#include "shim/kernels/divider.hpp"
#include "shim/kernels/product.hpp"

namespace tunable::kernels {

// D's lines run along u.
//
// An item is a tile of D with one part of k, and is shared by 2^`lane_bits` neighbouring threads. With
// several parts, the items' sums go to `partial`, and a second launch adds them: there an item is one element
// of D.
struct Direct {
  Product product;
  std::int64_t part_k = 0;
  std::uint32_t items = 0, lane_bits = 0, parts = 1;
  Divider tiles_u, tiles_v, batches;
  std::uint64_t partial = 0;  // See `partial_index`.
};

// ROW(type, Element, tile along u, tile along v): the kernel "tunable_direct_<type>_<u>x<v>". The second
// launch has the tile 0 x 0, or 0 x 1 if the parts' sums are in fp64 and D isn't.
#define TUNABLE_DIRECT_TILES(ROW, type, Element) \
  ROW(type, Element, 0, 0) ROW(type, Element, 1, 1) ROW(type, Element, 1, 4) ROW(type, Element, 4, 4)
#define TUNABLE_DIRECT_KERNELS(ROW)                                   \
  TUNABLE_EVERY_TYPE(TUNABLE_DIRECT_TILES, TUNABLE_DIRECT_TILES, ROW) \
  ROW(fp32, float, 0, 1) ROW(c32, Complex<float>, 0, 1)

}  // namespace tunable::kernels
