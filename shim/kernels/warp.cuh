// What a warp does together, from sm_80 on. Shared memory goes by 32-bit addresses.
#pragma once

#include "shim/kernels/product.hpp"

namespace tunable::kernels {

// The shuffle keeps the assembler from working it out again at each use, which takes a slow special register.
__device__ __forceinline__ std::uint32_t shared_address(const void* pointer) {
  return __shfl_sync(~0U, static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer)), 0);
}

template <typename Value>
__device__ __forceinline__ Value& in_shared_memory(std::uint32_t address) {
  return *static_cast<Value*>(__cvta_shared_to_generic(address));
}

// A complex number is one access, so it must be aligned as a whole.
template <typename Element>
__device__ __forceinline__ Element load_shared(std::uint32_t address) {
  if constexpr (alignof(Element) == sizeof(Element)) {
    return in_shared_memory<Element>(address);
  } else {
    const auto pair = in_shared_memory<std::conditional_t<sizeof(Element) == 8, float2, double2>>(address);
    return {pair.x, pair.y};
  }
}

template <typename Element>
__device__ __forceinline__ void store_shared(std::uint32_t address, Element value, bool is_wanted = true) {
#define TUNABLE_STORE(rest, ...)                                                             \
  asm volatile("{.reg .pred p; setp.ne.u32 p, %1, 0; @p st.shared" rest ";}" ::"r"(address), \
               "r"(std::uint32_t{is_wanted}), __VA_ARGS__                                    \
               : "memory")
  if constexpr (sizeof value == 2) {
    TUNABLE_STORE(".b16 [%0], %2", "h"(same_bits<std::uint16_t>(value)));
  } else if constexpr (sizeof value == 4) {
    TUNABLE_STORE(".b32 [%0], %2", "r"(same_bits<std::uint32_t>(value)));
  } else if constexpr (sizeof value == 8) {
    TUNABLE_STORE(".b64 [%0], %2", "l"(same_bits<std::uint64_t>(value)));
  } else {
    TUNABLE_STORE(".v2.f64 [%0], {%2, %3}", "d"(value.real), "d"(value.imaginary));
  }
#undef TUNABLE_STORE
}

// The shuffle tells the compiler that the whole warp agrees on it.
__device__ __forceinline__ int warp_number() { return __shfl_sync(~0U, threadIdx.x / 32, 0); }

// In a tensor core's fragments a thread has rows `fragment_row()` and 8 more, and a pair of adjacent columns.
__device__ __forceinline__ std::uint32_t fragment_row() { return threadIdx.x % 32 / 4; }
__device__ __forceinline__ std::uint32_t fragment_pair() { return threadIdx.x % 4; }

template <typename Sum>
__device__ __forceinline__ Sum from_lane(Sum value, unsigned apart) {
  if constexpr (std::is_floating_point_v<Sum>) {
    return __shfl_xor_sync(~0U, value, apart);
  } else {
    return {from_lane(value.real, apart), from_lane(value.imaginary, apart)};
  }
}

// Adds 16 x 16 of X times 8 x 16 of Y to four sums.
template <typename Element>
__device__ __forceinline__ void multiply_fragments(float* sums, uint4 x, uint2 y) {
#define TUNABLE_MMA(type)                                                             \
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                 \
               ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])           \
               : "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w), "r"(y.x), "r"(y.y))
  if constexpr (std::is_same_v<Element, __half>) {
    TUNABLE_MMA("f16");
  } else {
    TUNABLE_MMA("bf16");
  }
#undef TUNABLE_MMA
}

template <typename Element>
__device__ __forceinline__ std::uint32_t rounded_pair(float low, float high) {
  if constexpr (std::is_same_v<Element, __half>) {
    return same_bits<std::uint32_t>(__floats2half2_rn(low, high));
  } else {
    return same_bits<std::uint32_t>(__floats2bfloat162_rn(low, high));
  }
}

}  // namespace tunable::kernels
