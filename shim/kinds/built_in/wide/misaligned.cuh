// Reads an X, and writes a D, whose lines are misaligned.
#pragma once

#include "shim/kernels/mainloop_sm90.cuh"
#include "shim/kernels/ptx/warp.cuh"
#include "shim/kinds/built_in/wide/arguments.hpp"

namespace tunable::kernels {

// Of such an X, warp w has the rows w, w + 8, w + 16 and so on of a tile.
constexpr std::uint32_t set_bytes = Wide::rows / Wide::sets * Wide::shifted_line;

// `line` is the tile's first, counted through the whole batch.
TUNABLE_DEVICE void load_shifted(const Wide& call, std::uint32_t to, std::uint32_t line, std::uint32_t chunk,
                                 Mbarrier full) {
  UNROLLED(warp, Wide::sets)
    tma_load(to + warp * set_bytes, call.x_maps[(line + warp) % Wide::sets],
             {chunk * (TmaLayout::line_bytes / 2), (line + warp) / Wide::sets, 0, 0}, full);
}

// As `multiply_stages`. The warp's lines start `shift` bytes into what was loaded of them.
template <Inputs Types, bool TransposesY, int Count, typename Release>
TUNABLE_DEVICE void multiply_shifted(float (&sums)[Count], Pipeline& pipeline, const Wide& call,
                                     std::uint32_t warp, std::uint32_t shift, Release release) {
  const std::uint32_t own =
      warp * set_bytes + fragment_row() * Wide::shifted_line + (shift & 12) + 4 * fragment_pair();
  std::uint32_t x;
  std::uint64_t y;
  const auto prepare = [&](std::uint32_t stage, std::uint32_t /*chunk*/) {
    x = stage + own;
    y = wgmma_descriptor(stage + Wide::sets * set_bytes, TransposesY ? call.y.slice_pitch : 16);
  };
  const auto pair = [&](std::uint32_t row, std::uint32_t byte) {
    const std::uint32_t address = x + row * Wide::shifted_line + byte;
    return __funnelshift_r(load_shared<std::uint32_t>(address), load_shared<std::uint32_t>(address + 4),
                           8 * shift);
  };
  const auto issue = [&](float(&into)[Count], bool /*adds*/) TUNABLE_INLINE {
    UNROLLED(step, 4) {
      const uint4 pairs{pair(0, 32 * step), pair(8, 32 * step), pair(0, 32 * step + 16),
                        pair(8, 32 * step + 16)};
      wgmma_fence();
      wgmma<Types, 2 * Count, TransposesY>(into, pairs, y + step * descriptor_step<TransposesY>, true);
      wgmma_commit();
    }
  };
  mainloop_sm90<Accumulation::direct>(sums, pipeline, 0, call.chunks, 1, prepare, issue, release);
}

constexpr int lines_at_a_time = 4;

// By a warp, for `count` lines of up to 256 elements. Each lane builds one aligned piece of a line from two
// in shared memory, and the first lanes also move the elements before and after those pieces.
TUNABLE_DEVICE void write_lines(std::uint64_t to, std::int64_t to_pitch, std::uint32_t from,
                                std::uint32_t from_pitch, int count, std::uint32_t bytes) {
  const std::uint32_t lane = threadIdx.x % 32;
  const auto head_of = [&](int line) {
    return min(-static_cast<std::uint32_t>(to + line * to_pitch) % 16, bytes);
  };
  const auto loose_of = [&](std::uint32_t head) {
    return 2 * lane < head ? 2 * lane : 2 * lane + (bytes - head & ~15U);
  };
  uint4 low[lines_at_a_time], high[lines_at_a_time];
  std::uint16_t loose[lines_at_a_time];
  UNROLLED(line, lines_at_a_time) {
    const std::uint32_t start = from + line * from_pitch, own = min(16 * lane, from_pitch - 32);
    low[line] = in_shared_memory<uint4>(start + own);
    high[line] = in_shared_memory<uint4>(start + own + 16);
    loose[line] = in_shared_memory<std::uint16_t>(start + min(loose_of(head_of(line)), bytes));
  }
  UNROLLED(line, lines_at_a_time) {
    const std::uint32_t head = head_of(line);
    std::uint32_t words[] = {low[line].x,  low[line].y,  low[line].z,  low[line].w,
                             high[line].x, high[line].y, high[line].z, high[line].w};
    UNROLLED(i, 6) words[i] = head & 8 ? words[i + 2] : words[i];
    UNROLLED(i, 5) words[i] = head & 4 ? words[i + 1] : words[i];
    UNROLLED(i, 4) words[i] = __funnelshift_r(words[i], words[i + 1], 8 * head);
    store_global(to + line * to_pitch + (head + 16 * lane), uint4{words[0], words[1], words[2], words[3]},
                 line < count && head + 16 * lane + 16 <= bytes);
    store_global(to + line * to_pitch + loose_of(head), loose[line], line < count && loose_of(head) < bytes);
  }
}

}  // namespace tunable::kernels
