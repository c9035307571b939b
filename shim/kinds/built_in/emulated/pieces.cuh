// Loads fp32 values and splits each into three bf16 pieces, whose sum is exactly the value.
#pragma once

#include "shim/kernels/ptx/memory.cuh"
#include "shim/kernels/ptx/warp.cuh"
#include "shim/kinds/built_in/emulated/arguments.hpp"

namespace tunable::kernels {

// Makes even a subnormal's last piece a normal number. Values above 2^104 and sums above 2^80 overflow
// instead.
constexpr float piece_scale = 0x1p24F;

// A warp's 16 rows of a slab. A thread has the rows 2 g and 2 g + 1, where g is its `fragment_row`, and of
// each half of the slab four adjacent values. Those stand for its two pairs of a fragment: the order of k
// doesn't matter to a sum, as long as X and Y are read alike.
template <bool IsComplex, bool IsY>
class Strip {
 public:
  using Pieces = uint4[Emulated::pieces][2];  // For each of the two rows.

  TUNABLE_DEVICE explicit Strip(const Emulated& call) : call_(call), input_(IsY ? call.y : call.x) {}

  // To `own_row` of a tile. Rows past the edge repeat others.
  TUNABLE_DEVICE void move_to(TileIndex tile, std::uint32_t own_row) {
    const Strided& whole = IsY ? call_.product.y : call_.product.x;
    const std::uint32_t row = (IsY ? tile.v : tile.u) * Emulated::side + own_row + 2 * fragment_row();
    const std::uint32_t last = input_.rows - 1;
    const std::uint32_t top = IsComplex && IsY ? min(row / 2, last) : min(row, last & ~1U);
    address_ =
        whole.address + tile.batch * whole.batch + top * input_.row + 2 * fragment_pair() * input_.pair;
    has_two_rows_ = !(IsComplex && IsY) && top < last;
  }

  // Only starts the loads.
  TUNABLE_DEVICE void load(std::uint32_t slab) {
    using Access = RealInput::Access;
    const std::uint64_t top = address_ + slab * (Emulated::slab_k / 2) * input_.pair;
    const std::int64_t down = has_two_rows_ ? input_.row : 0;
    const std::uint32_t left = call_.k - slab * Emulated::slab_k;
    const auto offset = [&](int i) { return (i / 4 * 8 + i / 2 % 2) * input_.pair + i % 2 * input_.second; };
    is_by_rows_ = !IsComplex && left >= Emulated::slab_k && input_.access == Access::rows;
    if (left >= Emulated::slab_k && input_.access == Access::fours) {
      for_each(4, [&](int row, int i) { load_ahead_4(top + row * down + 16 * i, &values_[row][i]); });
    } else if (left >= Emulated::slab_k && input_.access == Access::pairs) {
      for_each(2, [&](int row, int i) { load_ahead_2(top + row * down + offset(i), &values_[row][i]); });
    } else if (is_by_rows_) {
      UNROLLED(i, 8) load_ahead_2(top + offset(i), &values_[i / 4][i % 4 * 2]);
    } else {
      for_each(1, [&](int row, int i) {
        load_ahead_1(top + row * down + offset(i), values_[row][i], i / 4 * 16 + i % 4 + 4 * fragment_pair(),
                     left);
      });
    }
  }

  TUNABLE_DEVICE void split(Pieces& pieces) const {
    const bool conjugates = IsComplex && (IsY ? call_.product.conjugates_y : call_.product.conjugates_x);
    UNROLLED(row, 2) {
      std::uint32_t pairs[Emulated::pieces][4];
      UNROLLED(i, 4) {
        const float pair[] = {value(IsComplex && IsY ? 0 : row, 2 * i),
                              value(IsComplex && IsY ? 0 : row, 2 * i + 1)};
        const float first = pair[0] * piece_scale,
                    second = pair[1] * (conjugates ? -piece_scale : piece_scale);
        float low = IsComplex && IsY && row == 1 ? second : first;
        float high = !(IsComplex && IsY) ? second : row == 1 ? first : -second;
        UNROLLED(piece, Emulated::pieces) {
          pairs[piece][i] = rounded_pair<__nv_bfloat16>(low, high);
          low -= __uint_as_float(pairs[piece][i] << 16);
          high -= __uint_as_float(pairs[piece][i] & 0xffff0000U);
        }
      }
      UNROLLED(piece, Emulated::pieces)
        pieces[piece][row] = {pairs[piece][0], pairs[piece][1], pairs[piece][2], pairs[piece][3]};
    }
  }

  // Into a slab in shared memory, as lines of 64 bytes in `wgmma`'s swizzle.
  TUNABLE_DEVICE void store(std::uint32_t slab, std::uint32_t first_row) const {
    Pieces pieces;
    split(pieces);
    const std::uint32_t lane = threadIdx.x % 32;
    const std::uint32_t address = slab + (first_row + lane % 8 * 2) * 64 + (lane / 8 ^ lane % 4) * 16;
    UNROLLED(piece, Emulated::pieces) {
      for (int row = 0; row < 2; ++row)
        stmatrix(address + piece * Emulated::piece_bytes + 64 * row, pieces[piece][row]);
    }
  }

 private:
  TUNABLE_DEVICE float value(int row, int i) const {
    return is_by_rows_ ? values_[i / 4][i % 4 * 2 + row] : values_[row][i];
  }

  template <typename Load>
  static TUNABLE_DEVICE void for_each(int step, Load load) {
    UNROLLED(row, (IsComplex && IsY ? 1 : 2)) {
#pragma unroll
      for (int i = 0; i < 8; i += step) load(row, i);
    }
  }

  const Emulated& call_;
  const RealInput& input_;
  std::uint64_t address_;
  bool has_two_rows_, is_by_rows_;
  // In the order in which they were loaded. Moving them into another would wait for them.
  float values_[2][8];
};

}  // namespace tunable::kernels
