// The first two warpgroups multiply 64 rows each, and one warp of the third is the producer.
#include "shim/kernels/mainloop_sm90.cuh"
#include "shim/kernels/output_tile.cuh"
#include "shim/kernels/ptx/warp.cuh"
#include "shim/kinds/built_in/gram/arguments.hpp"

namespace tunable::kernels {

constexpr std::uint32_t consumers = 8, square_bytes = 16 * 16 * 2;

// A warp writes 16 x 16 sums to D at `corner`, transposed if they are the mirror image. C needn't be
// symmetric, so each image has an epilogue of its own. Shared memory turns the fragments into lines.
template <typename Element, bool IsMirrored>
TUNABLE_DEVICE void write_square(const Epilogue<float>& epilogue, const float* sums, TileIndex corner,
                                 std::uint32_t buffer) {
  const Product& product = epilogue.product;
  const std::uint32_t lane = threadIdx.x % 32, row = fragment_row(), column = 2 * fragment_pair();
  const OutputTile<std::conditional_t<IsMirrored, InMirroredFragments, InFragments<>>> output{
      {corner.u + (IsMirrored ? column : row), corner.v + (IsMirrored ? row : column)},
      {product.u, product.v},
      corner.batch};
  float values[8];
  UNROLLED(i, 8) values[i] = sums[i];
  output.template finish<Element, false>(epilogue, values, [] {});

  const auto pair = [&](int i) { return rounded_pair<Element>(values[i], values[i + 1]); };
  __syncwarp();
  stmatrix<IsMirrored>(buffer + 32 * (lane % 16) + 16 * (lane / 16),
                       {pair(0), pair(IsMirrored ? 4 : 2), pair(IsMirrored ? 2 : 4), pair(6)});
  __syncwarp();
  const std::uint32_t u = corner.u + lane / 2, v = corner.v + lane % 2 * 8;
  store_global(product.d.at(u, v, corner.batch), in_shared_memory<uint4>(buffer + 16 * lane),
               u < product.u && v < product.v);
}

template <typename Element, int Columns>
TUNABLE_DEVICE void run(const Gram& call) {
  constexpr Inputs types = std::is_same_v<Element, __half> ? Inputs::fp16 : Inputs::bf16;
  extern __shared__ __align__(1024) char memory[];
  __shared__ std::uint64_t barriers[2 * Gram::most_stages];
  __shared__ __align__(16) char buffers[consumers * square_bytes];
  const std::uint32_t warp = warp_number();
  Pipeline pipeline(barriers, call.stages, shared_address(memory), call.x.bytes() + call.y.bytes());

  if (warp == consumers) {
    pipeline.init(1, consumers);
    fence_mbarrier_init();
  }
  __syncthreads();
  grid_dependency_sync();

  if (warp >= consumers) {
    setmaxnreg_decrease<56>();
    if (warp == consumers && elect_one()) {
      call.order.for_each_tile(blockIdx.x, gridDim.x, [&](TileIndex tile) TUNABLE_INLINE {
        pipeline.produce_by_tma(0, call.chunks, [&](std::uint32_t stage, std::uint32_t chunk, Mbarrier full) {
          load_stage(call.x_map, call.x, stage, tile.u, chunk, tile.batch, full);
          load_stage(call.y_map, call.y, stage + call.x.bytes(), tile.v, chunk, tile.batch, full);
        });
      });
    }
  } else {
    setmaxnreg_increase<224>();
    const Epilogue<float> epilogue(call.product);
    const std::uint32_t buffer = shared_address(buffers) + warp * square_bytes;
    call.order.for_each_tile(blockIdx.x, gridDim.x, [&](TileIndex tile) TUNABLE_INLINE {
      float sums[Columns / 2] = {};
      multiply_stages<types, Accumulation::direct, true>(sums, pipeline, call.x, call.y, warp / 4,
                                                         call.chunks, 1, ReleaseByWarp{});
      const std::uint32_t u = tile.u + 16 * warp;
      UNROLLED(j, Columns / 16) {
        const std::uint32_t v = tile.v + 16 * j;
        if (v <= u) write_square<Element, false>(epilogue, &sums[8 * j], {u, v, tile.batch}, buffer);
        if (v < u) write_square<Element, true>(epilogue, &sums[8 * j], {v, u, tile.batch}, buffer);
      }
    });
  }
}

#define ROW(type, Element, columns) \
  TUNABLE_KERNEL(gram_##type##_##columns, Gram, Gram::threads, 1) { run<Element, columns>(call); }
TUNABLE_GRAM_KERNELS(ROW)

}  // namespace tunable::kernels
