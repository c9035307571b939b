// Moves boxes between global and shared memory, with all of a block's threads.
#pragma once

#include "shim/kernels/ptx/memory.cuh"
#include "shim/kinds/built_in/buffered/arguments.hpp"

namespace tunable::kernels {

// The part of one box that lies inside its operand.
struct alignas(16) Runs {
  std::uint64_t global;
  std::int32_t bytes;
  std::uint16_t count, repeats;

  // Where it starts in shared memory.
  TUNABLE_DEVICE std::uint32_t start(const Box& box, std::uint32_t stage) const {
    return stage + box.offset + static_cast<std::uint32_t>(global) % 16;
  }
};

TUNABLE_DEVICE Runs runs_of(const Box& box, std::uint64_t global, std::uint32_t i, std::uint32_t j,
                            std::uint32_t matrices) {
  const std::uint32_t lines = box.runs_along_i ? j : i;
  if (box.batch == 0) matrices = 1;
  std::uint32_t bytes = box.runs_along_i ? i * box.i : j * box.j, count = lines, repeats = matrices;
  if (box.joins_lines)
    bytes += (lines - 1) * (box.runs_along_i ? box.j : box.i), count = matrices, repeats = 1;
  if (box.joins_matrices) bytes += (matrices - 1) * box.batch, count = 1;
  return {global, static_cast<std::int32_t>(bytes), static_cast<std::uint16_t>(count),
          static_cast<std::uint16_t>(j == 0 ? 0 : repeats)};
}

// Calls `move(global, shared, first, end)` for each aligned piece, of which the bytes from `first` to `end`
// belong to the box. Either may lie outside the piece.
template <typename Move>
TUNABLE_DEVICE void for_each_piece(const Box& box, const Strided& operand, const Runs runs,
                                   std::uint32_t stage, Move move) {
  std::uint32_t first_run = threadIdx.x;
  const std::uint32_t first_byte = 16 * box.threads_of_a_run.take_from(first_run);
  if (first_run >= min(box.runs_at_a_time, runs.count)) return;
  std::uint64_t global_matrix = runs.global + first_run * box.run_step;
  std::uint32_t shared_matrix = runs.start(box, stage) + first_run * box.run_pitch;
  // One long run, or several that each have a thread for every piece, are worth loops of their own.
  if (runs.repeats == 1 && runs.count == 1) {
#pragma unroll 2
    for (int at = first_byte - shared_matrix % 16; at < runs.bytes; at += 16 * block_size)
      move(global_matrix + at, shared_matrix + at, -at, runs.bytes - at);
    return;
  }
  if (runs.repeats == 1 && box.runs_at_a_time > 1) {
#pragma unroll 2
    for (std::uint32_t run = first_run; run < runs.count; run += box.runs_at_a_time) {
      if (const int at = first_byte - shared_matrix % 16; at < runs.bytes)
        move(global_matrix + at, shared_matrix + at, -at, runs.bytes - at);
      global_matrix += box.runs_at_a_time * box.run_step;
      shared_matrix += box.runs_at_a_time * box.run_pitch;
    }
    return;
  }
#pragma unroll 1
  for (int left = runs.repeats; left > 0;
       --left, global_matrix += operand.batch, shared_matrix += box.batch) {
    std::uint64_t global = global_matrix;
    std::uint32_t shared = shared_matrix, run = first_run;
#pragma unroll 1
    do {
#pragma unroll 1
      for (int at = first_byte - shared % 16; at < runs.bytes; at += 16 * box.threads_of_a_run.divisor)
        move(global + at, shared + at, -at, runs.bytes - at);
      global += box.runs_at_a_time * box.run_step;
      shared += box.runs_at_a_time * box.run_pitch;
    } while ((run += box.runs_at_a_time) < runs.count);
  }
}

// Starts the copies. They may read up to 15 bytes before a run, which lie in the same allocation since those
// are aligned, and none after it.
TUNABLE_DEVICE void load_box(const Box& box, const Strided& operand, const Runs& runs, std::uint32_t stage) {
  for_each_piece(box, operand, runs, stage, [](std::uint64_t from, std::uint32_t to, int /*first*/, int end) {
    cp_async(to, from, min(end, 16));
  });
}

// `Grain` divides every element's address and size.
template <typename Grain>
TUNABLE_DEVICE void write_box(const Box& box, const Strided& operand, const Runs& runs,
                              std::uint32_t memory) {
  for_each_piece(box, operand, runs, memory, [](std::uint64_t to, std::uint32_t from, int first, int end) {
    const auto piece = in_shared_memory<uint4>(from);
    if (first <= 0 && end >= 16) return store_global(to, piece);
    struct Grains {
      Grain each[16 / sizeof(Grain)];
    };
    const auto grains = same_bits<Grains>(piece);
#pragma unroll
    for (int at = 0; at < 16; at += sizeof(Grain))
      store_global(to + at, grains.each[at / sizeof(Grain)], at >= first && at < end);
  });
}

}  // namespace tunable::kernels
