// From a warp's sums to D. Sum 4 j + 2 h + e of a thread belongs to row 2 `fragment_row()` + h of the warp's
// 16, and to the real column 8 j + 2 `fragment_pair()` + e.
#pragma once

#include "shim/kernels/output_tile.cuh"
#include "shim/kinds/built_in/emulated/pieces.cuh"

namespace tunable::kernels {

template <typename Element>
class Results {
 public:
  static constexpr bool is_complex = !std::is_same_v<Element, float>;
  static constexpr int reals = Emulated::side / 2, count = is_complex ? reals / 2 : reals;

  // `corner` is the warp's, in reals.
  TUNABLE_DEVICE Results(const Product& product, Position corner, std::uint32_t batch)
      : product_(product),
        tile_{{corner.u + 2 * fragment_row(), (corner.v + 2 * fragment_pair()) / (is_complex ? 2 : 1)},
              {product.u, product.v},
              batch} {}

  TUNABLE_DEVICE void write(const float (&sums)[reals]) const {
    constexpr float unscale = 1 / piece_scale / piece_scale;
    Element values[count];
    float poison[4] = {};  // NaN once a sum isn't finite.
    UNROLLED(i, reals) poison[i % 4] = fmaf(sums[i], 0, poison[i % 4]);
    UNROLLED(i, count) {
      if constexpr (is_complex) {
        values[i] = {sums[2 * i] * unscale, sums[2 * i + 1] * unscale};
      } else {
        values[i] = sums[i] * unscale;
      }
    }
    const Epilogue<Element> epilogue(product_);
    if (poison[0] + poison[1] + poison[2] + poison[3] != 0 && epilogue.needs_sums()) recompute(values);
    tile_.template finish<Element>(epilogue, values);
    store(values);
  }

 private:
  struct Offset {
    TUNABLE_DEVICE Position operator()(int i) const {
      return is_complex ? Position{i % 2U, i / 2 * 4U} : InFragments<1>{}(i);
    }
  };

  // No further term can change those.
  TUNABLE_DEVICE bool are_all_nan(const Element (&values)[count]) const {
    bool all = true;
    UNROLLED(i, count) {
      if constexpr (is_complex) {
        all &= !tile_.has(i) || (isnan(values[i].real) && isnan(values[i].imaginary));
      } else {
        all &= !tile_.has(i) || isnan(values[i]);
      }
    }
    return all;
  }

  // With plain multiply-adds, for inputs that hold NaN or Inf, or are too large to be scaled.
  TUNABLE_DEVICE void recompute(Element (&values)[count]) const {
    constexpr int columns = count / 2, at_a_time = is_complex ? 4 : 8;
    const auto index = [](int row, int column) {
      return is_complex ? 2 * column + row : column / 2 * 4 + 2 * row + column % 2;
    };
    std::uint64_t x = product_.x.at(tile_.first.u, 0, tile_.batch),
                  y = product_.y.at(tile_.first.v, 0, tile_.batch);
    UNROLLED(i, count) values[i] = {};
#pragma unroll 1
    for (std::int64_t k = 0; k < product_.k; ++k, x += product_.x.j, y += product_.y.j) {
      if (k % 16 == 1 && are_all_nan(values)) break;
      Element left[2];
      for (int row = 0; row < 2; ++row)
        left[row] = load_global<Element>(x + row * product_.x.i, tile_.has(index(row, 0)));
#pragma unroll
      for (int first = 0; first < columns; first += at_a_time) {
        Element right[at_a_time];
        UNROLLED(j, at_a_time) {
          const int i = index(0, first + j);
          right[j] = load_global<Element>(y + tile_.offset(i).v * product_.y.i, tile_.has(i));
        }
        UNROLLED(j, 2 * at_a_time) {
          Element& value = values[index(j % 2, first + j / 2)];
          value = value + conjugate_if(left[j % 2], product_.conjugates_x) *
                              conjugate_if(right[j / 2], product_.conjugates_y);
        }
      }
    }
  }

  TUNABLE_DEVICE void store(const Element (&values)[count]) const {
    const Strided& d = product_.d;
    // Two reals at a time, where they are adjacent and aligned.
    const bool along_v = d.j == sizeof(float);
    const std::uint64_t other_step = is_complex ? 0 : along_v ? d.i : d.j;
    const bool in_pairs = tile_.has(count - 1) && (is_complex || along_v || d.i == sizeof(float)) &&
                          (tile_.address(d, 0) | other_step) % 8 == 0;
    const auto store_pair = [&](int i, float first, float second) {
      store_global(tile_.address(d, i), float2{first, second});
    };
    if (!in_pairs) {
      tile_.template store<Element>(d, values);
    } else if constexpr (is_complex) {
      UNROLLED(i, count) store_pair(i, values[i].real, values[i].imaginary);
    } else if (along_v) {
#pragma unroll
      for (int i = 0; i < count; i += 2) store_pair(i, values[i], values[i + 1]);
    } else {
#pragma unroll
      for (int i = 0; i < count; i += 4)
        store_pair(i, values[i], values[i + 2]), store_pair(i + 1, values[i + 1], values[i + 3]);
    }
  }

  const Product& product_;
  const OutputTile<Offset> tile_;
};

}  // namespace tunable::kernels
