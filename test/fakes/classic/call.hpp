#pragma once

#include <cublasLt.h>

#include "test/fakes/gemm.hpp"

namespace tunable::fake {

struct Operand {
  const void* start;
  cudaDataType type;
  std::int64_t ld;
  std::int64_t stride = 0;
};

// Any classic GEMM.
struct Call {
  cublasHandle_t handle;
  cublasOperation_t trans_a, trans_b;
  std::int64_t m, n, k;
  const void* alpha;
  Operand a, b;
  const void* beta;
  Operand c;
  cublasComputeType_t compute;
  std::int64_t batch = 1;
  bool pointer_arrays = false;
  bool is_gemv = false;  // Then C's `ld` is the distance between its rows.
  Uplo uplo = Uplo::full;
  bool is_herk = false;
};

enum class Route { private_export, public_matmul };

// Null unless it is a live handle of this copy of the library.
Handle* find_handle(cublasHandle_t handle);

void count_call(const char* function);
cublasStatus_t run_uncounted(const char* function, const Call& call, Route route = Route::private_export);

inline cublasStatus_t run(const char* function, const Call& call, Route route = Route::private_export) {
  count_call(function);
  return run_uncounted(function, call, route);
}

}  // namespace tunable::fake
