// An input's way from memory, through a stage, into a thread's registers.
#pragma once

#include "shim/kernels/ptx/memory.cuh"
#include "shim/kinds/built_in/precise/arguments.hpp"

namespace tunable::kernels {

constexpr std::uint32_t producers = 128;

// All the producers copy lines together, 128 bytes of each at a time. Past `lines` and `bytes` they write
// zeros.
template <int Unit, int Lines, int Bytes, int Pitch>
TUNABLE_DEVICE void copy_lines(std::uint32_t to, std::uint64_t from, std::int64_t from_pitch, int lines,
                               int bytes) {
  constexpr int per_line = 128 / Unit, at_a_time = producers / per_line, pieces = Bytes / 128;
  const int first = threadIdx.x % producers / per_line, along = threadIdx.x % per_line * Unit;
  to += first * Pitch + along, from += first * from_pitch + along;
  const auto copy = [&](auto wanted) TUNABLE_INLINE {
#pragma unroll 8 / pieces
    for (int line = 0; line < Lines;
         line += at_a_time, to += at_a_time * Pitch, from += at_a_time * from_pitch) {
      UNROLLED(piece, pieces) cp_async<Unit>(to + 128 * piece, from + 128 * piece, wanted(line, piece));
    }
  };
  if (lines == Lines && bytes == Bytes) return copy([](int, int) { return Unit; });
  copy([&](int line, int piece) {
    return first + line < lines ? max(0, min(Unit, bytes - along - 128 * piece)) : 0;
  });
}

// `from` is the address of the slab's first row and k. The input has only so many `rows` and `terms` from
// there.
template <int Element, int Rows>
TUNABLE_DEVICE void copy_slab(const Precise::Input& input, const Strided& steps, std::uint32_t to,
                              std::uint64_t from, int rows, int terms) {
  constexpr int row_pitch = Precise::Steps::of(true, Rows, Element).row,
                k_pitch = Precise::Steps::of(false, Rows, Element).k;
  const auto in_units_of = [&]<int Unit>() TUNABLE_INLINE {
    if (input.runs_along_k)
      return copy_lines<Unit, Rows, Precise::slab_bytes, row_pitch>(to, from, steps.i, rows, terms * Element);
    copy_lines<Unit, Precise::slab_bytes / Element, Rows * Element, k_pitch>(to, from, steps.j, terms,
                                                                             rows * Element);
  };
  if (input.unit == 16) return in_units_of.template operator()<16>();
  if (input.unit == 8) return in_units_of.template operator()<8>();
  in_units_of.template operator()<4>();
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
