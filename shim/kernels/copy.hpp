#pragma once

#include <cstdint>

#include "shim/kernels/divider.hpp"
#include "shim/kernels/thread.hpp"

namespace tunable::kernels {

// Lines of bytes to move, in batches. Every address and size is even. The target's lines are
// extended with zeros to `padded_width`, and its batches with zero lines to `padded_lines`.
struct Region {
  std::uint64_t from, to;
  std::int64_t from_pitch, from_stride, to_pitch, to_stride;
  std::int32_t width, padded_width;
  std::uint32_t lines, padded_lines, batches;

  // Set by Copy::add.
  std::uint64_t from_end;
  Divider per_line, per_batch;
  std::uint32_t threads, first_block, grain;
};

// Moves up to four regions in one launch. A thread writes aligned 16-byte chunks, each shifted
// together from the two aligned chunks that hold its source, so no alignment is slower than another.
struct Copy {
  static constexpr int most_regions = 4;
  static constexpr int chunks_per_thread = 4;

  Region regions[most_regions];
  std::int32_t count = 0;
  std::uint32_t blocks = 0;

  void add(Region region) {
    // On long lines, warps start at whole cache lines of the target.
    region.grain = region.padded_width >= 4096 ? 128 : 16;
    const bool aligned = ((region.to | region.to_pitch | region.to_stride) & (region.grain - 1)) == 0;
    const std::uint32_t reach = region.padded_width + (aligned ? 0 : region.grain - 2);
    const std::uint32_t step = region.grain * chunks_per_thread;
    region.per_line = Divider::by((reach + step - 1) / step * (region.grain / 16));
    region.per_batch = Divider::by(region.padded_lines);
    region.threads = region.per_line.divisor * region.padded_lines * region.batches;
    region.from_end = region.from + (region.batches - 1) * region.from_stride +
                      (region.lines - 1) * region.from_pitch + region.width;
    region.first_block = blocks;
    blocks += (region.threads + block_size - 1) / block_size;
    regions[count++] = region;
  }
};

struct alignas(16) Chunk {
  std::uint32_t word[4];
};

// The 16 bytes that start `shift` bytes into `low`.
TUNABLE_ANYWHERE Chunk shifted(const Chunk& low, const Chunk& high, std::uint32_t shift) {
  std::uint32_t word[8] = {low.word[0],  low.word[1],  low.word[2],  low.word[3],
                           high.word[0], high.word[1], high.word[2], high.word[3]};
  // Selections at constant indices keep the words in registers.
  for (int i = 0; i < 6; ++i) word[i] = (shift & 8) != 0 ? word[i + 2] : word[i];
  for (int i = 0; i < 5; ++i) word[i] = (shift & 4) != 0 ? word[i + 1] : word[i];
  Chunk result;
  for (int i = 0; i < 4; ++i) {
    result.word[i] =
        static_cast<std::uint32_t>((std::uint64_t{word[i + 1]} << 32 | word[i]) >> (shift & 2) * 8);
  }
  return result;
}

// For the first and last thread of a region, whose aligned loads could leave the caller's allocation.
TUNABLE_ANYWHERE Chunk read_slowly(std::uint64_t line, std::int32_t at, std::int32_t width) {
  Chunk chunk{};
  for (int i = 0; i < 8; ++i) {
    const std::int32_t byte = at + 2 * i;
    const std::uint32_t half = byte >= 0 && byte < width ? read<std::uint16_t>(line + byte) : 0;
    chunk.word[i / 2] |= half << i % 2 * 16;
  }
  return chunk;
}

// Writes the part of `chunk`, `at` bytes into a line, that lies inside the line.
TUNABLE_ANYWHERE void store(Chunk chunk, std::uint64_t line, std::int32_t at, std::int32_t width,
                            std::int32_t padded_width) {
  if (at + 16 > width) {
    for (int i = 0; i < 4; ++i) {
      const std::int32_t left = width - at - 4 * i;
      chunk.word[i] &= left >= 4 ? ~0U : left >= 2 ? 0xffffU : 0U;
    }
  }
  if (at >= 0 && at + 16 <= padded_width) return write<Chunk>(line + at, chunk);
  for (int i = 0; i < 8; ++i) {
    const std::int32_t byte = at + 2 * i;
    if (byte >= 0 && byte < padded_width) {
      write<std::uint16_t>(line + byte, static_cast<std::uint16_t>(chunk.word[i / 2] >> i % 2 * 16));
    }
  }
}

TUNABLE_ANYWHERE void copy_block(const Copy& copy, Thread thread) {
  int chosen = 0;
  for (int i = 1; i < Copy::most_regions; ++i) {
    if (i < copy.count && thread.block >= copy.regions[i].first_block) chosen = i;
  }
  const Region& region = copy.regions[chosen];
  const std::uint32_t item = (thread.block - region.first_block) * block_size + thread.thread;
  if (item >= region.threads) return;

  const std::uint32_t any_line = region.per_line.quotient(item);
  const std::uint32_t batch = region.per_batch.quotient(any_line);
  const std::uint32_t line = any_line - batch * region.padded_lines;
  const std::uint64_t from = region.from + batch * region.from_stride + line * region.from_pitch;
  const std::uint64_t to = region.to + batch * region.to_stride + line * region.to_pitch;
  const std::int32_t width = line < region.lines ? region.width : 0;
  const auto step = static_cast<std::int32_t>(region.per_line.divisor * 16);
  const auto first = static_cast<std::int32_t>((item - any_line * region.per_line.divisor) * 16) -
                     static_cast<std::int32_t>(to & (region.grain - 1));
  auto shift = static_cast<std::int32_t>((from - to) & 15);

  bool is_at_an_end = false;
  if (width > 0 && (from < region.from + 16 || from + width + 16 > region.from_end)) {
    for (int i = 0; i < Copy::chunks_per_thread; ++i) {
      const std::int32_t at = first + i * step - shift;
      is_at_an_end = is_at_an_end || (at < 0 && at > -32) || (at + 32 > width && at < width);
    }
  }

  Chunk low[Copy::chunks_per_thread] = {};
  Chunk high[Copy::chunks_per_thread] = {};
  if (is_at_an_end) {
    for (int i = 0; i < Copy::chunks_per_thread; ++i) low[i] = read_slowly(from, first + i * step, width);
    shift = 0;
  } else {
    for (int i = 0; i < Copy::chunks_per_thread; ++i) {
      const std::int32_t at = first + i * step - shift;
      if (width > 0 && at > -16 && at < width) low[i] = read<Chunk>(from + at);
      if (width > 0 && shift != 0 && at > -32 && at + 16 < width) high[i] = read<Chunk>(from + at + 16);
    }
  }
  for (int i = 0; i < Copy::chunks_per_thread; ++i) {
    const std::int32_t at = first + i * step;
    if (at > -16 && at < region.padded_width) {
      store(shifted(low[i], high[i], shift), to, at, width, region.padded_width);
    }
  }
}

// Under an SM count target the grid has fewer blocks than the copy.
TUNABLE_ANYWHERE void run(const Copy& copy, Thread thread) {
  for (; thread.block < copy.blocks; thread.block += thread.blocks) copy_block(copy, thread);
}

}  // namespace tunable::kernels
