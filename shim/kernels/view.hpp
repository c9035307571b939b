#pragma once

#include <cstdint>
#include <cstring>

#include "shim/kernels/thread.hpp"
#include "shim/problem/data_type.hpp"
#include "shim/problem/uplo.hpp"

namespace tunable::kernels {

// The value of an element of any type.
struct Number {
  double real = 0, imaginary = 0;
};

TUNABLE_ANYWHERE Number operator+(Number x, Number y) { return {x.real + y.real, x.imaginary + y.imaginary}; }
TUNABLE_ANYWHERE Number operator-(Number x, Number y) { return {x.real - y.real, x.imaginary - y.imaginary}; }
TUNABLE_ANYWHERE Number operator*(Number x, Number y) {
  return {x.real * y.real - x.imaginary * y.imaginary, x.real * y.imaginary + x.imaginary * y.real};
}
TUNABLE_ANYWHERE double magnitude(Number x) {
  return (x.real < 0 ? -x.real : x.real) + (x.imaginary < 0 ? -x.imaginary : x.imaginary);
}

template <typename To, typename From>
TUNABLE_ANYWHERE To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// A float of 8 or 16 bits. All ones is NaN in each of them.
template <int Exponent, int Fraction>
struct SmallFloat {
  static constexpr int bias = (1 << (Exponent - 1)) - 1;
  static constexpr std::uint32_t all_ones = (1U << (Exponent + Fraction)) - 1;
  static constexpr bool has_infinity = Exponent != 4;

  static TUNABLE_ANYWHERE float decode(std::uint32_t bits) {
    const std::uint32_t size = bits & all_ones;
    const std::uint32_t sign = bits >> (Exponent + Fraction) << 31;
    const std::uint32_t aligned = sign | size << (23 - Fraction);
    if (has_infinity ? size >> Fraction == (1U << Exponent) - 1 : size == all_ones) {
      return same_bits<float>(aligned | 0x7f800000U);
    }
    return same_bits<float>(aligned) * same_bits<float>(static_cast<std::uint32_t>(254 - bias) << 23);
  }

  // Rounds towards zero. The value must be in range.
  static TUNABLE_ANYWHERE std::uint32_t encode(float value) {
    const auto bits =
        same_bits<std::uint32_t>(value * same_bits<float>(static_cast<std::uint32_t>(bias) << 23));
    return bits >> 31 << (Exponent + Fraction) | (bits >> (23 - Fraction) & all_ones);
  }
};

TUNABLE_ANYWHERE Number load(std::uint64_t address, DataType type) {
  switch (type) {
    case DataType::bf16:
      return {SmallFloat<8, 7>::decode(read<std::uint16_t>(address))};
    case DataType::f16:
      return {SmallFloat<5, 10>::decode(read<std::uint16_t>(address))};
    case DataType::e4m3:
      return {SmallFloat<4, 3>::decode(read<std::uint8_t>(address))};
    case DataType::e5m2:
      return {SmallFloat<5, 2>::decode(read<std::uint8_t>(address))};
    case DataType::f32:
      return {read<float>(address)};
    case DataType::f64:
      return {read<double>(address)};
    case DataType::i8:
      return {static_cast<double>(read<std::int8_t>(address))};
    case DataType::i32:
      return {static_cast<double>(read<std::int32_t>(address))};
    case DataType::c32:
      return {read<float>(address), read<float>(address + 4)};
    case DataType::c64:
      return {read<double>(address), read<double>(address + 8)};
    default:
      return {};
  }
}

TUNABLE_ANYWHERE void save(std::uint64_t address, DataType type, Number value) {
  const auto real = static_cast<float>(value.real);
  switch (type) {
    case DataType::bf16:
      return write<std::uint16_t>(address, SmallFloat<8, 7>::encode(real));
    case DataType::f16:
      return write<std::uint16_t>(address, SmallFloat<5, 10>::encode(real));
    case DataType::e4m3:
      return write<std::uint8_t>(address, SmallFloat<4, 3>::encode(real));
    case DataType::e5m2:
      return write<std::uint8_t>(address, SmallFloat<5, 2>::encode(real));
    case DataType::f32:
      return write(address, real);
    case DataType::f64:
      return write(address, value.real);
    case DataType::i8:
      return write(address, static_cast<std::int8_t>(value.real));
    case DataType::i32:
      return write(address, static_cast<std::int32_t>(value.real));
    case DataType::c32:
      write(address, real);
      return write(address + 4, static_cast<float>(value.imaginary));
    case DataType::c64:
      write(address, value.real);
      return write(address + 8, value.imaginary);
    default:
      return;
  }
}

// An element by its meaning. `u` is its row in A, C and D and its column in B; `v` is the other index.
struct Element {
  std::int64_t u, v, batch;
  std::int64_t offset;  // Bytes from the view's address.
};

TUNABLE_ANYWHERE bool is_outside(Uplo uplo, std::int64_t row, std::int64_t column) {
  return uplo == Uplo::lower ? row < column : uplo == Uplo::upper && row > column;
}

// A batch of matrices in device memory.
struct View {
  std::uint64_t address = 0;
  std::int64_t width = 0, lines = 1, batches = 1, ld = 0, stride = 0;
  std::int32_t element_bytes = 0;
  DataType type = DataType::unset;
  bool u_runs_along = true;
  Uplo uplo = Uplo::full;  // An element outside the triangle stands for its mirror image.

  TUNABLE_ANYWHERE std::int64_t elements() const { return width * lines * batches; }
  TUNABLE_ANYWHERE std::int64_t span_bytes() const {
    return ((batches - 1) * stride + (lines - 1) * ld + width) * element_bytes;
  }
  TUNABLE_ANYWHERE std::int64_t offset_of(std::int64_t u, std::int64_t v, std::int64_t batch) const {
    return ((u_runs_along != is_outside(uplo, u, v) ? v * ld + u : u * ld + v) + batch * stride) *
           element_bytes;
  }
  TUNABLE_ANYWHERE Element element(std::int64_t index) const {
    const std::int64_t any_line = index / width;
    const std::int64_t along = index - any_line * width;
    const std::int64_t batch = batches == 1 ? 0 : any_line / lines;
    const std::int64_t line = any_line - batch * lines;
    const std::int64_t u = u_runs_along ? along : line, v = u_runs_along ? line : along;
    const std::int64_t offset = offset_of(u, v, batch);
    return is_outside(uplo, u, v) ? Element{v, u, batch, offset} : Element{u, v, batch, offset};
  }

  // A line is dealt out in hands of up to 16 elements, as cards are, so that neighbouring threads touch
  // neighbouring elements. What depends on the line alone is then worked out once for a hand.
  TUNABLE_ANYWHERE std::int64_t hands_in_a_line() const { return (width + 15) / 16; }
  TUNABLE_ANYWHERE std::int64_t hands() const { return hands_in_a_line() * lines * batches; }

  // Visits this thread's share of the elements.
  template <typename Visit>
  TUNABLE_ANYWHERE void for_each(Thread thread, const Visit& visit) const {
    const std::int64_t step = hands_in_a_line();
    for (std::int64_t hand = thread.index(); hand < hands(); hand += thread.count()) {
      const std::int64_t any_line = hand / step, batch = batches == 1 ? 0 : any_line / lines;
      const std::int64_t line = any_line - batch * lines;
      std::int64_t along = hand - any_line * step, end = width;
      if (uplo != Uplo::full) {
        const bool ends_at_diagonal = (uplo == Uplo::upper) == u_runs_along;
        if (ends_at_diagonal && line < width) end = line + 1;
        while (!ends_at_diagonal && along < line) along += step;
      }
      const std::int64_t start = (batch * stride + line * ld) * element_bytes;
      // Two loops, so that the compiler knows in each which index stands still.
      if (u_runs_along) {
        for (; along < end; along += step) visit(Element{along, line, batch, start + along * element_bytes});
      } else {
        for (; along < end; along += step) visit(Element{line, along, batch, start + along * element_bytes});
      }
    }
  }
};

}  // namespace tunable::kernels
