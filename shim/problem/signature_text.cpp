#include "shim/problem/signature_text.hpp"

#include <algorithm>
#include <bitset>
#include <utility>

#include "shim/base/format.hpp"
#include "shim/base/text.hpp"
#include "shim/problem/geometry.hpp"
#include "shim/problem/signature_fields.hpp"

namespace tunable {
namespace {

using FieldSet = std::bitset<most_signature_fields>;  // One bit for each of signature_fields().

constexpr std::string_view transpose_letters = "NTC";
constexpr std::string_view tf32_name = "tf32";

char letter_of(Transpose transpose) {
  const auto index = static_cast<std::size_t>(transpose);
  return index < transpose_letters.size() ? transpose_letters[index] : '?';
}

std::string value_text(const SignatureField& field, std::int64_t value) {
  for (const FieldWord& word : field.words) {
    if (word.value == value) return std::string(word.name);
  }
  const bool is_mask = field.bytes == sizeof value && !field.is_signed;
  return is_mask ? format("{:#x}", static_cast<std::uint64_t>(value)) : std::to_string(value);
}

std::optional<std::int64_t> parse_value(const SignatureField& field, std::string_view text) {
  for (const FieldWord& word : field.words) {
    if (equal_ignoring_case(word.name, text)) return word.value;
  }
  const auto value = field.words.empty() ? parse_integer(text) : std::nullopt;
  return value && field.can_hold(*value) ? value : std::nullopt;
}

std::string value_error(const SignatureField& field, std::string_view text) {
  std::string choices;
  for (const FieldWord& word : field.words) choices += format("{}{}", choices.empty() ? "" : " ", word.name);
  return format("{} is {}, which isn't {}", field.name, excerpt(text),
                choices.empty() ? "a whole number in its range" : "one of: " + choices);
}

// Starts at `from`, because fields nearly always come in the table's order.
std::optional<std::size_t> find_field(std::string_view name, std::size_t from = 0) {
  const auto fields = signature_fields();
  for (std::size_t index = from; index < fields.size(); ++index) {
    if (equal_ignoring_case(fields[index].name, name)) return index;
  }
  return from == 0 ? std::nullopt : find_field(name);
}

bool parse_op(std::string_view op, Signature& signature) {
  if (!equal_ignoring_case(take_until(op, '_'), "Gemm")) return false;
  const std::string_view type = take_until(op, '_');
  for (const DataTypeInfo& row : data_types) {
    if (equal_ignoring_case(row.name, type)) signature.a.type = row.type;
  }
  if (equal_ignoring_case(type, tf32_name)) {
    signature.a.type = DataType::f32;
    signature.compute = ComputeType::tf32;
  }
  if (signature.a.type == DataType::unset || op.size() != 2) return false;
  const std::size_t a = std::string_view("ntc").find(to_lower(op[0]));
  const std::size_t b = std::string_view("ntc").find(to_lower(op[1]));
  if (a == std::string_view::npos || b == std::string_view::npos) return false;
  signature.trans_a = static_cast<Transpose>(a);
  signature.trans_b = static_cast<Transpose>(b);
  return true;
}

}  // namespace

std::string op_text(const Signature& signature) {
  return format("Gemm_{}_{}{}", is_tf32(signature) ? tf32_name : info(signature.a.type).name,
                letter_of(signature.trans_a), letter_of(signature.trans_b));
}

std::string params_text(const Signature& signature) {
  const auto fields = signature_fields();
  Signature usual;
  for (const DerivedField& field : derived_fields()) fields[field.index].set(usual, field.usual(signature));
  if (is_tf32(signature)) usual.compute = ComputeType::tf32;

  std::string text;
  for (const SignatureField& field : fields) {
    const std::int64_t value = field.get(signature);
    if (value == field.get(usual) && !field.name.starts_with("ld")) continue;
    text.append(text.empty() ? "" : " ").append(field.name).append("=").append(value_text(field, value));
  }
  return text;
}

std::string to_text(const Signature& signature) { return op_text(signature) + "," + params_text(signature); }

Parsed<Signature> parse_signature(std::string_view op, std::string_view params) {
  using Result = Parsed<Signature>;
  Signature signature;
  if (!parse_op(trim(op), signature)) {
    return Result::failure(format("{} isn't an op such as Gemm_bf16_TN", excerpt(op)));
  }
  const auto fields = signature_fields();
  FieldSet given;
  given[find_field("compute").value_or(0)] = is_tf32(signature);
  std::size_t next = 0;
  for (std::string_view word = take_word(params); !word.empty(); word = take_word(params)) {
    const std::string_view name = take_until(word, '=');
    const auto index = find_field(name, next);
    if (!index) return Result::failure(format("{} isn't a parameter", excerpt(name)));
    const SignatureField& field = fields[*index];
    if (given[*index]) return Result::failure(format("{} is given twice", field.name));
    const auto value = parse_value(field, word);
    if (!value) return Result::failure(value_error(field, word));
    field.set(signature, *value);
    given.set(*index);
    next = *index + 1;
  }
  for (std::size_t size = 0; size < std::size(all_dimensions); ++size) {
    if (!given[size]) return Result::failure(format("{} is missing", fields[size].name));
  }
  for (const DerivedField& field : derived_fields()) {
    if (!given[field.index]) fields[field.index].set(signature, field.usual(signature));
  }
  canonicalize(signature);
  if (const auto defect = defect_of(signature); !defect.empty()) return Result::failure(std::string(defect));
  return {signature, {}};
}

void canonicalize(Signature& signature) {
  if (signature.batch == 1) {
    for (const Matrix matrix : all_matrices) operand(signature, matrix).stride = 0;
    signature.bias_stride = signature.aux_stride = signature.alpha_stride = 0;
  }
  if (signature.pointer_mode <= PointerMode::device) signature.alpha_stride = 0;
  if (!is_complex(signature.a.type)) {
    for (Transpose* transpose : {&signature.trans_a, &signature.trans_b}) {
      if (*transpose == Transpose::conjugated) *transpose = Transpose::transposed;
    }
  }
  if (!uses_bias(signature.epilogue)) {
    signature.bias_type = DataType::unset;
    signature.bias_stride = 0;
    signature.side_alignment[Side::bias] = 0;
  }
  if (!has(signature.epilogue, EpiloguePart::aux)) {
    signature.aux_type = DataType::unset;
    signature.aux_ld = signature.aux_stride = 0;
    signature.side_alignment[Side::aux] = 0;
  }
  for (int side = 0; side < Side::count; ++side) {
    signature.side_alignment[side] =
        std::min(signature.side_alignment[side], side_alignment_cap(signature, side));
  }
  if (!signature.bitwise) signature.own = {};
  if (signature.gemv) {
    if (signature.trans_b == Transpose::transposed && signature.b.ld == 1)
      signature.trans_b = Transpose::none;
    if (signature.trans_b == Transpose::none) signature.b.ld = signature.k;
    signature.c.ld = signature.d.ld = signature.m;
  }
  if (signature.pointer_array) lay_out_stand_ins(signature);
  if (is_rank_update(signature)) signature.b = signature.a;
  signature.b_is_a = is_rank_update(signature) || (signature.b_is_a && could_be_symmetric(signature));
  signature.emulate = signature.emulate && could_be_emulated(signature);
  if (is_invariant(signature))
    make_invariant(signature, std::exchange(signature.invariance, Invariance::none));
}

}  // namespace tunable
