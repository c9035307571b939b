#include "shim/cublas/default_call.hpp"

#include <algorithm>

#include "shim/cublas/lt_catalog.hpp"
#include "shim/problem/geometry.hpp"

namespace tunable {
namespace {

bool suits_the_classic_api(const Signature& signature) {
  const bool has_masks =
      signature.implementations != any_implementation ||
      (signature.reductions != any_reduction && signature.reductions != reduction_in_compute_type);
  return !is_strided_gemm(signature) ||
         (has_classic_layout(signature) && !has_masks && bytes_of(signature.a.type) > 1);
}

}  // namespace

CallStyle usual_style(const Lt& lt, cublasLtHandle_t handle, const Signature& signature) {
  CallStyle style;
  style.classic = signature.bitwise && is_strided_gemm(signature) ? signature.own.id == own_call_classic
                                                                  : suits_the_classic_api(signature);
  style.workspace = signature.bitwise   ? signature.own.workspace
                    : signature.starved ? 0
                    : style.classic     ? 32 * mib
                                        : mib;
  if (style.classic) {
    if (signature.reductions != any_reduction)
      style.math_mode = CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    if (!signature.gemv && !is_rank_update(signature)) return style;
    // These have no compute type to say it with.
    if (signature.compute == ComputeType::f32_pedantic || signature.compute == ComputeType::f64_pedantic)
      style.math_mode |= CUBLAS_PEDANTIC_MATH;
    if (signature.compute == ComputeType::tf32) style.math_mode |= CUBLAS_TF32_TENSOR_OP_MATH;
    return style;
  }
  if (signature.bitwise && signature.own.id == own_call_unnamed) return style;

  const Descriptors descriptors(lt, signature);
  for (const auto& result :
       ask_heuristic(lt, handle, descriptors, style.workspace, signature.reductions, 8)) {
    const Algorithm algorithm = describe_algorithm(lt, result.algo).value_or(Algorithm{});
    const DefaultStyle own = style_naming(algorithm, style.workspace);
    if (!style.algorithm && (!signature.bitwise || own == signature.own)) style.algorithm = result.algo;
  }
  return style;
}

DefaultCall::DefaultCall(const Lt& lt, const Classic* classic, cublasLtHandle_t handle,
                         const Signature& signature, CallStyle style)
    : classic_(classic), handle_(handle), descriptors_(lt, signature), style_(std::move(style)) {
  if (style_.classic && !style_.entry_point) style_.entry_point = widest_entry_point(*classic, signature);
}

cublasStatus_t DefaultCall::run(Arguments arguments) const {
  arguments.workspace_bytes = std::max<std::int64_t>(style_.workspace, 0);
  if (arguments.workspace_bytes == 0) arguments.workspace = nullptr;
  if (style_.classic) return run_classic(arguments);
  if (!descriptors_.are_valid()) return CUBLAS_STATUS_NOT_SUPPORTED;
  return descriptors_.matmul(handle_, arguments, style_.algorithm ? &*style_.algorithm : nullptr);
}

cublasStatus_t DefaultCall::run_classic(const Arguments& arguments) const {
  const Classic& blas = *classic_;
  const Signature& call = descriptors_.signature();
  auto* handle = reinterpret_cast<cublasHandle_t>(handle_);
  cublasStatus_t status = blas.cublasSetStream_v2(handle, arguments.stream);
  if (status == 0 && style_.workspace != CallStyle::handles_pool) {
    status = blas.cublasSetWorkspace_v2(handle, arguments.workspace, arguments.workspace_bytes);
  }
  if (status == 0)
    status = blas.cublasSetPointerMode_v2(handle, static_cast<cublasPointerMode_t>(call.pointer_mode));
  if (status == 0) status = blas.cublasSetMathMode(handle, static_cast<cublasMath_t>(style_.math_mode));
  if (status == 0) status = blas.cublasSetSmCountTarget(handle, call.sm_target);
  return status == 0 ? style_.entry_point(handle, arguments) : status;
}

}  // namespace tunable
