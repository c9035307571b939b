#include "shim/calls/lt_reader.hpp"

#include <algorithm>

#include "shim/kernels/view.hpp"
#include "shim/problem/geometry.hpp"

namespace tunable {
namespace {

template <typename Opaque, typename Id>
class Reader {
 public:
  using Get = cublasStatus_t (*)(Opaque*, Id, void*, std::size_t, std::size_t*);
  Reader(Get get, KnownDescriptors::Known<Opaque> known)
      : get_(get), opaque_(known.opaque), known_(known.attributes) {}

  // A failure leaves `value` as it was.
  template <typename Value>
  void read_into(int id, Value& value) {
    if (known_ != nullptr && known_->bytes[id] == sizeof value) [[likely]] {
      std::memcpy(&value, &known_->values[id], sizeof value);
    } else {
      statuses_ |= get_(opaque_, static_cast<Id>(id), &value, sizeof value, nullptr);
    }
  }

  template <typename Value = std::int32_t>
  Value read(int id) {
    Value value{};
    read_into(id, value);
    return value;
  }

  // The id of the first that doesn't have its default, or -1.
  int first_set(const std::vector<ForeignAttribute>& attributes) {
    if (known_ != nullptr && known_->has_no_foreign) [[likely]]
      return -1;
    // The library writes only the attribute's own bytes, so the rest keep the default's zeros.
    decltype(ForeignAttribute::default_value) value;
    for (const ForeignAttribute& attribute : attributes) {
      const bool is_wide = attribute.bytes > sizeof value[0];
      value[0] = 0;
      if (is_wide) [[unlikely]]
        value = {};
      statuses_ |= get_(opaque_, static_cast<Id>(attribute.id), &value, attribute.bytes, nullptr);
      if (value[0] != attribute.default_value[0] || (is_wide && value != attribute.default_value))
          [[unlikely]]
        return attribute.id;
    }
    return -1;
  }

  bool failed() const { return statuses_ != CUBLAS_STATUS_SUCCESS; }

 private:
  Get get_;
  Opaque* opaque_;
  const KnownAttributes* known_;
  int statuses_ = CUBLAS_STATUS_SUCCESS;
};

struct LayoutReader : Reader<cublasLtMatrixLayoutOpaque_t, cublasLtMatrixLayoutAttribute_t> {
  LayoutReader(const Lt& lt, KnownDescriptors::Layout layout)
      : Reader(lt.cublasLtMatrixLayoutGetAttribute, layout) {}
};

std::optional<Reason> read_operand(const Lt& lt, LayoutReader& reader, std::int64_t batch, Operand& operand) {
  if (const int foreign = reader.first_set(lt.foreign_in_layouts); foreign == batch_mode_attribute) {
    return reader.read(batch_mode_attribute) == 1 ? Reason::pointer_array : Reason::grouped;
  } else if (foreign >= 0) {
    return Reason::unknown_layout;
  }
  if (!narrow(reader.read(CUBLASLT_MATRIX_LAYOUT_TYPE), operand.type)) return Reason::unknown_type;
  const auto order = reader.read<std::uint32_t>(CUBLASLT_MATRIX_LAYOUT_ORDER);
  operand.order = static_cast<Order>(order);
  reader.read_into(CUBLASLT_MATRIX_LAYOUT_LD, operand.ld);
  if (batch > 1) reader.read_into(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, operand.stride);
  if (reader.failed()) return Reason::invalid_arguments;
  if (order > CUBLASLT_ORDER_ROW || operand.ld < 0 || operand.stride < 0) return Reason::unknown_layout;
  return std::nullopt;
}

void read_sizes(LayoutReader& a, LayoutReader& d, int trans_a, Signature& signature) {
  d.read_into(CUBLASLT_MATRIX_LAYOUT_ROWS, signature.m);
  d.read_into(CUBLASLT_MATRIX_LAYOUT_COLS, signature.n);
  a.read_into(trans_a == CUBLAS_OP_N ? CUBLASLT_MATRIX_LAYOUT_COLS : CUBLASLT_MATRIX_LAYOUT_ROWS,
              signature.k);
}

std::optional<Reason> read_layouts(const KnownDescriptors& set, int trans_a, int trans_b,
                                   Signature& signature) {
  const Lt& lt = set.lt;
  if (set.a.opaque == nullptr || set.b.opaque == nullptr || set.c.opaque == nullptr ||
      set.d.opaque == nullptr)
    return Reason::invalid_arguments;
  LayoutReader a(lt, set.a), b(lt, set.b), d(lt, set.d);
  read_sizes(a, d, trans_a, signature);
  signature.batch = d.read(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT);

  if (const auto reason = read_operand(lt, a, signature.batch, signature.a)) return reason;
  if (const auto reason = read_operand(lt, b, signature.batch, signature.b)) return reason;
  if (const auto reason = read_operand(lt, d, signature.batch, signature.d)) return reason;
  if (set.c.opaque == set.d.opaque) {
    signature.c = signature.d;
  } else if (LayoutReader c(lt, set.c);
             const auto reason = read_operand(lt, c, signature.batch, signature.c)) {
    return reason;
  }
  if (!narrow(trans_a, signature.a.type, signature.trans_a) ||
      !narrow(trans_b, signature.b.type, signature.trans_b)) {
    return Reason::invalid_arguments;
  }
  return std::nullopt;
}

struct DescriptorReader : Reader<cublasLtMatmulDescOpaque_t, cublasLtMatmulDescAttributes_t> {
  DescriptorReader(const Lt& lt, KnownDescriptors::Known<cublasLtMatmulDescOpaque_t> operation)
      : Reader(lt.cublasLtMatmulDescGetAttribute, operation) {}
};

// A type that only repeats the library's default is left unset, so that both spellings are one signature.
bool read_side_type(DescriptorReader& reader, int id, DataType implied, DataType& type) {
  const std::int32_t value = reader.read(id);
  return value == -1 || value == static_cast<std::int32_t>(implied) || narrow(value, type);
}

// False if its scale mode is unknown.
bool read_side(const Lt& lt, DescriptorReader& reader, int side, const void* pointer, Signature& signature) {
  if (const int id = side_attributes[side].scale_mode; id != 0 && (lt.descriptor_attributes >> id & 1) != 0) {
    const auto mode = reader.read<std::uint32_t>(id);
    if (mode > static_cast<std::uint32_t>(ScaleMode::block128x128)) return false;
    signature.scale_mode[side] = static_cast<ScaleMode>(mode);
  }
  if (pointer != nullptr) {
    signature.side_alignment[side] =
        std::min(alignment_class(address_of(pointer)), side_alignment_cap(signature, side));
  }
  return true;
}

std::optional<Reason> read_sides(const Lt& lt, DescriptorReader& reader, Signature& signature,
                                 Arguments& arguments) {
  const bool bias = uses_bias(signature.epilogue);
  const bool aux = has(signature.epilogue, EpiloguePart::aux);
  const bool has_fp8 = is_fp8(signature.a.type);
#pragma GCC unroll 16
  for (int side = 0; side < Side::count; ++side) {
    const bool of_aux = side == Side::aux || side == Side::aux_scale || side == Side::aux_amax;
    if ((side == Side::bias && !bias) || (of_aux && !aux)) continue;
    reader.read_into(side_attributes[side].pointer, arguments.side[side]);
    if (arguments.side[side] == nullptr && !has_fp8) [[likely]]
      continue;
    if (!read_side(lt, reader, side, arguments.side[side], signature)) return Reason::unknown_attribute;
  }
  if ((bias && !read_side_type(reader, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, bias_type_of(signature),
                               signature.bias_type)) ||
      (aux && !read_side_type(reader, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, aux_type_of(signature),
                              signature.aux_type))) {
    return Reason::unknown_type;
  }
  if (aux) signature.aux_ld = reader.read<std::int64_t>(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD);
  if (signature.batch == 1) return std::nullopt;
  if (bias) signature.bias_stride = reader.read<std::int64_t>(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE);
  if (aux) signature.aux_stride = reader.read<std::int64_t>(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE);
  if (signature.pointer_mode >= PointerMode::device_vector) {
    signature.alpha_stride = reader.read<std::int64_t>(CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE);
  }
  return std::nullopt;
}

}  // namespace

[[gnu::hot, gnu::flatten]] std::optional<Hash> fingerprint_of(const KnownDescriptors& set,
                                                              const Arguments& arguments) {
  const std::uint64_t parts[] = {address_of(set.operation.attributes),
                                 address_of(set.a.attributes),
                                 address_of(set.b.attributes),
                                 address_of(set.c.attributes),
                                 address_of(set.d.attributes),
                                 address_of(arguments.alpha),
                                 address_of(arguments.beta),
                                 address_of(arguments.a),
                                 address_of(arguments.b),
                                 address_of(arguments.d)};
  if (std::ranges::count(parts, 0U) > 0) [[unlikely]]
    return std::nullopt;
  DescriptorReader operation(set.lt, set.operation);
  LayoutReader a(set.lt, set.a), d(set.lt, set.d);
  const auto is_empty = [](LayoutReader& layout) {
    return layout.read<std::int64_t>(CUBLASLT_MATRIX_LAYOUT_ROWS) == 0 ||
           layout.read<std::int64_t>(CUBLASLT_MATRIX_LAYOUT_COLS) == 0 ||
           layout.read(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT) == 0;
  };
  // The scalars of an empty product may be anything.
  DataType type{};
  if (is_empty(a) || is_empty(d) || !set.operation.attributes->has_no_foreign ||
      !narrow(operation.read(CUBLASLT_MATMUL_DESC_SCALE_TYPE), type)) [[unlikely]]
    return std::nullopt;
  const std::int32_t mode = operation.read(CUBLASLT_MATMUL_DESC_POINTER_MODE);
  const bool on_host = mode == CUBLASLT_POINTER_MODE_HOST;
  if (on_host ? is_zero(arguments.alpha, type) : mode != CUBLASLT_POINTER_MODE_DEVICE) [[unlikely]]
    return std::nullopt;

  std::uint64_t bits = 0;
  for (const void* data : {arguments.a, arguments.b, arguments.c, static_cast<const void*>(arguments.d)})
    bits = bits * fast_alignment + address_of(data) % fast_alignment;
  for (const bool bit : {on_host && is_zero(arguments.beta, type), arguments.a == arguments.b,
                         arguments.c == arguments.d, arguments.c == nullptr})
    bits = 2 * bits + (bit ? 1 : 0);
  return Hash().add(parts[0], parts[1], parts[2], parts[3], parts[4], bits);
}

[[gnu::hot, gnu::flatten]] std::optional<Reason> read_descriptors(const KnownDescriptors& set,
                                                                  Signature& signature,
                                                                  Arguments& arguments) {
  if (set.operation.opaque == nullptr) return Reason::invalid_arguments;
  const Lt& lt = set.lt;
  DescriptorReader reader(lt, set.operation);
  if (const int foreign = reader.first_set(lt.foreign_in_descriptors); foreign >= 0) {
    if (foreign == alpha_stride_attribute || foreign == beta_stride_attribute) return Reason::grouped;
    return foreign == emulation_attribute ? Reason::emulation : Reason::unknown_attribute;
  }
  if (const auto reason = narrow(reader.read(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE), signature.compute))
    return reason;
  if (!narrow(reader.read(CUBLASLT_MATMUL_DESC_SCALE_TYPE), signature.scale_type))
    return Reason::unknown_type;
  const auto pointer_mode = reader.read<std::uint32_t>(CUBLASLT_MATMUL_DESC_POINTER_MODE);
  const auto epilogue = reader.read<std::uint32_t>(CUBLASLT_MATMUL_DESC_EPILOGUE);
  if (pointer_mode > CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST ||
      epilogue > CUBLASLT_EPILOGUE_BGRADB) {
    return Reason::unknown_attribute;
  }
  signature.pointer_mode = static_cast<PointerMode>(pointer_mode);
  signature.epilogue = static_cast<Epilogue>(epilogue);
  signature.sm_target = reader.read(CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET);
  signature.fast_accumulation = reader.read<std::int8_t>(CUBLASLT_MATMUL_DESC_FAST_ACCUM) != 0;

  const int trans_a = reader.read(CUBLASLT_MATMUL_DESC_TRANSA);
  const int trans_b = reader.read(CUBLASLT_MATMUL_DESC_TRANSB);
  if (const auto reason = read_layouts(set, trans_a, trans_b, signature)) return reason;
  if (const auto reason = read_sides(lt, reader, signature, arguments)) return reason;
  return reader.failed() ? std::optional(Reason::invalid_arguments) : std::nullopt;
}

bool read_sizes_and_types(const Lt& lt, const DescriptorSet& set, Signature& signature) {
  if (set.operation == nullptr || set.a == nullptr || set.d == nullptr) return false;
  DescriptorReader operation(lt, {*lt.known_descriptors, set.operation});
  LayoutReader a(lt, {*lt.known_layouts, set.a}), d(lt, {*lt.known_layouts, set.d});
  read_sizes(a, d, operation.read(CUBLASLT_MATMUL_DESC_TRANSA), signature);
  return narrow(a.read(CUBLASLT_MATRIX_LAYOUT_TYPE), signature.a.type) &&
         narrow(d.read(CUBLASLT_MATRIX_LAYOUT_TYPE), signature.d.type) && !operation.failed() &&
         !a.failed() && !d.failed();
}

std::optional<Reason> check_layouts(const KnownDescriptors& set, const Signature& signature) {
  const auto check = [&](KnownDescriptors::Layout layout, std::int64_t rows, std::int64_t columns,
                         Transpose transpose = Transpose::none) -> std::optional<Reason> {
    LayoutReader reader(set.lt, layout);
    if (transpose != Transpose::none) std::swap(rows, columns);
    if (reader.read<std::int64_t>(CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET) != 0) return Reason::unknown_layout;
    if (reader.read<std::int64_t>(CUBLASLT_MATRIX_LAYOUT_ROWS) != rows ||
        reader.read<std::int64_t>(CUBLASLT_MATRIX_LAYOUT_COLS) != columns) {
      return Reason::invalid_arguments;
    }
    if (reader.read(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT) != signature.batch) return Reason::unknown_layout;
    return reader.failed() ? std::optional(Reason::invalid_arguments) : std::nullopt;
  };
  if (const auto reason = check(set.a, signature.m, signature.k, signature.trans_a)) return reason;
  if (const auto reason = check(set.b, signature.k, signature.n, signature.trans_b)) return reason;
  if (const auto reason = check(set.d, signature.m, signature.n)) return reason;
  return set.c.opaque != set.d.opaque ? check(set.c, signature.m, signature.n) : std::nullopt;
}

bool is_zero_of_any_type(const void* scalar, DataType type) {
  return magnitude(kernels::load(address_of(scalar), type)) == 0;
}

[[gnu::hot]] std::optional<Reason> read_arguments(const Arguments& arguments, Signature& signature) {
  if (signature.m == 0 || signature.n == 0 || signature.k == 0 || signature.batch == 0) {
    return Reason::nothing_to_multiply;
  }
  const PointerMode mode = signature.pointer_mode;
  if (arguments.alpha == nullptr ||
      (arguments.beta == nullptr && mode != PointerMode::alpha_vector_beta_zero)) {
    return Reason::invalid_arguments;
  }
  // With alpha zero, A and B may be null or hold NaN, and must not be read.
  if (mode == PointerMode::host && is_zero(arguments.alpha, signature.scale_type))
    return Reason::nothing_to_multiply;
  if (arguments.a == nullptr || arguments.b == nullptr || arguments.d == nullptr)
    return Reason::invalid_arguments;

  // The signature doesn't hold the alignment of vectors of scalars, so plans are made for aligned ones only.
  const std::uint64_t vectors =
      address_of(arguments.alpha) | (mode == PointerMode::device_vector ? address_of(arguments.beta) : 0);
  if (mode >= PointerMode::device_vector && alignment_class(vectors) < fast_alignment)
    return Reason::unknown_layout;

  if (mode == PointerMode::device || mode == PointerMode::device_vector) {
    signature.beta = BetaClass::unreadable;
  } else if (mode != PointerMode::alpha_vector_beta_zero && !is_zero(arguments.beta, signature.scale_type)) {
    signature.beta = BetaClass::nonzero;
  }
  signature.in_place = arguments.c == arguments.d;
  signature.a.alignment = alignment_class(address_of(arguments.a));
  signature.b.alignment = alignment_class(address_of(arguments.b));
  signature.c.alignment = arguments.c != nullptr ? alignment_class(address_of(arguments.c)) : 0;
  signature.d.alignment = alignment_class(address_of(arguments.d));
  if (signature.pointer_array) [[unlikely]]
    lay_out_stand_ins(signature);
  signature.b_is_a =
      is_rank_update(signature) || (arguments.a == arguments.b && could_be_symmetric(signature));
  return std::nullopt;
}

}  // namespace tunable
