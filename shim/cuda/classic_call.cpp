#include "shim/cuda/classic_call.hpp"

#include "shim/cuda/handle_workspaces.hpp"
#include "shim/cuda/lt_reader.hpp"

namespace tunable {
namespace {

// The numbered algorithms are hints that current GPUs ignore. Anything else, such as cuBLAS's own
// autotuning, is an instruction or a mistake.
bool is_only_a_hint(int algorithm) {
  return (algorithm >= CUBLAS_GEMM_DEFAULT && algorithm <= CUBLAS_GEMM_ALGO23) ||
         (algorithm >= CUBLAS_GEMM_DEFAULT_TENSOR_OP && algorithm <= CUBLAS_GEMM_ALGO15_TENSOR_OP);
}

DataType scale_type_for(const Signature& signature) {
  const DataType real = accumulator_of(signature.compute);
  if (!is_complex(signature.d.type)) return real;
  return real == DataType::f64 ? DataType::c64 : DataType::c32;
}

std::optional<ComputeType> pedantic(ComputeType type) {
  using enum ComputeType;
  for (const auto& [usual, strict] :
       {std::pair{f16, f16_pedantic}, {f32, f32_pedantic}, {f64, f64_pedantic}, {i32, i32_pedantic}}) {
    if (type == usual || type == strict) return strict;
  }
  return std::nullopt;
}

}  // namespace

[[gnu::hot, gnu::flatten]] std::optional<Reason> ClassicCall::read(int major, const Settings& settings) {
  lt_ = loaded_lt(major);
  classic_ = loaded_classic(major);
  if (lt_ == nullptr || classic_ == nullptr) return Reason::unknown_library;
  if (!is_only_a_hint(gemm_.algorithm)) return Reason::named_algorithm;
  if (const auto reason = read_operands()) return reason;
  if (const auto reason = read_handle()) return reason;
  if (const auto reason = apply_math_mode()) return reason;

  signature.starved = workspace_ != CallStyle::handles_pool && workspace_ < starved_below;
  signature.bitwise = settings.wants_same_bits(signature.starved);
  if (signature.bitwise) signature.own = {workspace_, own_call_classic};
  return complete(settings);
}

std::optional<Reason> ClassicCall::read_operands() {
  const auto read = [&](const ClassicGemm::Matrix& matrix, Operand& operand) {
    operand.ld = matrix.ld;
    operand.stride = gemm_.batch > 1 ? matrix.stride : 0;
    return narrow(matrix.type, operand.type);
  };
  if (!read(gemm_.a, signature.a) || !read(gemm_.b, signature.b) || !read(gemm_.c, signature.c)) {
    return Reason::unknown_type;
  }
  if ((signature.a.stride | signature.b.stride | signature.c.stride) < 0) return Reason::unknown_layout;
  signature.d = signature.c;
  if (const auto reason = narrow(gemm_.compute, signature.compute)) return reason;
  signature.scale_type = scale_type_for(signature);
  if (!narrow(gemm_.trans_a, signature.a.type, signature.trans_a) ||
      !narrow(gemm_.trans_b, signature.b.type, signature.trans_b)) {
    return Reason::invalid_arguments;
  }
  signature.m = gemm_.m;
  signature.n = gemm_.n;
  signature.k = gemm_.k;
  signature.batch = gemm_.batch;

  arguments_.alpha = gemm_.alpha;
  arguments_.beta = gemm_.beta;
  arguments_.a = gemm_.a.data;
  arguments_.b = gemm_.b.data;
  arguments_.c = arguments_.d = const_cast<void*>(gemm_.c.data);
  return std::nullopt;
}

std::optional<Reason> ClassicCall::read_handle() {
  cublasHandle_t handle = gemm_.handle;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  if (handle == nullptr || classic_->cublasGetStream_v2(handle, &arguments_.stream) != 0 ||
      classic_->cublasGetPointerMode_v2(handle, &pointer_mode) != 0 ||
      classic_->cublasGetMathMode(handle, reinterpret_cast<cublasMath_t*>(&math_mode_)) != 0 ||
      classic_->cublasGetSmCountTarget(handle, &signature.sm_target) != 0) {
    return Reason::invalid_arguments;
  }
  handle_ = reinterpret_cast<cublasLtHandle_t>(handle);
  signature.pointer_mode = static_cast<PointerMode>(pointer_mode);

  const std::optional<handle_workspaces::Workspace> workspace = handle_workspaces::of(handle);
  if (!workspace) return Reason::too_many_signatures;
  workspace_ = workspace->bytes;
  arguments_.workspace = workspace->address;
  arguments_.workspace_bytes = std::max<std::int64_t>(workspace_, 0);
  return std::nullopt;
}

std::optional<Reason> ClassicCall::apply_math_mode() {
  constexpr int emulated_fp32 = 4, emulated_fp64 = 8;
  constexpr int exact_reductions = CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  if ((math_mode_ & exact_reductions) != 0) signature.reductions = reduction_in_compute_type;
  const bool is_fp32 = signature.compute == ComputeType::f32 &&
                       (signature.a.type == DataType::f32 || signature.a.type == DataType::c32);
  if (((math_mode_ & emulated_fp32) != 0 && is_fp32) ||
      ((math_mode_ & emulated_fp64) != 0 && signature.compute == ComputeType::f64)) {
    return Reason::emulation;
  }

  switch (math_mode_ & ~(exact_reductions | emulated_fp32 | emulated_fp64)) {
    case CUBLAS_DEFAULT_MATH:
      return std::nullopt;
    case CUBLAS_TENSOR_OP_MATH:  // Lets cuBLAS round fp32 inputs to fp16 where it sees fit.
      return is_fp32 ? std::optional(Reason::unknown_attribute) : std::nullopt;
    case CUBLAS_TF32_TENSOR_OP_MATH:
      if (is_fp32) signature.compute = ComputeType::tf32;
      return std::nullopt;
    case CUBLAS_PEDANTIC_MATH:
      if (const std::optional<ComputeType> strict = pedantic(signature.compute)) {
        signature.compute = *strict;
        return std::nullopt;
      }
      [[fallthrough]];
    default:
      return Reason::unknown_attribute;
  }
}

CallStyle ClassicCall::style() const {
  const auto entry_point = [this](cublasHandle_t handle, const Arguments& arguments) {
    ClassicGemm trial = gemm_;
    trial.handle = handle;
    trial.alpha = arguments.alpha;
    trial.beta = arguments.beta;
    trial.a.data = arguments.a;
    trial.b.data = arguments.b;
    trial.c.data = arguments.d;
    return invoke_(real_, trial);
  };
  return {true, workspace_, std::nullopt, math_mode_, entry_point};
}

}  // namespace tunable
