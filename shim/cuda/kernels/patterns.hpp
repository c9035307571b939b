#pragma once

#include <cstdint>

#include "shim/cuda/kernels/view.hpp"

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

  std::uint64_t seed = 0;
  // A sequence is non-zero at one k in `period`, in runs of `run`. Both are powers of two. Any
  // `period` neighbouring rows together reach every k.
  std::int64_t period = 1, run = 1;
  bool differs_by_batch = false;
  bool complex = false;

  TUNABLE_ANYWHERE int class_of(std::int64_t u, std::int64_t batch) const {
    return static_cast<int>((u + (differs_by_batch ? 7 * batch : 0)) & (classes - 1));
  }
  TUNABLE_ANYWHERE bool is_present(int sequence, std::int64_t k) const {
    return period == 1 || ((k / run ^ sequence) & (period - 1)) == 0;
  }
  // Bit i is set if the sequence is negative at k = 64 * word + i.
  TUNABLE_ANYWHERE std::uint64_t signs(int sequence, std::int64_t word) const {
    return scramble(seed, sequence, word, -1);
  }
  TUNABLE_ANYWHERE Number unit(std::int64_t u, std::int64_t batch) const {
    const std::uint64_t bits = scramble(seed, u, differs_by_batch ? batch : 0, -2);
    const double sign = (bits & 1) != 0 ? -1 : 1;
    return complex && (bits & 2) != 0 ? Number{0, sign} : Number{sign, 0};
  }
  TUNABLE_ANYWHERE Number at(std::int64_t u, std::int64_t k, std::int64_t batch) const {
    const int sequence = class_of(u, batch);
    if (!is_present(sequence, k)) return {};
    return unit(u, batch) * Number{(signs(sequence, k >> 6) >> (k & 63) & 1) != 0 ? -1.0 : 1.0};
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
    mirrored,        // Random over many binary orders, and the same at v and `mirror - v`.
    mirrored_negated,
  };

  Kind kind = Kind::constant;
  Number scale{1, 0};
  std::uint64_t seed = 0;
  // Indices that don't move through memory, as in a broadcast, must not change the value.
  bool differs_by_u = true, differs_by_v = true, differs_by_batch = true;
  bool conjugate = false;
  std::int64_t mirror = 0;
  Factor factor;

  TUNABLE_ANYWHERE Number at(std::int64_t u, std::int64_t v, std::int64_t batch) const {
    Number value = unscaled(differs_by_u ? u : 0, differs_by_v ? v : 0, differs_by_batch ? batch : 0);
    if (conjugate) value.imaginary = -value.imaginary;
    return value * scale;
  }

 private:
  static TUNABLE_ANYWHERE double fraction(std::uint64_t bits) {
    return static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-63;
  }

  TUNABLE_ANYWHERE Number unscaled(std::int64_t u, std::int64_t v, std::int64_t batch) const {
    if (kind == Kind::factor) return factor.at(u, v, batch);
    const bool reflected = kind >= Kind::mirrored && 2 * v > mirror;
    const std::uint64_t bits = scramble(seed, u, reflected ? mirror - v : v, batch);
    switch (kind) {
      case Kind::uniform:
        return {fraction(bits), fraction(bits << 32)};
      case Kind::positive:
        return {1 + fraction(bits) / 2};
      case Kind::signs:
        return {(bits & 1) != 0 ? -1.0 : 1.0};
      case Kind::small_integers:
        return {static_cast<double>(static_cast<std::uint32_t>(bits) % 5) - 2};
      case Kind::mirrored:
      case Kind::mirrored_negated: {
        const double size = static_cast<double>(1U << (bits & 7)) / 16;
        // The middle term has no partner to cancel it.
        const double sign = 2 * v == mirror ? 0 : reflected && kind == Kind::mirrored_negated ? -1 : 1;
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

TUNABLE_ANYWHERE void run(const Fill& fill, Thread thread) {
  const View& view = fill.view;
  for (std::int64_t index = thread.index(); index < view.elements(); index += thread.count()) {
    const Element element = view.element(index);
    const std::uint64_t address = view.address + element.offset;
    if (fill.pattern.kind == Pattern::Kind::erased) {
      for (int byte = 0; byte < view.element_bytes; ++byte) write(address + byte, sentinel);
    } else {
      save(address, view.type, fill.pattern.at(element.u, element.v, element.batch));
    }
  }
}

}  // namespace tunable::kernels
