// Tries boxes of many sizes on a rough model of an SM, and keeps the best few for each tile.
#include "shim/kinds/built_in/buffered/chooser.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "shim/kinds/built_in/direct/launch.hpp"
#include "shim/kinds/built_in/tma_input.hpp"

namespace tunable {
namespace {

constexpr std::size_t most_configs = 8, most_of_a_tile = 3;
constexpr double within_reach = 1.6;

bool is_half(const Signature& signature) { return bytes_of(signature.a.type) == 2; }

bool is_poorly_served(const Signature& signature) {
  const auto [narrow, wide] = std::minmax(signature.m, signature.n);
  if (narrow <= 32 && (!is_half(signature) || signature.k <= 64 || wide <= 32)) return true;
  const bool is_aligned =
      std::ranges::all_of(std::array{Matrix::a, Matrix::b, Matrix::d},
                          [&](Matrix matrix) { return has_aligned_lines(signature, matrix); });
  // Beyond this many operations for each byte, only `wgmma` keeps up.
  return is_half(signature) && !is_aligned && operations(signature) < 256 * bytes_moved(signature);
}

// The whole, and even cuts of it that come to about a power of two of units.
std::vector<std::int64_t> cuts_of(std::int64_t size, std::int64_t unit, std::int64_t least,
                                  std::int64_t most) {
  std::vector<std::int64_t> cuts;
  for (std::int64_t cut = least; cut < size && cut <= most; cut *= 2)
    cuts.push_back(std::min(size, round_up(divide_up(size, divide_up(size, cut)), unit)));
  if (size <= most) cuts.push_back(size);
  return cuts;
}

class Shortlist {
 public:
  Shortlist(const Signature& signature, const Resources& resources)
      : oriented_(Oriented::along_lines(signature)),
        resources_(resources),
        element_(bytes_of(signature.a.type)) {}

  void try_tile(std::int64_t tile) {
    const Signature& signature = oriented_.signature;
    const std::int64_t tile_rows = BufferedConfig::tile_rows[tile],
                       tile_columns = BufferedConfig::tile_columns[tile];
    const bool by_warps = tile_rows >= 16;
    if (by_warps ? !is_half(signature) : 2 * oriented_.u < tile_rows || 2 * oriented_.v < tile_columns)
      return;
    const std::size_t first = found_.size();
    const std::int64_t unit = std::max<std::int64_t>(16 / element_, 4);
    for (const std::int64_t rows : cuts_of(oriented_.u, std::max(unit, tile_rows), 32, 8192)) {
      for (const std::int64_t columns : cuts_of(oriented_.v, std::max(unit, tile_columns), 32, 8192)) {
        if (rows * columns > 32768) continue;
        for (const std::int64_t depth : cuts_of(signature.k, by_warps ? 16 : unit,
                                                64 / element_ * (by_warps ? 2 : 1), 32768 / element_)) {
          if ((rows + columns) * depth * element_ > 56 * kib) continue;
          try_batches({tile, rows, columns, 1, depth, 1});
        }
      }
    }
    std::stable_sort(found_.begin() + static_cast<std::ptrdiff_t>(first), found_.end());
    found_.resize(std::min(found_.size(), first + most_of_a_tile));
  }

  std::vector<BufferedConfig> best() {
    std::stable_sort(found_.begin(), found_.end());
    std::vector<BufferedConfig> configs;
    for (const Estimate& each : found_) {
      if (configs.size() < most_configs && each.cycles <= within_reach * found_.front().cycles)
        configs.push_back(each.config);
    }
    return configs;
  }

 private:
  struct Estimate {
    BufferedConfig config;
    double cycles;

    bool operator<(const Estimate& other) const { return cycles < other.cycles; }
  };

  // A box takes several matrices only if it has all of each.
  void try_batches(BufferedConfig config) {
    const std::int64_t tiles = config.tiles();
    const bool is_whole = config.rows == oriented_.u && config.columns == oriented_.v;
    if (!try_parts(config) || !is_whole) return;
    for (std::int64_t owners = 2; config.matrices < oriented_.signature.batch; owners *= 2) {
      if (owners < 2 * tiles) continue;
      config.matrices = owners / tiles;
      if (config.matrices > BufferedConfig::largest_box || !try_parts(config)) return;
    }
  }

  // False if the box doesn't fit.
  bool try_parts(BufferedConfig config) {
    const BufferedLayout whole(oriented_, config, resources_);
    if (!whole.is_sound()) return false;
    Estimate best{whole.config(), cycles_of(whole)};
    const std::int64_t blocks = resident_blocks(resources_);
    for (const std::int64_t turns : {1, 2, 4}) {
      config.parts = turns * blocks / whole.boxes();
      if (config.parts < 2 || config.depth == oriented_.signature.k) continue;
      const BufferedLayout cut(oriented_, config, resources_);
      if (cut.is_sound() && partial_bytes(oriented_.signature, cut.config().parts) <= resources_.staging)
        best = std::min(best, Estimate{cut.config(), cycles_of(cut)});
    }
    found_.push_back(best);
    return true;
  }

  // An SM issues for 128 threads a cycle, reads 128 bytes of shared memory, and gets about 13 from the GPU's.
  double cycles_of(const BufferedLayout& layout) const {
    const Signature& signature = oriented_.signature;
    const BufferedConfig& config = layout.config();
    const kernels::Buffered& call = layout.call();
    const auto real = [](std::int64_t count) { return static_cast<double>(count); };
    const auto& [x, y, d] = layout.traffic();
    const double tile_rows = real(BufferedConfig::tile_rows[config.tile]),
                 tile_columns = real(BufferedConfig::tile_columns[config.tile]);
    const double rounds = real(divide_up(config.tiles(), config.owners())),
                 steps = real(call.part_k) / real(config.depth);
    const std::int64_t sharers = std::int64_t{1} << (call.lane_bits + call.group_bits);
    double multiplying = 0, outputs = tile_rows * tile_columns;  // Instructions and results of one thread.
    if (config.uses_tensor_cores()) {
      const auto loading = [](const kernels::Box& box, double rows) {
        return rows * (box.has_aligned_lines ? 0.5 : 2.5);
      };
      outputs /= 32;
      multiplying = real(divide_up(config.depth, 16 * sharers)) *
                    (12 + outputs + loading(call.x, tile_rows) + loading(call.y, tile_columns));
    } else {
      const double terms =
          (is_complex(signature.a.type) ? 4 : 1) * (plain_arithmetic(signature) == ComputeType::f64 ? 2 : 1);
      const double loads = (tile_rows + tile_columns) * std::max(1.0, real(element_) / 4);
      multiplying =
          real(divide_up(config.depth, sharers)) * (3 + std::max(outputs * terms + 1.5 * loads, 4 * loads));
    }
    const double step = 2 * (170 + rounds * (60 + multiplying) + 22 * real(x.turns + y.turns));
    const double ending = 2 * (rounds * (40 + outputs * (5 + 2 * call.lane_bits + 4 * call.group_bits)) + 50 +
                               30 * real(d.turns));
    // Short runs waste the memory's sectors and pages.
    const auto traffic = [&](const BufferedLayout::Traffic& box) {
      return real(box.runs * (box.pieces + 2) * 16);
    };
    const double bytes = steps * (traffic(x) + traffic(y)) + traffic(d);
    const double reuse = std::min(1.0, 1.3 * bytes_moved(signature) / (bytes * call.items));
    const double moving = bytes * (reuse / 13 + (1 - reuse) / 40), issuing = 1.5 * (steps * step + ending);
    const double waiting = steps * 1400 / 2 / (call.stages - 1);
    const double turns = 2 * real(divide_up(call.items, resident_blocks(resources_)));
    const double item = std::max({moving, issuing, waiting}) + 0.3 * (moving + issuing + waiting);
    return (turns + 1 / steps) * item +
           (call.parts > 1 ? 4000 + real(partial_bytes(signature, call.parts)) / 1000 : 0);
  }

  const Oriented oriented_;
  const Resources& resources_;
  const std::int64_t element_;
  std::vector<Estimate> found_;
};

}  // namespace

std::vector<BufferedConfig> promising_configs(const Signature& signature, const Resources& resources) {
  if (!is_poorly_served(signature)) return {};
  Shortlist shortlist(signature, resources);
  for (std::int64_t tile = 0; tile < std::ssize(BufferedConfig::tile_names); ++tile) shortlist.try_tile(tile);
  return shortlist.best();
}

}  // namespace tunable
