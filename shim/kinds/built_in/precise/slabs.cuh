// An input's way from memory, through a stage, into a thread's registers.
#pragma once

#include "shim/kernels/ptx/memory.cuh"
#include "shim/kinds/built_in/precise/arguments.hpp"

namespace tunable::kernels {

constexpr std::uint32_t producers = 128;

// A size in a stage, and how much of it the input fills. The rest becomes zeros.
struct Extent {
  int whole, filled;
};

// All the producers copy lines together, 128 bytes of each at a time.
template <int Unit>
TUNABLE_DEVICE void copy_lines(std::uint32_t to, std::uint32_t to_pitch, std::uint64_t from,
                               std::int64_t from_pitch, Extent lines, Extent bytes) {
  constexpr int per_line = 128 / Unit, at_a_time = producers / per_line;
  const int first = threadIdx.x % producers / per_line;
  to += first * to_pitch, from += first * from_pitch;
#pragma unroll 1
  for (int along = threadIdx.x % per_line * Unit; along < bytes.whole; along += 128) {
    const int wanted = max(0, min(Unit, bytes.filled - along));
    std::uint32_t target = to + along;
    std::uint64_t source = from + along;
#pragma unroll 4
    for (int line = 0; line < lines.whole; line += at_a_time) {
      cp_async<Unit>(target, source, first + line < lines.filled ? wanted : 0);
      target += at_a_time * to_pitch, source += at_a_time * from_pitch;
    }
  }
}

// `from` is the address of the slab's first row and k.
template <int Bytes>
TUNABLE_DEVICE void copy_slab(const Precise::Input& input, const Strided& steps, std::uint32_t to,
                              std::uint64_t from, Extent rows, Extent k) {
  const bool runs_along_k = input.runs_along_k;
  const Extent lines = runs_along_k ? rows : k, along = runs_along_k ? k : rows;
  const Extent bytes{along.whole * Bytes, along.filled * Bytes};
  const std::uint32_t to_pitch = runs_along_k ? input.steps.row : input.steps.k;
  const std::int64_t from_pitch = runs_along_k ? steps.i : steps.j;
  if (input.unit == 16) return copy_lines<16>(to, to_pitch, from, from_pitch, lines, bytes);
  if (input.unit == 8) return copy_lines<8>(to, to_pitch, from, from_pitch, lines, bytes);
  copy_lines<4>(to, to_pitch, from, from_pitch, lines, bytes);
}

// A thread's values of eight rows and eight terms. The terms stay in the order of k, so that large ones which
// cancel before small ones arrive do so here too.
template <typename Element>
struct Terms {
  InFp64<Element> first, fifth;

  static TUNABLE_DEVICE Terms at(std::uint32_t address, std::uint32_t k_step, bool conjugates) {
    const auto widened = [&](std::uint32_t from) {
      return static_cast<InFp64<Element>>(conjugate_if(load_shared<Element>(from), conjugates));
    };
    return {widened(address), widened(address + 4 * k_step)};
  }
};

}  // namespace tunable::kernels
