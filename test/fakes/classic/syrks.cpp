// SYRK and HERK, as products of which one triangle is kept.
#include "test/fakes/classic/call.hpp"

using namespace tunable::fake;
using tunable::Uplo;

namespace {

// `turned` is the routine's own transposition.
cublasStatus_t update(const char* function, cublasOperation_t turned, cublasHandle_t handle,
                      cublasFillMode_t uplo, cublasOperation_t trans, std::int64_t n, std::int64_t k,
                      const void* alpha, const Operand& a, const void* beta, const Operand& c) {
  count_call(function);
  const bool is_real = a.type == CUDA_R_32F || a.type == CUDA_R_64F,
             is_double = a.type == CUDA_R_64F || a.type == CUDA_C_64F;
  if (uplo > CUBLAS_FILL_MODE_UPPER || (trans != CUBLAS_OP_N && trans != turned && !is_real))
    return CUBLAS_STATUS_INVALID_VALUE;
  return run_uncounted(
      function, {handle, trans, trans == CUBLAS_OP_N ? turned : CUBLAS_OP_N, n, n, k, alpha, a, a, beta, c,
                 is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, 1, false, false,
                 uplo == CUBLAS_FILL_MODE_LOWER ? Uplo::lower : Uplo::upper, turned == CUBLAS_OP_C});
}

}  // namespace

// clang-format off
#define LEADING(Int, Scalar) \
  cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans, Int n, Int k, const Scalar* alpha

#define PLAIN(name, Int, turned, Scalar, Value, type)                                                       \
  cublasStatus_t name(LEADING(Int, Scalar), const Value* a, Int lda, const Scalar* beta, Value* c, Int ldc) { \
    return update(__func__, turned, handle, uplo, trans, n, k, alpha, {a, type, lda}, beta, {c, type, ldc}); \
  }

#define TYPED(name, Int, turned, Scalar)                                                                    \
  cublasStatus_t name(LEADING(Int, Scalar), const void* a, cudaDataType a_type, Int lda,                    \
                      const Scalar* beta, void* c, cudaDataType c_type, Int ldc) {                          \
    if (a_type != CUDA_C_32F || c_type != CUDA_C_32F) return CUBLAS_STATUS_NOT_SUPPORTED;                   \
    return update(__func__, turned, handle, uplo, trans, n, k, alpha, {a, a_type, lda}, beta,               \
                  {c, c_type, ldc});                                                                        \
  }

#define FORMS(suffix, Int)                                                                     \
  PLAIN(cublasSsyrk_v2##suffix, Int, CUBLAS_OP_T, float, float, CUDA_R_32F)                    \
  PLAIN(cublasDsyrk_v2##suffix, Int, CUBLAS_OP_T, double, double, CUDA_R_64F)                  \
  PLAIN(cublasCsyrk_v2##suffix, Int, CUBLAS_OP_T, cuComplex, cuComplex, CUDA_C_32F)            \
  PLAIN(cublasZsyrk_v2##suffix, Int, CUBLAS_OP_T, cuDoubleComplex, cuDoubleComplex, CUDA_C_64F) \
  PLAIN(cublasCherk_v2##suffix, Int, CUBLAS_OP_C, float, cuComplex, CUDA_C_32F)                \
  PLAIN(cublasZherk_v2##suffix, Int, CUBLAS_OP_C, double, cuDoubleComplex, CUDA_C_64F)         \
  TYPED(cublasCsyrkEx##suffix, Int, CUBLAS_OP_T, cuComplex)                                    \
  TYPED(cublasCherkEx##suffix, Int, CUBLAS_OP_C, float)
// clang-format on

FORMS(, int)
FORMS(_64, int64_t)
