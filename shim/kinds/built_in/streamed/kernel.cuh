// Fragments go from global memory straight into registers. The order of k doesn't matter to a sum, so a
// thread's 16 adjacent bytes can be its share of two products, as long as X and Y are read alike.
#pragma once

#include <cuda_fp8.h>

#include "shim/kernels/output_tile.cuh"
#include "shim/kernels/ptx/sync.cuh"
#include "shim/kernels/ptx/warp.cuh"
#include "shim/kinds/built_in/streamed/arguments.hpp"

namespace tunable::kernels {

// Exactly, since fp16 holds every value of e4m3.
TUNABLE_DEVICE uint4 widened(std::uint32_t first, std::uint32_t second) {
  const auto pair = [](std::uint32_t bits) {
#if __CUDA_ARCH__ >= 890
    return same_bits<std::uint32_t>(__nv_cvt_fp8x2_to_halfraw2(bits, __NV_E4M3));
#else
    // The toolkit's stand-in for that instruction has a loop. In fp16's fields a value is 256 times too
    // small, and only NaN carries into the exponent's top bit.
    const std::uint32_t spread = __byte_perm(bits, 0, 0x1404), size = (spread & 0x7f007f00) >> 1;
    const std::uint32_t small = (spread & 0x80008000) | size | ((size + 0x00800080) & 0x40004000);
    return same_bits<std::uint32_t>(__hmul2(same_bits<__half2>(small), __float2half2_rn(256)));
#endif
  };
  return {pair(first), pair(first >> 16), pair(second), pair(second >> 16)};
}

// Of one load from each of two rows of X, and one from a row of Y.
template <typename Element>
TUNABLE_DEVICE void multiply_loads(float (&sums)[4], uint4 top, uint4 bottom, uint4 column) {
  if constexpr (sizeof(Element) == 1) {
    multiply_loads<__half>(sums, widened(top.x, top.y), widened(bottom.x, bottom.y),
                           widened(column.x, column.y));
    multiply_loads<__half>(sums, widened(top.z, top.w), widened(bottom.z, bottom.w),
                           widened(column.z, column.w));
  } else {
    mma_sync<Element>(sums, {top.x, bottom.x, top.y, bottom.y}, {column.x, column.y});
    mma_sync<Element>(sums, {top.z, bottom.z, top.w, bottom.w}, {column.z, column.w});
  }
}

// Each instruction before the first loads, or after the last sums, adds to a time of a few microseconds. So
// all else is done while those loads are in flight.
template <typename Element, int Rows, int Columns, int Loads>
TUNABLE_DEVICE void run(const Streamed& call) {
  constexpr int row_groups = Rows / 8, column_groups = Columns / 8, load_bytes = Streamed::load_bytes;
  constexpr bool is_fp8 = sizeof(Element) == 1;
  using Usual = std::conditional_t<is_fp8, __nv_bfloat16, Element>;
  __shared__ float shares[Streamed::most_warps][Columns][Rows + 4];
  const Product& product = call.product;
  const int warp = threadIdx.x / 32, warps = blockDim.x / 32;
  const TileIndex tile = call.order.tile(blockIdx.x).in_elements(call.rows, Columns);
  const std::uint32_t u = tile.u, v = tile.v, batch = tile.batch;
  const std::uint32_t rows = min(call.rows, product.u - u);
  const std::uint64_t x_matrix = product.x.at(0, 0, batch), y_matrix = product.y.at(0, 0, batch);

  // Rows and columns past the edge repeat the last one.
  const std::uint32_t start = warp * Loads * load_bytes + 16 * fragment_pair();
  std::uint64_t x[row_groups], y[column_groups];
  UNROLLED(i, row_groups) x[i] = x_matrix + start + (u + min(8 * i + fragment_row(), rows - 1)) * product.x.i;
  UNROLLED(j, column_groups)
    y[j] = y_matrix + start + min(v + 8 * j + fragment_row(), product.v - 1) * product.y.i;

  int left = static_cast<int>(product.k * sizeof(Element) - start);  // Bytes from this thread's next on.
  uint4 from_x[Loads][row_groups], from_y[Loads][column_groups];
  const auto start_loads = [&] {
    UNROLLED(load, Loads) {
      UNROLLED(i, row_groups)
        from_x[load][i] = load_global_16<false>(x[i] + load * load_bytes, load * load_bytes < left);
      UNROLLED(j, column_groups)
        from_y[load][j] = load_global_16<true>(y[j] + load * load_bytes, load * load_bytes < left);
    }
    __syncwarp();  // Or the assembler moves loads down among what follows.
  };
#if __CUDA_ARCH__ >= 900
  if (call.ahead != 0 && v == 0) [[unlikely]]
    prefetch_lines(x_matrix + u * product.x.i, product.x.i, rows, call.ahead, blockDim.x);
  grid_dependency_sync();
#endif
  start_loads();

  const Position own{u + threadIdx.x % Rows, v + threadIdx.x / Rows};
  const bool has_output = threadIdx.x % Rows < rows && threadIdx.x / Rows < Columns && own.v < product.v;
  SideInputs sides;
  std::uint64_t address = 0;
  bool is_usual = false;
  if (has_output) {
    address = product.d.at(own.u, own.v, batch);
    sides.load<is_fp8>(product, own, batch);
    is_usual = Epilogue<float>(product).is_plain() && product.d_type == type_of<Usual>;
  }
  __syncwarp();

  float sums[column_groups][4] = {};
  const auto share_as = [&](int sharer) {
    UNROLLED(j, column_groups) {
      UNROLLED(i, 2 * row_groups)
        shares[sharer][8 * j + 2 * fragment_pair() + i % 2][i / 2 * 8 + fragment_row()] = sums[j][i];
    }
  };
#pragma unroll 1
  for (int absent = warp + warps; absent < Streamed::most_warps; absent += warps) share_as(absent);

  const int pass = warps * Loads * load_bytes;
#pragma unroll 1
  for (;;) {
    UNROLLED(load, Loads) {
      UNROLLED(j, column_groups)
        multiply_loads<Element>(sums[j], from_x[load][0], from_x[load][row_groups - 1], from_y[load][j]);
    }
    if ((left -= pass) + 16 * static_cast<int>(fragment_pair()) <= 0) break;
    for (std::uint64_t& next : x) next += pass;
    for (std::uint64_t& next : y) next += pass;
    start_loads();
  }

  share_as(warp);
  __syncthreads();
  if (!has_output) return;
  float halves[2] = {};
  UNROLLED(other, Streamed::most_warps)
    halves[other % 2] += shares[other][threadIdx.x / Rows][threadIdx.x % Rows];
  float total[] = {halves[0] + halves[1]};
  if (is_fp8) total[0] = __fmul_rn(total[0], sides.x_scale * sides.y_scale);
  const auto write = [&]<typename Output>(Output /*type*/, bool is_plain = false) TUNABLE_INLINE {
    const auto add_bias = [&] { total[0] += sides.bias(is_fp8 ? product.bias_type : type_of<Output>); };
    OutputTile<>{own, {product.u, product.v}, batch}.finish<Output>(Epilogue<float>(product), total, add_bias,
                                                                    is_plain);
    store_global(address, static_cast<Output>(total[0]));
  };
  if (is_usual) [[likely]]
    return write(Usual{}, true);
  with_output_type<Element>(product, write);
}

#define ROW(type, Element, rows, columns, loads)                                                           \
  TUNABLE_KERNEL(streamed_##type##_##rows##x##columns##_##loads, Streamed, 32 * Streamed::most_warps, 1) { \
    run<Element, rows, columns, loads>(call);                                                              \
  }
TUNABLE_STREAMED_KERNELS(ROW)

}  // namespace tunable::kernels
