// An X whose lines are misaligned. Warp w has the rows w, w + 8, w + 16 and so on of a tile.
#pragma once

#include "shim/kernels/wgmma.cuh"
#include "shim/kinds/wide/arguments.hpp"

namespace tunable::kernels {

constexpr std::uint32_t set_bytes = Wide::rows / Wide::sets * Wide::shifted_line;

// `line` is the tile's first, counted through the whole batch.
__device__ __forceinline__ void fetch_shifted(const Wide& call, std::uint32_t to, std::uint32_t line,
                                              std::uint32_t chunk, Barrier full) {
  constexpr Feed feed{.runs_along_k = 1, .k_step = Feed::line_bytes / 2, .boxes = 1};
#pragma unroll
  for (std::uint32_t warp = 0; warp < Wide::sets; ++warp)
    fetch(call.x_maps[(line + warp) % Wide::sets], feed, to + warp * set_bytes, (line + warp) / Wide::sets,
          chunk, 0, full);
}

// As `multiply_stages`. The warp's lines start `shift` bytes into what was fetched of them.
template <Inputs Types, int Columns, bool TurnsY, typename Release>
__device__ __forceinline__ void multiply_shifted(float (&sums)[Columns / 2], const Stages& stages, Ring& ring,
                                                 std::uint32_t warp, std::uint32_t shift,
                                                 std::uint32_t chunks, Release release) {
  const std::uint32_t own =
      warp * set_bytes + fragment_row() * Wide::shifted_line + (shift & 12) + 4 * fragment_pair();
#pragma unroll 1
  for (; chunks > 0; --chunks, ring.advance()) {
    const std::uint32_t stage = stages.address + ring.stage() * stages.bytes;
    const std::uint64_t y =
        layout_at<Feed::line_bytes>(stage + Wide::sets * set_bytes, TurnsY ? stages.y.slice_pitch : 16);
    const auto pair = [&](std::uint32_t row, std::uint32_t byte) {
      const std::uint32_t address = stage + own + row * Wide::shifted_line + byte;
      return __funnelshift_r(in_shared_memory<std::uint32_t>(address),
                             in_shared_memory<std::uint32_t>(address + 4), 8 * shift);
    };
    ring.wait_until_full();
#pragma unroll
    for (std::uint32_t step = 0; step < 4; ++step) {
      const uint4 x{pair(0, 32 * step), pair(8, 32 * step), pair(0, 32 * step + 16), pair(8, 32 * step + 16)};
      begin_products();
      start_product<Types, Columns, TurnsY>(sums, x, y + step * (TurnsY ? step_across : step_along), true);
      commit_products();
    }
    await_products(sums);
    release(ring.empty());
  }
}

}  // namespace tunable::kernels
