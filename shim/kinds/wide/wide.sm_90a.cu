// The first two warpgroups multiply 64 rows each, and leave them in shared memory. Of the third, one warp
// fetches, and three move the finished lines to D in aligned pieces while the next tile is multiplied.
#include "shim/kernels/epilogue.cuh"
#include "shim/kernels/wgmma.cuh"
#include "shim/kinds/wide/arguments.hpp"
#include "shim/kinds/wide/lines.cuh"
#include "shim/kinds/wide/shifted.cuh"

using namespace tunable;
using namespace tunable::kernels;

namespace {

constexpr std::uint32_t groups = 2, group_rows = Wide::rows / groups, multipliers = 4 * groups, writers = 3;

enum class X { aligned, shifted };

// Calls `work(u, v, batch)` for each of this block's tiles. The last of a cluster may lie past D's edge.
template <int Columns, typename Work>
__device__ __forceinline__ void for_each_tile(const Wide& call, Work work) {
  const std::uint32_t shift = call.sharers - 1;
#pragma unroll 1
  for (std::uint32_t number = blockIdx.x >> shift; number < call.order.count; number += gridDim.x >> shift) {
    const TileOrder::Tile tile = call.order.tile(number);
    work(((tile.u << shift) + (blockIdx.x & shift)) * Wide::rows, tile.v * Columns, tile.batch);
  }
}

// No block may leave while another still signals it. Without a cluster the barrier would be the block's own,
// which all threads must reach by the same instruction.
__device__ __forceinline__ void leave(const Wide& call) {
  if (call.sharers > 1) meet_cluster();
}

template <typename Element, int Columns, X Lines>
__device__ __forceinline__ void run(const Wide& call) {
  constexpr Inputs types = std::is_same_v<Element, __half> ? Inputs::fp16 : Inputs::bf16;
  constexpr bool is_shifted = Lines == X::shifted;
  // How far apart a warp's rows lie in the tile, and how far its first is from the warp's before.
  constexpr std::uint32_t row_step = is_shifted ? Wide::sets : 1, warp_step = is_shifted ? 1 : 16;
  constexpr std::uint32_t pitch = finished_pitch(Columns);
  const std::uint32_t stage_bytes = call.stage_bytes;
  extern __shared__ __align__(1024) char memory[];
  __shared__ std::uint64_t barriers[2 * Wide::most_stages], output_barriers[groups][2];
  __shared__ __align__(8) float biases[groups][2][256];
  const Product& product = call.product;
  const std::uint32_t warp = warp_number(), lane = threadIdx.x % 32;
  const Stages stages{shared_address(memory), stage_bytes, 1, call.x, call.y};
  const std::uint32_t finished = stages.address + call.stages * stage_bytes;
  Ring ring(barriers, call.stages), outputs[] = {{output_barriers[0], 1}, {output_barriers[1], 1}};

  if (warp == multipliers) {
    ring.set_up(1, multipliers * call.sharers);
    for (const Ring& output : outputs) output.set_up(128, 32 * writers);
    Barrier::publish();
  }
  meet_cluster();
  follow_previous_kernel();

  if (warp >= multipliers) {
    keep_only<88>();
    if (warp > multipliers) {
      for_each_tile<Columns>(call, [&](std::uint32_t u, std::uint32_t v, std::uint32_t batch) {
        const std::uint32_t bytes = 2 * min(Columns, product.v - v);
#pragma unroll
        for (std::uint32_t group = 0; group < groups; ++group) {
          outputs[group].wait_until_full();
#pragma unroll 1
          for (std::uint32_t line = group * group_rows + (warp - multipliers - 1) * lines_at_a_time;
               line < (group + 1) * group_rows; line += writers * lines_at_a_time) {
            const std::uint32_t row = u + line / 16 * warp_step + line % 16 * row_step;
            if (row < product.u)
              write_lines(product.d.at(row, v, batch), row_step * product.d.i, finished + line * pitch, pitch,
                          (product.u - row + row_step - 1) / row_step, bytes);
          }
          outputs[group].empty().arrive();
          outputs[group].advance();
        }
      });
    } else if (is_elected()) {
      for_each_tile<Columns>(call, [&](std::uint32_t u, std::uint32_t v, std::uint32_t batch) {
#pragma unroll 1
        for (std::uint32_t chunk = 0; chunk < call.chunks; ++chunk, ring.advance()) {
          const std::uint32_t stage = stages.address + ring.stage() * stage_bytes;
          ring.wait_until_empty();
          ring.full().arrive_expecting(stage_bytes);
          if constexpr (is_shifted) {
            fetch_shifted(call, stage, batch * call.lines_apart + u, chunk, ring.full());
          } else {
            fetch(call.x_maps[0], call.x, stage, u, chunk, batch, ring.full());
          }
          fetch(call.y_map, call.y, stage + call.x_bytes, v, chunk, batch, ring.full(),
                blockIdx.x & (call.sharers - 1), call.sharers);
        }
      });
    }
    __syncwarp();
    leave(call);
  } else {
    take_up_to<208>();
    const std::uint32_t group = warp / 4;
    const Finisher<float> finisher(product);
    Ring output(output_barriers[group], 1);
    std::uint32_t turn = 0;
    for_each_tile<Columns>(call, [&](std::uint32_t u, std::uint32_t v, std::uint32_t batch) {
      const auto places =
          places_of({u + warp * warp_step + fragment_row() * row_step, v + 2 * fragment_pair()},
                    {product.u, product.v}, batch, [](int i) {
                      return Position{InFragments{}(i).u * row_step, InFragments{}(i).v};
                    });
      // The bias of two columns, or of the thread's own two rows, arrives during the product.
      std::uint32_t bias[2] = {};
      const bool has_bias = product.bias.address != 0;
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const std::uint32_t row = min(places.first.u + 8 * row_step * i, product.u - 1);
        const std::uint32_t column = min(v + threadIdx.x % 128 + 128 * i, product.v - 1);
        bias[i] = bits_at(product.bias.at(row, column, batch), type_of<Element>, has_bias);
      }

      float sums[Columns / 2] = {};
      const auto release = [&](Barrier empty) {
        __syncwarp();
        if (lane < call.sharers) empty.arrive_in(lane);
      };
      if constexpr (is_shifted) {
        const std::uint32_t shift = product.x.at(u + warp, 0, batch) % 16;
        if (call.y.runs_along_k) {
          multiply_shifted<types, Columns, false>(sums, stages, ring, warp, shift, call.chunks, release);
        } else {
          multiply_shifted<types, Columns, true>(sums, stages, ring, warp, shift, call.chunks, release);
        }
      } else {
        multiply_in_any_layout<types, Columns, false>(sums, stages, ring, group, call.chunks, release);
      }

      finisher.scale(sums);
      finisher.add_c<Element>(sums, places);
      if (has_bias && product.bias.i != 0) {
#pragma unroll
        for (int i = 0; i < Columns / 2; ++i) sums[i] += real_of(bias[i / 2 % 2], type_of<Element>);
      } else if (has_bias) {
        float* const shared = biases[group][turn ^= 1];
        for (int i = 0; i < 2; ++i) shared[threadIdx.x % 128 + 128 * i] = real_of(bias[i], type_of<Element>);
        meet(1 + group, 128);
#pragma unroll
        for (int j = 0; j < Columns / 8; ++j) {
          const float2 pair = reinterpret_cast<const float2*>(shared)[4 * j + fragment_pair()];
          sums[4 * j] += pair.x, sums[4 * j + 1] += pair.y, sums[4 * j + 2] += pair.x,
              sums[4 * j + 3] += pair.y;
        }
      }
      activate(product.activation, sums);

      output.wait_until_empty();
#pragma unroll
      for (int j = 0; j < Columns / 16; ++j) {
        const auto pair = [&](int i) { return rounded_pair<Element>(sums[8 * j + i], sums[8 * j + i + 1]); };
        store_fragments(finished + (16 * warp + lane % 16) * pitch + 32 * j + lane / 16 * 16,
                        {pair(0), pair(2), pair(4), pair(6)});
      }
      output.full().arrive();
      output.advance();
    });
    leave(call);
  }
}

}  // namespace

#define ROW(type, Element, columns, x)                                           \
  extern "C" __global__ void __launch_bounds__(Wide::threads, 1)                 \
      tunable_wide_##type##_##columns##_##x(const __grid_constant__ Wide call) { \
    run<Element, columns, X::x>(call);                                           \
  }
TUNABLE_WIDE_KERNELS(ROW)
