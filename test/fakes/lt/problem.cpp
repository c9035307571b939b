#include "test/fakes/lt/problem.hpp"

#include <algorithm>
#include <initializer_list>

#include "test/fakes/lt/numbers.hpp"

namespace tunable::fake {
namespace {

bool among(int value, std::initializer_list<int> values) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

bool has_shape(const Layout& layout, int transposition, std::int64_t rows, std::int64_t columns) {
  if (transposition != CUBLAS_OP_N) std::swap(rows, columns);
  return layout.rows == rows && layout.columns == columns;
}

bool is_well_formed(const Problem& problem) {
  const auto& [operation, a, b, c, d] = problem;
  const std::int64_t m = problem.m(), n = problem.n(), k = problem.k();
  for (const Layout* layout : {&a, &b, &c, &d}) {
    const bool is_broadcast = layout == &c && c.ld == 0;
    if (layout->ld < contiguous_extent(*layout) && !is_broadcast) return false;
    if (layout->batch != d.batch || layout->batch < 1) return false;
  }
  if ((operation.epilogue & part::aux) != 0) {
    const int unit = (operation.epilogue & (part::relu | part::drelu)) != 0 ? 128 : 8;
    if (operation.aux_ld < m || operation.aux_ld % unit != 0) return false;
  }
  const auto transpositions = std::initializer_list<int>{CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C};
  return m >= 0 && n >= 0 && k >= 0 && among(operation.trans_a, transpositions) &&
         among(operation.trans_b, transpositions) && has_shape(a, operation.trans_a, m, k) &&
         has_shape(b, operation.trans_b, k, n) && has_shape(c, CUBLAS_OP_N, m, n) &&
         among(operation.pointer_mode, {0, 1, 2, 3, 4}) && operation.sm_target >= 0 &&
         among(operation.epilogue, {1, 2, 4, 6, 32, 36, 130, 134, 136, 152, 160, 164, 192, 208, 256, 512});
}

bool is_supported(const Problem& problem) {
  const auto& [operation, a, b, c, d] = problem;
  for (const Layout* layout : {&a, &b, &c, &d}) {
    if (!among(layout->order, {CUBLASLT_ORDER_COL, CUBLASLT_ORDER_ROW})) return false;
    if (layout->plane_offset != 0 || layout->stride < 0) return false;
  }
  const bool a_along_k = (operation.trans_a == CUBLAS_OP_N) == (a.order == CUBLASLT_ORDER_ROW);
  const bool b_along_k = (operation.trans_b == CUBLAS_OP_N) == (b.order == CUBLASLT_ORDER_COL);
  if (is_fp8(a.type) && !(a_along_k && b_along_k)) return false;
  if (is_complex(a.type) && operation.epilogue != CUBLASLT_EPILOGUE_DEFAULT) return false;
  return supports_types(operation.compute, operation.scale_type, a.type, b.type, c.type, d.type) &&
         c.order == d.order && operation.trans_c == CUBLAS_OP_N &&
         operation.fill_mode == CUBLAS_FILL_MODE_FULL &&
         among(operation.a_scale_mode, {0, outer_vector_scale}) &&
         among(operation.b_scale_mode, {0, outer_vector_scale}) && operation.c_scale_mode == 0 &&
         operation.d_scale_mode == 0 && !operation.out_scale && size_of(bias_type(problem)) > 0 &&
         size_of(aux_type(problem)) > 0;
}

Span matrix_span(const Layout& layout, const void* start, const char* name) {
  if (layout.batch_mode != 0) return {start, layout.batch * sizeof(void*), name};
  if (layout.rows == 0 || layout.columns == 0) return {start, 0, name};
  const std::size_t last =
      (layout.batch - 1) * layout.stride + index_of(layout, layout.rows - 1, layout.columns - 1);
  return {start, (last + 1) * size_of(layout.type), name};
}

}  // namespace

bool supports_types(int compute, int scale, int a, int b, int c, int d) {
  if (is_fp8(a) && is_fp8(b)) {
    return compute == CUBLAS_COMPUTE_32F && scale == CUDA_R_32F &&
           (a == CUDA_R_8F_E4M3 || b == CUDA_R_8F_E4M3) && among(c, {CUDA_R_16F, CUDA_R_16BF, CUDA_R_32F}) &&
           (d == c || (is_fp8(d) && c != CUDA_R_32F));
  }
  if (a != b || c != d) return false;
  switch (compute) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC:
      return a == CUDA_R_16F && d == a && scale == a;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC:
      return a == CUDA_R_8I && (d == CUDA_R_32I ? scale == d : d == a && scale == CUDA_R_32F);
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
      return among(a, {CUDA_R_64F, CUDA_C_64F}) && d == a && scale == a;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
      if (among(a, {CUDA_R_32F, CUDA_C_32F})) return d == a && scale == a;
      return among(a, {CUDA_R_16F, CUDA_R_16BF, CUDA_R_8I}) && scale == CUDA_R_32F &&
             (d == CUDA_R_32F || (d == a && a != CUDA_R_8I));
    default:
      return false;
  }
}

cublasStatus_t validate(const Problem& problem) {
  if (!is_well_formed(problem)) return CUBLAS_STATUS_INVALID_VALUE;
  return is_supported(problem) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

int bias_type(const Problem& problem) {
  if (problem.operation.bias_type != -1) return problem.operation.bias_type;
  if (problem.d.type == CUDA_R_8I) return CUDA_R_32F;
  if (is_fp8(problem.a.type)) return problem.c.type == CUDA_R_16F ? CUDA_R_16F : CUDA_R_16BF;
  return problem.d.type;
}

int aux_type(const Problem& problem) {
  return problem.operation.aux_type != -1 ? problem.operation.aux_type : problem.d.type;
}

std::vector<Span> spans_of(const Gemm& gemm, bool reads_c) {
  const Problem& problem = gemm.problem;
  const Operation& operation = problem.operation;
  const std::int64_t m = problem.m(), n = problem.n(), last_batch = problem.d.batch - 1;
  std::vector<Span> spans{matrix_span(problem.a, gemm.a, "A"), matrix_span(problem.b, gemm.b, "B"),
                          matrix_span(problem.d, gemm.d, "D")};
  if (reads_c) spans.push_back(matrix_span(problem.c, gemm.c, "C"));
  const auto add = [&](const void* start, std::int64_t count, int type, const char* name) {
    if (start) spans.push_back({start, static_cast<std::size_t>(count * size_of(type)), name});
  };

  const int mode = operation.pointer_mode;
  if (mode == CUBLASLT_POINTER_MODE_DEVICE) {
    add(gemm.alpha, 1, gemm.scalar_type(), "alpha");
    add(gemm.beta, 1, gemm.scalar_type(), "beta");
  } else if (mode != CUBLASLT_POINTER_MODE_HOST) {
    add(gemm.alpha, last_batch * operation.alpha_stride + m, gemm.scalar_type(), "alpha");
    if (mode == CUBLASLT_POINTER_MODE_DEVICE_VECTOR) add(gemm.beta, m, gemm.scalar_type(), "beta");
  }

  if ((operation.epilogue & part::uses_bias) != 0) {
    const std::int64_t length = operation.epilogue == part::bgrad_b ? n : m;
    add(operation.bias, last_batch * operation.bias_stride + length, bias_type(problem), "the bias");
  }
  if ((operation.epilogue & part::aux) != 0) {
    const std::int64_t count = last_batch * operation.aux_stride + (n - 1) * operation.aux_ld + m;
    const bool is_mask = (operation.epilogue & (part::relu | part::drelu)) != 0;
    add(operation.aux, is_mask ? (count + 7) / 8 : count, is_mask ? CUDA_R_8I : aux_type(problem), "aux");
  }
  add(operation.a_scale, operation.a_scale_mode == outer_vector_scale ? m : 1, CUDA_R_32F, "A's scale");
  add(operation.b_scale, operation.b_scale_mode == outer_vector_scale ? n : 1, CUDA_R_32F, "B's scale");
  for (const void* number :
       {operation.c_scale, operation.d_scale, operation.aux_scale, operation.amax, operation.aux_amax}) {
    add(number, 1, CUDA_R_32F, "a scale or maximum");
  }
  return spans;
}

}  // namespace tunable::fake
