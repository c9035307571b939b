// The first two warpgroups multiply 64 rows each, and leave them in shared memory. Of the third, one warp
// is the producer, and three move the finished lines to D in aligned pieces during the next mainloop.
#include "shim/kernels/mainloop_sm90.cuh"
#include "shim/kernels/output_tile.cuh"
#include "shim/kinds/built_in/wide/misaligned.cuh"

namespace tunable::kernels {

constexpr std::uint32_t groups = 2, group_rows = Wide::rows / groups, consumers = 4 * groups, writers = 3;

enum class X { aligned, shifted };

// Calls `work(tile)`, in elements, for each of this block's. The last of a cluster may lie past D's edge.
template <int Columns, typename Work>
TUNABLE_DEVICE void for_each_tile(const Wide& call, Work work) {
  const Scheduler scheduler(call.sharers);
  scheduler.for_each_tile(call.order.count, [&](std::uint32_t number) TUNABLE_INLINE {
    TileIndex tile = call.order.tile(number);
    tile.u = tile.u * call.sharers.divisor + scheduler.rank;
    work(tile.in_elements(Wide::rows, Columns));
  });
}

template <typename Element, int Columns, X Lines>
TUNABLE_DEVICE void run(const Wide& call) {
  constexpr Inputs types = std::is_same_v<Element, __half> ? Inputs::fp16 : Inputs::bf16;
  constexpr bool is_shifted = Lines == X::shifted;
  // How far apart a warp's rows lie in the tile, and how far its first is from the warp's before.
  constexpr std::uint32_t row_step = is_shifted ? Wide::sets : 1, warp_step = is_shifted ? 1 : 16;
  constexpr std::uint32_t pitch = finished_pitch(Columns);
  extern __shared__ __align__(1024) char memory[];
  __shared__ std::uint64_t barriers[2 * Wide::most_stages], output_barriers[groups][2];
  __shared__ __align__(8) float biases[groups][2][256];
  const Product& product = call.product;
  const std::uint32_t warp = warp_number(), lane = threadIdx.x % 32, sharers = call.sharers.divisor;
  Pipeline pipeline(barriers, call.stages, shared_address(memory), call.stage_bytes);
  Pipeline outputs[] = {{output_barriers[0], 1}, {output_barriers[1], 1}};
  const std::uint32_t finished = pipeline.end_of_stages();

  if (warp == consumers) {
    pipeline.init(1, consumers * sharers);
    for (const Pipeline& output : outputs) output.init(128, 32 * writers);
    fence_mbarrier_init();
  }
  cluster_sync();
  grid_dependency_sync();

  if (warp >= consumers) {
    setmaxnreg_decrease<88>();
    if (warp > consumers) {
      for_each_tile<Columns>(call, [&](TileIndex tile) TUNABLE_INLINE {
        const std::uint32_t bytes = 2 * min(Columns, product.v - tile.v);
        UNROLLED(group, groups) {
          outputs[group].consumer_wait();
#pragma unroll 1
          for (std::uint32_t line = group * group_rows + (warp - consumers - 1) * lines_at_a_time;
               line < (group + 1) * group_rows; line += writers * lines_at_a_time) {
            const std::uint32_t row = tile.u + line / 16 * warp_step + line % 16 * row_step;
            if (row < product.u)
              write_lines(product.d.at(row, tile.v, tile.batch), row_step * product.d.i,
                          finished + line * pitch, pitch, (product.u - row + row_step - 1) / row_step, bytes);
          }
          outputs[group].empty().arrive();
          outputs[group].advance();
        }
      });
    } else if (elect_one()) {
      const std::uint32_t rank = Scheduler(call.sharers).rank;
      for_each_tile<Columns>(call, [&](TileIndex tile) {
        pipeline.produce_by_tma(0, call.chunks, [&](std::uint32_t stage, std::uint32_t chunk, Mbarrier full) {
          if constexpr (is_shifted) {
            load_shifted(call, stage, tile.batch * call.lines_apart + tile.u, chunk, full);
          } else {
            load_stage(call.x_maps[0], call.x, stage, tile.u, chunk, tile.batch, full);
          }
          load_stage(call.y_map, call.y, stage + call.x_bytes, tile.v, chunk, tile.batch, full, rank,
                     sharers);
        });
      });
    }
    __syncwarp();
    leave_cluster(sharers);
  } else {
    setmaxnreg_increase<208>();
    const std::uint32_t group = warp / 4;
    const Epilogue<float> epilogue(product);
    Pipeline to_writers(output_barriers[group], 1);
    std::uint32_t turn = 0;
    for_each_tile<Columns>(call, [&](TileIndex tile) TUNABLE_INLINE {
      const OutputTile<InFragments<8 * row_step>> output{
          {tile.u + warp * warp_step + fragment_row() * row_step, tile.v + 2 * fragment_pair()},
          {product.u, product.v},
          tile.batch};
      // The bias of two columns, or of the thread's own two rows, arrives during the product.
      Element bias[2];
      const bool has_bias = product.bias.address != 0;
      UNROLLED(i, 2) {
        const std::uint32_t row = min(output.first.u + 8 * row_step * i, product.u - 1);
        const std::uint32_t column = min(tile.v + threadIdx.x % 128 + 128 * i, product.v - 1);
        bias[i] = load_global<Element>(product.bias.at(row, column, tile.batch), has_bias);
      }

      float sums[Columns / 2] = {};
      const ReleaseInCluster release{sharers};
      const std::uint32_t shift = product.x.at(tile.u + warp, 0, tile.batch) % 16;
      if constexpr (!is_shifted) {
        multiply_stages<types, Accumulation::direct>(sums, pipeline, call.x, call.y, group, call.chunks, 1,
                                                     release);
      } else if (call.y.runs_along_k) {
        multiply_shifted<types, false>(sums, pipeline, call, warp, shift, release);
      } else {
        multiply_shifted<types, true>(sums, pipeline, call, warp, shift, release);
      }

      output.template finish<Element>(epilogue, sums, [&]() TUNABLE_INLINE {
        if (has_bias && product.bias.i != 0) {
          UNROLLED(i, Columns / 2) sums[i] += static_cast<float>(bias[i / 2 % 2]);
        } else if (has_bias) {
          float* const shared = biases[group][turn ^= 1];
          for (int i = 0; i < 2; ++i) shared[threadIdx.x % 128 + 128 * i] = static_cast<float>(bias[i]);
          named_barrier_sync(1 + group, 128);
          UNROLLED(j, Columns / 4) {
            const float2 pair = reinterpret_cast<const float2*>(shared)[j / 2 * 4 + fragment_pair()];
            sums[2 * j] += pair.x, sums[2 * j + 1] += pair.y;
          }
        }
      });
      to_writers.produce([&](std::uint32_t /*stage*/) TUNABLE_INLINE {
        UNROLLED(j, Columns / 16) {
          const auto pair = [&](int i) {
            return rounded_pair<Element>(sums[8 * j + i], sums[8 * j + i + 1]);
          };
          stmatrix(finished + (16 * warp + lane % 16) * pitch + 32 * j + lane / 16 * 16,
                   {pair(0), pair(2), pair(4), pair(6)});
        }
      });
    });
    leave_cluster(sharers);
  }
}

#define ROW(type, Element, columns, x) \
  TUNABLE_KERNEL(wide_##type##_##columns##_##x, Wide, Wide::threads, 1) { run<Element, columns, X::x>(call); }
TUNABLE_WIDE_KERNELS(ROW)

}  // namespace tunable::kernels
