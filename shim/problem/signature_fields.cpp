#include "shim/problem/signature_fields.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <utility>

#include "shim/problem/geometry.hpp"

namespace tunable {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename Value>
constexpr std::int64_t number(Value value) {
  return static_cast<std::int64_t>(value);
}

template <typename Row, std::size_t count>
constexpr std::array<FieldWord, count> words_of(const Row (&rows)[count]) {
  std::array<FieldWord, count> words;
  for (std::size_t i = 0; i < count; ++i) words[i] = {rows[i].name, number(rows[i].type)};
  return words;
}

// clang-format off
#define WORD(Enum, name) {#name, number(Enum::name)}
constexpr auto types = words_of(data_types);
constexpr auto computes = words_of(compute_types);
constexpr FieldWord flags[] = {{"0", 0}, {"1", 1}};
constexpr FieldWord orders[] = {WORD(Order, column), WORD(Order, row), {"col", number(Order::column)}};
constexpr FieldWord uplos[] = {WORD(Uplo, full), WORD(Uplo, lower), WORD(Uplo, upper)};
constexpr FieldWord invariances[] = {{"0", number(Invariance::none)}, {"1", number(Invariance::plain)}, WORD(Invariance, scaled)};
constexpr FieldWord betas[] = {
    WORD(BetaClass, zero), WORD(BetaClass, nonzero), WORD(BetaClass, unreadable),
    {"0", number(BetaClass::zero)}, {"1", number(BetaClass::nonzero)}};
constexpr FieldWord pointer_modes[] = {
    WORD(PointerMode, host), WORD(PointerMode, device), WORD(PointerMode, device_vector),
    WORD(PointerMode, alpha_vector_beta_zero), WORD(PointerMode, alpha_vector_beta_host)};
constexpr FieldWord scale_modes[] = {
    WORD(ScaleMode, scalar), WORD(ScaleMode, vec16_ue4m3), WORD(ScaleMode, vec32_ue8m0),
    WORD(ScaleMode, outer_vector), WORD(ScaleMode, vec128), WORD(ScaleMode, block128x128)};
constexpr FieldWord epilogues[] = {
    WORD(Epilogue, none), WORD(Epilogue, relu), WORD(Epilogue, bias), WORD(Epilogue, relu_bias),
    WORD(Epilogue, gelu), WORD(Epilogue, gelu_bias), WORD(Epilogue, relu_aux), WORD(Epilogue, relu_aux_bias),
    WORD(Epilogue, drelu), WORD(Epilogue, drelu_bgrad), WORD(Epilogue, gelu_aux), WORD(Epilogue, gelu_aux_bias),
    WORD(Epilogue, dgelu), WORD(Epilogue, dgelu_bgrad), WORD(Epilogue, bgrad_a), WORD(Epilogue, bgrad_b)};
#undef WORD

#define FIELD(name, member, ...) \
  {name, offsetof(Signature, member), sizeof(Signature::member), \
   std::is_signed_v<decltype(Signature::member)>, {__VA_ARGS__}}
#define MATRICES(prefix, member, ...) \
  FIELD(prefix "a", a.member, __VA_ARGS__), FIELD(prefix "b", b.member, __VA_ARGS__), \
  FIELD(prefix "c", c.member, __VA_ARGS__), FIELD(prefix "d", d.member, __VA_ARGS__)
#define POINTER(side) {"align_" #side, offsetof(Signature, side_alignment) + Side::side, 1, false, {}}
#define SCALE(side) POINTER(side), {#side "_mode", offsetof(Signature, scale_mode) + Side::side, 1, false, scale_modes}
constexpr SignatureField fields[] = {
    FIELD("m", m), FIELD("n", n), FIELD("k", k), FIELD("batch", batch),
    MATRICES("ld", ld), MATRICES("stride_", stride),
    FIELD("type_b", b.type, types), FIELD("type_c", c.type, types), FIELD("type_d", d.type, types),
    FIELD("compute", compute, computes), FIELD("scale_type", scale_type, types),
    FIELD("epilogue", epilogue, epilogues), FIELD("beta", beta, betas), FIELD("in_place", in_place, flags),
    MATRICES("order_", order, orders), MATRICES("align_", alignment),
    FIELD("pointer_mode", pointer_mode, pointer_modes), FIELD("alpha_stride", alpha_stride),
    FIELD("bias_type", bias_type, types), FIELD("bias_stride", bias_stride), POINTER(bias),
    FIELD("aux_type", aux_type, types), FIELD("aux_ld", aux_ld), FIELD("aux_stride", aux_stride), POINTER(aux),
    SCALE(a_scale), SCALE(b_scale), SCALE(c_scale), SCALE(d_scale), SCALE(aux_scale),
    POINTER(amax_d), POINTER(aux_amax),
    FIELD("fast_accum", fast_accumulation, flags), FIELD("sm_target", sm_target),
    FIELD("reductions", reductions), FIELD("implementations", implementations),
    FIELD("starved", starved, flags), FIELD("bitwise", bitwise, flags),
    FIELD("own_workspace", own.workspace), FIELD("own_id", own.id), FIELD("own_splitk", own.splitk),
    FIELD("own_reduction", own.reduction),
    FIELD("pointer_array", pointer_array, flags), FIELD("gemv", gemv, flags), FIELD("b_is_a", b_is_a, flags),
    FIELD("emulate", emulate, flags), FIELD("uplo", uplo, uplos), FIELD("invariant", invariance, invariances),
};
#undef SCALE
#undef POINTER
#undef MATRICES
#undef FIELD
// clang-format on

consteval std::size_t index_of(std::string_view name) {
  for (std::size_t i = 0; i < std::size(fields); ++i) {
    if (fields[i].name == name) return i;
  }
  throw std::logic_error("no such field");
}

// Sizes are unchecked here. Whatever overflows has a defect anyway.
std::int64_t product(std::int64_t left, std::int64_t right) {
  return number(static_cast<std::uint64_t>(left) * static_cast<std::uint64_t>(right));
}

template <Matrix matrix>
std::int64_t tight_ld(const Signature& s) {
  return storage(s, matrix).width;
}

template <Matrix matrix>
std::int64_t tight_stride(const Signature& s) {
  if (s.pointer_array) return stand_in_stride(s, matrix);
  return s.batch > 1 ? product(operand(s, matrix).ld, storage(s, matrix).lines) : 0;
}

std::int64_t usual_output(const Signature& s) {
  return number(is_fp8(s.a.type) ? DataType::bf16 : s.a.type == DataType::i8 ? DataType::i32 : s.a.type);
}

std::int64_t usual_compute(const Signature& s) {
  if (s.a.type == DataType::f64 || s.a.type == DataType::c64) return number(ComputeType::f64);
  return number(s.a.type == DataType::i8 ? ComputeType::i32 : ComputeType::f32);
}

std::int64_t usual_scale_type(const Signature& s) {
  return number(is_complex(s.a.type) && !is_herk(s) ? s.a.type : info(s.compute).accumulator);
}

bool has_aux(const Signature& s) { return has(s.epilogue, EpiloguePart::aux); }

constexpr DerivedField derived[] = {
    {index_of("type_b"), [](const Signature& s) { return number(s.a.type); }},
    {index_of("type_d"), usual_output},
    {index_of("type_c"), [](const Signature& s) { return number(s.d.type); }},
    {index_of("compute"), usual_compute},
    {index_of("scale_type"), usual_scale_type},
    {index_of("order_c"), [](const Signature& s) { return number(s.d.order); }},
    {index_of("align_c"), [](const Signature& s) { return s.in_place ? s.d.alignment : fast_alignment; }},
    {index_of("lda"), tight_ld<Matrix::a>},
    {index_of("ldb"), tight_ld<Matrix::b>},
    // Classic calls have an ldc only, so a typed one stands for both.
    {index_of("ldd"), [](const Signature& s) { return s.c.ld != 0 ? s.c.ld : tight_ld<Matrix::d>(s); }},
    {index_of("ldc"),
     [](const Signature& s) { return s.c.order == s.d.order ? s.d.ld : tight_ld<Matrix::c>(s); }},
    {index_of("stride_a"), tight_stride<Matrix::a>},
    {index_of("stride_b"), tight_stride<Matrix::b>},
    {index_of("stride_d"), tight_stride<Matrix::d>},
    {index_of("stride_c"), [](const Signature& s) { return s.d.stride; }},
    {index_of("align_bias"), [](const Signature& s) { return uses_bias(s.epilogue) ? fast_alignment : 0; }},
    {index_of("align_aux"), [](const Signature& s) { return has_aux(s) ? fast_alignment : 0; }},
    {index_of("aux_ld"), [](const Signature& s) { return has_aux(s) ? s.m : 0; }},
    {index_of("aux_stride"), [](const Signature& s) { return s.batch > 1 ? product(s.aux_ld, s.n) : 0; }},
};
static_assert(std::size(fields) <= most_signature_fields);

}  // namespace

std::int64_t SignatureField::get(const Signature& signature) const {
  const char* place = reinterpret_cast<const char*>(&signature) + offset;
  if (bytes == 1) return static_cast<unsigned char>(*place);
  std::int64_t value = 0;
  std::memcpy(&value, place, bytes);
  const std::size_t spare_bits = 64 - 8 * bytes;
  return is_signed ? value << spare_bits >> spare_bits : value;
}

void SignatureField::set(Signature& signature, std::int64_t value) const {
  char* place = reinterpret_cast<char*>(&signature) + offset;
  for (std::size_t i = 0; i < bytes; ++i) place[i] = static_cast<char>(value >> (8 * i));
}

bool SignatureField::can_hold(std::int64_t value) const {
  if (bytes == sizeof value) return true;
  const std::int64_t span = std::int64_t{1} << (8 * bytes);
  return is_signed ? value >= -span / 2 && value < span / 2 : value >= 0 && value < span;
}

std::span<const SignatureField> signature_fields() { return fields; }
std::span<const DerivedField> derived_fields() { return derived; }

}  // namespace tunable
