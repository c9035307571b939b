#include "test/hosts/reference.hpp"

#include <algorithm>
#include <cmath>

namespace tunable::host {
namespace {

// From 0 up to 1.
double uniform(std::uint64_t key) {
  for (int round = 0; round < 3; ++round) key = (key ^ (key >> 29)) * 0xBF58476D1CE4E5B9 + 1;
  return static_cast<double>(key >> 11) * 0x1p-53;
}

Number stored(Number value, cublasOperation_t operation) {
  return {value.real, operation == CUBLAS_OP_C ? -value.imaginary : value.imaginary};
}

double gelu(double x) { return 0.5 * x * (1 + std::tanh(0.7978845608028654 * (x + 0.044715 * x * x * x))); }
double gelu_slope(double x) { return (gelu(x + 1e-5) - gelu(x - 1e-5)) / 2e-5; }

bool is_inexact(const Problem& p) {
  return p.data == Data::random || p.has(EpiloguePart::gelu) || p.has(EpiloguePart::dgelu);
}

}  // namespace

Number Reference::draw(std::uint64_t salt, Index index, double density, DataType type) const {
  const auto part = [&](std::uint64_t which) -> double {
    const double u = uniform(p_.seed << 52 ^ salt << 48 ^ which << 47 ^ index);
    if (p_.data == Data::ones) return 1;
    if (p_.data == Data::random) return 2 * u - 1;
    return u >= density ? 0 : u < density / 2 ? -1 : 1;
  };
  return rounded(type, {part(0), part(1)});
}

Reference::Reference(const Problem& problem) : p_(problem), column_period_(problem.b_is_a ? row_period : 29) {
  // About 128 terms of a sum are not zero, so it stays far below the 256 that bf16 can count to.
  const double density = std::min(0.8, std::sqrt(128.0 / static_cast<double>(p_.k + 1)));
  const double fineness = p_.data == Data::fine ? 1 + 0x1p-13 : 1;
  for (Index i = 0; i < p_.batch * row_period * p_.k; ++i)
    a_.push_back(draw(1, i, density, p_.a.type) * fineness);
  for (Index i = 0; i < p_.batch * column_period_ * p_.k; ++i) b_.push_back(draw(2, i, density, p_.b.type));

  for (Index batch = 0; batch < p_.batch; ++batch) {
    for (Index cell = 0; cell < row_period * column_period_; ++cell) {
      Number sum;
      const Index row = cell / column_period_, column = cell % column_period_;
      for (Index term = 0; term < p_.k && row < p_.m && column < p_.n; ++term) {
        sum = sum + op_a(batch, row, term) * op_b(batch, term, column);
      }
      products_.push_back(sum);
    }
  }
}

Number Reference::op_a(Index batch, Index row, Index term) const {
  return a_[((p_.a.stride == 0 ? 0 : batch) * row_period + row % row_period) * p_.k + term];
}

Number Reference::op_b(Index batch, Index term, Index column) const {
  if (p_.b_is_a) return stored(op_a(batch, column, term), p_.is_herk() ? CUBLAS_OP_C : CUBLAS_OP_T);
  return b_[((p_.b.stride == 0 ? 0 : batch) * column_period_ + column % column_period_) * p_.k + term];
}

Number Reference::a(Index batch, Index row, Index column) const {
  return stored(p_.trans_a == CUBLAS_OP_N ? op_a(batch, row, column) : op_a(batch, column, row), p_.trans_a);
}

Number Reference::b(Index batch, Index row, Index column) const {
  return stored(p_.trans_b == CUBLAS_OP_N ? op_b(batch, row, column) : op_b(batch, column, row), p_.trans_b);
}

Number Reference::c(Index batch, Index row, Index column) const {
  if (p_.c.stride == 0) batch = 0;
  if (p_.c.ld == 0) (p_.c.row_major ? row : column) = 0;
  const auto value = static_cast<double>((batch + row * 3 + column * 5) % 7 - 3);
  return {value, is_complex(p_.c.type) ? 1 - value : 0};
}

Number Reference::bias(Index batch, Index row) const {
  return {static_cast<double>((row * 7 + (p_.bias.stride == 0 ? 0 : batch)) % 11 - 5)};
}

Number Reference::aux_input(Index row, Index column) const {
  // A mask's bytes are all ones or all zeros, so the order of their bits doesn't matter.
  if (p_.has(EpiloguePart::drelu)) return {(row + column) % 3 == 0 ? 0.0 : -1.0};
  return {static_cast<double>((row + column * 2) % 5 - 2)};
}

Number Reference::alpha(Index row) const {
  const bool is_vector = p_.pointer_mode > PointerMode::device;
  return Number{p_.alpha, is_complex(p_.scale_type) ? p_.alpha : 0} * (is_vector && row % 3 == 1 ? -1 : 1);
}

Number Reference::beta(Index row) const {
  if (p_.pointer_mode == PointerMode::alpha_vector_beta_zero) return {};
  return {p_.pointer_mode == PointerMode::device_vector && row % 3 == 2 ? -p_.beta : p_.beta};
}

Number Reference::before_activation(Index batch, Index row, Index column) const {
  Number value =
      products_[(batch * row_period + row % row_period) * column_period_ + column % column_period_];
  value = value * alpha(row) * (p_.scales ? a_scale(row) * b_scale(column) : 1);
  if (p_.beta != 0) value = value + beta(row) * c(batch, row, column);
  return p_.has(EpiloguePart::bias) ? value + bias(batch, row) : value;
}

Number Reference::d(Index batch, Index row, Index column) const {
  if (p_.leaves_alone(row, column)) return c(batch, row, column);
  Number value = before_activation(batch, row, column);
  if (p_.is_herk() && row == column) value.imaginary = 0;
  if (p_.has(EpiloguePart::relu)) value.real = std::max(value.real, 0.0);
  if (p_.has(EpiloguePart::gelu)) value.real = gelu(value.real);
  if (p_.has(EpiloguePart::drelu)) value.real *= -aux_input(row / 8, column).real;
  if (p_.has(EpiloguePart::dgelu)) value.real *= gelu_slope(aux_input(row, column).real);
  return p_.scales && is_fp8(p_.d.type) ? value * d_scale : value;
}

Number Reference::bias_gradient(Index batch, Index index) const {
  Number sum;
  if (p_.has(EpiloguePart::bgrad)) {
    for (Index column = 0; column < p_.n; ++column) sum = sum + d(batch, index, column);
    return sum;
  }
  for (Index term = 0; term < p_.k; ++term) {
    sum = sum + (p_.has(EpiloguePart::bgrad_a) ? op_a(batch, index, term) : op_b(batch, term, index));
  }
  return sum;
}

double Reference::amax() const {
  double most = 0;
  for (Index cell = 0; cell < p_.batch * p_.m * p_.n; ++cell) {
    most = std::max(most, std::abs(d(cell / (p_.m * p_.n), cell % p_.m, cell / p_.m % p_.n).real));
  }
  return p_.scales && is_fp8(p_.d.type) ? most / d_scale : most;
}

double Reference::absolute_tolerance() const {
  if (p_.tolerance > 0) return p_.tolerance * (8 + std::sqrt(static_cast<double>(p_.k)));
  return is_inexact(p_) ? 0.05 + 0.01 * std::sqrt(static_cast<double>(p_.k)) : 0;
}

double Reference::relative_tolerance() const {
  if (p_.tolerance > 0) return p_.tolerance;
  return is_inexact(p_) ? 0.02 : 0;
}

}  // namespace tunable::host
