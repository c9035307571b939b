#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The arguments of a product as the columns of a table, the flags of a benchmark and the keys of a
// profile name them. Refusals throw UnusableRow.
namespace tunable {

// clang-format off
enum class Argument : std::uint8_t {
  m, n, k, batch, op, trans_a, trans_b,
  type, precision, input_type, weight_type, a_type, b_type, c_type, d_type,
  compute_type, scale_type, math_mode,
  lda, ldb, ldc, ldd, stride_a, stride_b, stride_c, stride_d, out_of_place, incx, incy,
  beta, imaginary_beta,
  bias, bias_type, bias_source, activation, gradient, aux, aux_type, aux_ld, aux_stride,
  scale_a, scale_b, scale_c, scale_d, scale_inputs, amax_d,
  grouped, batch_mode, alpha_vector,
  name, function, calls,
  irrelevant,  // Known to say nothing about the product, as a timing doesn't.
};
// clang-format on

// In lower case, without spaces, '_' and '-'.
std::string bare_name(std::string_view name);

// Only its `bare_name` counts, except between d_type and dtype.
std::optional<Argument> argument_named(std::string_view name);
std::string_view name_of(Argument argument);

// The texts of one product's arguments, which it borrows. An empty one is not given.
class NamedArguments {
 public:
  std::string_view& operator[](Argument argument) { return texts_[static_cast<std::size_t>(argument)]; }
  std::string_view operator[](Argument argument) const { return texts_[static_cast<std::size_t>(argument)]; }
  bool has(Argument argument) const { return !(*this)[argument].empty(); }

  // The first of them that is given, or nothing.
  std::string_view first_of(std::initializer_list<Argument> arguments) const;

  std::string_view required(Argument argument) const;
  std::int64_t size(Argument argument) const;                  // Required, and from 1 to 2^31 - 1.
  std::optional<std::int64_t> count(Argument argument) const;  // From 0.
  bool is_on(Argument argument) const;
  bool is_nonzero(Argument argument) const;  // Of a real or complex number.

 private:
  std::array<std::string_view, static_cast<std::size_t>(Argument::irrelevant) + 1> texts_;
};

// "true", "no", "1" and the like.
std::optional<bool> parse_switch(std::string_view text);

// As a spreadsheet shows one. An exponent will do where every digit is shown: 5.0257E+04, but not 5.03E+04.
std::optional<std::int64_t> parse_whole_number(std::string_view text);

}  // namespace tunable
