#pragma once

#include "shim/kernels/scheduler.hpp"

namespace tunable::kernels {

// Each block works through many square tiles. D's lines run along u.
struct InOrder {
  static constexpr std::uint32_t threads = 256;

  Product product;
  RasterOrder order;
  std::uint32_t tiles;
};

// ROW(arithmetic, Element, side): the kernel "tunable_in_order_<arithmetic>_<side>".
// clang-format off
#define TUNABLE_IN_ORDER_TYPES(ROW, side)                                    \
  ROW(fp16, __half, side) ROW(bf16, __nv_bfloat16, side) ROW(tf32, float, side) \
  ROW(fp32, float, side) ROW(fp64, double, side)
#define TUNABLE_IN_ORDER_KERNELS(ROW) TUNABLE_IN_ORDER_TYPES(ROW, 16) TUNABLE_IN_ORDER_TYPES(ROW, 64)
// clang-format on

}  // namespace tunable::kernels
