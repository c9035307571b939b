#pragma once

#include <cublasLt.h>

#include <cstdint>
#include <string>

#include "shim/problem/uplo.hpp"

// What the fake cuBLAS and cuBLASLt share.
namespace tunable::fake {

// 12 or 13. It is all that differs between the two builds of each library.
extern const int library_major;

// A classic handle, and an Lt one, which uses only `major`.
struct Handle {
  int major = library_major;
  cudaStream_t stream = nullptr;
  void* workspace = nullptr;
  std::size_t workspace_bytes = 0;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t atomics_mode = CUBLAS_ATOMICS_NOT_ALLOWED;
  int sm_target = 0;
  int emulation_strategy = 0;
};

// The contents of the opaque descriptors. Enums are plain integers, since a caller can store anything.
struct Layout {
  std::int16_t major = static_cast<std::int16_t>(library_major);
  std::int32_t type = 0, order = CUBLASLT_ORDER_COL, batch = 1, batch_mode = 0;
  std::int64_t rows = 0, columns = 0, ld = 0, stride = 0, plane_offset = 0;
};

struct Operation {
  std::int16_t major = static_cast<std::int16_t>(library_major);
  std::int8_t fast_accumulation = 0;
  std::int32_t compute = 0, scale_type = 0, pointer_mode = 0, trans_a = 0, trans_b = 0, trans_c = 0;
  std::int32_t fill_mode = CUBLAS_FILL_MODE_FULL, epilogue = CUBLASLT_EPILOGUE_DEFAULT, sm_target = 0;
  std::int32_t undocumented = 0, aux_type = -1, bias_type = -1, row_chunks = 0, column_chunks = 0;
  std::int32_t a_scale_mode = 0, b_scale_mode = 0, c_scale_mode = 0, d_scale_mode = 0, aux_scale_mode = 0;
  std::int32_t out_scale_mode = 0, emulation_strategy = 0;
  std::int64_t bias_stride = 0, aux_ld = 0, aux_stride = 0, alpha_stride = 0;
  void *bias = nullptr, *aux = nullptr, *a_scale = nullptr, *b_scale = nullptr, *c_scale = nullptr;
  void *d_scale = nullptr, *aux_scale = nullptr, *out_scale = nullptr, *amax = nullptr, *aux_amax = nullptr;
  void *in_counters = nullptr, *out_counters = nullptr, *emulation = nullptr;
};

struct Problem {
  Operation operation;
  Layout a, b, c, d;

  std::int64_t m() const { return d.rows; }
  std::int64_t n() const { return d.columns; }
  std::int64_t k() const { return operation.trans_a == CUBLAS_OP_N ? a.columns : a.rows; }
};

struct Gemm {
  Problem problem;
  const void *alpha = nullptr, *a = nullptr, *b = nullptr, *beta = nullptr, *c = nullptr;
  void* d = nullptr;
  void* workspace = nullptr;
  std::size_t workspace_bytes = 0;
  cudaStream_t stream = nullptr;
  Uplo uplo = Uplo::full;  // Of a SYRK or a HERK.
  bool is_herk = false;

  // A HERK's scalars are real.
  int scalar_type() const {
    const int type = problem.operation.scale_type;
    return !is_herk ? type : type == CUDA_C_64F ? CUDA_R_64F : CUDA_R_32F;
  }
};

// Where a call came in.
struct Door {
  const char* library;
  const char* function;

  std::string soname() const { return std::string(library) + ".so." + std::to_string(library_major); }
  std::string counter() const { return "calls." + soname() + "." + function; }
};

// The private export by which cuBLAS reaches cuBLASLt. `algo` may be null.
extern "C" cublasStatus_t cublasLtTSTMatmul(Door door, const Gemm* gemm, const cublasLtMatmulAlgo_t* algo);

}  // namespace tunable::fake
