#include "shim/calls/classic_call.hpp"

namespace tunable {
namespace {

// The numbered algorithms are hints that current GPUs ignore. Anything else, such as cuBLAS's own
// autotuning, is an instruction or a mistake.
bool is_only_a_hint(int algorithm) {
  return (algorithm >= CUBLAS_GEMM_DEFAULT && algorithm <= CUBLAS_GEMM_ALGO23) ||
         (algorithm >= CUBLAS_GEMM_DEFAULT_TENSOR_OP && algorithm <= CUBLAS_GEMM_ALGO15_TENSOR_OP);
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

  const std::int64_t workspace = state_.workspace.bytes;
  signature.starved = workspace != CallStyle::handles_pool && workspace < starved_below;
  // A starved classic handle is how serving engines ask for batch-invariant results.
  signature.bitwise = settings.wants_same_bits(signature.starved || determinism::is_requested());
  if (signature.bitwise) signature.own = {workspace, own_call_classic};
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
  signature.scale_type = classic_scale_type(gemm_);
  if (!narrow(gemm_.trans_a, signature.a.type, signature.trans_a) ||
      !narrow(gemm_.trans_b, signature.b.type, signature.trans_b)) {
    return Reason::invalid_arguments;
  }
  signature.m = gemm_.m;
  signature.n = gemm_.n;
  signature.k = gemm_.k;
  signature.batch = gemm_.batch;
  signature.pointer_array = (gemm_.form & ClassicGemm::pointer_array) != 0;
  signature.gemv = (gemm_.form & ClassicGemm::gemv) != 0;

  arguments_.alpha = gemm_.alpha;
  arguments_.beta = gemm_.beta;
  arguments_.a = gemm_.a.data;
  arguments_.b = gemm_.b.data;
  arguments_.c = arguments_.d = const_cast<void*>(gemm_.c.data);
  if ((gemm_.form & (ClassicGemm::syrk | ClassicGemm::herk)) != 0) return read_triangle();
  return signature.gemv ? read_vectors() : std::nullopt;
}

std::optional<Reason> ClassicCall::read_triangle() {
  const Transpose turned = gemm_.form == ClassicGemm::herk ? Transpose::conjugated : Transpose::transposed;
  const bool is_lower = gemm_.uplo == CUBLAS_FILL_MODE_LOWER;
  if ((!is_lower && gemm_.uplo != CUBLAS_FILL_MODE_UPPER) ||
      (signature.trans_a != Transpose::none && signature.trans_a != turned))
    return Reason::invalid_arguments;
  signature.uplo = is_lower ? Uplo::lower : Uplo::upper;
  signature.trans_b = signature.trans_a == Transpose::none ? turned : Transpose::none;
  return std::nullopt;
}

// x is a column of B, or with gaps a row of its transpose. y is a column of D.
std::optional<Reason> ClassicCall::read_vectors() {
  if (gemm_.b.ld < 1 || gemm_.c.ld != 1) return Reason::unknown_layout;
  if (signature.trans_a != Transpose::none) std::swap(signature.m, signature.k);
  if (gemm_.b.ld == 1) {
    signature.b.ld = signature.k;
  } else {
    signature.trans_b = Transpose::transposed;
  }
  signature.c.ld = signature.d.ld = signature.m;
  return std::nullopt;
}

std::optional<Reason> ClassicCall::read_handle() {
  if (classic_->cublasGetStream_v2(gemm_.handle, &arguments_.stream) != 0) return Reason::invalid_arguments;
  handle_ = reinterpret_cast<cublasLtHandle_t>(gemm_.handle);
  signature.pointer_mode = static_cast<PointerMode>(state_.pointer_mode);
  signature.sm_target = state_.sm_target;
  arguments_.workspace = state_.workspace.address;
  arguments_.workspace_bytes = std::max<std::int64_t>(state_.workspace.bytes, 0);
  return std::nullopt;
}

std::optional<Reason> ClassicCall::apply_math_mode() {
  constexpr int emulated_fp32 = 4, emulated_fp64 = 8;
  constexpr int exact_reductions = CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  if ((state_.math_mode & exact_reductions) != 0) signature.reductions = reduction_in_compute_type;
  const bool is_fp32 = signature.compute == ComputeType::f32 &&
                       (signature.a.type == DataType::f32 || signature.a.type == DataType::c32);
  if (((state_.math_mode & emulated_fp32) != 0 && is_fp32) ||
      ((state_.math_mode & emulated_fp64) != 0 && signature.compute == ComputeType::f64)) {
    return Reason::emulation;
  }

  switch (state_.math_mode & ~(exact_reductions | emulated_fp32 | emulated_fp64)) {
    case CUBLAS_DEFAULT_MATH:
      return std::nullopt;
    case CUBLAS_TENSOR_OP_MATH:  // Lets cuBLAS round fp32 inputs to fp16 where it sees fit.
      return is_fp32 ? std::optional(Reason::unknown_attribute) : std::nullopt;
    case CUBLAS_TF32_TENSOR_OP_MATH:  // Programs that allow it still count on a GEMV's full precision.
      if (is_fp32 && !signature.gemv) signature.compute = ComputeType::tf32;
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

std::uint64_t ClassicCall::style_digest() const {
  Hash digest;
  digest.add(address_of(real_), state_.workspace.bytes, state_.math_mode, gemm_.algorithm);
  return digest.value();
}

CallStyle ClassicCall::style() const {
  const auto entry_point = [gemm = gemm_, real = real_, invoke = invoke_](cublasHandle_t handle,
                                                                          const Arguments& arguments) {
    ClassicGemm trial = gemm;
    trial.handle = handle;
    trial.alpha = arguments.alpha;
    trial.beta = arguments.beta;
    trial.a.data = arguments.a;
    trial.b.data = arguments.b;
    trial.c.data = arguments.d;
    return invoke(real, trial);
  };
  return {true, state_.workspace.bytes, std::nullopt, state_.math_mode, entry_point};
}

}  // namespace tunable
