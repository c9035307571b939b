// Every form of the classic GEMM. `Int` is int, or int64_t for the `_64` twins.
#include <cctype>
#include <utility>

#include "test/fakes/classic/call.hpp"

using namespace tunable::fake;

#define LEADING(Int) \
  cublasHandle_t handle, cublasOperation_t trans_a, cublasOperation_t trans_b, Int m, Int n, Int k

#define TYPED(plain, Letter, suffix, Int, Value, type, compute)                                           \
  cublasStatus_t plain##suffix(LEADING(Int), const Value* alpha, const Value* a, Int lda, const Value* b, \
                               Int ldb, const Value* beta, Value* c, Int ldc) {                           \
    return run(__func__, {handle,                                                                         \
                          trans_a,                                                                        \
                          trans_b,                                                                        \
                          m,                                                                              \
                          n,                                                                              \
                          k,                                                                              \
                          alpha,                                                                          \
                          {a, type, lda},                                                                 \
                          {b, type, ldb},                                                                 \
                          beta,                                                                           \
                          {c, type, ldc},                                                                 \
                          compute});                                                                      \
  }                                                                                                       \
  cublasStatus_t cublas##Letter##gemmStridedBatched##suffix(                                              \
      LEADING(Int), const Value* alpha, const Value* a, Int lda, long long stride_a, const Value* b,      \
      Int ldb, long long stride_b, const Value* beta, Value* c, Int ldc, long long stride_c, Int batch) { \
    return run(__func__, {handle,                                                                         \
                          trans_a,                                                                        \
                          trans_b,                                                                        \
                          m,                                                                              \
                          n,                                                                              \
                          k,                                                                              \
                          alpha,                                                                          \
                          {a, type, lda, stride_a},                                                       \
                          {b, type, ldb, stride_b},                                                       \
                          beta,                                                                           \
                          {c, type, ldc, stride_c},                                                       \
                          compute,                                                                        \
                          batch});                                                                        \
  }                                                                                                       \
  cublasStatus_t cublas##Letter##gemmBatched##suffix(                                                     \
      LEADING(Int), const Value* alpha, const Value* const a[], Int lda, const Value* const b[], Int ldb, \
      const Value* beta, Value* const c[], Int ldc, Int batch) {                                          \
    return run(__func__, {handle,                                                                         \
                          trans_a,                                                                        \
                          trans_b,                                                                        \
                          m,                                                                              \
                          n,                                                                              \
                          k,                                                                              \
                          alpha,                                                                          \
                          {a, type, lda},                                                                 \
                          {b, type, ldb},                                                                 \
                          beta,                                                                           \
                          {c, type, ldc},                                                                 \
                          compute,                                                                        \
                          batch,                                                                          \
                          true});                                                                         \
  }

#define FORMS(suffix, Int)                                                                                   \
  TYPED(cublasHgemm, H, suffix, Int, __half, CUDA_R_16F, CUBLAS_COMPUTE_16F)                                 \
  TYPED(cublasSgemm_v2, S, suffix, Int, float, CUDA_R_32F, CUBLAS_COMPUTE_32F)                               \
  TYPED(cublasDgemm_v2, D, suffix, Int, double, CUDA_R_64F, CUBLAS_COMPUTE_64F)                              \
  TYPED(cublasCgemm_v2, C, suffix, Int, cuComplex, CUDA_C_32F, CUBLAS_COMPUTE_32F)                           \
  TYPED(cublasZgemm_v2, Z, suffix, Int, cuDoubleComplex, CUDA_C_64F, CUBLAS_COMPUTE_64F)                     \
  cublasStatus_t cublasSgemmEx##suffix(LEADING(Int), const float* alpha, const void* a, cudaDataType a_type, \
                                       Int lda, const void* b, cudaDataType b_type, Int ldb,                 \
                                       const float* beta, void* c, cudaDataType c_type, Int ldc) {           \
    return run(__func__,                                                                                     \
               {handle,                                                                                      \
                trans_a,                                                                                     \
                trans_b,                                                                                     \
                m,                                                                                           \
                n,                                                                                           \
                k,                                                                                           \
                alpha,                                                                                       \
                {a, a_type, lda},                                                                            \
                {b, b_type, ldb},                                                                            \
                beta,                                                                                        \
                {c, c_type, ldc},                                                                            \
                CUBLAS_COMPUTE_32F},                                                                         \
               Route::public_matmul);                                                                        \
  }                                                                                                          \
  cublasStatus_t cublasGemmEx##suffix(LEADING(Int), const void* alpha, const void* a, cudaDataType a_type,   \
                                      Int lda, const void* b, cudaDataType b_type, Int ldb,                  \
                                      const void* beta, void* c, cudaDataType c_type, Int ldc,               \
                                      cublasComputeType_t compute, cublasGemmAlgo_t) {                       \
    return run(__func__, {handle,                                                                            \
                          trans_a,                                                                           \
                          trans_b,                                                                           \
                          m,                                                                                 \
                          n,                                                                                 \
                          k,                                                                                 \
                          alpha,                                                                             \
                          {a, a_type, lda},                                                                  \
                          {b, b_type, ldb},                                                                  \
                          beta,                                                                              \
                          {c, c_type, ldc},                                                                  \
                          compute});                                                                         \
  }                                                                                                          \
  cublasStatus_t cublasGemmStridedBatchedEx##suffix(                                                         \
      LEADING(Int), const void* alpha, const void* a, cudaDataType a_type, Int lda, long long stride_a,      \
      const void* b, cudaDataType b_type, Int ldb, long long stride_b, const void* beta, void* c,            \
      cudaDataType c_type, Int ldc, long long stride_c, Int batch, cublasComputeType_t compute,              \
      cublasGemmAlgo_t) {                                                                                    \
    return run(__func__, {handle,                                                                            \
                          trans_a,                                                                           \
                          trans_b,                                                                           \
                          m,                                                                                 \
                          n,                                                                                 \
                          k,                                                                                 \
                          alpha,                                                                             \
                          {a, a_type, lda, stride_a},                                                        \
                          {b, b_type, ldb, stride_b},                                                        \
                          beta,                                                                              \
                          {c, c_type, ldc, stride_c},                                                        \
                          compute,                                                                           \
                          batch});                                                                           \
  }                                                                                                          \
  cublasStatus_t cublasGemmBatchedEx##suffix(                                                                \
      LEADING(Int), const void* alpha, const void* const a[], cudaDataType a_type, Int lda,                  \
      const void* const b[], cudaDataType b_type, Int ldb, const void* beta, void* const c[],                \
      cudaDataType c_type, Int ldc, Int batch, cublasComputeType_t compute, cublasGemmAlgo_t) {              \
    return run(__func__, {handle,                                                                            \
                          trans_a,                                                                           \
                          trans_b,                                                                           \
                          m,                                                                                 \
                          n,                                                                                 \
                          k,                                                                                 \
                          alpha,                                                                             \
                          {a, a_type, lda},                                                                  \
                          {b, b_type, ldb},                                                                  \
                          beta,                                                                              \
                          {c, c_type, ldc},                                                                  \
                          compute,                                                                           \
                          batch,                                                                             \
                          true});                                                                            \
  }

FORMS(, int)
FORMS(_64, int64_t)

#define GROUPED(Letter, Value, type, compute)                                                         \
  extern "C" cublasStatus_t cublas##Letter##gemmGroupedBatched(                                       \
      cublasHandle_t handle, const cublasOperation_t trans_a[], const cublasOperation_t trans_b[],    \
      const int m[], const int n[], const int k[], const Value alpha[], const Value* const a[],       \
      const int lda[], const Value* const b[], const int ldb[], const Value beta[], Value* const c[], \
      const int ldc[], int groups, const int sizes[]) {                                               \
    count_call(__func__);                                                                             \
    for (int at = 0, first = 0; at < groups; first += sizes[at++]) {                                  \
      const Call call{handle,                                                                         \
                      trans_a[at],                                                                    \
                      trans_b[at],                                                                    \
                      m[at],                                                                          \
                      n[at],                                                                          \
                      k[at],                                                                          \
                      alpha + at,                                                                     \
                      {a + first, type, lda[at]},                                                     \
                      {b + first, type, ldb[at]},                                                     \
                      beta + at,                                                                      \
                      {c + first, type, ldc[at]},                                                     \
                      compute,                                                                        \
                      sizes[at],                                                                      \
                      true};                                                                          \
      if (const auto status = run_uncounted(__func__, call)) return status;                           \
    }                                                                                                 \
    return CUBLAS_STATUS_SUCCESS;                                                                     \
  }

GROUPED(S, float, CUDA_R_32F, CUBLAS_COMPUTE_32F)
GROUPED(D, double, CUDA_R_64F, CUBLAS_COMPUTE_64F)

extern "C" cublasStatus_t cublasGemmGroupedBatchedEx(
    cublasHandle_t handle, const cublasOperation_t trans_a[], const cublasOperation_t trans_b[],
    const int m[], const int n[], const int k[], const void* alpha, const void* const a[],
    cudaDataType a_type, const int lda[], const void* const b[], cudaDataType b_type, const int ldb[],
    const void* beta, void* const c[], cudaDataType c_type, const int ldc[], int groups, const int sizes[],
    cublasComputeType_t compute) {
  count_call(__func__);
  const std::size_t scalar_size = c_type == CUDA_R_64F ? sizeof(double) : sizeof(float);
  for (int at = 0, first = 0; at < groups; first += sizes[at++]) {
    const auto scalar = [&](const void* array) { return static_cast<const char*>(array) + at * scalar_size; };
    const Operand left{a + first, a_type, lda[at]}, right{b + first, b_type, ldb[at]},
        out{c + first, c_type, ldc[at]};
    const auto status =
        run_uncounted(__func__, {handle, trans_a[at], trans_b[at], m[at], n[at], k[at], scalar(alpha), left,
                                 right, scalar(beta), out, compute, sizes[at], true});
    if (status != CUBLAS_STATUS_SUCCESS) return status;
  }
  return CUBLAS_STATUS_SUCCESS;
}

namespace {

cublasOperation_t transposition_of(char letter) {
  const int upper = std::toupper(letter);
  return upper == 'N' ? CUBLAS_OP_N : upper == 'T' ? CUBLAS_OP_T : CUBLAS_OP_C;
}

Handle legacy_handle;
thread_local cublasStatus_t legacy_status = CUBLAS_STATUS_SUCCESS;

}  // namespace

// The API of cublas.h, which has no handle and returns nothing.
#define LEGACY(name, Value, type, compute)                                                           \
  extern "C" void name(char trans_a, char trans_b, int m, int n, int k, Value alpha, const Value* a, \
                       int lda, const Value* b, int ldb, Value beta, Value* c, int ldc) {            \
    legacy_status = run(__func__, {reinterpret_cast<cublasHandle_t>(&legacy_handle),                 \
                                   transposition_of(trans_a),                                        \
                                   transposition_of(trans_b),                                        \
                                   m,                                                                \
                                   n,                                                                \
                                   k,                                                                \
                                   &alpha,                                                           \
                                   {a, type, lda},                                                   \
                                   {b, type, ldb},                                                   \
                                   &beta,                                                            \
                                   {c, type, ldc},                                                   \
                                   compute});                                                        \
  }

LEGACY(cublasSgemm, float, CUDA_R_32F, CUBLAS_COMPUTE_32F)
LEGACY(cublasDgemm, double, CUDA_R_64F, CUBLAS_COMPUTE_64F)

extern "C" cublasStatus_t cublasInit() { return CUBLAS_STATUS_SUCCESS; }
extern "C" cublasStatus_t cublasShutdown() { return CUBLAS_STATUS_SUCCESS; }
extern "C" cublasStatus_t cublasGetError() { return std::exchange(legacy_status, CUBLAS_STATUS_SUCCESS); }
