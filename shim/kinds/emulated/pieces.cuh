// Loads fp32 values and splits each into three bf16 pieces, whose sum is exactly the value.
#pragma once

#include "shim/kernels/hopper.cuh"
#include "shim/kinds/emulated/arguments.hpp"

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

  __device__ __forceinline__ explicit Strip(const Emulated& call)
      : call_(call), input_(IsY ? call.y : call.x) {}

  // Rows past the edge repeat others.
  __device__ __forceinline__ void move_to(std::uint32_t first_row, std::uint32_t batch) {
    const Strided& whole = IsY ? call_.product.y : call_.product.x;
    const std::uint32_t row = first_row + 2 * fragment_row(), last = input_.rows - 1;
    const std::uint32_t top = IsComplex && IsY ? min(row / 2, last) : min(row, last & ~1U);
    address_ = whole.address + batch * whole.batch + top * input_.row + 2 * fragment_pair() * input_.pair;
    has_two_rows_ = !(IsComplex && IsY) && top < last;
  }

  // Only starts the loads.
  __device__ __forceinline__ void load(std::uint32_t slab) {
    using Access = RealInput::Access;
    const std::uint64_t top = address_ + slab * (Emulated::slab_k / 2) * input_.pair;
    const std::int64_t down = has_two_rows_ ? input_.row : 0;
    const std::uint32_t left = call_.k - slab * Emulated::slab_k;
    const auto offset = [&](int i) { return (i / 4 * 8 + i / 2 % 2) * input_.pair + i % 2 * input_.second; };
    is_by_rows_ = !IsComplex && left >= Emulated::slab_k && input_.access == Access::rows;
    if (left >= Emulated::slab_k && input_.access == Access::fours) {
      for_each(4, [&](int row, int i) {
        asm volatile("ld.global.L2::256B.v4.f32 {%0, %1, %2, %3}, [%4];"
                     : "=f"(values_[row][i]), "=f"(values_[row][i + 1]), "=f"(values_[row][i + 2]),
                       "=f"(values_[row][i + 3])
                     : "l"(top + row * down + 16 * i));
      });
    } else if (left >= Emulated::slab_k && input_.access == Access::pairs) {
      for_each(2, [&](int row, int i) {
        load_two(top + row * down + offset(i), values_[row][i], values_[row][i + 1]);
      });
    } else if (is_by_rows_) {
#pragma unroll
      for (int i = 0; i < 8; ++i)
        load_two(top + offset(i), values_[i / 4][i % 4 * 2], values_[i / 4][i % 4 * 2 + 1]);
    } else {
      for_each(1, [&](int row, int i) {
        asm volatile(
            "{.reg .pred p; setp.lt.u32 p, %2, %3; mov.f32 %0, 0f00000000; @p ld.global.L2::128B.f32 %0, "
            "[%1];}"
            : "=f"(values_[row][i])
            : "l"(top + row * down + offset(i)), "r"(i / 4 * 16 + i % 4 + 4 * fragment_pair()), "r"(left));
      });
    }
  }

  __device__ __forceinline__ void split(Pieces& pieces) const {
    const bool conjugates = IsComplex && (IsY ? call_.product.conjugates_y : call_.product.conjugates_x);
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      std::uint32_t pairs[Emulated::pieces][4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float pair[] = {value(IsComplex && IsY ? 0 : row, 2 * i),
                              value(IsComplex && IsY ? 0 : row, 2 * i + 1)};
        const float first = pair[0] * piece_scale,
                    second = pair[1] * (conjugates ? -piece_scale : piece_scale);
        float low = IsComplex && IsY && row == 1 ? second : first;
        float high = !(IsComplex && IsY) ? second : row == 1 ? first : -second;
#pragma unroll
        for (auto& piece : pairs) {
          piece[i] = rounded_pair<__nv_bfloat16>(low, high);
          low -= __uint_as_float(piece[i] << 16);
          high -= __uint_as_float(piece[i] & 0xffff0000U);
        }
      }
#pragma unroll
      for (int piece = 0; piece < Emulated::pieces; ++piece)
        pieces[piece][row] = {pairs[piece][0], pairs[piece][1], pairs[piece][2], pairs[piece][3]};
    }
  }

  // Into a slab in shared memory, as lines of 64 bytes in `wgmma`'s swizzle.
  __device__ __forceinline__ void store(std::uint32_t slab, std::uint32_t first_row) const {
    Pieces pieces;
    split(pieces);
    const std::uint32_t lane = threadIdx.x % 32;
    const std::uint32_t address = slab + (first_row + lane % 8 * 2) * 64 + (lane / 8 ^ lane % 4) * 16;
#pragma unroll
    for (int piece = 0; piece < Emulated::pieces; ++piece) {
      for (int row = 0; row < 2; ++row)
        store_fragments(address + piece * Emulated::piece_bytes + 64 * row, pieces[piece][row]);
    }
  }

 private:
  __device__ __forceinline__ float value(int row, int i) const {
    return is_by_rows_ ? values_[i / 4][i % 4 * 2 + row] : values_[row][i];
  }

  template <typename Load>
  static __device__ __forceinline__ void for_each(int step, Load load) {
#pragma unroll
    for (int row = 0; row < (IsComplex && IsY ? 1 : 2); ++row) {
#pragma unroll
      for (int i = 0; i < 8; i += step) load(row, i);
    }
  }

  static __device__ __forceinline__ void load_two(std::uint64_t address, float& first, float& second) {
    asm volatile("ld.global.L2::128B.v2.f32 {%0, %1}, [%2];" : "=f"(first), "=f"(second) : "l"(address));
  }

  const Emulated& call_;
  const RealInput& input_;
  std::uint64_t address_;
  bool has_two_rows_, is_by_rows_;
  // In the order in which they were loaded. Moving them into another would wait for them.
  float values_[2][8];
};

}  // namespace tunable::kernels
