// The last warp is the producer, and each warpgroup before it multiplies 64 rows. Rows past the tile's end
// read whatever follows in shared memory, and are dropped.
#include "shim/kernels/cluster_reduce.cuh"
#include "shim/kernels/mainloop_sm90.cuh"
#include "shim/kernels/output_tile.cuh"
#include "shim/kernels/ptx/warp.cuh"
#include "shim/kinds/built_in/skinny/arguments.hpp"

namespace tunable::kernels {

// What a row or a column of the tile multiplies its sums by, and adds to them.
struct Edge {
  float scale, bias;
};

struct Edges {
  Edge rows[Skinny::most_rows], columns[Skinny::most_columns];
};

// By the first warpgroup. Here and below, `tile` counts elements.
template <bool HasScales>
TUNABLE_DEVICE void load_edges(const Product& product, TileIndex tile, Edges& edges) {
  SideInputs sides;
  sides.load<HasScales>(product,
                        {min(tile.u + threadIdx.x, product.u - 1), min(tile.v + threadIdx.x, product.v - 1)},
                        tile.batch);
  const float bias = sides.bias(product.bias_type);
  edges.rows[threadIdx.x] = {sides.x_scale, product.bias.i != 0 ? bias : 0};
  edges.columns[threadIdx.x] = {sides.y_scale, product.bias.i != 0 ? 0 : bias};
}

TUNABLE_DEVICE void prefetch_x(const Skinny& call, TileIndex tile, std::uint32_t first_chunk,
                               std::uint32_t element_bytes, std::uint32_t threads) {
  const Product& product = call.product;
  const std::uint32_t stage_k = call.depth * TmaLayout::line_bytes / element_bytes;
  const std::uint32_t k = min(first_chunk * stage_k, static_cast<std::uint32_t>(product.k));
  const std::uint32_t count = min(call.ahead, static_cast<std::uint32_t>(product.k) - k);
  const std::uint32_t rows = min(call.rows, product.u - tile.u);
  const bool along_k = call.x.runs_along_k;
  prefetch_lines(product.x.at(tile.u, k, tile.batch), along_k ? product.x.i : product.x.j,
                 along_k ? rows : count, (along_k ? count : rows) * element_bytes, threads);
}

// A thread's sums of fragments that lie side by side from `corner` of the tile on. `edges` may be null.
template <typename Input, int Count>
TUNABLE_DEVICE void write_sums(const Skinny& call, const Epilogue<float>& epilogue, TileIndex tile,
                               const Edges* edges, Position corner, float (&sums)[Count]) {
  const Product& product = call.product;
  const Position local{corner.u + fragment_row(), corner.v + 2 * fragment_pair()};
  const OutputTile<> output{
      {tile.u + local.u, tile.v + local.v}, {min(tile.u + call.rows, product.u), product.v}, tile.batch};
  const auto with_edges = [&](auto work) TUNABLE_INLINE {
    UNROLLED(i, Count)
      work(sums[i], edges->rows[local.u + output.offset(i).u], edges->columns[local.v + output.offset(i).v]);
  };
  const auto add_bias = [&]() TUNABLE_INLINE {
    if (edges != nullptr)
      with_edges([](float& sum, Edge row, Edge column) { sum += row.bias + column.bias; });
  };
  if (sizeof(Input) == 1)
    with_edges([](float& sum, Edge row, Edge column) { sum *= row.scale * column.scale; });
  with_output_type<Input>(product, [&]<typename Output>(Output /*type*/) TUNABLE_INLINE {
    output.finish<Output>(epilogue, sums, add_bias, epilogue.is_plain());
    output.store<Output>(product.d, sums);
  });
}

template <Inputs Types, int Columns>
TUNABLE_DEVICE void run(const Skinny& call) {
  using Input = InputOf<Types>;
  constexpr bool is_fp8 = sizeof(Input) == 1;
  constexpr int fragments_in_a_row = Columns / 8;
  extern __shared__ __align__(1024) char memory[];
  __shared__ std::uint64_t barriers[2 * Skinny::most_stages + 1];
  __shared__ Edges shared_edges;
  const Product& product = call.product;
  const std::uint32_t warp = warp_number(), warps = blockDim.x / 32 - 1;
  const std::uint32_t parts = call.parts.divisor;
  const Scheduler scheduler(call.parts);
  const TileIndex tile = call.order.tile(scheduler.first_tile).in_elements(call.rows, Columns);
  const std::uint32_t first_chunk = scheduler.start_of_k(call.chunks),
                      chunks = scheduler.end_of_k(call.chunks) - first_chunk;
  Pipeline pipeline(barriers, call.stages, shared_address(memory), call.stage_bytes);
  const ClusterReduction<4> reduction(scheduler, barriers[2 * Skinny::most_stages], pipeline.end_of_stages(),
                                      (call.rows + 15) / 16 * fragments_in_a_row);

  if (warp == warps) {
    pipeline.init(1, warps);
    if (elect_one()) {
      prefetch_tensor_map(call.x_map);
      prefetch_tensor_map(call.y_map);
      reduction.init();
    }
    fence_mbarrier_init();
    __syncwarp();
    named_barrier_arrive(1, blockDim.x);
    if (parts > 1) cluster_arrive_relaxed();
    grid_dependency_sync();
    const std::uint32_t x_bytes = call.x.bytes(), first_lap = min(chunks, call.stages);
    const auto load = [&](std::uint32_t stage, std::uint32_t chunk, Mbarrier full) {
      if (call.x.rest_k != 0 && first_chunk + chunk + 1 == call.chunks) [[unlikely]] {
        load_rest(call.x_map, call.x, stage, tile.u, tile.batch, full);
        return load_rest(call.y_map, call.y, stage + x_bytes, tile.v, tile.batch, full);
      }
      load_stage(call.x_map, call.x, stage, tile.u, first_chunk + chunk, tile.batch, full);
      load_stage(call.y_map, call.y, stage + x_bytes, tile.v, first_chunk + chunk, tile.batch, full);
    };
    const bool produces = elect_one();
    if (produces) pipeline.produce_by_tma(0, first_lap, load, false);
    __syncwarp();
    // Before waiting for the other warps, which may be held until every warp has come here.
    if (parts > 1) cluster_wait();
    if (produces) pipeline.produce_by_tma(first_lap, chunks, load);
    return;
  }

  if (tile.v == 0) prefetch_x(call, tile, first_chunk, sizeof(Input), 32 * warps);
  named_barrier_sync(1, blockDim.x);
  // From here on, every block's inbox is open.
  if (parts > 1) cluster_arrive_relaxed(), cluster_wait();
  grid_dependency_sync();
  const Epilogue<float> epilogue(product);
  const Edges* edges = is_fp8 || product.bias.address != 0 ? &shared_edges : nullptr;
  if (edges != nullptr) {
    if (warp < 4) load_edges<is_fp8>(product, tile, shared_edges);
    named_barrier_sync(2, 32 * warps);
  }

  float sums[Columns / 2] = {};
  multiply_stages<Types, is_fp8 ? Accumulation::promoted : Accumulation::overlapped>(
      sums, pipeline, call.x, call.y, warp / 4, chunks, call.depth, ReleaseByWarp{});
  if (parts == 1) return write_sums<Input>(call, epilogue, tile, edges, {16 * warp, 0}, sums);

  UNROLLED(j, fragments_in_a_row) {
    if (16 * warp < call.rows) reduction.send(warp * fragments_in_a_row + j, &sums[4 * j]);
  }
  if (warp < reduction.slots()) reduction.wait();
#pragma unroll 1
  for (std::uint32_t slot = warp; slot < reduction.slots(); slot += warps) {
    float total[4];
    const std::uint32_t fragment = reduction.add(slot, total);
    write_sums<Input>(call, epilogue, tile, edges,
                      {fragment / fragments_in_a_row * 16, fragment % fragments_in_a_row * 8}, total);
  }
}

#define ROW(inputs, columns)                                                           \
  TUNABLE_KERNEL(skinny_##inputs##_##columns, Skinny, 2 * Skinny::most_rows + 32, 1) { \
    run<Inputs::inputs, columns>(call);                                                \
  }
TUNABLE_SKINNY_KERNELS(ROW)

}  // namespace tunable::kernels
