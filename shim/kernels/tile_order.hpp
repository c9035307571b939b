#pragma once

#include "shim/kernels/divider.hpp"

namespace tunable::kernels {

// Numbers the tiles of a batch of products so that those in flight share their inputs in L2: along u through
// a band of a few rows of tiles, then along v, then band by band.
struct TileOrder {
  struct Tile {
    std::uint32_t u, v, batch;
  };

  Divider per_batch, per_band, band, last_band;
  std::uint32_t whole_bands, count;

  static TileOrder of(std::uint32_t tiles_u, std::uint32_t tiles_v, std::uint32_t batches,
                      std::uint32_t widest) {
    const std::uint32_t bands = (tiles_u + widest - 1) / widest, band = (tiles_u + bands - 1) / bands;
    return {Divider::by(tiles_u * tiles_v),
            Divider::by(band * tiles_v),
            Divider::by(band),
            Divider::by(tiles_u % band == 0 ? band : tiles_u % band),
            tiles_u / band,
            tiles_u * tiles_v * batches};
  }

  TUNABLE_ANYWHERE Tile tile(std::uint32_t number) const {
    std::uint32_t own_band = per_batch.take_from(number);
    std::uint32_t v = per_band.take_from(own_band);
    const std::uint32_t u = own_band < whole_bands ? band.take_from(v) : last_band.take_from(v);
    return {own_band * band.divisor + u, v, number};
  }
};

}  // namespace tunable::kernels
