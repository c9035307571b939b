// Fragments go from global memory straight into registers. The order of k doesn't matter to a sum, so a
// thread's 16 adjacent bytes can be its share of two products, as long as X and Y are read alike.
#include "shim/kernels/epilogue.cuh"
#include "shim/kernels/hopper.cuh"
#include "shim/kinds/streamed/arguments.hpp"

using namespace tunable;
using namespace tunable::kernels;

namespace {

// X is read once, so it stays out of L1.
template <bool IsReused>
__device__ __forceinline__ uint4 load_or_zero(std::uint64_t address, bool is_inside) {
  uint4 value{};
#define TUNABLE_LOAD(cache)                                                                                 \
  asm volatile("{.reg .pred p; setp.ne.u32 p, %5, 0; @p ld.global" cache ".v4.u32 {%0, %1, %2, %3}, [%4];}" \
               : "+r"(value.x), "+r"(value.y), "+r"(value.z), "+r"(value.w)                                 \
               : "l"(address), "r"(std::uint32_t{is_inside}))
  if constexpr (IsReused) {
    TUNABLE_LOAD("");
  } else {
    TUNABLE_LOAD(".cg.L2::128B");
  }
#undef TUNABLE_LOAD
  return value;
}

template <typename Element, int Rows, int Columns, int Loads>
__device__ __forceinline__ void run(const Streamed& call) {
  constexpr int row_groups = Rows / 8, column_groups = Columns / 8, load_bytes = 2 * Streamed::load_k;
  __shared__ float shares[Streamed::most_warps][Columns][Rows + 4];
  const Product& product = call.product;
  const int warp = warp_number(), warps = blockDim.x / 32;
  std::uint32_t batch = blockIdx.x;
  const std::uint32_t v = call.tiles_v.take_from(batch) * Columns,
                      u = call.tiles_u.take_from(batch) * call.rows;
  const std::uint32_t rows = min(call.rows, product.u - u);
  if (v == 0) prefetch_lines(product.x.at(u, 0, batch), product.x.i, rows, call.ahead, blockDim.x);

  // Rows and columns past the edge repeat the last one.
  const int start = warp * Loads * load_bytes + 16 * fragment_pair(), pass = warps * Loads * load_bytes;
  std::uint64_t x[row_groups], y[column_groups];
#pragma unroll
  for (int i = 0; i < row_groups; ++i)
    x[i] = product.x.at(u + min(8 * i + fragment_row(), rows - 1), 0, batch) + start;
#pragma unroll
  for (int j = 0; j < column_groups; ++j)
    y[j] = product.y.at(min(v + 8 * j + fragment_row(), product.v - 1), 0, batch) + start;
  const Position own{u + threadIdx.x % Rows, v + threadIdx.x / Rows};
  const bool has_output = threadIdx.x % Rows < rows && threadIdx.x / Rows < Columns && own.v < product.v;
  const std::uint64_t output = product.d.at(own.u, own.v, batch);

  follow_previous_kernel();
  const Finisher<float> finisher(product);
  const std::uint32_t bias =
      bits_at(product.bias.at(own.u, own.v, batch), product.d_type, has_output && product.bias.address != 0);

  float sums[column_groups][4] = {};
#pragma unroll 1
  for (int left = 2 * static_cast<int>(product.k) - warp * Loads * load_bytes; left > 0; left -= pass) {
    uint4 from_x[Loads][row_groups], from_y[Loads][column_groups];
#pragma unroll
    for (int load = 0; load < Loads; ++load) {
      const bool is_inside = load * load_bytes + 16 * static_cast<int>(fragment_pair()) < left;
#pragma unroll
      for (int i = 0; i < row_groups; ++i)
        from_x[load][i] = load_or_zero<false>(x[i] + load * load_bytes, is_inside);
#pragma unroll
      for (int j = 0; j < column_groups; ++j)
        from_y[load][j] = load_or_zero<true>(y[j] + load * load_bytes, is_inside);
    }
    for (std::uint64_t& address : x) address += pass;
    for (std::uint64_t& address : y) address += pass;
    __syncwarp();  // Or the assembler moves loads down among the products.
#pragma unroll
    for (int load = 0; load < Loads; ++load) {
      const uint4 top = from_x[load][0], bottom = from_x[load][row_groups - 1];
#pragma unroll
      for (int j = 0; j < column_groups; ++j) {
        const uint4 column = from_y[load][j];
        multiply_fragments<Element>(sums[j], {top.x, bottom.x, top.y, bottom.y}, {column.x, column.y});
        multiply_fragments<Element>(sums[j], {top.z, bottom.z, top.w, bottom.w}, {column.z, column.w});
      }
    }
  }

#pragma unroll
  for (int j = 0; j < column_groups; ++j) {
#pragma unroll
    for (int i = 0; i < 2 * row_groups; ++i)
      shares[warp][8 * j + 2 * fragment_pair() + i % 2][i / 2 * 8 + fragment_row()] = sums[j][i];
  }
  __syncthreads();
  if (!has_output) return;
  float halves[2] = {};
#pragma unroll
  for (int other = 0; other < Streamed::most_warps; ++other)
    halves[other % 2] += other < warps ? shares[other][threadIdx.x / Rows][threadIdx.x % Rows] : 0;
  float total[] = {halves[0] + halves[1]};
  const auto write_as = [&]<typename Output>(Output /*type*/) {
    if (!finisher.is_plain()) {
      finisher.scale(total);
      finisher.add_c<Output>(total, places_of(own, {product.u, product.v}, batch, InFragments{}));
    }
    total[0] += real_of(bias, type_of<Output>);
    if (!finisher.is_plain()) activate(product.activation, total);
    store_global(output, static_cast<Output>(total[0]));
  };
  if (product.d_type == DataType::f32) {
    write_as(float{});
  } else {
    write_as(Element{});
  }
}

}  // namespace

#define ROW(type, Element, rows, columns, loads)                                                      \
  extern "C" __global__ void __launch_bounds__(32 * Streamed::most_warps, 1)                          \
      tunable_streamed_##type##_##rows##x##columns##_##loads(const __grid_constant__ Streamed call) { \
    run<Element, rows, columns, loads>(call);                                                         \
  }
TUNABLE_STREAMED_KERNELS(ROW)
