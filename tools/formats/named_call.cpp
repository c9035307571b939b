#include "tools/formats/named_call.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "shim/problem/geometry.hpp"
#include "shim/problem/signature_text.hpp"
#include "tools/formats/framework_call.hpp"
#include "tools/formats/spelling.hpp"

namespace tunable {
namespace {

using enum Argument;

// clang-format off
constexpr Spelling<Transpose> transpositions[] = {
    {"N", Transpose::none}, {"T", Transpose::transposed}, {"C", Transpose::conjugated}};

struct Routine {
  bool takes_compute_type = false, is_gemv = false, takes_pointers = false;
};

// Those of rocBLAS and hipBLASLt that the shim tunes.
constexpr Spelling<Routine> routines[] = {
    {"gemm", {}}, {"gemm_strided_batched", {}}, {"gemm_batched", {.takes_pointers = true}},
    {"gemm_ex", {.takes_compute_type = true}}, {"gemm_strided_batched_ex", {.takes_compute_type = true}},
    {"gemm_batched_ex", {.takes_compute_type = true, .takes_pointers = true}},
    {"matmul", {.takes_compute_type = true}},
    {"gemv", {.is_gemv = true}}, {"gemv_strided_batched", {.is_gemv = true}},
    {"gemv_batched", {.is_gemv = true, .takes_pointers = true}}};

// The letters before "gemv" that name a 16-bit input's type and an output's.
constexpr Spelling<std::pair<std::string_view, std::string_view>> mixed_types[] = {
    {"hsh", {"f16_r", "f16_r"}}, {"hss", {"f16_r", "f32_r"}},
    {"tst", {"bf16_r", "bf16_r"}}, {"tss", {"bf16_r", "f32_r"}}};

// Beside the names of the types in which sums are kept.
constexpr Spelling<ComputeType> computes[] = {
    {"x", ComputeType::tf32}, {"i32_r", ComputeType::i32}, {"int32", ComputeType::i32},
    {"f32_f16_r", ComputeType::f32_fast_f16}, {"f32_fast_f16_r", ComputeType::f32_fast_f16},
    {"f32_bf16_r", ComputeType::f32_fast_bf16}, {"f32_fast_bf16_r", ComputeType::f32_fast_bf16}};

constexpr Spelling<DataType> integer_outputs[] = {
    {"i32_r", DataType::i32}, {"i32", DataType::i32}, {"int32", DataType::i32}, {"torch.int32", DataType::i32}};

// hipBLASLt's. PyTorch's profiles give the type of a scalar scale instead.
constexpr Spelling<ScaleMode> scale_modes[] = {
    {"s", ScaleMode::scalar}, {"f32_r", ScaleMode::scalar},
    {"2", ScaleMode::outer_vector}, {"v", ScaleMode::outer_vector}, {"3", ScaleMode::vec32_ue8m0}};

constexpr Spelling<Epilogue> bias_gradients[] = {{"a", Epilogue::bgrad_a}, {"b", Epilogue::bgrad_b}};
// clang-format on

// "rocblas_dgemm" gives the type as well.
Routine read_function(NamedArguments& arguments) {
  std::string_view text = arguments[function];
  if (text.starts_with("rocblas_")) take_until(text, '_');
  if (text.ends_with("_64")) text.remove_suffix(3);
  const std::string_view letters = text.substr(0, text.find("gem"));
  if (const auto types = find_spelling(mixed_types, letters)) {
    std::tie(arguments[precision], arguments[d_type]) = *types;
    text.remove_prefix(letters.size());
  } else if (letters.size() == 1 && find_precision(letters)) {
    arguments[precision] = letters;
    text.remove_prefix(1);
  }
  const Routine routine = meaning_of(routines, text, "function");
  const std::optional<Precision> named = find_precision(arguments[precision]);
  if (!routine.takes_compute_type && !routine.is_gemv && !arguments.has(compute_type) && named &&
      named->type == DataType::f16) {
    arguments[compute_type] = arguments[precision];  // hgemm adds in fp16.
  }
  return routine;
}

Transpose transposition(const NamedArguments& arguments, Argument which) {
  if (const std::optional<Transpose> value = parse_transposition(arguments.required(which))) return *value;
  throw UnusableRow(format("{} is {}, not N, T, C, 0 or 1", name_of(which), excerpt(arguments[which])));
}

// A GEMV's m and n are the sizes of A as it is stored. Its x is a row of B's transpose, which may have gaps.
void restate_gemv(NamedArguments& arguments) {
  for (const Argument size : {m, n}) arguments.size(size);  // Refused under their own names.
  if (arguments[incx].starts_with('-') || arguments[incy].starts_with('-') || arguments.count(incx) == 0 ||
      arguments.count(incy).value_or(1) != 1)
    throw UnsupportedRow("a GEMV is tuned only if incx is positive and incy is 1");
  arguments[k] = std::exchange(arguments[n], "1");
  if (transposition(arguments, trans_a) != Transpose::none) std::swap(arguments[m], arguments[k]);
  arguments[trans_b] = "T";
  arguments[ldb] = arguments[incx];
  arguments[ldc] = arguments[ldd] = {};
}

Shape shape_of(const NamedArguments& arguments) {
  Shape shape;
  if (arguments.has(op) || arguments.first_of({trans_a, trans_b}).empty()) {
    set_transpositions(shape, arguments.required(op));
  } else {
    shape.trans_a = transposition(arguments, trans_a);
    shape.trans_b = transposition(arguments, trans_b);
  }
  shape.m = arguments.size(m);
  shape.n = arguments.size(n);
  shape.k = arguments.size(k);
  if (arguments.has(batch)) shape.batch = arguments.size(batch);
  return shape;
}

// `otherwise` where the name leaves the choice to the library.
DataType type_named(std::string_view name, DataType otherwise) {
  if (name.empty() || equal_ignoring_case(name, "none") || name == "default") return otherwise;
  if (const std::optional<DataType> integer = find_spelling(integer_outputs, name)) return *integer;
  return precision_named(name).type;
}

ComputeType compute_named(std::string_view name) {
  if (name.starts_with("c_")) name.remove_prefix(2);
  if (const std::optional<Precision> sums = find_precision(name)) {
    if (sums->tf32) return ComputeType::tf32;
    if (sums->type == DataType::f16) return ComputeType::f16;
    if (sums->type == DataType::f32 || sums->type == DataType::c32) return ComputeType::f32;
    if (sums->type == DataType::f64 || sums->type == DataType::c64) return ComputeType::f64;
  }
  return meaning_of(computes, name, "compute type");
}

// AMD's libraries mix types more freely.
bool cublas_has_types(const Signature& signature) {
  using enum DataType;
  const DataType a = signature.a.type, b = signature.b.type, d = signature.d.type;
  if (is_fp8(a)) {
    return is_fp8(b) && (a == e4m3 || b == e4m3) && signature.compute == ComputeType::f32 &&
           (is_fp8(d) || d == bf16 || d == f16 || d == f32);
  }
  if (a != b || signature.c.type != d) return false;
  if (signature.compute == ComputeType::f16) return a == f16 && d == f16;
  if (signature.compute == ComputeType::f64) return (a == f64 || a == c64) && d == a;
  if (signature.compute == ComputeType::i32) return a == i8 && is_integer(d);
  if (a == f32 || a == c32) return d == a;
  return signature.compute == ComputeType::f32 && (a == f16 || a == bf16 || a == i8) &&
         (d == f32 || (d == a && a != i8));
}

Signature typed_call(const NamedArguments& arguments, const Assumptions& assumptions) {
  std::string_view input = arguments.first_of({a_type, type, input_type, precision, b_type});
  if (input.empty()) input = assumptions.type;
  if (input.empty()) input = arguments.first_of({d_type, c_type});
  if (input.empty()) throw UnusableRow("type is missing; --type gives one to rows that have none");
  const Precision inputs = precision_named(input);
  Signature signature = framework_call(inputs, shape_of(arguments));

  // A lone `type` keeps the other operand and the output that go with it.
  const std::string_view shared =
      arguments.has(a_type) ? arguments.first_of({type, input_type, precision}) : "";
  signature.b.type = type_named(arguments[b_type], type_named(shared, signature.b.type));
  const DataType usual =
      arguments.has(a_type) ? type_named(arguments[precision], signature.d.type) : signature.d.type;
  signature.d.type = type_named(arguments.first_of({d_type, c_type}), usual);
  signature.c.type = type_named(arguments[c_type], signature.d.type);
  if (is_fp8(signature.c.type)) signature.c.type = DataType::f16;  // cuBLAS has no fp8 C.

  if (arguments.has(compute_type)) signature.compute = compute_named(arguments[compute_type]);
  const bool allows_tf32 = inputs.tf32 || (arguments.is_on(math_mode) && inputs.type == DataType::f32);
  if (allows_tf32 && signature.compute == ComputeType::f32) signature.compute = ComputeType::tf32;
  signature.scale_type = is_complex(inputs.type) ? inputs.type : accumulator_of(signature.compute);
  if (signature.d.type == DataType::i8)
    signature.scale_type = type_named(arguments[scale_type], DataType::i32);
  if (!cublas_has_types(signature)) {
    throw UnsupportedRow(format("cuBLAS has no product of {} and {}, plus {}, into {} with {} arithmetic",
                                info(signature.a.type).name, info(signature.b.type).name,
                                info(signature.c.type).name, info(signature.d.type).name,
                                info(signature.compute).name));
  }
  return signature;
}

// C and D share a layout if only one has it given.
void read_layouts(const NamedArguments& arguments, SmallLayouts small, Signature& signature) {
  const auto count_of = [&](Argument own, Argument other) {
    return arguments.count(arguments.has(own) ? own : other);
  };
  // A stride of 0 repeats one matrix. An output can't, so there the benchmarks' 0 for "not set" is meant.
  const bool zero_is_unset = count_of(stride_d, stride_c) == 0;
  const auto read = [&](Matrix matrix, std::optional<std::int64_t> ld, std::optional<std::int64_t> stride) {
    Operand& layout = operand(signature, matrix);
    if (ld > 0) layout.ld = checked_size(*ld);
    if (small == SmallLayouts::raised) layout.ld = std::max(layout.ld, storage(signature, matrix).width);
    if (signature.batch == 1) return;
    const std::int64_t packed = layout.ld * storage(signature, matrix).lines;
    const bool is_given = stride && (*stride != 0 || !zero_is_unset);
    layout.stride = is_given ? *stride : packed;
    if (small == SmallLayouts::raised && matrix >= Matrix::c &&
        !storage(signature, matrix).batches_are_disjoint())
      layout.stride = packed;
  };
  read(Matrix::a, arguments.count(lda), arguments.count(stride_a));
  read(Matrix::b, arguments.count(ldb), arguments.count(stride_b));
  read(Matrix::c, count_of(ldc, ldd), count_of(stride_c, stride_d));
  read(Matrix::d, count_of(ldd, ldc), count_of(stride_d, stride_c));
  if (signature.c != signature.d || arguments.is_on(out_of_place)) signature.in_place = false;
}

// Some tables give its length.
bool has_bias(const NamedArguments& arguments, const Signature& signature) {
  return parse_whole_number(arguments[bias]) == signature.m || arguments.is_on(bias);
}

void read_scales(const NamedArguments& arguments, Signature& signature) {
  bool is_scaled = arguments.is_on(scale_inputs);
  for (const auto& [argument, side] : {std::pair{scale_a, Side::a_scale},
                                       {scale_b, Side::b_scale},
                                       {scale_c, Side::c_scale},
                                       {scale_d, Side::d_scale},
                                       {amax_d, Side::amax_d}}) {
    if (!arguments.has(argument)) continue;
    const std::optional<bool> scalar = parse_switch(arguments[argument]);
    if (scalar == false) {
      signature.side_alignment[side] = 0;
      continue;
    }
    const bool is_input = side == Side::a_scale || side == Side::b_scale;
    const bool is_scalar = is_input ? scalar.has_value() : arguments.is_on(argument);
    add_scale(signature, side,
              is_scalar ? ScaleMode::scalar : meaning_of(scale_modes, arguments[argument], "scale mode"));
    is_scaled = true;
  }
  if (is_scaled && !is_fp8(signature.a.type)) throw UnsupportedRow("cuBLAS scales only fp8 products");
}

// Turns the epilogue of a forward pass into the one that saves GELU's input, or into its gradient.
void read_training_epilogue(const NamedArguments& arguments, Signature& signature) {
  const bool is_gradient = arguments.is_on(gradient), is_biased = uses_bias(signature.epilogue);
  if (!is_gradient && !arguments.is_on(aux)) return;
  if (is_gradient && signature.epilogue == Epilogue::bias) {
    const std::string_view source = arguments.has(bias_source) ? arguments[bias_source] : "d";
    signature.epilogue = meaning_of(bias_gradients, source, "bias source");
    return;
  }
  if (!has(signature.epilogue, EpiloguePart::gelu)) {
    throw UnsupportedRow("use_e and gradient are supported with the activation gelu alone");
  }
  signature.epilogue = is_gradient ? (is_biased ? Epilogue::dgelu_bgrad : Epilogue::dgelu)
                                   : (is_biased ? Epilogue::gelu_aux_bias : Epilogue::gelu_aux);
  signature.side_alignment[Side::aux] = fast_alignment;
  signature.aux_type = type_named(arguments[aux_type], DataType::unset);
  signature.aux_ld = arguments.count(aux_ld) > 0 ? arguments.size(aux_ld) : signature.m;
  const std::int64_t stride = arguments.count(aux_stride).value_or(0);
  signature.aux_stride = stride > 0 ? stride : signature.aux_ld * signature.n;
}

}  // namespace

Problem blas_problem(const NamedArguments& given, const Assumptions& assumptions, SmallLayouts small) {
  NamedArguments arguments = given;
  const Routine routine = arguments.has(function) ? read_function(arguments) : Routine();
  if (routine.is_gemv) restate_gemv(arguments);
  for (const Argument argument : {grouped, batch_mode, alpha_vector}) {
    if (arguments.has(argument) && parse_switch(arguments[argument]) != false) {
      throw UnsupportedRow(format("products with {} aren't supported", name_of(argument)));
    }
  }
  Signature signature = typed_call(arguments, assumptions);
  read_layouts(arguments, small, signature);
  if (arguments.is_nonzero(beta) || arguments.is_nonzero(imaginary_beta)) signature.beta = BetaClass::nonzero;
  read_scales(arguments, signature);
  if (has_bias(arguments, signature)) add_bias(signature, type_named(arguments[bias_type], DataType::unset));
  if (arguments.has(activation)) add_activation(signature, arguments[activation]);
  read_training_epilogue(arguments, signature);
  normalise(signature);
  signature.gemv = routine.is_gemv;
  signature.pointer_array = routine.takes_pointers;
  if (!is_strided_gemm(signature)) canonicalize(signature);
  return {.signature = signature,
          .name = std::string(arguments[name]),
          .calls = static_cast<std::uint64_t>(arguments.count(calls).value_or(0))};
}

Problem linear_problem(NamedArguments arguments, const Assumptions& assumptions) {
  for (const Argument size : {m, n}) arguments.size(size);  // Refused under the table's own names.
  // cuBLAS's A is the weights, which such a table calls B.
  std::swap(arguments[m], arguments[n]);
  std::swap(arguments[scale_a], arguments[scale_b]);
  arguments[a_type] = std::exchange(arguments[b_type], arguments[a_type]);
  if (arguments.has(weight_type)) arguments[a_type] = arguments[weight_type];
  arguments[op] = "TN";
  return blas_problem(arguments, assumptions);
}

std::optional<Transpose> parse_transposition(std::string_view text) {
  if (const std::optional<Transpose> letter = find_spelling(transpositions, text)) return letter;
  const std::optional<bool> is_transposed = parse_switch(text);
  if (!is_transposed) return std::nullopt;
  return *is_transposed ? Transpose::transposed : Transpose::none;
}

}  // namespace tunable
