#include "shim/problem/geometry.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace tunable {
namespace {

constexpr std::int64_t largest_size = std::int64_t{1} << 40;
constexpr double longest_span = 0x1p50;

bool within(std::int64_t value, std::int64_t least) { return value >= least && value <= largest_size; }

bool is_alignment_class(std::uint8_t value) { return std::has_single_bit(value) && value <= fast_alignment; }

bool is_known(Epilogue epilogue) {
  using enum Epilogue;
  for (const Epilogue known : {none, relu, bias, relu_bias, gelu, gelu_bias, relu_aux, relu_aux_bias, drelu,
                               drelu_bgrad, gelu_aux, gelu_aux_bias, dgelu, dgelu_bgrad, bgrad_a, bgrad_b}) {
    if (epilogue == known) return true;
  }
  return false;
}

std::string_view matrix_defect(const Signature& signature, Matrix matrix) {
  const Operand& layout = operand(signature, matrix);
  if (bytes_of(layout.type) == 0) return "a matrix has an unknown type";
  if (layout.order > Order::row) return "a matrix is in neither column nor row order";
  if (!within(layout.ld, 0) || !within(layout.stride, 0)) {
    return "a leading dimension or stride is negative or too large";
  }
  const Storage held = storage(signature, matrix);
  if (held.ld < held.width && !(matrix == Matrix::c && held.ld == 0)) {
    return "a leading dimension is smaller than its matrix";
  }
  const double batch_span =
      static_cast<double>(std::max(held.ld, held.width)) * static_cast<double>(held.lines);
  if (std::max(batch_span, static_cast<double>(held.stride)) * static_cast<double>(held.batches) >
      longest_span) {
    return "a matrix is too large";
  }
  if (matrix == Matrix::c && layout.alignment == 0) {
    return signature.beta == BetaClass::zero ? "" : "C is null although beta may not be zero";
  }
  if (!is_alignment_class(layout.alignment))
    return "a pointer is null or its alignment is not 1, 2, 4, 8 or 16";
  if (layout.alignment < held.element_bytes / (is_complex(layout.type) ? 2 : 1)) {
    return "a pointer is not aligned to its element";
  }
  return "";
}

std::string_view side_defect(const Signature& signature) {
  if (!is_known(signature.epilogue)) return "the epilogue is unknown";
  for (int side = 0; side < Side::count; ++side) {
    const std::uint8_t alignment = signature.side_alignment[side];
    if (alignment != 0 && !is_alignment_class(alignment)) return "an alignment is not 1, 2, 4, 8 or 16";
    if (signature.scale_mode[side] > ScaleMode::block128x128) return "a scale mode is unknown";
    if (side >= Side::a_scale && alignment != 0 && alignment < sizeof(float)) return "a scale is misaligned";
  }
  for (const std::int64_t stride :
       {signature.bias_stride, signature.aux_ld, signature.aux_stride, signature.alpha_stride}) {
    if (!within(stride, 0) ||
        static_cast<double>(stride) * static_cast<double>(signature.batch) > longest_span) {
      return "a stride of the epilogue is negative or too large";
    }
  }
  if (uses_bias(signature.epilogue)) {
    const std::int64_t bytes = bytes_of(bias_type_of(signature));
    if (bytes == 0) return "the bias has an unknown type";
    if (signature.side_alignment[Side::bias] < bytes) return "the bias is missing or misaligned";
  }
  if (has(signature.epilogue, EpiloguePart::aux)) {
    const std::int64_t bytes = bytes_of(aux_type_of(signature));
    if (bytes == 0) return "the auxiliary matrix has an unknown type";
    if (signature.side_alignment[Side::aux] < bytes) return "the auxiliary matrix is missing or misaligned";
    if (signature.aux_ld < signature.m ||
        static_cast<double>(signature.aux_ld) * static_cast<double>(signature.n) > longest_span) {
      return "the auxiliary leading dimension doesn't suit the output";
    }
  }
  return "";
}

std::string_view gemv_defect(const Signature& signature) {
  if (signature.n != 1 || signature.trans_b == Transpose::conjugated)
    return "a GEMV has n=1, and doesn't conjugate its vector";
  const DataType in = signature.a.type, out = signature.d.type;
  const bool has_types =
      bytes_of(in) == 2 ? out == in || out == DataType::f32 : out == in && bytes_of(in) >= 4;
  if (!has_types || signature.b.type != in || is_integer(in) ||
      accumulator_of(signature.compute) == DataType::f16 || info(signature.compute).input_digits < 24)
    return "cuBLAS has no GEMV of these types";
  return "";
}

std::string_view rank_update_defect(const Signature& signature) {
  const bool transposes_one =
      (signature.trans_a == Transpose::none) != (signature.trans_b == Transpose::none);
  if (signature.m != signature.n || !transposes_one || signature.batch != 1 || signature.pointer_array ||
      signature.gemv)
    return "a SYRK or a HERK has m=n, one transposed operand and no batch";
  const DataType type = signature.a.type, real = accumulator_of(signature.compute);
  const std::int64_t parts = is_complex(type) ? 2 : 1;
  if (signature.b.type != type || signature.d.type != type ||
      (real != DataType::f32 && real != DataType::f64) || is_integer(type) ||
      bytes_of(type) != parts * bytes_of(real) || signature.scale_type != (is_herk(signature) ? real : type))
    return "cuBLAS has no SYRK or HERK of these types";
  return "";
}

std::string_view form_defect(const Signature& signature) {
  if (is_strided_gemm(signature)) return "";
  if (!has_classic_layout(signature)) return "a GEMV, a SYRK or a pointer array has to suit the classic API";
  if (is_rank_update(signature)) return rank_update_defect(signature);
  return signature.gemv ? gemv_defect(signature) : "";
}

}  // namespace

std::int64_t& size_of(Signature& signature, Dimension dimension) {
  return dimension == Dimension::m ? signature.m : dimension == Dimension::n ? signature.n : signature.k;
}

std::int64_t size_of(const Signature& signature, Dimension dimension) {
  return size_of(const_cast<Signature&>(signature), dimension);
}

Operand& operand(Signature& signature, Matrix matrix) {
  constexpr Operand Signature::*members[] = {&Signature::a, &Signature::b, &Signature::c, &Signature::d};
  return signature.*members[static_cast<int>(matrix)];
}

const Operand& operand(const Signature& signature, Matrix matrix) {
  return operand(const_cast<Signature&>(signature), matrix);
}

bool Storage::batches_are_disjoint() const {
  const bool one_after_another = stride >= (lines - 1) * ld + width;
  const bool side_by_side = stride >= width && (batches - 1) * stride + width <= ld;
  return batches == 1 || one_after_another || side_by_side;
}

Storage storage(const Signature& signature, Matrix matrix) {
  Dimension along = matrix == Matrix::b ? Dimension::k : Dimension::m;
  Dimension across = matrix == Matrix::a ? Dimension::k : Dimension::n;
  const Operand& layout = operand(signature, matrix);
  const bool transposed = (matrix == Matrix::a && signature.trans_a != Transpose::none) ||
                          (matrix == Matrix::b && signature.trans_b != Transpose::none);
  if (transposed != (layout.order == Order::row)) std::swap(along, across);
  return {along,     across,        size_of(signature, along), size_of(signature, across), signature.batch,
          layout.ld, layout.stride, bytes_of(layout.type)};
}

std::uint8_t line_alignment(const Signature& signature, Matrix matrix) {
  const Operand& layout = operand(signature, matrix);
  const std::int64_t bytes = bytes_of(layout.type);
  return alignment_class(layout.alignment | layout.ld * bytes | layout.stride * bytes);
}

DataType bias_type_of(const Signature& signature) {
  if (signature.bias_type != DataType::unset) return signature.bias_type;
  if (signature.d.type == DataType::i8) return signature.scale_type;
  if (!is_fp8(signature.a.type)) return signature.d.type;
  return signature.c.type == DataType::f16 ? DataType::f16 : DataType::bf16;
}

DataType aux_type_of(const Signature& signature) {
  if (has(signature.epilogue, EpiloguePart::relu) || has(signature.epilogue, EpiloguePart::drelu)) {
    return DataType::i8;  // A mask of bits.
  }
  if (signature.aux_type != DataType::unset) return signature.aux_type;
  return is_fp8(signature.d.type) ? signature.c.type : signature.d.type;
}

void tighten(Signature& signature) {
  for (const Matrix matrix : all_matrices) {
    const Storage held = storage(signature, matrix);
    operand(signature, matrix).ld = held.width;
    operand(signature, matrix).stride = signature.batch > 1 ? held.width * held.lines : 0;
  }
}

Signature tight_signature(DataType type, Transpose trans_a, Transpose trans_b, std::int64_t m, std::int64_t n,
                          std::int64_t k, std::int64_t batch) {
  Signature signature;
  signature.m = m;
  signature.n = n;
  signature.k = k;
  signature.batch = batch;
  signature.trans_a = trans_a;
  signature.trans_b = trans_b;
  for (const Matrix matrix : all_matrices) operand(signature, matrix).type = type;
  if (type == DataType::f64 || type == DataType::c64) signature.compute = ComputeType::f64;
  if (type == DataType::f64 || is_complex(type)) signature.scale_type = type;
  tighten(signature);
  return signature;
}

std::int64_t stand_in_stride(const Signature& signature, Matrix matrix) {
  // Unsigned, since the sizes are unchecked. Whatever overflows has a defect anyway.
  const Storage held = storage(signature, matrix);
  const std::uint64_t unit = fast_alignment / std::max<std::int64_t>(held.element_bytes, 1);
  const std::uint64_t tight = static_cast<std::uint64_t>(held.ld) * static_cast<std::uint64_t>(held.lines);
  return signature.batch > 1 ? static_cast<std::int64_t>((tight + unit - 1) / unit * unit) : 0;
}

void lay_out_stand_ins(Signature& signature) {
  for (const Matrix matrix : all_matrices) {
    operand(signature, matrix).stride = stand_in_stride(signature, matrix);
    operand(signature, matrix).alignment = fast_alignment;
  }
}

bool has_classic_layout(const Signature& signature) {
  const auto is_column_major = [&](Matrix matrix) {
    return operand(signature, matrix).order == Order::column;
  };
  return std::ranges::all_of(all_matrices, is_column_major) && signature.in_place &&
         signature.c == signature.d && signature.epilogue == Epilogue::none &&
         signature.side_alignment == Signature{}.side_alignment &&
         signature.pointer_mode <= PointerMode::device;
}

bool could_be_symmetric(const Signature& signature) {
  constexpr std::int64_t least_size = 128;
  // A conjugated product is Hermitian only under a real alpha, which a signature doesn't tell.
  const auto [plain, transposed] = std::minmax(signature.trans_a, signature.trans_b);
  return signature.m == signature.n && signature.m >= least_size && signature.a == signature.b &&
         plain == Transpose::none && transposed == Transpose::transposed && bytes_of(signature.a.type) > 1 &&
         signature.pointer_mode <= PointerMode::device && signature.epilogue == Epilogue::none &&
         signature.side_alignment == Signature{}.side_alignment && !signature.bitwise &&
         is_strided_gemm(signature);
}

bool could_be_emulated(const Signature& signature) {
  return (signature.a.type == DataType::f32 || signature.a.type == DataType::c32) &&
         signature.compute == ComputeType::f32 && !signature.bitwise && is_strided_gemm(signature);
}

Invariance invariance_of(const Signature& signature, double alpha, double beta) {
  const int addends = (beta != 0 ? 1 : 0) + (uses_bias(signature.epilogue) ? 1 : 0);
  // A power of two doesn't round. A negative one makes a zero sum -0, or not if it is fused with a zero
  // addend.
  int exponent = 0;
  const bool is_plain = addends == 0 ? std::frexp(alpha, &exponent) == 0.5
                                     : addends == 1 && alpha == 1 && (beta == 0 || beta == 1);
  return is_plain && signature.pointer_mode == PointerMode::host ? Invariance::plain : Invariance::scaled;
}

void make_invariant(Signature& signature, Invariance invariance) {
  if (signature.d.type == DataType::i32 && signature.scale_type == DataType::i32) return;
  signature.invariance = invariance;
  signature.starved = signature.bitwise = signature.emulate = false;
  signature.own = {};
  signature.b_is_a = is_rank_update(signature);
}

std::string_view defect_of(const Signature& signature) {
  if (!within(signature.m, 1) || !within(signature.n, 1) || !within(signature.k, 1) || signature.batch < 1 ||
      signature.batch > INT32_MAX) {
    return "a size is not positive or is too large";
  }
  if (info(signature.compute).name.empty()) return "the compute type is unknown";
  if (bytes_of(signature.scale_type) == 0) return "the scale type is unknown";
  if (signature.trans_a > Transpose::conjugated || signature.trans_b > Transpose::conjugated) {
    return "a transposition is unknown";
  }
  if (signature.pointer_mode > PointerMode::alpha_vector_beta_host) return "the pointer mode is unknown";
  if (signature.sm_target < 0) return "the SM target is negative";
  for (const Matrix matrix : all_matrices) {
    if (const std::string_view defect = matrix_defect(signature, matrix); !defect.empty()) return defect;
  }
  if (!storage(signature, Matrix::d).batches_are_disjoint()) return "the batches of D may overlap";
  if (signature.in_place && signature.beta != BetaClass::zero && signature.c != signature.d) {
    return "C is D, but with another layout";
  }
  const std::string_view defect = form_defect(signature);
  return defect.empty() ? side_defect(signature) : defect;
}

std::int64_t largest_span(const Signature& signature) {
  std::int64_t largest = 0;
  for (const Matrix matrix : all_matrices) {
    if (matrix == Matrix::c && signature.beta == BetaClass::zero) continue;
    largest = std::max(largest, storage(signature, matrix).span_bytes());
  }
  return largest;
}

bool selects_among_values(const Signature& signature) {
  if (is_integer(signature.a.type)) return false;
  const auto is_part = [&](EpiloguePart part) { return has(signature.epilogue, part); };
  using enum EpiloguePart;
  return std::ranges::any_of(std::array{relu, drelu, gelu, dgelu}, is_part) || is_fp8(signature.d.type) ||
         signature.side_alignment[Side::amax_d] != 0;
}

bool permits_shortcuts(const Signature& signature) {
  const ComputeTypeInfo compute = info(signature.compute);
  return !is_integer(signature.a.type) &&
         (compute.input_digits < std::min(info(signature.a.type).digits, 24) ||
          compute.accumulator == DataType::f16 || signature.fast_accumulation);
}

double bytes_moved(const Signature& signature) {
  double total = 0;
  for (const Matrix matrix : all_matrices) {
    if (matrix == Matrix::c && signature.beta == BetaClass::zero) continue;
    if (matrix == Matrix::b && signature.b_is_a) continue;
    const Storage held = storage(signature, matrix);
    total += static_cast<double>(held.width * held.lines * held.element_bytes) *
             static_cast<double>(held.stride == 0 ? 1 : held.batches);
  }
  return total;
}

double operations(const Signature& signature) {
  return (is_complex(signature.a.type) ? 8.0 : 2.0) * static_cast<double>(signature.m * signature.n) *
         static_cast<double>(signature.k) * static_cast<double>(signature.batch);
}

std::int64_t granule(const Signature& signature) {
  return fast_alignment / std::min(bytes_of(signature.a.type), bytes_of(signature.d.type));
}

}  // namespace tunable
