// Which tiles a block computes, in what order, and its part of their k.
#pragma once

#include "shim/kernels/divider.hpp"
#include "shim/kernels/product.hpp"

namespace tunable::kernels {

struct TileIndex {
  std::uint32_t u, v, batch;

  TUNABLE_ANYWHERE TileIndex in_elements(std::uint32_t rows, std::uint32_t columns) const {
    return {u * rows, v * columns, batch};
  }
};

// Numbers the tiles along v, along u and through the batch.
struct RasterOrder {
  Divider tiles_v, tiles_u;

  TUNABLE_ANYWHERE TileIndex tile(std::uint32_t number) const {
    const std::uint32_t v = tiles_v.take_from(number), u = tiles_u.take_from(number);
    return {u, v, number};
  }
};

// Numbers the tiles of a batch of products so that those in flight share their inputs in L2: along u through
// a band of a few rows of tiles, then along v, then band by band.
struct BandedOrder {
  Divider per_batch, per_band, band, last_band;
  std::uint32_t whole_bands, count;

  static BandedOrder of(std::uint32_t tiles_u, std::uint32_t tiles_v, std::uint32_t batches,
                        std::uint32_t widest) {
    const std::uint32_t bands = (tiles_u + widest - 1) / widest, band = (tiles_u + bands - 1) / bands;
    return {Divider::by(tiles_u * tiles_v),
            Divider::by(band * tiles_v),
            Divider::by(band),
            Divider::by(tiles_u % band == 0 ? band : tiles_u % band),
            tiles_u / band,
            tiles_u * tiles_v * batches};
  }

  TUNABLE_ANYWHERE TileIndex tile(std::uint32_t number) const {
    std::uint32_t own_band = per_batch.take_from(number);
    std::uint32_t v = per_band.take_from(own_band);
    const std::uint32_t u = own_band < whole_bands ? band.take_from(v) : last_band.take_from(v);
    return {own_band * band.divisor + u, v, number};
  }
};

// The tiles on and under the diagonal of a square, as a rectangle: its last columns are turned into the place
// that its first ones leave free. With no `side`, tiles stay as they are.
struct Triangle {
  std::uint32_t side = 0;

  std::uint32_t unfolded_u() const { return side | 1; }
  std::uint32_t unfolded_v() const { return (side + 1) / 2; }

  TUNABLE_ANYWHERE TileIndex folded(TileIndex tile) const {
    if (side == 0) return tile;
    const std::uint32_t spare = 1 - side % 2;
    if (tile.u >= tile.v + spare) return {tile.u - spare, tile.v, tile.batch};
    return {side - 1 - tile.u, side - spare - tile.v, tile.batch};
  }
};

constexpr std::uint32_t largest_cluster = 8;

// The shared memory that a block needs for a `ClusterReduction<Count>`.
TUNABLE_ANYWHERE constexpr std::int64_t inbox_bytes(std::int64_t fragments, int count, std::int64_t parts) {
  return (fragments + parts - 1) / parts * parts * 32 * count * std::int64_t{sizeof(float)};
}

#ifdef __CUDACC__
// The grid's clusters take the tiles' numbers in turn. The blocks of one share a tile's k, or its rows.
struct Scheduler {
  TUNABLE_DEVICE explicit Scheduler(const Divider& blocks) : cluster(blocks), first_tile(blockIdx.x) {
    rank = cluster.take_from(first_tile);
    tile_step = cluster.quotient(gridDim.x);
  }

  // This block's part of a k of `count` steps runs from the first to the second.
  TUNABLE_DEVICE std::uint32_t start_of_k(std::uint32_t count) const {
    return cluster.quotient(count * rank);
  }
  TUNABLE_DEVICE std::uint32_t end_of_k(std::uint32_t count) const {
    return cluster.quotient(count * (rank + 1));
  }

  // Calls `work(number)`.
  template <typename Work>
  TUNABLE_DEVICE void for_each_tile(std::uint32_t count, Work work) const {
#pragma unroll 1
    for (std::uint32_t number = first_tile; number < count; number += tile_step) work(number);
  }

  const Divider& cluster;
  std::uint32_t first_tile, tile_step, rank;
};
#endif

}  // namespace tunable::kernels
