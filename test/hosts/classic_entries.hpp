#pragma once

#include <cublas_v2.h>

#include <cstdint>
#include <string>

namespace tunable::host {

// What any classic GEMM may take.
struct ClassicArguments {
  cublasHandle_t handle;
  cublasOperation_t trans_a, trans_b;
  std::int64_t m, n, k, batch;
  const void *alpha, *beta;
  struct Matrix {
    void* data;  // For a pointer-array or grouped entry, the array.
    cudaDataType type;
    std::int64_t ld, stride;
  } a, b, c;
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
  std::int64_t y_increment = 1;  // Of a GEMV.
  cublasFillMode_t uplo = CUBLAS_FILL_MODE_FULL;
};

using ClassicEntry = cublasStatus_t (*)(const ClassicArguments&);

// By its name without "cublas" and "_v2". Throws std::invalid_argument.
ClassicEntry classic_entry(const std::string& name);

}  // namespace tunable::host
