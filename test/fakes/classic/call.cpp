#include "test/fakes/classic/call.hpp"

#include <algorithm>

#include "test/fakes/gpu.hpp"

namespace tunable::fake {
namespace {

Layout layout_of(const Call& call, const Operand& operand, cublasOperation_t transposition, std::int64_t rows,
                 std::int64_t columns) {
  if (transposition != CUBLAS_OP_N) std::swap(rows, columns);
  return {.type = operand.type,
          .batch = static_cast<std::int32_t>(call.batch),
          .batch_mode = call.pointer_arrays,
          .rows = rows,
          .columns = columns,
          .ld = operand.ld,
          .stride = operand.stride};
}

int scale_type_of(const Call& call) {
  if (call.compute == CUBLAS_COMPUTE_16F || call.compute == CUBLAS_COMPUTE_16F_PEDANTIC) return CUDA_R_16F;
  return call.c.type == CUDA_R_16F || call.c.type == CUDA_R_16BF ? CUDA_R_32F : call.c.type;
}

int compute_type_of(const Call& call, const Handle& handle) {
  const bool is_single = call.a.type == CUDA_R_32F || call.a.type == CUDA_C_32F;
  const bool allows_tf32 = (handle.math_mode & 0xF) == CUBLAS_TF32_TENSOR_OP_MATH && !call.is_gemv;
  return is_single && allows_tf32 && call.compute == CUBLAS_COMPUTE_32F ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                                        : call.compute;
}

cublasStatus_t through_public_matmul(cublasHandle_t handle, const Gemm& gemm) {
  cublasLtMatmulDescOpaque_t operation;
  cublasLtMatrixLayoutOpaque_t a, b, c;
  new (&operation) Operation(gemm.problem.operation);
  new (&a) Layout(gemm.problem.a);
  new (&b) Layout(gemm.problem.b);
  new (&c) Layout(gemm.problem.c);
  return cublasLtMatmul(reinterpret_cast<cublasLtHandle_t>(handle), &operation, gemm.alpha, gemm.a, &a,
                        gemm.b, &b, gemm.beta, gemm.c, &c, gemm.d, &c, nullptr, gemm.workspace,
                        gemm.workspace_bytes, gemm.stream);
}

}  // namespace

void count_call(const char* function) { add_to(Door{"libcublas", function}.counter()); }

cublasStatus_t run_uncounted(const char* function, const Call& call, Route route) {
  const Handle* handle = find_handle(call.handle);
  if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
  const Operation operation{.compute = compute_type_of(call, *handle),
                            .scale_type = scale_type_of(call),
                            .pointer_mode = handle->pointer_mode,
                            .trans_a = call.trans_a,
                            .trans_b = call.trans_b,
                            .sm_target = handle->sm_target};
  const Layout a = layout_of(call, call.a, call.trans_a, call.m, call.k);
  const Layout b = layout_of(call, call.b, call.trans_b, call.k, call.n);
  Layout c = layout_of(call, call.c, CUBLAS_OP_N, call.m, call.n);
  if (call.is_gemv) c.order = CUBLASLT_ORDER_ROW;
  for (const Layout& layout : {a, b, c}) {
    const std::int64_t width = layout.order == CUBLASLT_ORDER_ROW ? layout.columns : layout.rows;
    if (layout.ld < std::max<std::int64_t>(width, 1)) return CUBLAS_STATUS_INVALID_VALUE;
  }
  if (call.batch == 0) return CUBLAS_STATUS_SUCCESS;
  const Gemm gemm{{operation, a, b, c, c},
                  call.alpha,
                  call.a.start,
                  call.b.start,
                  call.beta,
                  call.c.start,
                  const_cast<void*>(call.c.start),
                  handle->workspace,
                  handle->workspace_bytes,
                  handle->stream,
                  call.uplo,
                  call.is_herk};
  if (route == Route::public_matmul) return through_public_matmul(call.handle, gemm);
  return cublasLtTSTMatmul({"libcublas", function}, &gemm, nullptr);
}

}  // namespace tunable::fake
