// The first two warpgroups multiply 64 rows each, and leave them in shared memory. Of the third, one warp
// fetches, and three move the finished lines to D in aligned pieces while the next tile is multiplied.
#include "shim/kernels/epilogue.cuh"
#include "shim/kernels/wgmma.cuh"
#include "shim/kinds/wide/arguments.hpp"

using namespace tunable;
using namespace tunable::kernels;

namespace {

constexpr std::uint32_t groups = 2, group_rows = Wide::rows / groups, multipliers = 4 * groups, writers = 3;
constexpr int lines_at_a_time = 4;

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

// By a warp, for `count` lines of up to 256 elements. Each lane builds one aligned piece of a line from two
// in shared memory, and the first lanes also move the elements before and after those pieces.
__device__ __forceinline__ void write_lines(std::uint64_t to, std::int64_t to_pitch, std::uint32_t from,
                                            std::uint32_t from_pitch, int count, std::uint32_t bytes) {
  const std::uint32_t lane = threadIdx.x % 32;
  const auto head_of = [&](int line) {
    return min(-static_cast<std::uint32_t>(to + line * to_pitch) % 16, bytes);
  };
  const auto loose_of = [&](std::uint32_t head) {
    return 2 * lane < head ? 2 * lane : 2 * lane + (bytes - head & ~15U);
  };
  uint4 low[lines_at_a_time], high[lines_at_a_time];
  std::uint16_t loose[lines_at_a_time];
#pragma unroll
  for (int line = 0; line < lines_at_a_time; ++line) {
    const std::uint32_t start = from + line * from_pitch, own = min(16 * lane, from_pitch - 32);
    low[line] = in_shared_memory<uint4>(start + own);
    high[line] = in_shared_memory<uint4>(start + own + 16);
    loose[line] = in_shared_memory<std::uint16_t>(start + min(loose_of(head_of(line)), bytes));
  }
#pragma unroll
  for (int line = 0; line < lines_at_a_time; ++line) {
    const std::uint32_t head = head_of(line);
    std::uint32_t words[] = {low[line].x,  low[line].y,  low[line].z,  low[line].w,
                             high[line].x, high[line].y, high[line].z, high[line].w};
#pragma unroll
    for (int i = 0; i < 6; ++i) words[i] = head & 8 ? words[i + 2] : words[i];
#pragma unroll
    for (int i = 0; i < 5; ++i) words[i] = head & 4 ? words[i + 1] : words[i];
#pragma unroll
    for (int i = 0; i < 4; ++i) words[i] = __funnelshift_r(words[i], words[i + 1], 8 * head);
    store_global(to + line * to_pitch + (head + 16 * lane), uint4{words[0], words[1], words[2], words[3]},
                 line < count && head + 16 * lane + 16 <= bytes);
    store_global(to + line * to_pitch + loose_of(head), loose[line], line < count && loose_of(head) < bytes);
  }
}

template <typename Element, int Columns>
__device__ __forceinline__ void run(const Wide& call) {
  constexpr Inputs types = std::is_same_v<Element, __half> ? Inputs::fp16 : Inputs::bf16;
  constexpr std::uint32_t pitch = 2 * Columns + 16, stage_bytes = (Wide::rows + Columns) * Feed::line_bytes;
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
          const std::uint32_t end = min((group + 1) * group_rows, product.u - min(u, product.u));
          outputs[group].wait_until_full();
#pragma unroll 1
          for (std::uint32_t row = group * group_rows + (warp - multipliers - 1) * lines_at_a_time; row < end;
               row += writers * lines_at_a_time)
            write_lines(product.d.at(u + row, v, batch), product.d.i, finished + row * pitch, pitch,
                        end - row, bytes);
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
          fetch(call.x_map, call.x, stage, u, chunk, batch, ring.full());
          fetch(call.y_map, call.y, stage + Wide::rows * Feed::line_bytes, v, chunk, batch, ring.full(),
                blockIdx.x & (call.sharers - 1), call.sharers);
        }
      });
    }
    __syncwarp();
    meet_cluster();
  } else {
    take_up_to<208>();
    const std::uint32_t group = warp / 4;
    const Finisher<float> finisher(product);
    Ring output(output_barriers[group], 1);
    std::uint32_t turn = 0;
    for_each_tile<Columns>(call, [&](std::uint32_t u, std::uint32_t v, std::uint32_t batch) {
      const auto places = places_of({u + 16 * warp + fragment_row(), v + 2 * fragment_pair()},
                                    {product.u, product.v}, batch, InFragments{});
      // The bias of two columns, or of the thread's own two rows, arrives during the product.
      std::uint32_t bias[2] = {};
      const bool has_bias = product.bias.address != 0;
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const std::uint32_t row = min(places.first.u + 8 * i, product.u - 1);
        const std::uint32_t column = min(v + threadIdx.x % 128 + 128 * i, product.v - 1);
        bias[i] = bits_at(product.bias.at(row, column, batch), type_of<Element>, has_bias);
      }

      float sums[Columns / 2] = {};
      multiply_in_any_layout<types, Columns, false>(sums, stages, ring, group, call.chunks,
                                                    [&](Barrier empty) {
                                                      if (lane < call.sharers) empty.arrive_in(lane);
                                                    });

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
    meet_cluster();  // No block may leave while another still signals it.
  }
}

}  // namespace

#define ROW(type, Element, columns)                                        \
  extern "C" __global__ void __launch_bounds__(Wide::threads, 1)           \
      tunable_wide_##type##_##columns(const __grid_constant__ Wide call) { \
    run<Element, columns>(call);                                           \
  }
TUNABLE_WIDE_KERNELS(ROW)
