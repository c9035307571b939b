// Writes lines from shared memory to a D of any alignment.
#pragma once

#include "shim/kernels/global.cuh"
#include "shim/kernels/warp.cuh"

namespace tunable::kernels {

constexpr int lines_at_a_time = 4;

// By a warp, for `count` lines of up to 256 elements. Each lane builds one aligned piece of a line from two
// in shared memory, and the first lanes also move the elements before and after those pieces.
__device__ __forceinline__ void write_lines(std::uint64_t to, std::int64_t to_pitch, std::uint32_t from,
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
#pragma unroll
  for (int line = 0; line < lines_at_a_time; ++line) {
    const std::uint32_t start = from + line * from_pitch, own = min(16 * lane, from_pitch - 32);
    low[line] = in_shared_memory<uint4>(start + own);
    high[line] = in_shared_memory<uint4>(start + own + 16);
    loose[line] = in_shared_memory<std::uint16_t>(start + min(loose_of(head_of(line)), bytes));
  }
#pragma unroll
  for (int line = 0; line < lines_at_a_time; ++line) {
    const std::uint32_t head = head_of(line);
    std::uint32_t words[] = {low[line].x,  low[line].y,  low[line].z,  low[line].w,
                             high[line].x, high[line].y, high[line].z, high[line].w};
#pragma unroll
    for (int i = 0; i < 6; ++i) words[i] = head & 8 ? words[i + 2] : words[i];
#pragma unroll
    for (int i = 0; i < 5; ++i) words[i] = head & 4 ? words[i + 1] : words[i];
#pragma unroll
    for (int i = 0; i < 4; ++i) words[i] = __funnelshift_r(words[i], words[i + 1], 8 * head);
    store_global(to + line * to_pitch + (head + 16 * lane), uint4{words[0], words[1], words[2], words[3]},
                 line < count && head + 16 * lane + 16 <= bytes);
    store_global(to + line * to_pitch + loose_of(head), loose[line], line < count && loose_of(head) < bytes);
  }
}

}  // namespace tunable::kernels
