// Accesses to global memory under a condition, without a branch, so that many can be in flight. Through a
// pointer the compiler would take them for accesses to any memory, and keep those to shared memory behind
// them.
#pragma once

#include "shim/kernels/product.hpp"

namespace tunable::kernels {

#define TUNABLE_IF "{.reg .pred p; setp.ne.u32 p, %1, 0; @p "

// Zero unless `is_wanted`.
template <typename Value>
__device__ __forceinline__ Value load_global(std::uint64_t address, bool is_wanted = true) {
  if constexpr (alignof(Value) < sizeof(Value)) {
    using Real = decltype(Value::real);
    return {load_global<Real>(address, is_wanted), load_global<Real>(address + sizeof(Real), is_wanted)};
  } else {
    std::conditional_t<sizeof(Value) == 2, std::uint16_t,
                       std::conditional_t<sizeof(Value) == 4, std::uint32_t, std::uint64_t>>
        bits = 0;
    const std::uint32_t wanted = is_wanted;
    if constexpr (sizeof bits == 2)
      asm volatile(TUNABLE_IF "ld.global.b16 %0, [%2];}" : "+h"(bits) : "r"(wanted), "l"(address));
    if constexpr (sizeof bits == 4)
      asm volatile(TUNABLE_IF "ld.global.b32 %0, [%2];}" : "+r"(bits) : "r"(wanted), "l"(address));
    if constexpr (sizeof bits == 8)
      asm volatile(TUNABLE_IF "ld.global.b64 %0, [%2];}" : "+l"(bits) : "r"(wanted), "l"(address));
    return same_bits<Value>(bits);
  }
}

template <typename Value>
__device__ __forceinline__ void store_global(std::uint64_t address, Value value, bool is_wanted = true) {
#define TUNABLE_STORE(rest, ...) \
  asm volatile(TUNABLE_IF "st.global" rest ";}" ::"l"(address), "r"(std::uint32_t{is_wanted}), __VA_ARGS__)
  if constexpr (alignof(Value) < sizeof(Value)) {
    store_global(address, value.real, is_wanted);
    store_global(address + sizeof value.real, value.imaginary, is_wanted);
  } else if constexpr (sizeof value == 2) {
    TUNABLE_STORE(".b16 [%0], %2", "h"(same_bits<std::uint16_t>(value)));
  } else if constexpr (sizeof value == 4) {
    TUNABLE_STORE(".b32 [%0], %2", "r"(same_bits<std::uint32_t>(value)));
  } else if constexpr (sizeof value == 8) {
    TUNABLE_STORE(".b64 [%0], %2", "l"(same_bits<std::uint64_t>(value)));
  } else {
    TUNABLE_STORE(".v4.b32 [%0], {%2, %3, %4, %5}", "r"(value.x), "r"(value.y), "r"(value.z), "r"(value.w));
  }
#undef TUNABLE_STORE
}

#undef TUNABLE_IF

}  // namespace tunable::kernels
