#include "shim/cublas/classic_entry_point.hpp"

#include "shim/base/format.hpp"

namespace tunable {
namespace {

cudaDataType type_of(const Operand& operand) { return static_cast<cudaDataType>(operand.type); }
cublasOperation_t operation_of(Transpose transpose) { return static_cast<cublasOperation_t>(transpose); }

// The routines of one form differ only in what their pointers point to.
template <typename... Values>
cublasStatus_t call_with(void* function, Values... values) {
  if (function == nullptr) return CUBLAS_STATUS_NOT_SUPPORTED;
  return reinterpret_cast<cublasStatus_t (*)(Values...)>(function)(values...);
}

std::string_view type_letters(const Signature& call) {
  const bool widens = call.d.type != call.a.type;
  switch (call.a.type) {
    case DataType::f16:
      return widens ? "HSS" : "HSH";
    case DataType::bf16:
      return widens ? "TSS" : "TST";
    case DataType::f32:
      return "S";
    case DataType::f64:
      return "D";
    case DataType::c32:
      return "C";
    default:
      return "Z";
  }
}

ClassicEntryPoint gemv_entry_point(const Classic& classic, const Signature& call) {
  const bool is_strided = !call.pointer_array && (call.batch > 1 || bytes_of(call.a.type) == 2);
  const std::string name = format("cublas{}gemv{}_64", type_letters(call),
                                  call.pointer_array ? "Batched"
                                  : is_strided       ? "StridedBatched"
                                                     : "_v2");
  void* function = classic.find(classic.library, name.c_str());
  return [=](cublasHandle_t handle, const Arguments& given) {
    const std::int64_t rows = call.trans_a == Transpose::none ? call.m : call.k;
    const std::int64_t step_x = call.trans_b == Transpose::none ? 1 : call.b.ld, step_y = 1;
    const auto gemv = [&](auto... from_lda) {
      return call_with(function, handle, operation_of(call.trans_a), rows, call.m + call.k - rows,
                       given.alpha, given.a, from_lda...);
    };
    if (call.pointer_array) return gemv(call.a.ld, given.b, step_x, given.beta, given.d, step_y, call.batch);
    if (!is_strided) return gemv(call.a.ld, given.b, step_x, given.beta, given.d, step_y);
    return gemv(call.a.ld, call.a.stride, given.b, step_x, call.b.stride, given.beta, given.d, step_y,
                call.d.stride, call.batch);
  };
}

ClassicEntryPoint rank_update_entry_point(const Classic& classic, const Signature& call) {
  const std::string name = format("cublas{}{}_v2_64", type_letters(call), is_herk(call) ? "herk" : "syrk");
  void* function = classic.find(classic.library, name.c_str());
  return [=](cublasHandle_t handle, const Arguments& given) {
    return call_with(function, handle,
                     call.uplo == Uplo::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER,
                     operation_of(call.trans_a), call.n, call.k, given.alpha, given.a, call.a.ld, given.beta,
                     given.d, call.d.ld);
  };
}

ClassicEntryPoint pointer_array_entry_point(const Classic& classic, const Signature& call) {
  void* function = classic.find(classic.library, "cublasGemmBatchedEx_64");
  return [=](cublasHandle_t handle, const Arguments& given) {
    return call_with(function, handle, operation_of(call.trans_a), operation_of(call.trans_b), call.m, call.n,
                     call.k, given.alpha, given.a, type_of(call.a), call.a.ld, given.b, type_of(call.b),
                     call.b.ld, given.beta, given.d, type_of(call.d), call.d.ld, call.batch,
                     static_cast<cublasComputeType_t>(call.compute), CUBLAS_GEMM_DEFAULT);
  };
}

}  // namespace

ClassicEntryPoint widest_entry_point(const Classic& classic, const Signature& signature) {
  if (signature.gemv) return gemv_entry_point(classic, signature);
  if (is_rank_update(signature)) return rank_update_entry_point(classic, signature);
  if (signature.pointer_array) return pointer_array_entry_point(classic, signature);
  return [&classic, call = signature](cublasHandle_t handle, const Arguments& given) {
    const cublasOperation_t trans_a = operation_of(call.trans_a), trans_b = operation_of(call.trans_b);
    const auto compute = static_cast<cublasComputeType_t>(call.compute);
    if (call.batch == 1) {
      return classic.cublasGemmEx_64(handle, trans_a, trans_b, call.m, call.n, call.k, given.alpha, given.a,
                                     type_of(call.a), call.a.ld, given.b, type_of(call.b), call.b.ld,
                                     given.beta, given.d, type_of(call.d), call.d.ld, compute,
                                     CUBLAS_GEMM_DEFAULT);
    }
    return classic.cublasGemmStridedBatchedEx_64(
        handle, trans_a, trans_b, call.m, call.n, call.k, given.alpha, given.a, type_of(call.a), call.a.ld,
        call.a.stride, given.b, type_of(call.b), call.b.ld, call.b.stride, given.beta, given.d,
        type_of(call.d), call.d.ld, call.d.stride, call.batch, compute, CUBLAS_GEMM_DEFAULT);
  };
}

}  // namespace tunable
