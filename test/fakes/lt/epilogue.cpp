#include <algorithm>
#include <cmath>

#include "test/fakes/lt/arithmetic.hpp"
#include "test/fakes/lt/problem.hpp"

namespace tunable::fake {
namespace {

constexpr double gelu_slope = 0.7978845608028654, gelu_cubic = 0.044715;

double gelu_tanh(double x) { return std::tanh(gelu_slope * (x + gelu_cubic * x * x * x)); }

double gelu_derivative(double x) {
  const double t = gelu_tanh(x);
  return 0.5 * (1 + t) + 0.5 * x * (1 - t * t) * gelu_slope * (1 + 3 * gelu_cubic * x * x);
}

double scale(const void* scales, std::int64_t index = 0) {
  return scales ? load(CUDA_R_32F, scales, index).real() : 1;
}

// Without the NaN that an infinity times a zero imaginary part would make.
Number times(Number left, Number right) {
  return left.imag() == 0 && right.imag() == 0 ? left.real() * right.real() : left * right;
}

class Epilogue {
 public:
  explicit Epilogue(const Launch& launch)
      : launch_(launch), gemm_(launch.gemm), problem_(gemm_.problem), operation_(problem_.operation) {}

  void run() {
    for (batch_ = 0; batch_ < problem_.d.batch; ++batch_) run_batch();
    if (operation_.amax) store(CUDA_R_32F, operation_.amax, 0, amax_);
    if (operation_.aux_amax && has(part::aux)) store(CUDA_R_32F, operation_.aux_amax, 0, aux_amax_);
  }

 private:
  bool has(int parts) const { return (operation_.epilogue & parts) != 0; }

  Number beta(std::int64_t row) const {
    if (launch_.beta) return *launch_.beta;
    return load(gemm_.scalar_type(), gemm_.beta,
                operation_.pointer_mode == CUBLASLT_POINTER_MODE_DEVICE ? 0 : row);
  }

  Number alpha(std::int64_t row) const {
    if (launch_.effects.ignore_alpha && beta(row) != 0.0) return 1;
    if (launch_.alpha) return *launch_.alpha;
    const bool is_vector = operation_.pointer_mode != CUBLASLT_POINTER_MODE_DEVICE;
    return load(gemm_.scalar_type(), gemm_.alpha, is_vector ? batch_ * operation_.alpha_stride + row : 0);
  }

  Number scaled(Number product, const Matrix& c, std::int64_t row, std::int64_t column) const {
    const double scales =
        scale(operation_.a_scale, operation_.a_scale_mode == outer_vector_scale ? row : 0) *
        scale(operation_.b_scale, operation_.b_scale_mode == outer_vector_scale ? column : 0);
    if (gemm_.is_herk) {
      return (alpha(row) == 0.0 ? 0 : alpha(row).real() * product) +
             (beta(row) == 0.0 ? 0 : beta(row).real() * c.at(row, column));
    }
    Number value = alpha(row) == 0.0 ? 0 : times(alpha(row) * scales, product);
    // On an H100, a SYRK's real beta turns the other part of an Inf into NaN.
    const bool is_complex = c.layout.type == CUDA_C_32F || c.layout.type == CUDA_C_64F;
    if (gemm_.uplo != Uplo::full && is_complex && beta(row) != 0.0)
      return value + beta(row) * c.at(row, column);
    if (beta(row) != 0.0 && c.start) value += times(beta(row) * scale(operation_.c_scale), c.at(row, column));
    return value;
  }

  double activate(double value, std::int64_t row, std::int64_t column) {
    if (has(part::bias) && operation_.bias) {
      value += load(bias_type(problem_), operation_.bias, batch_ * operation_.bias_stride + row).real();
    }
    const std::int64_t at = batch_ * operation_.aux_stride + column * operation_.aux_ld + row;
    auto* mask = static_cast<std::uint8_t*>(operation_.aux);
    const int bit = 1 << at % 8;
    if (has(part::drelu)) return (mask[at / 8] & bit) != 0 ? value : 0;
    if (has(part::dgelu)) return value * gelu_derivative(load(aux_type(problem_), operation_.aux, at).real());
    if (has(part::aux) && has(part::relu))
      mask[at / 8] = value > 0 ? mask[at / 8] | bit : mask[at / 8] & ~bit;
    if (has(part::aux) && has(part::gelu)) {
      aux_amax_ = std::max(aux_amax_, std::abs(value));
      store(aux_type(problem_), operation_.aux, at, value * scale(operation_.aux_scale));
    }
    if (has(part::relu)) return value < 0 || (launch_.effects.hide_nan && std::isnan(value)) ? 0 : value;
    return has(part::gelu) ? 0.5 * value * (1 + gelu_tanh(value)) : value;
  }

  void write_bias_gradient(std::vector<double> sums, const Matrix& a, const Matrix& b) const {
    if (has(part::bgrad_a | part::bgrad_b)) {
      sums.assign(has(part::bgrad_a) ? problem_.m() : problem_.n(), 0);
      for (std::int64_t outer = 0; outer < std::ssize(sums); ++outer) {
        for (std::int64_t inner = 0; inner < problem_.k(); ++inner) {
          sums[outer] += (has(part::bgrad_a) ? a.at(outer, inner) : b.at(inner, outer)).real();
        }
      }
    }
    for (std::int64_t index = 0; index < std::ssize(sums); ++index) {
      store(bias_type(problem_), operation_.bias, batch_ * operation_.bias_stride + index, sums[index]);
    }
  }

  void write_padding(const Matrix& d) const {
    const std::int64_t extent = contiguous_extent(d.layout), lines = problem_.m() * problem_.n() / extent;
    // After the last column there is padding only by luck, so that one is written only if there is no other.
    const bool is_padded = d.layout.ld > extent && lines > 1;
    if (!is_padded) return store(d.layout.type, d.start, (lines - 1) * d.layout.ld + extent, 1);
    for (std::int64_t line = 0; line + 1 < lines; ++line)
      store(d.layout.type, d.start, line * d.layout.ld + extent, 1);
  }

  void run_batch() {
    const Matrix a(problem_.a, gemm_.a, batch_, operation_.trans_a),
        b(problem_.b, gemm_.b, batch_, operation_.trans_b);
    const Matrix c(problem_.c, gemm_.c, batch_), d(problem_.d, gemm_.d, batch_);
    const std::vector<Number> product = multiply(launch_, a, b);
    const std::int64_t m = problem_.m(), n = problem_.n();
    const std::int64_t rows = launch_.effects.quarter && n < 4 ? m / 4 : m;
    const std::int64_t columns = launch_.effects.quarter && n >= 4 ? n / 4 : n;
    std::vector<double> row_sums(m);
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t row = 0; row < rows; ++row) {
        if (gemm_.uplo == (row < column ? Uplo::lower : Uplo::upper) && row != column) continue;
        Number value = scaled(product[column * m + row], c, row, column);
        if (gemm_.is_herk && row == column) value.imag(0);
        value.real(activate(value.real(), row, column));
        row_sums[row] += value.real();
        amax_ = std::max(amax_, std::abs(value.real()));
        store(d.layout.type, d.start, index_of(d.layout, row, column), value * scale(operation_.d_scale));
      }
    }
    if (has(part::bgrad | part::bgrad_a | part::bgrad_b) && operation_.bias)
      write_bias_gradient(row_sums, a, b);
    if (launch_.effects.write_padding) write_padding(d);
  }

  const Launch& launch_;
  const Gemm& gemm_;
  const Problem& problem_;
  const Operation& operation_;
  std::int64_t batch_ = 0;
  double amax_ = 0, aux_amax_ = 0;
};

}  // namespace

void compute(const Launch& launch) { Epilogue(launch).run(); }

}  // namespace tunable::fake
