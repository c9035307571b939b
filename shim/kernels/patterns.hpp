#pragma once

#include <cstdint>
#include <type_traits>

#include "shim/kernels/view.hpp"

namespace tunable::kernels {

// The byte in every output before a probe, and around it. All ones is NaN in every float type.
constexpr std::uint8_t sentinel = 0xff;

TUNABLE_ANYWHERE std::uint64_t scramble(std::uint64_t seed, std::int64_t x, std::int64_t y,
                                        std::int64_t z = 0) {
  std::uint64_t bits = (seed + 1) * 0xa0761d6478bd642f + static_cast<std::uint64_t>(x) * 0x9e3779b97f4a7c15 +
                       static_cast<std::uint64_t>(y) * 0xd1b54a32d192ed03 +
                       static_cast<std::uint64_t>(z) * 0x8cb92ba72f3d8dd7;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
  return bits ^ bits >> 32;
}

// One side of an exact probe. Each row of A (or column of B) is one of 64 random sequences of 1, -1
// and 0 along k, times a unit of its own. So 64 x 64 dot products give all of D, however large it is.
struct Factor {
  static constexpr int classes = 64;
  // After this many values of k a sequence starts again, with a random sign, so that the host's work to sum
  // it hardly grows with k.
  static constexpr std::int64_t lap = 1 << 18;

  std::uint64_t seed = 0;
  // A sequence is non-zero at one k in `period`, in runs of `run`. Both are powers of two. Any
  // `period` neighbouring rows together reach every k.
  std::int64_t period = 1, run = 1;
  bool differs_by_batch = false;
  bool complex = false;
  bool is_twin = false;  // See Pattern::is_twin.

  TUNABLE_ANYWHERE int class_of(std::int64_t u, std::int64_t batch) const {
    return static_cast<int>((u + (differs_by_batch ? 7 * batch : 0)) & (classes - 1));
  }
  TUNABLE_ANYWHERE bool is_present(int sequence, std::int64_t k) const {
    return ((k ^ sequence * run) & (period - 1) * run) == 0;
  }
  // Bit i is set if the sequence is negative at k = 64 * word + i.
  TUNABLE_ANYWHERE std::uint64_t signs(int sequence, std::int64_t word) const {
    return scramble(seed, sequence, word, -1) ^ (is_twin ? scramble(seed, 0, word, -4) : 0);
  }
  TUNABLE_ANYWHERE int sign_of_lap(int sequence, std::int64_t number) const {
    return number > 0 && (scramble(seed, sequence, number, -3) & 1) != 0 ? -1 : 1;
  }
  TUNABLE_ANYWHERE Number unit(std::int64_t u, std::int64_t batch) const {
    const std::uint64_t bits = scramble(seed, u, differs_by_batch ? batch : 0, -2);
    const double sign = (bits & 1) != 0 ? -1 : 1;
    return complex && (bits & 2) != 0 ? Number{0, sign} : Number{sign, 0};
  }
  TUNABLE_ANYWHERE Number at(std::int64_t u, std::int64_t k, std::int64_t batch) const {
    const int sequence = class_of(u, batch);
    if (!is_present(sequence, k)) return {};
    const bool is_negative = (signs(sequence, (k & (lap - 1)) >> 6) >> (k & 63) & 1) != 0;
    const Number size = unit(u, batch);
    return is_negative == (k >= lap && sign_of_lap(sequence, k / lap) < 0) ? size : Number{} - size;
  }
};

// A value for every element, as a function of where it is. All but `erased` are multiplied by `scale`.
struct Pattern {
  enum class Kind : std::uint8_t {
    constant,        // 1.
    erased,          // The sentinel in every byte.
    uniform,         // Random, from -1 to 1.
    positive,        // Random, from 0.5 to 1.5.
    signs,           // 1 or -1.
    small_integers,  // -2 to 2.
    factor,          // One side of an exact probe.
    graded,          // Random, times a power of two for each v, and with its imaginary part scaled down.
    normal,          // Random, close to the standard normal distribution.
    wide,            // Random, each over 25 binary orders.
    mirrored,        // Random over many binary orders, and the same at v and `mirror - v`.
    mirrored_negated,
  };

  Kind kind = Kind::constant;
  Number scale{1, 0};
  std::uint64_t seed = 0;
  // Indices that don't move through memory, as in a broadcast, must not change the value.
  bool differs_by_u = true, differs_by_v = true, differs_by_batch = true;
  bool conjugate = false;
  // Changes the sign at random values of v. A pattern times its twin is symmetric, as it is times itself, but
  // the terms on the diagonal cancel as those elsewhere do, so the same tolerances hold there.
  bool is_twin = false;
  std::int64_t mirror = 0;
  double ends = 1;        // Mirrored: what the first and the last v are multiplied by.
  bool has_ties = false;  // Values have one digit more than TF32, so that half of them are ties.
  // Graded: the powers go up to plus or minus `orders`. Negating that gives their inverses.
  int orders = 0;
  double imaginary_share = 1;
  Factor factor;

  TUNABLE_ANYWHERE Number at(std::int64_t u, std::int64_t v, std::int64_t batch) const {
    Number value = unscaled(kind, u, v, batch);
    if (has_ties) value.real = same_bits<double>(same_bits<std::uint64_t>(value.real) >> 41 << 41);
    if (conjugate) value.imaginary = -value.imaginary;
    return value * scale * Number{is_twin && (scramble(seed, 0, v, -4) & 1) != 0 ? -1.0 : 1.0};
  }

  TUNABLE_ANYWHERE bool is_plain() const { return !has_ties && !is_twin && scale.imaginary == 0; }
  // The real part of `at` for a plain pattern, with far less work if `own_kind` is a constant.
  TUNABLE_ANYWHERE double plainly_at(Kind own_kind, const Element& at) const {
    return unscaled(own_kind, at.u, at.v, at.batch).real * scale.real;
  }

 private:
  static TUNABLE_ANYWHERE double fraction(std::uint64_t bits) {
    return static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-63;
  }

  TUNABLE_ANYWHERE Number unscaled(Kind own_kind, std::int64_t u, std::int64_t v, std::int64_t batch) const {
    if (!differs_by_u) u = 0;
    if (!differs_by_v) v = 0;
    if (!differs_by_batch) batch = 0;
    if (own_kind == Kind::factor) return factor.at(u, v, batch);
    const bool reflected = own_kind >= Kind::mirrored && 2 * v > mirror;
    const std::uint64_t bits = scramble(seed, u, reflected ? mirror - v : v, batch);
    switch (own_kind) {
      case Kind::uniform:
        return {fraction(bits), fraction(bits << 32)};
      case Kind::graded: {
        const std::int64_t power =
            orders * (static_cast<int>(static_cast<std::uint32_t>(scramble(0, v, 0)) % 9) - 4) / 4;
        const auto size = same_bits<double>((1023 + power) << 52);
        return {fraction(bits) * size, fraction(bits << 32) * size * imaginary_share};
      }
      case Kind::normal: {
        const auto sum_of_three = [](std::uint64_t x) {
          return fraction(x) + fraction(x << 21) + fraction(x << 42);
        };
        return {sum_of_three(bits), sum_of_three(scramble(bits, 0, 0))};
      }
      case Kind::wide: {
        const auto size = same_bits<double>((1023 - 12 + scramble(bits, 0, 0) % 25) << 52);
        return {fraction(bits) * size, fraction(bits << 32) * size};
      }
      case Kind::positive:
        return {1 + fraction(bits) / 2};
      case Kind::signs:
        return {(bits & 1) != 0 ? -1.0 : 1.0};
      case Kind::small_integers:
        return {static_cast<double>(static_cast<std::uint32_t>(bits) % 5) - 2};
      case Kind::mirrored:
      case Kind::mirrored_negated: {
        const double size = static_cast<double>(1U << (bits & 7)) / 16 * (v == 0 || v == mirror ? ends : 1);
        // The middle term has no partner to cancel it.
        const double sign = 2 * v == mirror ? 0 : reflected && own_kind == Kind::mirrored_negated ? -1 : 1;
        return {fraction(bits) * size * sign, fraction(bits << 32) * size * sign};
      }
      default:
        return {1};
    }
  }
};

struct Fill {
  View view;
  Pattern pattern;
};

// Refilling large inputs is much of a tuning's time, so the usual types and kinds get loops of their own.
template <DataType type, Pattern::Kind... kinds>
TUNABLE_ANYWHERE bool fill_plainly(const Fill& fill, Thread thread) {
  const auto fill_as = [&](auto kind) {
    if (fill.pattern.kind != kind.value) return false;
    fill.view.for_each(thread, [&](const Element& at) {
      save(fill.view.address + at.offset, type, {fill.pattern.plainly_at(decltype(kind)::value, at)});
    });
    return true;
  };
  return fill.view.type == type && (fill_as(std::integral_constant<Pattern::Kind, kinds>()) || ...);
}

template <DataType... types>
TUNABLE_ANYWHERE bool fill_if_usual(const Fill& fill, Thread thread) {
  using Kind = Pattern::Kind;
  return fill.pattern.is_plain() &&
         (fill_plainly<types, Kind::constant, Kind::uniform, Kind::factor, Kind::graded, Kind::mirrored,
                       Kind::mirrored_negated>(fill, thread) ||
          ...);
}

TUNABLE_ANYWHERE void run(const Fill& fill, Thread thread) {
  const View& view = fill.view;
  if (fill_if_usual<DataType::bf16, DataType::f16, DataType::f32>(fill, thread)) return;
  view.for_each(thread, [&](const Element& at) {
    const std::uint64_t address = view.address + at.offset;
    if (fill.pattern.kind == Pattern::Kind::erased) {
      for (int byte = 0; byte < view.element_bytes; ++byte) write(address + byte, sentinel);
    } else {
      save(address, view.type, fill.pattern.at(at.u, at.v, at.batch));
    }
  });
}

// Overwrites one element of three rows in every eight: with NaN at the first v, Inf at the last, and -Inf
// between.
struct Sprinkle {
  View view;
  std::int64_t first_row;
};

TUNABLE_ANYWHERE void run(const Sprinkle& sprinkle, Thread thread) {
  const View& view = sprinkle.view;
  const std::int64_t rows = view.u_runs_along ? view.width : view.lines;
  const std::int64_t last = (view.u_runs_along ? view.lines : view.width) - 1;
  for (std::int64_t index = thread.index(); index < rows * view.batches; index += thread.count()) {
    const std::int64_t u = index % rows, which = (u - sprinkle.first_row) & 7;
    const std::uint64_t address = view.address + view.offset_of(u,
                                                                which == 0   ? 0
                                                                : which == 1 ? last
                                                                             : last / 2,
                                                                index / rows);
    const auto infinity = same_bits<double>(std::uint64_t{0x7ff} << 52);
    for (int byte = 0; which == 0 && byte < view.element_bytes; ++byte) write(address + byte, sentinel);
    if (which == 1 || which == 2) save(address, view.type, {which == 1 ? infinity : -infinity});
  }
}

}  // namespace tunable::kernels
