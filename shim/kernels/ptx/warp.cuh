// What a warp does together: shuffles, `mma.sync`, and moving its fragments.
#pragma once

#include "shim/kernels/product.hpp"

namespace tunable::kernels {

// The shuffle tells the compiler that the whole warp agrees on it.
TUNABLE_DEVICE int warp_number() { return __shfl_sync(~0U, threadIdx.x / 32, 0); }

// In a tensor core's fragments a thread has rows `fragment_row()` and 8 more, and a pair of adjacent columns.
TUNABLE_DEVICE std::uint32_t fragment_row() { return threadIdx.x % 32 / 4; }
TUNABLE_DEVICE std::uint32_t fragment_pair() { return threadIdx.x % 4; }

template <typename Sum>
TUNABLE_DEVICE Sum shuffle_xor(Sum value, unsigned apart) {
  if constexpr (std::is_floating_point_v<Sum>) {
    return __shfl_xor_sync(~0U, value, apart);
  } else {
    return {shuffle_xor(value.real, apart), shuffle_xor(value.imaginary, apart)};
  }
}

// Adds 16 rows of X times 8 of Y to four sums, over 32 bytes of k. A float is taken as TF32.
template <typename Element>
TUNABLE_DEVICE void mma_sync(float* sums, uint4 x, uint2 y) {
#define TUNABLE_MMA(k, type)                                                          \
  asm volatile("mma.sync.aligned.m16n8k" k ".row.col.f32." type "." type              \
               ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])           \
               : "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w), "r"(y.x), "r"(y.y))
  if constexpr (std::is_same_v<Element, __half>) TUNABLE_MMA("16", "f16");
  if constexpr (std::is_same_v<Element, __nv_bfloat16>) TUNABLE_MMA("16", "bf16");
  if constexpr (std::is_same_v<Element, float>) TUNABLE_MMA("8", "tf32");
#undef TUNABLE_MMA
}

struct FourSums {
  double &first, &second, &third, &fourth;
};

// Adds 16 x 8 of X times 8 x 8 of Y in fp64, on sm_90.
TUNABLE_DEVICE void mma_sync(FourSums sums, const double (&x)[4], const double (&y)[2]) {
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+d"(sums.first), "+d"(sums.second), "+d"(sums.third), "+d"(sums.fourth)
      : "d"(x[0]), "d"(x[1]), "d"(x[2]), "d"(x[3]), "d"(y[0]), "d"(y[1]));
}

// These move four 8 x 8 matrices of 16-bit values. Each eight threads give the addresses of one's rows.
template <bool Transposes>
TUNABLE_DEVICE void ldmatrix(uint4& pairs, std::uint32_t row_address) {
#define TUNABLE_LOAD(how)                                                                \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" how ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(pairs.x), "=r"(pairs.y), "=r"(pairs.z), "=r"(pairs.w)              \
               : "r"(row_address)                                                        \
               : "memory")
  if constexpr (Transposes) TUNABLE_LOAD(".trans");
  if constexpr (!Transposes) TUNABLE_LOAD("");
#undef TUNABLE_LOAD
}
template <bool Transposes = false>
TUNABLE_DEVICE void stmatrix(std::uint32_t row_address, uint4 pairs) {
#define TUNABLE_STORE(how)                                                                                   \
  asm volatile("stmatrix.sync.aligned.m8n8.x4" how ".shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row_address), \
               "r"(pairs.x), "r"(pairs.y), "r"(pairs.z), "r"(pairs.w)                                        \
               : "memory")
  if constexpr (Transposes) TUNABLE_STORE(".trans");
  if constexpr (!Transposes) TUNABLE_STORE("");
#undef TUNABLE_STORE
}

template <typename Element>
TUNABLE_DEVICE std::uint32_t rounded_pair(float low, float high) {
  if constexpr (std::is_same_v<Element, __half>)
    return same_bits<std::uint32_t>(__floats2half2_rn(low, high));
  return same_bits<std::uint32_t>(__floats2bfloat162_rn(low, high));
}

}  // namespace tunable::kernels
