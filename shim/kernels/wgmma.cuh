// Products of a warpgroup: 64 rows of X by `Columns` rows of Y. Sum 4 j + 2 h + e of a thread belongs to row
// `fragment_row() + 8 h` of its warp's 16, and to column `8 j + 2 fragment_pair() + e`.
#pragma once

#include "shim/kernels/feed.hpp"
#include "shim/kernels/hopper.cuh"

namespace tunable::kernels {

// The types of X and Y.
enum class Inputs { fp16, bf16, tf32, e4m3_e4m3, e4m3_e5m2, e5m2_e4m3 };
template <Inputs Types>
constexpr bool are_fp8 = Types >= Inputs::e4m3_e4m3;

// clang-format off
#define TUNABLE_SUMS_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define TUNABLE_SUMS_8(i) TUNABLE_SUMS_4(i), TUNABLE_SUMS_4(i + 4)
#define TUNABLE_SUMS_16(i) TUNABLE_SUMS_8(i), TUNABLE_SUMS_8(i + 8)
#define TUNABLE_SUMS_32(i) TUNABLE_SUMS_16(i), TUNABLE_SUMS_16(i + 16)
#define TUNABLE_SUMS_64(i) TUNABLE_SUMS_32(i), TUNABLE_SUMS_32(i + 32)
#define TUNABLE_SUMS_96(i) TUNABLE_SUMS_64(i), TUNABLE_SUMS_32(i + 64)
#define TUNABLE_SUMS_128(i) TUNABLE_SUMS_64(i), TUNABLE_SUMS_64(i + 64)
#define TUNABLE_TEN(n) ",%" #n "0,%" #n "1,%" #n "2,%" #n "3,%" #n "4,%" #n "5,%" #n "6,%" #n "7,%" #n "8,%" #n "9"
#define TUNABLE_LIST_4 "%0,%1,%2,%3"
#define TUNABLE_LIST_8 TUNABLE_LIST_4 ",%4,%5,%6,%7"
#define TUNABLE_LIST_16 TUNABLE_LIST_8 ",%8,%9,%10,%11,%12,%13,%14,%15"
#define TUNABLE_LIST_32 TUNABLE_LIST_16 ",%16,%17,%18,%19" TUNABLE_TEN(2) ",%30,%31"
#define TUNABLE_LIST_64 TUNABLE_LIST_32 ",%32,%33,%34,%35,%36,%37,%38,%39" TUNABLE_TEN(4) TUNABLE_TEN(5) ",%60,%61,%62,%63"
#define TUNABLE_LIST_96 TUNABLE_LIST_64 ",%64,%65,%66,%67,%68,%69" TUNABLE_TEN(7) TUNABLE_TEN(8) ",%90,%91,%92,%93,%94,%95"
#define TUNABLE_LIST_128 TUNABLE_LIST_96 ",%96,%97,%98,%99" TUNABLE_TEN(10) TUNABLE_TEN(11) ",%120,%121,%122,%123,%124,%125,%126,%127"

// The operands after the sums are numbered `x`, `y`, `adds`, `turn_x` and `turn_y`.
#define TUNABLE_WGMMA(types, k_and_types, turns, columns, count, x, y, adds)                         \
  if constexpr (Types == Inputs::types && Columns == columns)                                        \
    asm volatile("{.reg .pred p; setp.ne.u32 p, %" #adds ", 0;\n\twgmma.mma_async.sync.aligned.m64n" \
                 #columns k_and_types " {" TUNABLE_LIST_##count "}, %" #x ", %" #y ", p, 1, 1" turns ";}" \
                 : TUNABLE_SUMS_##count(0)                                                           \
                 : "l"(x_layout), "l"(y_layout), "r"(adds_to_sums), "n"(int{TurnsX}), "n"(int{TurnsY}));
#define TUNABLE_WGMMAS(columns, count, x, y, adds, turn_x, turn_y)                                  \
  TUNABLE_WGMMA(fp16, "k16.f32.f16.f16", ", %" #turn_x ", %" #turn_y, columns, count, x, y, adds)   \
  TUNABLE_WGMMA(bf16, "k16.f32.bf16.bf16", ", %" #turn_x ", %" #turn_y, columns, count, x, y, adds) \
  TUNABLE_WGMMA(tf32, "k8.f32.tf32.tf32", "", columns, count, x, y, adds)                           \
  TUNABLE_WGMMA(e4m3_e4m3, "k32.f32.e4m3.e4m3", "", columns, count, x, y, adds)                     \
  TUNABLE_WGMMA(e4m3_e5m2, "k32.f32.e4m3.e5m2", "", columns, count, x, y, adds)                     \
  TUNABLE_WGMMA(e5m2_e4m3, "k32.f32.e5m2.e4m3", "", columns, count, x, y, adds)

// Starts the product over 32 bytes of k. An input is turned if k counts its lines.
template <Inputs Types, int Columns, bool TurnsX, bool TurnsY>
__device__ __forceinline__ void start_product(float (&sums)[Columns / 2], std::uint64_t x_layout,
                                              std::uint64_t y_layout, std::uint32_t adds_to_sums) {
  TUNABLE_WGMMAS(8, 4, 4, 5, 6, 7, 8)
  TUNABLE_WGMMAS(16, 8, 8, 9, 10, 11, 12)
  TUNABLE_WGMMAS(32, 16, 16, 17, 18, 19, 20)
  TUNABLE_WGMMAS(64, 32, 32, 33, 34, 35, 36)
  TUNABLE_WGMMAS(128, 64, 64, 65, 66, 67, 68)
  TUNABLE_WGMMAS(192, 96, 96, 97, 98, 99, 100)
  TUNABLE_WGMMAS(256, 128, 128, 129, 130, 131, 132)
}

#define TUNABLE_WGMMA_HELD(types, name, columns, count, x0, x1, x2, x3, of_y, adds, turn_y)              \
  if constexpr (Types == Inputs::types && Columns == columns)                                         \
    asm volatile("{.reg .pred p; setp.ne.u32 p, %" #adds ", 0;\n\twgmma.mma_async.sync.aligned.m64n"  \
                 #columns "k16.f32." name "." name " {" TUNABLE_LIST_##count "}, "                    \
                 "{%" #x0 ", %" #x1 ", %" #x2 ", %" #x3 "}, %" #of_y ", p, 1, 1, %" #turn_y ";}"         \
                 : TUNABLE_SUMS_##count(0)                                                            \
                 : "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w), "l"(y_layout), "r"(adds_to_sums), "n"(int{TurnsY}));
#define TUNABLE_WGMMAS_HELD(...) TUNABLE_WGMMA_HELD(fp16, "f16", __VA_ARGS__) TUNABLE_WGMMA_HELD(bf16, "bf16", __VA_ARGS__)

// Likewise for a 16-bit X that is held in registers, as the fragments of `multiply_fragments`.
template <Inputs Types, int Columns, bool TurnsY>
__device__ __forceinline__ void start_product(float (&sums)[Columns / 2], uint4 x, std::uint64_t y_layout,
                                              std::uint32_t adds_to_sums) {
  TUNABLE_WGMMAS_HELD(64, 32, 32, 33, 34, 35, 36, 37, 38)
  TUNABLE_WGMMAS_HELD(128, 64, 64, 65, 66, 67, 68, 69, 70)
  TUNABLE_WGMMAS_HELD(192, 96, 96, 97, 98, 99, 100, 101, 102)
  TUNABLE_WGMMAS_HELD(256, 128, 128, 129, 130, 131, 132, 133, 134)
}  // clang-format on

__device__ __forceinline__ void begin_products() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void commit_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int Count>
__device__ __forceinline__ void await_products(float (&sums)[Count]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
  for (int i = 0; i < Count; ++i)
    asm volatile("" : "+f"(sums[i]));  // No use of a sum may move above the wait.
}

// What a layout moves by for 32 bytes of k, where k runs along its lines and where it counts them.
constexpr std::uint32_t step_along = 32 / 16, step_across = 16 * Feed::line_bytes / 16;

// Describes swizzled lines of 128 or 64 bytes. Adding n moves the start by 16 n bytes.
template <std::uint32_t LineBytes>
__device__ __forceinline__ std::uint64_t layout_at(std::uint32_t address, std::uint32_t slice_pitch = 16) {
  constexpr std::uint32_t swizzle = LineBytes == 128 ? 1 : 2, eight_lines = 8 * LineBytes;
  return std::uint64_t{swizzle << 30 | eight_lines >> 4} << 32 |
         (slice_pitch << 12 | (address & 0x3ffff) >> 4);
}

// Brings the stage `chunk` of some rows to `to`. The blocks of a cluster of `sharers` each fetch some of the
// boxes for all of them.
//
// No load asks to leave L2 first. That wins any timing which cycles through copies of the weights, since what
// other loads left there then stays, and a model has no such luck.
__device__ __forceinline__ void fetch(const CUtensorMap& map, const Feed& feed, std::uint32_t to,
                                      std::uint32_t row, std::uint32_t chunk, std::uint32_t batch,
                                      Barrier full, std::uint32_t rank = 0, std::uint32_t sharers = 1) {
#define TUNABLE_FETCH(suffix, mask)                                                                 \
  asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes" suffix \
               " [%0], [%1, {%2, %3, %4, %5}], [%6]" mask ";" ::"r"(to + box * feed.box_bytes),     \
               "l"(&map), "r"(feed.runs_along_k ? k : first), "r"(feed.runs_along_k ? first : k),   \
               "r"(chunk * feed.block_step), "r"(batch * feed.batch_step), "r"(full.address),       \
               "h"(static_cast<std::uint16_t>((1U << sharers) - 1))                                 \
               : "memory")
  std::uint32_t box = rank;
#pragma unroll 1
  do {
    const std::uint32_t k = chunk * feed.k_step, first = row + box * Feed::slice_rows;
    if (sharers > 1) {
      TUNABLE_FETCH(".multicast::cluster", ", %7");
    } else {
      TUNABLE_FETCH("", "");
    }
  } while ((box += sharers) < feed.boxes);
#undef TUNABLE_FETCH
}

__device__ __forceinline__ void prefetch_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
}

// The stages of a ring: X's part of each comes first.
struct Stages {
  std::uint32_t address, bytes, depth;  // The depth is in blocks of k.
  const Feed &x, &y;
};

// Adds the ring's next `chunks` stages to a warpgroup's sums. `release(barrier)` hands a stage back. A
// warpgroup that `RunsAhead` does that only once it has started on the next, so its ring needs two stages.
// The others take stages of one block.
template <Inputs Types, int Columns, bool RunsAhead, bool TurnsX, bool TurnsY, typename Release>
__device__ __forceinline__ void multiply_stages(float (&sums)[Columns / 2], const Stages& stages, Ring& ring,
                                                std::uint32_t group, std::uint32_t chunks, Release release) {
  const std::uint32_t x_offset = group * stages.x.slice_pitch, y_offset = stages.x.boxes * stages.x.box_bytes;
  Barrier previous{};
#pragma unroll 1
  for (std::uint32_t chunk = 0; chunk < chunks; ++chunk, ring.advance()) {
    const std::uint32_t stage = stages.address + ring.stage() * stages.bytes;
    std::uint64_t x = layout_at<Feed::line_bytes>(stage + x_offset);
    std::uint64_t y = layout_at<Feed::line_bytes>(stage + y_offset, TurnsY ? stages.y.slice_pitch : 16);
    const auto start_block = [&](float(&into)[Columns / 2], bool adds) {
      begin_products();
#pragma unroll
      for (std::uint32_t step = 0; step < 4; ++step) {
        start_product<Types, Columns, TurnsX, TurnsY>(into, x + step * (TurnsX ? step_across : step_along),
                                                      y + step * (TurnsY ? step_across : step_along),
                                                      adds || step > 0);
      }
      commit_products();
      x += stages.x.block_pitch / 16;
      y += stages.y.block_pitch / 16;
    };
    ring.wait_until_full();
    if constexpr (are_fp8<Types>) {
      // Tensor cores add fp8 products with only 14 bits, so they are left no more than one block.
      const auto add_blocks = [&]<int Blocks>() {
        float parts[Blocks][Columns / 2];
#pragma unroll
        for (int block = 0; block < Blocks; ++block) start_block(parts[block], false);
#pragma unroll
        for (int block = 0; block < Blocks; ++block) {
          await_products(parts[block]);
#pragma unroll
          for (int i = 0; i < Columns / 2; ++i) sums[i] += parts[block][i];
        }
      };
      constexpr int at_a_time = Columns <= 32 ? 4 : Columns <= 64 ? 2 : 1;
      std::uint32_t left = stages.depth;
#pragma unroll 1
      for (; left >= at_a_time; left -= at_a_time) add_blocks.template operator()<at_a_time>();
#pragma unroll 1
      for (; left > 0; --left) add_blocks.template operator()<1>();
      release(ring.empty());
    } else if constexpr (RunsAhead) {
      start_block(sums, true);
      asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
      if (chunk > 0) release(previous);
      previous = ring.empty();
#pragma unroll 1
      for (std::uint32_t block = 1; block < stages.depth; ++block) start_block(sums, true);
    } else {
      start_block(sums, true);
      await_products(sums);
      release(ring.empty());
    }
  }
  // Nothing waits for the last stage of a ring that is used once.
  if constexpr (RunsAhead) await_products(sums);
}

// Only 16-bit inputs can be turned.
template <Inputs Types, int Columns, bool RunsAhead, typename... Rest>
__device__ __forceinline__ void multiply_in_any_layout(float (&sums)[Columns / 2], const Stages& stages,
                                                       Rest&&... rest) {
  if (Types > Inputs::bf16 || (stages.x.runs_along_k && stages.y.runs_along_k))
    return multiply_stages<Types, Columns, RunsAhead, false, false>(sums, stages, rest...);
  if constexpr (Types <= Inputs::bf16) {
    if (stages.x.runs_along_k)
      return multiply_stages<Types, Columns, RunsAhead, false, true>(sums, stages, rest...);
    if (stages.y.runs_along_k)
      return multiply_stages<Types, Columns, RunsAhead, true, false>(sums, stages, rest...);
    multiply_stages<Types, Columns, RunsAhead, true, true>(sums, stages, rest...);
  }
}

}  // namespace tunable::kernels
