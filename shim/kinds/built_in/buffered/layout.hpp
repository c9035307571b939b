// What a buffered plan's configuration comes to for a signature.
#pragma once

#include "shim/kinds/built_in/buffered/arguments.hpp"
#include "shim/kinds/built_in/product.hpp"

namespace tunable {

struct BufferedConfig {
  static constexpr std::int64_t largest_box = 1 << 15;
  static constexpr std::string_view tile_names[] = {"1x1", "1x4", "4x1", "4x4", "16x16", "32x32"};
  static constexpr std::int64_t tile_rows[] = {1, 1, 4, 4, 16, 32}, tile_columns[] = {1, 4, 1, 4, 16, 32};

  std::int64_t tile;                     // The outputs of one thread or warp.
  std::int64_t rows, columns, matrices;  // A block's box of D.
  std::int64_t depth;                    // The k of one step.
  std::int64_t parts;                    // Of k, which a second launch adds.
  std::int64_t alpha_on = 0;             // See `scaled_input`.

  bool uses_tensor_cores() const { return tile_rows[tile] >= 16; }
  // The threads or warps of a block.
  std::int64_t owners() const { return kernels::block_size / (uses_tensor_cores() ? 32 : 1); }
  std::int64_t tiles_u() const { return divide_up(rows, tile_rows[tile]); }
  std::int64_t tiles_v() const { return divide_up(columns, tile_columns[tile]); }
  std::int64_t tiles() const { return tiles_u() * tiles_v() * matrices; }
};

class BufferedLayout {
 public:
  // What it takes to move a box: its runs, the pieces of each, and the pieces that the busiest thread moves.
  struct Traffic {
    std::int64_t runs, pieces, turns;
  };

  // Cuts the configuration down to the signature's sizes.
  BufferedLayout(const Oriented& oriented, const BufferedConfig& wanted, const Resources& resources);

  const BufferedConfig& config() const { return config_; }
  // Whether the kernel can run it.
  bool is_sound() const { return is_sound_; }
  std::int64_t boxes() const { return boxes_; }  // Of D.
  std::int64_t shared_bytes() const { return shared_bytes_; }
  bool divides_k() const { return call_.parts > 1 || call_.lane_bits + call_.group_bits > 0; }

  const std::array<Traffic, 3>& traffic() const { return traffic_; }  // Of X, Y and D.

  // Without the addresses.
  const kernels::Buffered& call() const { return call_; }

 private:
  void share_k();

  BufferedConfig config_;
  kernels::Buffered call_{};
  std::array<Traffic, 3> traffic_{};
  std::int64_t boxes_ = 0, shared_bytes_ = 0;
  bool is_sound_ = false;
};

}  // namespace tunable
