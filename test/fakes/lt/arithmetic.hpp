#pragma once

#include <optional>
#include <vector>

#include "test/fakes/lt/catalogue.hpp"
#include "test/fakes/lt/numbers.hpp"

namespace tunable::fake {

// A launched GEMM, with what it needed from the host already read.
struct Launch {
  Gemm gemm;
  Configuration configuration;
  Effects effects;
  std::optional<Number> alpha, beta;  // Empty if on the device.
};

// One matrix of a batch.
struct Matrix {
  Layout layout;
  void* start;
  int transposition;

  Matrix(const Layout& layout, const void* batches, std::int64_t batch, int transposition = CUBLAS_OP_N);
  Number at(std::int64_t row, std::int64_t column) const;  // After the transposition.
};

// op(A) op(B), column by column, summed as the configuration does it.
std::vector<Number> multiply(const Launch& launch, const Matrix& a, const Matrix& b);

// Writes D and the side outputs.
void compute(const Launch& launch);

}  // namespace tunable::fake
