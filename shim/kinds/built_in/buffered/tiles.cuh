// The two ways to multiply a tile of a box. Rows and columns past the box's edge read whatever lies there,
// and are dropped.
#pragma once

#include "shim/kernels/output_tile.cuh"
#include "shim/kernels/ptx/warp.cuh"
#include "shim/kinds/built_in/buffered/arguments.hpp"

namespace tunable::kernels {

// The start of one matrix of X and of Y in shared memory, and how much of k they hold.
struct Slice {
  std::uint32_t x, y, depth;
};

// Plain multiply-adds by one thread. Its rows and columns lie far apart, so that neighbours' are adjacent.
template <typename Element, int Rows, int Columns>
class ThreadTile {
 public:
  using Sum = SumOf<Element>;
  static constexpr int count = Rows * Columns;
  static constexpr bool is_complex = !std::is_floating_point_v<Sum>;

  static TUNABLE_DEVICE std::uint32_t owner_bits(const Buffered& call) { return call.lane_bits; }

  TUNABLE_DEVICE ThreadTile(const Buffered& call, Position tile)
      : call_(call),
        first_(tile),
        apart_{call.v_is_fast ? call.tiles_slow.divisor : call.tiles_fast.divisor,
               call.v_is_fast ? call.tiles_fast.divisor : call.tiles_slow.divisor} {}

  TUNABLE_DEVICE Position first() const { return first_; }
  TUNABLE_DEVICE auto offsets() const {
    return [apart = apart_](int i) { return Position{i % Rows * apart.u, i / Rows * apart.v}; };
  }

  TUNABLE_DEVICE void multiply(Sum (&sums)[count], Slice slice, std::uint32_t group) const {
    if constexpr (is_complex) {
      if (call_.scales_x || call_.scales_y) return add_terms<true>(sums, slice, group);
    }
    add_terms<false>(sums, slice, group);
  }

  // Adds up the threads of a warp that share the tile. Returns whether this one is to go on with the sums.
  TUNABLE_DEVICE bool conclude(Sum (&sums)[count]) const {
    for (unsigned apart = 1U << call_.lane_bits >> 1; apart > 0; apart /= 2) {
      UNROLLED(i, count) sums[i] = sums[i] + shuffle_xor(sums[i], apart);
    }
    UNROLLED(i, count) sums[i] = conjugate_if(sums[i], call_.product.conjugates_x);
    return (threadIdx.x & ((1U << call_.lane_bits) - 1)) == 0;
  }

 private:
  template <bool ScalesAnInput>
  TUNABLE_DEVICE void add_terms(Sum (&sums)[count], Slice slice, std::uint32_t group) const {
    const std::uint32_t sharers = 1U << (call_.lane_bits + call_.group_bits);
    const std::uint32_t k = group << call_.lane_bits | (threadIdx.x & ((1U << call_.lane_bits) - 1));
    std::uint32_t x = slice.x + first_.u * call_.x.i + k * call_.x.j,
                  y = slice.y + first_.v * call_.y.i + k * call_.y.j;
    const std::uint32_t x_row = apart_.u * call_.x.i, y_row = apart_.v * call_.y.i;
    // Conjugating both inputs conjugates the sum, which `conclude` does.
    const bool conjugates = call_.product.conjugates_x != call_.product.conjugates_y;
    Sum alpha{};
    if constexpr (ScalesAnInput)
      alpha = conjugate_if(Epilogue<Sum>(call_.product).alpha(), call_.product.conjugates_x);
#pragma unroll(ScalesAnInput || count * sizeof(Sum) > 128 ? 1 : count * sizeof(Sum) > 64 ? 2 : 4)
    for (std::uint32_t left_of_k = (slice.depth + sharers - 1 - k) >> (call_.lane_bits + call_.group_bits);
         left_of_k > 0; --left_of_k, x += sharers * call_.x.j, y += sharers * call_.y.j) {
      Sum left[Rows];
      UNROLLED(i, Rows) {
        left[i] = static_cast<Sum>(load_shared<Element>(x + i * x_row));
        if (ScalesAnInput && call_.scales_x) left[i] = alpha * left[i];
      }
      UNROLLED(j, Columns) {
        Sum right = conjugate_if(static_cast<Sum>(load_shared<Element>(y + j * y_row)), conjugates);
        if (ScalesAnInput && call_.scales_y) right = alpha * right;
        UNROLLED(i, Rows) add_product(sums[j * Rows + i], left[i], right);
      }
    }
  }

  static TUNABLE_DEVICE void add_product(Sum& sum, Sum x, Sum y) {
    if constexpr (is_complex) {
      sum.real = fma(-x.imaginary, y.imaginary, fma(x.real, y.real, sum.real));
      sum.imaginary = fma(x.imaginary, y.real, fma(x.real, y.imaginary, sum.imaginary));
    } else {
      sum = fma(x, y, sum);
    }
  }

  const Buffered& call_;
  const Position first_, apart_;
};

// Tensor cores, by one warp.
template <typename Element, int Rows, int Columns>
class WarpTile {
 public:
  using Sum = float;
  static constexpr int count = Rows * Columns / 32, row_groups = Rows / 16, column_groups = Columns / 16;

  static TUNABLE_DEVICE std::uint32_t owner_bits(const Buffered& /*call*/) { return 5; }

  TUNABLE_DEVICE WarpTile(const Buffered& call, Position tile)
      : call_(call), first_{tile.u * Rows, tile.v * Columns} {}

  TUNABLE_DEVICE Position first() const {
    return {first_.u + fragment_row(), first_.v + 2 * fragment_pair()};
  }
  TUNABLE_DEVICE auto offsets() const {
    return [](int i) {
      return Position{i / 4 % row_groups * 16U + i / 2 % 2 * 8U, i / 4 / row_groups * 8U + i % 2};
    };
  }

  TUNABLE_DEVICE void multiply(float (&sums)[count], Slice slice, std::uint32_t group) const {
    const std::uint32_t x = own_address(call_.x, slice.x + first_.u * call_.x.i);
    const std::uint32_t y = own_address(call_.y, slice.y + first_.v * call_.y.i);
#pragma unroll 1
    for (std::uint32_t k = 16 * group; k < slice.depth; k += 16 << call_.group_bits) {
      uint4 left[row_groups], right[column_groups];
      load(left, call_.x, x + k * call_.x.j, slice.depth - k);
      load(right, call_.y, y + k * call_.y.j, slice.depth - k);
      UNROLLED(j, column_groups) {
        UNROLLED(i, row_groups) {
          mma_sync<Element>(&sums[4 * (2 * j * row_groups + i)], left[i], {right[j].x, right[j].z});
          mma_sync<Element>(&sums[4 * ((2 * j + 1) * row_groups + i)], left[i], {right[j].y, right[j].w});
        }
      }
    }
  }

  TUNABLE_DEVICE bool conclude(float (&/*sums*/)[count]) const { return true; }

 private:
  // Aligned lines are loaded as 8 x 8 matrices, for which a thread names one line. Others go by elements.
  static TUNABLE_DEVICE std::uint32_t own_address(const Box& box, std::uint32_t corner) {
    if (!box.has_aligned_lines) return corner + fragment_row() * box.i + 2 * fragment_pair() * box.j;
    const std::uint32_t lane = threadIdx.x % 32;
    return corner + (lane & 8) * box.i + lane / 16 * 8 * box.j +
           lane % 8 * (box.runs_along_i ? box.j : box.i);
  }

  // Groups of 16 rows by 16 values of k, with zeros from `depth` on.
  template <int Groups>
  static TUNABLE_DEVICE void load(uint4 (&groups)[Groups], const Box& box, std::uint32_t address,
                                  std::uint32_t depth) {
    if (!box.has_aligned_lines) {
      const auto pair = [&](std::uint32_t row, std::uint32_t k) {
        const std::uint32_t first = address + row * box.i + k * box.j;
        return __byte_perm(in_shared_memory<std::uint16_t>(first),
                           in_shared_memory<std::uint16_t>(first + box.j), 0x5410);
      };
      UNROLLED(i, Groups)
        groups[i] = {pair(16 * i, 0), pair(16 * i + 8, 0), pair(16 * i, 8), pair(16 * i + 8, 8)};
    } else if (box.runs_along_i) {
      UNROLLED(i, Groups) ldmatrix<true>(groups[i], address + 16 * i * box.i);
    } else {
      UNROLLED(i, Groups) ldmatrix<false>(groups[i], address + 16 * i * box.i);
    }
    if (depth >= 16) return;
    const auto mask = [&](std::uint32_t k) { return k + 1 < depth ? ~0U : k < depth ? 0xffffU : 0U; };
    const std::uint32_t low = mask(2 * fragment_pair()), high = mask(2 * fragment_pair() + 8);
    for (uint4& group : groups) group = {group.x & low, group.y & low, group.z & high, group.w & high};
  }

  const Buffered& call_;
  const Position first_;
};

}  // namespace tunable::kernels
