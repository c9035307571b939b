// Products of a warpgroup: 64 rows of X by `Columns` rows of Y. Sum 4 j + 2 h + e of a thread belongs to row
// `fragment_row() + 8 h` of its warp's 16, and to column `8 j + 2 fragment_pair() + e`.
#pragma once

#include <algorithm>
#include <tuple>

#include "shim/kernels/product.hpp"

namespace tunable::kernels {

// The types of X and Y.
enum class Inputs { fp16, bf16, tf32, e4m3_e4m3, e4m3_e5m2, e5m2_e4m3 };
template <Inputs Types>
using InputOf = std::tuple_element_t<std::min(static_cast<int>(Types), 3),
                                     std::tuple<__half, __nv_bfloat16, float, std::uint8_t>>;

TUNABLE_DEVICE void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
TUNABLE_DEVICE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
TUNABLE_DEVICE void wgmma_wait_for_all_but_one() {
  asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
}

template <int Count>
TUNABLE_DEVICE void wgmma_wait(float (&sums)[Count]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  UNROLLED(i, Count) asm volatile("" : "+f"(sums[i]));  // No use of a sum may move above the wait.
}

// Of swizzled lines of 128 or 64 bytes in shared memory. Adding n moves the start by 16 n bytes.
template <std::uint32_t LineBytes = 128>
TUNABLE_DEVICE std::uint64_t wgmma_descriptor(std::uint32_t address, std::uint32_t slice_pitch = 16) {
  constexpr std::uint32_t swizzle = LineBytes == 128 ? 1 : 2, eight_lines = 8 * LineBytes;
  return std::uint64_t{swizzle << 30 | eight_lines >> 4} << 32 |
         (slice_pitch << 12 | (address & 0x3ffff) >> 4);
}

// clang-format off
#define TUNABLE_SUMS_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define TUNABLE_SUMS_8(i) TUNABLE_SUMS_4(i), TUNABLE_SUMS_4(i + 4)
#define TUNABLE_SUMS_16(i) TUNABLE_SUMS_8(i), TUNABLE_SUMS_8(i + 8)
#define TUNABLE_SUMS_32(i) TUNABLE_SUMS_16(i), TUNABLE_SUMS_16(i + 16)
#define TUNABLE_SUMS_64(i) TUNABLE_SUMS_32(i), TUNABLE_SUMS_32(i + 32)
#define TUNABLE_SUMS_80(i) TUNABLE_SUMS_64(i), TUNABLE_SUMS_16(i + 64)
#define TUNABLE_SUMS_96(i) TUNABLE_SUMS_64(i), TUNABLE_SUMS_32(i + 64)
#define TUNABLE_SUMS_128(i) TUNABLE_SUMS_64(i), TUNABLE_SUMS_64(i + 64)
#define TUNABLE_TEN(n) ",%" #n "0,%" #n "1,%" #n "2,%" #n "3,%" #n "4,%" #n "5,%" #n "6,%" #n "7,%" #n "8,%" #n "9"
#define TUNABLE_LIST_4 "%0,%1,%2,%3"
#define TUNABLE_LIST_8 TUNABLE_LIST_4 ",%4,%5,%6,%7"
#define TUNABLE_LIST_16 TUNABLE_LIST_8 ",%8,%9,%10,%11,%12,%13,%14,%15"
#define TUNABLE_LIST_32 TUNABLE_LIST_16 ",%16,%17,%18,%19" TUNABLE_TEN(2) ",%30,%31"
#define TUNABLE_LIST_64 TUNABLE_LIST_32 ",%32,%33,%34,%35,%36,%37,%38,%39" TUNABLE_TEN(4) TUNABLE_TEN(5) ",%60,%61,%62,%63"
#define TUNABLE_LIST_80 TUNABLE_LIST_64 ",%64,%65,%66,%67,%68,%69" TUNABLE_TEN(7)
#define TUNABLE_LIST_96 TUNABLE_LIST_80 TUNABLE_TEN(8) ",%90,%91,%92,%93,%94,%95"
#define TUNABLE_LIST_128 TUNABLE_LIST_96 ",%96,%97,%98,%99" TUNABLE_TEN(10) TUNABLE_TEN(11) ",%120,%121,%122,%123,%124,%125,%126,%127"

// The operands after the sums are numbered `x`, `y`, `adds`, `trans_x` and `trans_y`.
#define TUNABLE_WGMMA(types, k_and_types, transposes, columns, count, x, y, adds)                              \
  if constexpr (Types == Inputs::types && Columns == columns)                                                  \
    asm volatile("{.reg .pred p; setp.ne.u32 p, %" #adds ", 0;\n\twgmma.mma_async.sync.aligned.m64n"           \
                 #columns k_and_types " {" TUNABLE_LIST_##count "}, %" #x ", %" #y ", p, 1, 1" transposes ";}" \
                 : TUNABLE_SUMS_##count(0)                                                                     \
                 : "l"(x_descriptor), "l"(y_descriptor), "r"(adds_to_sums), "n"(int{TransposesX}), "n"(int{TransposesY}));
#define TUNABLE_WGMMAS(columns, count, x, y, adds, trans_x, trans_y)                                  \
  TUNABLE_WGMMA(fp16, "k16.f32.f16.f16", ", %" #trans_x ", %" #trans_y, columns, count, x, y, adds)   \
  TUNABLE_WGMMA(bf16, "k16.f32.bf16.bf16", ", %" #trans_x ", %" #trans_y, columns, count, x, y, adds) \
  TUNABLE_WGMMA(tf32, "k8.f32.tf32.tf32", "", columns, count, x, y, adds)                             \
  TUNABLE_WGMMA(e4m3_e4m3, "k32.f32.e4m3.e4m3", "", columns, count, x, y, adds)                       \
  TUNABLE_WGMMA(e4m3_e5m2, "k32.f32.e4m3.e5m2", "", columns, count, x, y, adds)                       \
  TUNABLE_WGMMA(e5m2_e4m3, "k32.f32.e5m2.e4m3", "", columns, count, x, y, adds)

// Starts the product over 32 bytes of k. An input is transposed if k counts its lines.
template <Inputs Types, int Columns, bool TransposesX, bool TransposesY>
TUNABLE_DEVICE void wgmma(float (&sums)[Columns / 2], std::uint64_t x_descriptor,
                          std::uint64_t y_descriptor, std::uint32_t adds_to_sums) {
  TUNABLE_WGMMAS(8, 4, 4, 5, 6, 7, 8)
  TUNABLE_WGMMAS(16, 8, 8, 9, 10, 11, 12)
  TUNABLE_WGMMAS(32, 16, 16, 17, 18, 19, 20)
  TUNABLE_WGMMAS(64, 32, 32, 33, 34, 35, 36)
  TUNABLE_WGMMAS(128, 64, 64, 65, 66, 67, 68)
  TUNABLE_WGMMAS(160, 80, 80, 81, 82, 83, 84)
  TUNABLE_WGMMAS(192, 96, 96, 97, 98, 99, 100)
  TUNABLE_WGMMAS(256, 128, 128, 129, 130, 131, 132)
}

#define TUNABLE_WGMMA_FROM_REGISTERS(types, name, columns, count, x0, x1, x2, x3, of_y, adds, trans_y) \
  if constexpr (Types == Inputs::types && Columns == columns)                                          \
    asm volatile("{.reg .pred p; setp.ne.u32 p, %" #adds ", 0;\n\twgmma.mma_async.sync.aligned.m64n"   \
                 #columns "k16.f32." name "." name " {" TUNABLE_LIST_##count "}, "                     \
                 "{%" #x0 ", %" #x1 ", %" #x2 ", %" #x3 "}, %" #of_y ", p, 1, 1, %" #trans_y ";}"      \
                 : TUNABLE_SUMS_##count(0)                                                             \
                 : "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w), "l"(y_descriptor), "r"(adds_to_sums), "n"(int{TransposesY}));
#define TUNABLE_WGMMAS_FROM_REGISTERS(...) TUNABLE_WGMMA_FROM_REGISTERS(fp16, "f16", __VA_ARGS__) TUNABLE_WGMMA_FROM_REGISTERS(bf16, "bf16", __VA_ARGS__)

// Likewise for a 16-bit X that is held in registers, as the fragments of `mma_sync`.
template <Inputs Types, int Columns, bool TransposesY>
TUNABLE_DEVICE void wgmma(float (&sums)[Columns / 2], uint4 x, std::uint64_t y_descriptor,
                          std::uint32_t adds_to_sums) {
  TUNABLE_WGMMAS_FROM_REGISTERS(64, 32, 32, 33, 34, 35, 36, 37, 38)
  TUNABLE_WGMMAS_FROM_REGISTERS(128, 64, 64, 65, 66, 67, 68, 69, 70)
  TUNABLE_WGMMAS_FROM_REGISTERS(192, 96, 96, 97, 98, 99, 100, 101, 102)
  TUNABLE_WGMMAS_FROM_REGISTERS(256, 128, 128, 129, 130, 131, 132, 133, 134)
}
// clang-format on

}  // namespace tunable::kernels
