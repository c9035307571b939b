// Loads, stores and prefetches, from sm_80 on. Shared memory goes by 32-bit addresses.
//
// Most take a condition in place of a branch, so that many can be in flight. Through a pointer the compiler
// would take them for accesses to any memory, and keep those to shared memory behind them.
#pragma once

#include "shim/kernels/product.hpp"

namespace tunable::kernels {

// The shuffle keeps the assembler from working it out again at each use, which takes a slow special register.
TUNABLE_DEVICE std::uint32_t shared_address(const void* pointer) {
  return __shfl_sync(~0U, static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer)), 0);
}

template <typename Value>
TUNABLE_DEVICE Value& in_shared_memory(std::uint32_t address) {
  return *static_cast<Value*>(__cvta_shared_to_generic(address));
}

// A complex number is one access, so it must be aligned as a whole.
template <typename Element>
TUNABLE_DEVICE Element load_shared(std::uint32_t address) {
  if constexpr (alignof(Element) == sizeof(Element)) {
    return in_shared_memory<Element>(address);
  } else {
    const auto pair = in_shared_memory<std::conditional_t<sizeof(Element) == 8, float2, double2>>(address);
    return {pair.x, pair.y};
  }
}

template <typename Value>
using BitsOf = std::conditional_t<sizeof(Value) == 2, std::uint16_t,
                                  std::conditional_t<sizeof(Value) == 4, std::uint32_t, std::uint64_t>>;

#define TUNABLE_IF(instruction) "{.reg .pred p; setp.ne.u32 p, %1, 0; @p " instruction ";}"

template <typename Value>
TUNABLE_DEVICE Value load_global(std::uint64_t address, bool is_wanted = true) {
  if constexpr (alignof(Value) < sizeof(Value)) {
    using Real = decltype(Value::real);
    return {load_global<Real>(address, is_wanted), load_global<Real>(address + sizeof(Real), is_wanted)};
  } else {
    BitsOf<Value> loaded = 0;
#define TUNABLE_LOAD(bits, kind)           \
  if constexpr (8 * sizeof(Value) == bits) \
  asm volatile(TUNABLE_IF("ld.global.b" #bits " %0, [%2]") : kind(loaded) : "r"(+is_wanted), "l"(address))
    TUNABLE_LOAD(16, "+h");
    TUNABLE_LOAD(32, "+r");
    TUNABLE_LOAD(64, "+l");
#undef TUNABLE_LOAD
    return same_bits<Value>(loaded);
  }
}

// Zeros unless `is_wanted`. What isn't reused stays out of L1.
template <bool IsReused>
TUNABLE_DEVICE uint4 load_global_16(std::uint64_t address, bool is_wanted) {
  uint4 value{};
#define TUNABLE_LOAD(cache)                                                                                 \
  asm volatile("{.reg .pred p; setp.ne.u32 p, %5, 0; @p ld.global" cache ".v4.u32 {%0, %1, %2, %3}, [%4];}" \
               : "+r"(value.x), "+r"(value.y), "+r"(value.z), "+r"(value.w)                                 \
               : "l"(address), "r"(+is_wanted))
  if constexpr (IsReused) TUNABLE_LOAD("");
  if constexpr (!IsReused) TUNABLE_LOAD(".cg.L2::128B");
#undef TUNABLE_LOAD
  return value;
}

// Loads of floats that also bring their neighbours into L2. The last gives 0 from `index` = `end` on.
TUNABLE_DEVICE void load_ahead_4(std::uint64_t address, float* to) {
  asm volatile("ld.global.L2::256B.v4.f32 {%0, %1, %2, %3}, [%4];"
               : "=f"(to[0]), "=f"(to[1]), "=f"(to[2]), "=f"(to[3])
               : "l"(address));
}
TUNABLE_DEVICE void load_ahead_2(std::uint64_t address, float* to) {
  asm volatile("ld.global.L2::128B.v2.f32 {%0, %1}, [%2];" : "=f"(to[0]), "=f"(to[1]) : "l"(address));
}
TUNABLE_DEVICE void load_ahead_1(std::uint64_t address, float& to, std::uint32_t index, std::uint32_t end) {
  asm volatile(
      "{.reg .pred p; setp.lt.u32 p, %2, %3; mov.f32 %0, 0f00000000; @p ld.global.L2::128B.f32 %0, [%1];}"
      : "=f"(to)
      : "l"(address), "r"(index), "r"(end));
}

// clang-format off
#define TUNABLE_STORE_AS(space, at, clobbers, bytes, rest, ...) \
  if constexpr (sizeof value == bytes) asm volatile(TUNABLE_IF("st." space rest) ::at(address), "r"(+is_wanted), __VA_ARGS__ : clobbers)
#define TUNABLE_STORE(...)                                                                  \
  TUNABLE_STORE_AS(__VA_ARGS__, 2, ".b16 [%0], %2", "h"(same_bits<BitsOf<Value>>(value)));  \
  TUNABLE_STORE_AS(__VA_ARGS__, 4, ".b32 [%0], %2", "r"(same_bits<BitsOf<Value>>(value)));  \
  TUNABLE_STORE_AS(__VA_ARGS__, 8, ".b64 [%0], %2", "l"(same_bits<BitsOf<Value>>(value)))
// clang-format on

template <typename Value>
TUNABLE_DEVICE void store_global(std::uint64_t address, Value value, bool is_wanted = true) {
  if constexpr (alignof(Value) < sizeof(Value)) {
    store_global(address, value.real, is_wanted);
    store_global(address + sizeof value.real, value.imaginary, is_wanted);
  } else {
    TUNABLE_STORE("global", "l", );
    TUNABLE_STORE_AS("global", "l", , 16, ".v4.b32 [%0], {%2, %3, %4, %5}", "r"(value.x), "r"(value.y),
                     "r"(value.z), "r"(value.w));
  }
}

template <typename Value>
TUNABLE_DEVICE void store_shared(std::uint32_t address, Value value, bool is_wanted = true) {
  TUNABLE_STORE("shared", "r", "memory");
  TUNABLE_STORE_AS("shared", "r", "memory", 16, ".v2.f64 [%0], {%2, %3}", "d"(value.real),
                   "d"(value.imaginary));
}

#undef TUNABLE_STORE
#undef TUNABLE_STORE_AS
#undef TUNABLE_IF

// Starts a copy of `Size` bytes to shared memory, of which those from `bytes` on become zeros and aren't
// read. Only the largest size can stay out of L1.
template <int Size = 16>
TUNABLE_DEVICE void cp_async(std::uint32_t to, std::uint64_t from, int bytes) {
#define TUNABLE_COPY(cache)                                                                          \
  asm volatile("cp.async." cache ".shared.global.L2::128B [%0], [%1], %2, %3;" ::"r"(to), "l"(from), \
               "n"(Size), "r"(bytes)                                                                 \
               : "memory")
  if constexpr (Size == 16) TUNABLE_COPY("cg");
  if constexpr (Size < 16) TUNABLE_COPY("ca");
#undef TUNABLE_COPY
}
TUNABLE_DEVICE void cp_async_commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }
template <int Pending>
TUNABLE_DEVICE void cp_async_wait() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

// Into L2. Threads 0 to `threads` - 1 share the work.
TUNABLE_DEVICE void prefetch_lines(std::uint64_t address, std::int64_t pitch, std::uint32_t lines,
                                   std::uint32_t bytes, std::uint32_t threads) {
#pragma unroll 1
  for (std::uint32_t line = threadIdx.x / 8; line < lines; line += threads / 8) {
#pragma unroll 1
    for (std::uint32_t at = threadIdx.x % 8 * 128; at < bytes; at += 8 * 128)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(address + line * pitch + at));
  }
}

}  // namespace tunable::kernels
