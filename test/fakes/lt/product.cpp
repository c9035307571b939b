#include <algorithm>
#include <type_traits>

#include "test/fakes/lt/arithmetic.hpp"
#include "test/fakes/lt/problem.hpp"

namespace tunable::fake {
namespace {

template <typename Sum>
Sum narrow(Number value) {
  if constexpr (std::is_floating_point_v<Sum>) {
    return static_cast<Sum>(value.real());
  } else {
    return Sum(value);
  }
}

template <typename Sum>
std::vector<Sum> gather(const Matrix& matrix, std::int64_t rows, std::int64_t columns, bool as_tf32) {
  std::vector<Sum> elements(rows * columns);
  for (std::int64_t column = 0; column < columns; ++column) {
    for (std::int64_t row = 0; row < rows; ++row) {
      Number value = matrix.at(row, column);
      if (as_tf32) value = {rounded_to_tf32(value.real()), rounded_to_tf32(value.imag())};
      elements[column * rows + row] = narrow<Sum>(value);
    }
  }
  return elements;
}

// Three multiplications instead of four.
template <typename Sum>
Sum gaussian_product(Sum x, Sum y) {
  const auto reals = x.real() * y.real(), imaginaries = x.imag() * y.imag();
  return {reals - imaginaries, (x.real() + x.imag()) * (y.real() + y.imag()) - reals - imaginaries};
}

template <typename Sum>
std::vector<Number> multiply_in(const Launch& launch, const Matrix& a_matrix, const Matrix& b_matrix) {
  const Problem& problem = launch.gemm.problem;
  const Configuration& configuration = launch.configuration;
  const Family& family = *find_family(configuration.id);
  const std::int64_t m = problem.m(), n = problem.n();
  const std::int64_t k = std::max<std::int64_t>(problem.k() - (launch.effects.drop_k ? 8 : 0), 0);
  [[maybe_unused]] const bool is_gaussian = launch.effects.gaussian || family.is_gaussian;
  const bool as_tf32 =
      launch.effects.narrow_inputs ||
      (!launch.effects.full_inputs && (family.implementation(configuration.compute, configuration.a_type) &
                                       CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_TF32) != 0);
  const auto a = gather<Sum>(a_matrix, m, k, as_tf32), b = gather<Sum>(b_matrix, k, n, as_tf32);
  const int splits = std::max(configuration.splitk, 1);
  const bool rounds_parts = splits > 1 && configuration.reduction != CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;

  const auto backwards_at = [&](std::int64_t row, std::int64_t column) {
    Sum sum{};
    for (std::int64_t step = 0; step < k; ++step) {
      const std::int64_t inner = family.sums_backwards ? step : k - 1 - step;
      sum += a[inner * m + row] * b[column * k + inner];
    }
    return sum;
  };

  std::vector<Number> product(m * n);
  std::vector<Sum> total, part;
  for (std::int64_t column = 0; column < n; ++column) {
    total.assign(m, Sum{});
    for (int split = 0; split < splits; ++split) {
      part.assign(m, Sum{});
      const std::int64_t first = k * split / splits, end = k * (split + 1) / splits;
      for (std::int64_t step = first; step < end; ++step) {
        const std::int64_t inner = family.sums_backwards ? first + end - 1 - step : step;
        const Sum factor = b[column * k + inner];
        for (std::int64_t row = 0; row < m; ++row) {
          if constexpr (!std::is_floating_point_v<Sum>) {
            part[row] +=
                is_gaussian ? gaussian_product(a[inner * m + row], factor) : a[inner * m + row] * factor;
          } else {
            part[row] += a[inner * m + row] * factor;
          }
        }
      }
      for (std::int64_t row = 0; row < m; ++row) {
        total[row] += rounds_parts ? narrow<Sum>(rounded(problem.c.type, Number(part[row]))) : part[row];
      }
    }
    if (launch.effects.odd_last_row) total.back() = backwards_at(m - 1, column);
    for (std::int64_t row = 0; launch.effects.odd_last_column && column == n - 1 && row < m; ++row)
      total[row] = backwards_at(row, column);
    std::copy(total.begin(), total.end(), product.begin() + column * m);
  }
  return product;
}

}  // namespace

Matrix::Matrix(const Layout& layout, const void* batches, std::int64_t batch, int transposition)
    : layout(layout), start(const_cast<void*>(batches)), transposition(transposition) {
  if (!start) return;
  start = layout.batch_mode != 0 ? static_cast<void**>(start)[batch]
                                 : static_cast<char*>(start) + batch * layout.stride * size_of(layout.type);
}

Number Matrix::at(std::int64_t row, std::int64_t column) const {
  if (transposition != CUBLAS_OP_N) std::swap(row, column);
  const Number value = load(layout.type, start, index_of(layout, row, column));
  return transposition == CUBLAS_OP_C ? std::conj(value) : value;
}

std::vector<Number> multiply(const Launch& launch, const Matrix& a, const Matrix& b) {
  switch (a.layout.type) {
    case CUDA_C_32F:
      return multiply_in<std::complex<float>>(launch, a, b);
    case CUDA_C_64F:
      return multiply_in<Number>(launch, a, b);
    case CUDA_R_8I:
    case CUDA_R_64F:
      return multiply_in<double>(launch, a, b);
    default:
      return multiply_in<float>(launch, a, b);
  }
}

}  // namespace tunable::fake
