#include "tools/bench/agreement.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "shim/problem/geometry.hpp"

namespace tunable::bench {
namespace {

constexpr std::int64_t most_pieces = 96, piece_elements = 1024;

double small_float(unsigned bits, int exponent_bits, int fraction_bits, bool has_infinity) {
  const unsigned fraction = bits & ((1U << fraction_bits) - 1), top = (1U << exponent_bits) - 1;
  const unsigned exponent = bits >> fraction_bits & top;
  if (exponent == top && (has_infinity || fraction + 1 == 1U << fraction_bits)) return NAN;
  const double size = std::ldexp(fraction + (exponent > 0 ? 1U << fraction_bits : 0),
                                 static_cast<int>(std::max(exponent, 1U) - top / 2) - fraction_bits);
  return (bits >> (exponent_bits + fraction_bits) & 1) != 0 ? -size : size;
}

double number_at(const unsigned char* bytes, DataType type) {
  const auto as = [&]<typename Value>(Value value) {
    std::memcpy(&value, bytes, sizeof value);
    return value;
  };
  switch (type) {
    case DataType::bf16:
      return small_float(as(std::uint16_t{}), 8, 7, true);
    case DataType::f16:
      return small_float(as(std::uint16_t{}), 5, 10, true);
    case DataType::e4m3:
      return small_float(*bytes, 4, 3, false);
    case DataType::e5m2:
      return small_float(*bytes, 5, 2, true);
    case DataType::i8:
      return as(std::int8_t{});
    case DataType::i32:
      return as(std::int32_t{});
    case DataType::f64:
    case DataType::c64:
      return as(double{});
    default:
      return as(float{});
  }
}

std::vector<double> output_of(const Application& application, const Product& product, const Caller& caller) {
  const Driver& driver = application.driver();
  const Signature& signature = product.signature();
  const Storage held = storage(signature, Matrix::d);
  // All ones is NaN in every floating-point type. An output that is read, or only half written, starts from
  // zero.
  const bool is_kept = (signature.in_place && signature.beta != BetaClass::zero) || is_rank_update(signature);
  const unsigned char filling = is_kept ? 0 : 0xFF;
  driver.check(driver.cuMemsetD8Async(product.output(), filling, held.span_bytes(), application.stream()),
               "clearing the output");
  caller(0);

  const std::int64_t lines = held.lines * held.batches, width = std::min(held.width, piece_elements);
  const std::int64_t piece_bytes = width * held.element_bytes;
  std::vector<unsigned char> bytes(most_pieces * piece_bytes);
  for (std::int64_t piece = 0; piece < most_pieces; ++piece) {
    // The start, the middle and the end of evenly spread lines.
    const std::int64_t line = piece / 3 * (lines - 1) / (most_pieces / 3 - 1);
    const std::int64_t element =
        line / held.lines * held.stride + line % held.lines * held.ld + piece % 3 * (held.width - width) / 2;
    driver.check(
        driver.cuMemcpyDtoHAsync(&bytes[piece * piece_bytes], product.output() + element * held.element_bytes,
                                 piece_bytes, application.stream()),
        "reading the output");
  }
  application.synchronize();
  std::vector<double> numbers;
  const std::int64_t number_bytes = held.element_bytes / (is_complex(signature.d.type) ? 2 : 1);
  for (std::size_t at = 0; at < bytes.size(); at += number_bytes)
    numbers.push_back(number_at(&bytes[at], signature.d.type));
  return numbers;
}

}  // namespace

double output_difference(const Application& application, const Product& product, const Caller& first,
                         const Caller& second) {
  const std::vector<double> one = output_of(application, product, first),
                            other = output_of(application, product, second);
  double largest = 0, difference = 0;
  for (std::size_t index = 0; index < one.size(); ++index) {
    if (!std::isfinite(one[index]) || !std::isfinite(other[index])) return NAN;
    largest = std::max({largest, std::abs(one[index]), std::abs(other[index])});
    difference = std::max(difference, std::abs(one[index] - other[index]));
  }
  return largest > 0 ? difference / largest : 0;
}

double difference_allowed(const Signature& signature) {
  const ComputeTypeInfo compute = info(signature.compute);
  if (is_integer(compute.accumulator)) return 0;
  // The default may round its partial sums to the output type, and tensor cores truncate as they add.
  const double rounding = std::ldexp(4.0, -std::min(info(signature.d.type).digits, compute.input_digits));
  const int summed_digits = is_fp8(signature.a.type) ? 14 : info(compute.accumulator).digits;
  return rounding + std::ldexp(16 * std::sqrt(static_cast<double>(signature.k)), -summed_digits) /
                        (summed_digits < 20 ? 16 : 1);
}

}  // namespace tunable::bench
