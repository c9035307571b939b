#include "tools/formats/hlo_call.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <utility>

#include "tools/formats/framework_call.hpp"
#include "tools/formats/hlo_shape.hpp"
#include "tools/formats/spelling.hpp"

namespace tunable {
namespace {

using Json = nlohmann::json;

enum class Target : std::uint8_t { classic, lt, lt_fp8 };
constexpr Spelling<Target> targets[] = {{"__cublas$gemm", Target::classic},
                                        {"__cublas$lt$matmul", Target::lt},
                                        {"__cublas$lt$matmul$f8", Target::lt_fp8}};

constexpr Spelling<Epilogue> epilogues[] = {
    {"DEFAULT", Epilogue::none},      {"BIAS", Epilogue::bias},
    {"RELU", Epilogue::relu},         {"BIAS_RELU", Epilogue::relu_bias},
    {"GELU", Epilogue::gelu},         {"BIAS_GELU", Epilogue::gelu_bias},
    {"GELU_AUX", Epilogue::gelu_aux}, {"BIAS_GELU_AUX", Epilogue::gelu_aux_bias}};

constexpr Spelling<ComputeType> algorithms[] = {{"ALG_DOT_ANY_F8_ANY_F8_F32", ComputeType::f32},
                                                {"ALG_DOT_ANY_F8_ANY_F8_F32_FAST_ACCUM", ComputeType::f32},
                                                {"ALG_DOT_F16_F16_F16", ComputeType::f16},
                                                {"ALG_DOT_F16_F16_F32", ComputeType::f32},
                                                {"ALG_DOT_BF16_BF16_F32", ComputeType::f32},
                                                {"ALG_DOT_TF32_TF32_F32", ComputeType::tf32},
                                                {"ALG_DOT_F32_F32_F32", ComputeType::f32},
                                                {"ALG_DOT_F64_F64_F64", ComputeType::f64}};

// What follows `mark`; empty if it is absent.
std::string_view after(std::string_view text, std::string_view mark) {
  const std::size_t place = text.find(mark);
  return place == std::string_view::npos ? std::string_view() : text.substr(place + mark.size());
}

// Older versions have the GEMM's fields at the top.
Json config_of(std::string_view instruction) {
  const std::string_view text = after(instruction, "backend_config=");
  const Json config = Json::parse(text.substr(0, text.rfind('}') + 1));
  return config.contains("gemm_backend_config") ? config.at("gemm_backend_config") : config;
}

// Protobuf's JSON has 64-bit numbers as strings.
Axes axes_of(const Json& numbers, const char* name) {
  Axes axes;
  for (const Json& axis : numbers.value(name, Json::array())) {
    axes.push_back(axis.is_string() ? parse_integer(axis.get<std::string>()).value_or(-1)
                                    : axis.get<std::int64_t>());
  }
  return axes;
}

Axes take_axes(std::int64_t& next, std::size_t count) {
  Axes axes(count);
  std::iota(axes.begin(), axes.end(), next);
  next += std::ssize(axes);
  return axes;
}

// XLA makes the output column-major, by way of the transposed product if need be.
void set_matrices(Signature& signature, const HloShape& left, const HloShape& right, const HloShape& output,
                  const Json& numbers) {
  const Axes left_batch = axes_of(numbers, "lhs_batch_dimensions"),
             left_k = axes_of(numbers, "lhs_contracting_dimensions");
  const Axes right_batch = axes_of(numbers, "rhs_batch_dimensions"),
             right_k = axes_of(numbers, "rhs_contracting_dimensions");
  const Axes rows = left.other_axes(left_batch, left_k), columns = right.other_axes(right_batch, right_k);
  std::int64_t next = 0;
  const Axes output_batch = take_axes(next, std::max(left_batch.size(), right_batch.size()));
  const Axes output_rows = take_axes(next, rows.size());

  HloMatrix a = matrix_of(left, left_batch, rows, left_k);
  HloMatrix b = matrix_of(right, right_batch, right_k, columns);
  HloMatrix d = matrix_of(output, output_batch, output_rows, take_axes(next, columns.size()));
  if (a.rows != d.rows || a.columns != b.rows || b.columns != d.columns ||
      std::max(a.batch, b.batch) != d.batch) {
    throw UnusableRow("the sizes of the matrices don't agree");
  }
  if (d.layout.order == Order::row) {
    std::swap(a, b);
    for (HloMatrix* matrix : {&a, &b, &d}) matrix->transpose();
  }
  signature.m = d.rows;
  signature.n = d.columns;
  signature.k = a.columns;
  signature.batch = d.batch;
  signature.a = a.layout;
  signature.b = b.layout;
  signature.c = signature.d = d.layout;
}

void set_precision(Signature& signature, const Json& precision) {
  const std::string algorithm = precision.value("algorithm", "ALG_UNSET");
  const std::string operands = precision.value("operand_precision", Json::array()).dump();
  const bool highest = operands.find("HIGHEST") != std::string::npos;
  const DataType output = signature.d.type;
  if (algorithm != "ALG_UNSET") {
    signature.compute = meaning_of(algorithms, algorithm, "algorithm");
    signature.fast_accumulation = algorithm.ends_with("FAST_ACCUM");
  } else if (output == DataType::f64 || output == DataType::c64) {
    signature.compute = ComputeType::f64;
  } else if (output == DataType::i32) {
    signature.compute = ComputeType::i32;
  } else if (is_fp8(signature.a.type)) {
    signature.fast_accumulation = operands.find("HIGH") == std::string::npos;
  } else if ((output == DataType::f32 || output == DataType::c32) && signature.a.type == output && !highest) {
    signature.compute = ComputeType::tf32;
  }
  signature.scale_type =
      signature.compute == ComputeType::f32 && !is_complex(output) ? DataType::f32 : output;
}

// The classic API has no row order: it reads such a matrix as transposed.
void call_classic(Signature& signature, const std::vector<HloShape>& results) {
  if (std::exchange(signature.a.order, Order::column) == Order::row)
    signature.trans_a = Transpose::transposed;
  if (std::exchange(signature.b.order, Order::column) == Order::row)
    signature.trans_b = Transpose::transposed;
  signature.starved = results.size() > 1 && results.back().elements() < starved_below;  // The workspace.
}

void call_lt(Signature& signature, const Json& config, bool aliased) {
  signature.epilogue = meaning_of(epilogues, config.value("epilogue", "DEFAULT"), "epilogue");
  signature.side_alignment[Side::bias] = signature.side_alignment[Side::aux] = fast_alignment;
  signature.aux_ld = signature.d.ld;
  signature.aux_stride = signature.d.stride;
  signature.in_place = signature.beta != BetaClass::zero && aliased;
  if (signature.beta == BetaClass::zero) signature.c.alignment = 0;
}

void add_scales(Signature& signature, const Json& config) {
  signature.side_alignment[Side::a_scale] = signature.side_alignment[Side::b_scale] = sizeof(float);
  if (config.value("damax_output", false)) signature.side_alignment[Side::amax_d] = sizeof(float);
  if (is_fp8(signature.d.type)) {
    signature.c.type = DataType::bf16;
    signature.side_alignment[Side::d_scale] = sizeof(float);
  }
}

}  // namespace

Signature signature_of_hlo(std::string_view instruction, std::int64_t scratch_bytes) try {
  std::string_view quoted = after(instruction, "custom_call_target=\"");
  const std::optional<Target> target = find_spelling(targets, take_until(quoted, '"'));
  if (!target) throw UnusableRow("the entry isn't a call of cuBLAS");

  constexpr std::string_view opcode = " custom-call(";
  const std::vector<HloShape> results = shapes_in(instruction.substr(0, instruction.find(opcode)));
  const std::string_view arguments = after(instruction, opcode);
  const std::vector<HloShape> operands = shapes_in(arguments.substr(0, arguments.find("custom_call_target")));
  if (results.empty() || operands.size() < 2) throw UnusableRow("the call lacks its operands' shapes");

  const Json config = config_of(instruction);
  Signature signature;
  set_matrices(signature, operands[0], operands[1], results[0], config.at("dot_dimension_numbers"));
  set_precision(signature, config.value("precision_config", Json::object()));
  if (config.value("beta", 0.0) != 0) signature.beta = BetaClass::nonzero;
  if (target == Target::classic) {
    call_classic(signature, results);
  } else {
    call_lt(signature, config, instruction.find("output_to_operand_aliasing") != std::string_view::npos);
    signature.starved = scratch_bytes == 0;  // XLA passes its workspace only to an algorithm that needs one.
    if (target == Target::lt_fp8) add_scales(signature, config);
  }
  normalise(signature);
  return signature;
} catch (const Json::exception&) {
  throw UnusableRow("the call's backend_config can't be read");
}

}  // namespace tunable
