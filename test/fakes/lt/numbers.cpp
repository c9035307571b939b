#include "test/fakes/lt/numbers.hpp"

#include <library_types.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace tunable::fake {
namespace {

// A small floating-point format. Codes are without the sign bit.
struct Format {
  int bits, mantissa_bits, bias;
  unsigned largest, overflow, nan;
};
constexpr Format f16{16, 10, 15, 0x7BFF, 0x7C00, 0x7FFF}, bf16{16, 7, 127, 0x7F7F, 0x7F80, 0x7FFF};
constexpr Format e4m3{8, 3, 7, 0x7E, 0x7E, 0x7F}, e5m2{8, 2, 15, 0x7B, 0x7B, 0x7F};  // These two saturate.
constexpr Format tf32{19, 10, 127, 0x3FBFF, 0x3FC00, 0x3FFFF};

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(1023 + exponent) << 52);
}

template <const Format& format>
double decode(unsigned bits) {
  constexpr unsigned sign = 1U << (format.bits - 1), one = 1U << format.mantissa_bits;
  const unsigned code = bits & ~sign, exponent = code / one;
  double size = std::numeric_limits<double>::quiet_NaN();
  if (code <= format.largest) {
    size = (code % one + (exponent > 0 ? one : 0)) *
           power_of_two(static_cast<int>(std::max(exponent, 1U)) - format.bias - format.mantissa_bits);
  } else if constexpr (format.nan != format.largest + 1) {
    if (code == format.largest + 1) size = std::numeric_limits<double>::infinity();
  }
  return bits & sign ? -size : size;
}

template <const Format& format>
unsigned encode(double value) {
  if (std::isnan(value)) return format.nan;
  const double size = std::min(std::abs(value), 1e60);
  const int exponent = std::max(size == 0 ? -1000 : std::ilogb(size), 1 - format.bias);
  const auto steps =
      static_cast<unsigned>(std::nearbyint(size * power_of_two(format.mantissa_bits - exponent)));
  const unsigned code = (static_cast<unsigned>(exponent + format.bias - 1) << format.mantissa_bits) + steps;
  return (code > format.largest ? format.overflow : code) |
         (std::signbit(value) ? 1U << (format.bits - 1) : 0);
}

template <typename Value>
Value get(const void* array, std::int64_t index) {
  Value value;
  std::memcpy(&value, static_cast<const char*>(array) + index * std::int64_t{sizeof value}, sizeof value);
  return value;
}

template <typename Value>
void put(void* array, std::int64_t index, Value value) {
  std::memcpy(static_cast<char*>(array) + index * std::int64_t{sizeof value}, &value, sizeof value);
}

template <typename Integer>
Integer saturated(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value)) return 0;
  return static_cast<Integer>(std::clamp<double>(std::nearbyint(value), Limits::min(), Limits::max()));
}

}  // namespace

int size_of(int type) {
  switch (type) {
    case CUDA_R_8I:
    case CUDA_R_8F_E4M3:
    case CUDA_R_8F_E5M2:
      return 1;
    case CUDA_R_16F:
    case CUDA_R_16BF:
      return 2;
    case CUDA_R_32F:
    case CUDA_R_32I:
      return 4;
    case CUDA_R_64F:
    case CUDA_C_32F:
      return 8;
    case CUDA_C_64F:
      return 16;
    default:
      return 0;
  }
}

bool is_complex(int type) { return type == CUDA_C_32F || type == CUDA_C_64F; }
bool is_fp8(int type) { return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2; }

Number load(int type, const void* array, std::int64_t index) {
  switch (type) {
    case CUDA_R_8I:
      return get<std::int8_t>(array, index);
    case CUDA_R_8F_E4M3:
      return decode<e4m3>(get<std::uint8_t>(array, index));
    case CUDA_R_8F_E5M2:
      return decode<e5m2>(get<std::uint8_t>(array, index));
    case CUDA_R_16F:
      return decode<f16>(get<std::uint16_t>(array, index));
    case CUDA_R_16BF:
      return decode<bf16>(get<std::uint16_t>(array, index));
    case CUDA_R_32F:
      return get<float>(array, index);
    case CUDA_R_32I:
      return get<std::int32_t>(array, index);
    case CUDA_R_64F:
      return get<double>(array, index);
    case CUDA_C_32F:
      return get<std::complex<float>>(array, index);
    default:
      return get<Number>(array, index);
  }
}

void store(int type, void* array, std::int64_t index, Number value) {
  const double real = value.real();
  switch (type) {
    case CUDA_R_8I:
      return put(array, index, saturated<std::int8_t>(real));
    case CUDA_R_8F_E4M3:
      return put<std::uint8_t>(array, index, encode<e4m3>(real));
    case CUDA_R_8F_E5M2:
      return put<std::uint8_t>(array, index, encode<e5m2>(real));
    case CUDA_R_16F:
      return put<std::uint16_t>(array, index, encode<f16>(real));
    case CUDA_R_16BF:
      return put<std::uint16_t>(array, index, encode<bf16>(real));
    case CUDA_R_32F:
      return put(array, index, static_cast<float>(real));
    case CUDA_R_32I:
      return put(array, index, saturated<std::int32_t>(real));
    case CUDA_R_64F:
      return put(array, index, real);
    case CUDA_C_32F:
      return put(array, index, std::complex<float>(value));
    default:
      return put(array, index, value);
  }
}

Number rounded(int type, Number value) {
  char element[sizeof value];
  store(type, element, 0, value);
  return load(type, element);
}

double rounded_to_tf32(double value) { return decode<tf32>(encode<tf32>(value)); }

}  // namespace tunable::fake
