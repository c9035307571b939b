#include "shim/kinds/built_in/product.hpp"

#include <algorithm>

namespace tunable {
namespace {

bool is_half(DataType type) { return type == DataType::f16 || type == DataType::bf16; }

// Of a complex number, callers promise only the alignment of a part.
bool holds_whole_elements(std::uint8_t alignment, DataType type) {
  return alignment >= bytes_of(type) / (is_complex(type) ? 2 : 1);
}

bool takes_types(const Abilities& abilities, const Signature& signature) {
  const DataType input = signature.a.type, output = signature.d.type;
  if (signature.c.type != output || is_integer(input)) return false;
  if (is_fp8(input))
    return abilities.fp8 && is_fp8(signature.b.type) && (is_half(output) || output == DataType::f32);
  return signature.b.type == input &&
         (output == input || (abilities.wide_output && is_half(input) && output == DataType::f32));
}

bool takes_epilogue(const Abilities& abilities, const Signature& signature) {
  const Epilogue epilogue = signature.epilogue;
  if (epilogue == Epilogue::none) return true;
  if (epilogue > Epilogue::gelu_bias || is_complex(signature.a.type)) return false;
  if (epilogue != Epilogue::bias && !(abilities.activations && sum_type_of(signature) == DataType::f32))
    return false;
  const DataType type = bias_type_of(signature);
  return !uses_bias(epilogue) || ((type == signature.d.type || (is_fp8(signature.a.type) && is_half(type))) &&
                                  holds_whole_elements(signature.side_alignment[Side::bias], type));
}

bool takes_sides(const Signature& signature) {
  for (int side = Side::aux; side < Side::count; ++side) {
    if (signature.side_alignment[side] == 0) continue;
    const ScaleMode mode = signature.scale_mode[side];
    const bool is_simple =
        mode == ScaleMode::scalar || (mode == ScaleMode::outer_vector && signature.batch == 1);
    if (!is_fp8(signature.a.type) || (side != Side::a_scale && side != Side::b_scale) || !is_simple ||
        signature.side_alignment[side] < sizeof(float)) {
      return false;
    }
  }
  return true;
}

kernels::Strided strides_of(const Signature& signature, Matrix matrix, Dimension first) {
  const Storage held = storage(signature, matrix);
  const std::int64_t element = held.element_bytes, line = held.ld * element;
  return {0, held.along == first ? element : line, held.along == first ? line : element,
          signature.pointer_array ? std::int64_t{sizeof(void*)} : held.stride * element};
}

int scale_of(Matrix input) { return input == Matrix::a ? Side::a_scale : Side::b_scale; }

}  // namespace

Oriented::Oriented(const Signature& whole, Matrix x_input)
    : signature(whole),
      x(x_input),
      y(x == Matrix::a ? Matrix::b : Matrix::a),
      along_u(x == Matrix::a ? Dimension::m : Dimension::n),
      u(x == Matrix::a ? whole.m : whole.n),
      v(x == Matrix::a ? whole.n : whole.m) {}

Oriented Oriented::along_lines(const Signature& whole) {
  return {whole, storage(whole, Matrix::d).along == Dimension::m ? Matrix::a : Matrix::b};
}

bool is_within(const Abilities& abilities, const Signature& signature) {
  const auto is_aligned = [&](Matrix matrix) {
    const Operand& layout = operand(signature, matrix);
    return (matrix == Matrix::c && layout.alignment == 0) ||
           holds_whole_elements(layout.alignment, layout.type);
  };
  // The kernels count rows and batches in 31 bits, with room for a tile to overshoot.
  constexpr std::int64_t largest = std::int64_t{1} << 30;
  return takes_types(abilities, signature) && std::ranges::all_of(all_matrices, is_aligned) &&
         signature.scale_type == sum_type_of(signature) && signature.pointer_mode <= PointerMode::device &&
         takes_epilogue(abilities, signature) && takes_sides(signature) &&
         std::max({signature.m, signature.n, signature.batch}) <= largest;
}

DataType sum_type_of(const Signature& signature) {
  return bytes_of(signature.a.type) <= 2 ? DataType::f32 : signature.a.type;
}

ComputeType plain_arithmetic(const Signature& signature) {
  const DataType type = signature.a.type;
  return type == DataType::f64 || type == DataType::c64 ? ComputeType::f64 : ComputeType::f32;
}

kernels::Product product_of(const Oriented& oriented) {
  using kernels::Activation;
  const Signature& signature = oriented.signature;
  const bool x_is_a = oriented.x == Matrix::a;
  const auto conjugates = [&](Matrix input) {
    return (input == Matrix::a ? signature.trans_a : signature.trans_b) == Transpose::conjugated;
  };
  const auto scale = [&](Matrix input) {
    return kernels::Scale{0, signature.scale_mode[scale_of(input)] == ScaleMode::scalar ? 0 : sizeof(float)};
  };
  const DataType bias_type = bias_type_of(signature);
  const std::int64_t bias_bytes = bytes_of(bias_type);
  return {.x = strides_of(signature, oriented.x, oriented.along_u),
          .y = strides_of(signature, oriented.y, x_is_a ? Dimension::n : Dimension::m),
          .k = signature.k,
          .u = static_cast<std::uint32_t>(oriented.u),
          .v = static_cast<std::uint32_t>(oriented.v),
          .d = strides_of(signature, Matrix::d, oriented.along_u),
          .batches = static_cast<std::uint32_t>(signature.batch),
          .x_type = operand(signature, oriented.x).type,
          .y_type = operand(signature, oriented.y).type,
          .d_type = signature.d.type,
          .bias_type = bias_type,
          .activation = has(signature.epilogue, EpiloguePart::relu)   ? Activation::relu
                        : has(signature.epilogue, EpiloguePart::gelu) ? Activation::gelu
                                                                      : Activation::none,
          .conjugates_x = conjugates(oriented.x),
          .conjugates_y = conjugates(oriented.y),
          .has_pointer_arrays = signature.pointer_array,
          .bias = {0, x_is_a ? bias_bytes : 0, x_is_a ? 0 : bias_bytes, signature.bias_stride * bias_bytes},
          .c = strides_of(signature, Matrix::c, oriented.along_u),
          .x_scale = scale(oriented.x),
          .y_scale = scale(oriented.y)};
}

void bind(const Oriented& oriented, const Arguments& arguments, kernels::Product& product) {
  const Signature& signature = oriented.signature;
  const auto side = [&](int which) {
    return signature.side_alignment[which] != 0 ? address_of(arguments.side[which]) : 0;
  };
  product.x.address = address_of(oriented.x == Matrix::a ? arguments.a : arguments.b);
  product.y.address = address_of(oriented.x == Matrix::a ? arguments.b : arguments.a);
  product.c.address = signature.beta == BetaClass::zero ? 0 : address_of(arguments.c);
  product.d.address = address_of(arguments.d);
  product.bias.address = side(Side::bias);
  product.x_scale.address = side(scale_of(oriented.x));
  product.y_scale.address = side(scale_of(oriented.y));
  if (signature.pointer_mode == PointerMode::device) {
    product.alpha_address = address_of(arguments.alpha);
    product.beta_address = address_of(arguments.beta);
  } else {
    product.alpha = kernels::load(address_of(arguments.alpha), signature.scale_type);
    product.beta = kernels::load(address_of(arguments.beta), signature.scale_type);
  }
}

unsigned striding_blocks(std::int64_t wanted, const Rules& rules) {
  constexpr std::int64_t busy_blocks = 64;  // Enough to keep the memory busy, for each SM.
  return std::min<std::int64_t>(
      wanted, rules.most_blocks().value_or(busy_blocks * rules.resources().multiprocessors));
}

Launch launch_of(CUresult result) {
  return result == CUDA_SUCCESS ? Launch{} : Launch{Launch::refused, CUBLAS_STATUS_EXECUTION_FAILED};
}

}  // namespace tunable
