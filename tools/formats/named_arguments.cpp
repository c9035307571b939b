#include "tools/formats/named_arguments.hpp"

#include <algorithm>
#include <unordered_map>

#include "tools/formats/spelling.hpp"

namespace tunable {
namespace {

using enum Argument;

// Messages use the first of each argument's names.
// clang-format off
constexpr Spelling<Argument> argument_names[] = {
    {"m", m}, {"sizem", m}, {"n", n}, {"sizen", n}, {"k", k}, {"sizek", k},
    {"batch", batch}, {"batch_count", batch}, {"batch_size", batch}, {"batches", batch}, {"b", batch},
    {"op", op}, {"trans", op},
    {"transA", trans_a}, {"transposeA", trans_a}, {"a_transpose", trans_a}, {"a_trans", trans_a},
    {"a_t", trans_a}, {"ta", trans_a}, {"opA", trans_a},
    {"transB", trans_b}, {"transposeB", trans_b}, {"b_transpose", trans_b}, {"b_trans", trans_b},
    {"b_t", trans_b}, {"tb", trans_b}, {"opB", trans_b},
    {"type", type}, {"dtype", type}, {"data_type", type},
    {"precision", precision},
    {"input_type", input_type}, {"input_dtype", input_type}, {"in_type", input_type}, {"in_dtype", input_type},
    {"q_dtype_a", input_type},
    {"weight_type", weight_type}, {"weight_dtype", weight_type}, {"w_dtype", weight_type},
    {"q_dtype_w", weight_type},
    {"a_type", a_type}, {"a_dtype", a_type}, {"type_a", a_type}, {"dtype_a", a_type},
    {"b_type", b_type}, {"b_dtype", b_type}, {"type_b", b_type}, {"dtype_b", b_type},
    {"c_type", c_type}, {"c_dtype", c_type}, {"type_c", c_type}, {"dtype_c", c_type},
    {"d_type", d_type}, {"type_d", d_type}, {"output_type", d_type}, {"output_dtype", d_type},
    {"out_type", d_type}, {"out_dtype", d_type}, {"otype", d_type},
    {"compute_type", compute_type}, {"scale_type", scale_type}, {"math_mode", math_mode},
    {"lda", lda}, {"ldb", ldb}, {"ldc", ldc}, {"ldd", ldd},
    {"stride_a", stride_a}, {"stride_b", stride_b}, {"stride_c", stride_c}, {"stride_d", stride_d},
    {"outofplace", out_of_place},
    {"incx", incx}, {"incy", incy}, {"stride_x", stride_b}, {"stride_y", stride_c},
    {"beta", beta}, {"betai", imaginary_beta},
    {"bias", bias}, {"has_bias", bias}, {"use_bias", bias}, {"bias_vector", bias},
    {"bias_type", bias_type}, {"bias_source", bias_source},
    {"activation", activation}, {"activation_type", activation}, {"gradient", gradient},
    {"use_e", aux}, {"aux_type", aux_type}, {"lde", aux_ld}, {"stride_e", aux_stride},
    {"scaleA", scale_a}, {"scaleB", scale_b}, {"scaleC", scale_c}, {"scaleD", scale_d},
    {"scaleAB", scale_inputs}, {"amaxD", amax_d},
    {"grouped_gemm", grouped}, {"batch_mode", batch_mode}, {"scaleAlpha_vector", alpha_vector},
    {"name", name}, {"function", function}, {"rocblas_function", function}, {"call_count", calls},
};

// How another tool ran the product, and what it measured.
constexpr std::string_view irrelevant_names[] = {
    "alpha", "alphai", "algo", "algo_method", "any_stride", "api_method", "atomics_allowed", "atomics_mode",
    "atomics_not_allowed", "bpreshuffle", "bw", "cold_iters", "CUs", "cu_num", "device", "err_ratio", "flags",
    "flush", "gcnArchName", "gfx", "hipblaslt-GB/s", "hipblaslt-Gflops", "hot_iters", "initialization", "iters",
    "kernel_id", "kernel_name", "libtype", "print_kernel_info", "requested_solution", "rocblas-Gflops",
    "rotating", "rotating_buffer", "solidx", "soltimes", "solution_index", "solution_name", "splitk",
    "swizzle_a", "swizzle_b", "tflops", "us", "use_gpu_timer", "verify", "wgm", "workspace",
};

constexpr Spelling<bool> switches[] = {
    {"true", true}, {"false", false}, {"yes", true}, {"no", false},
    {"y", true}, {"n", false}, {"on", true}, {"off", false}};
// clang-format on

std::string letters_of(std::string_view name) {
  std::string letters = bare_name(name);
  // The output's "d_type" and the operands' "dtype" differ in nothing else.
  return letters == "dtype" && name.size() > letters.size() ? "d_type" : letters;
}

}  // namespace

std::string bare_name(std::string_view name) {
  std::string letters = to_lower(name);
  std::erase_if(letters, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return letters;
}

std::optional<Argument> argument_named(std::string_view name) {
  // A log asks this some forty times for each of millions of lines.
  static const auto known = [] {
    std::unordered_map<std::string, Argument> arguments;
    for (const Spelling<Argument>& row : argument_names) arguments.emplace(letters_of(row.word), row.value);
    for (const std::string_view word : irrelevant_names) arguments.emplace(letters_of(word), irrelevant);
    return arguments;
  }();
  const auto found = known.find(letters_of(name));
  return found == known.end() ? std::nullopt : std::optional(found->second);
}

std::string_view name_of(Argument argument) {
  const auto* row = std::ranges::find(argument_names, argument, &Spelling<Argument>::value);
  return row == std::end(argument_names) ? "" : row->word;
}

std::string_view NamedArguments::first_of(std::initializer_list<Argument> arguments) const {
  for (const Argument argument : arguments) {
    if (has(argument)) return (*this)[argument];
  }
  return {};
}

std::string_view NamedArguments::required(Argument argument) const {
  if (!has(argument)) throw UnusableRow(format("{} is missing", name_of(argument)));
  return (*this)[argument];
}

std::int64_t NamedArguments::size(Argument argument) const {
  const std::int64_t value = parse_whole_number(required(argument)).value_or(0);
  if (value < 1 || value > INT32_MAX) {
    throw UnusableRow(
        format("{} is {}, not a whole number from 1 to 2^31 - 1 written in full, without digit groups",
               name_of(argument), excerpt((*this)[argument])));
  }
  return value;
}

std::optional<std::int64_t> NamedArguments::count(Argument argument) const {
  if (!has(argument)) return std::nullopt;
  const std::int64_t value = parse_whole_number((*this)[argument]).value_or(-1);
  if (value < 0 || value > std::int64_t{1} << 40) {
    throw UnusableRow(
        format("{} is {}, not a whole number from 0 to 2^40 written in full, without digit groups",
               name_of(argument), excerpt((*this)[argument])));
  }
  return value;
}

bool NamedArguments::is_on(Argument argument) const {
  if (!has(argument)) return false;
  if (const std::optional<bool> value = parse_switch((*this)[argument])) return *value;
  throw UnusableRow(format("{} is {}, not 0 or 1", name_of(argument), excerpt((*this)[argument])));
}

bool NamedArguments::is_nonzero(Argument argument) const {
  const auto part_is_nonzero = [&](std::string_view part) {
    if (const std::optional<double> value = parse_cell_decimal(trim(part))) return *value != 0;
    throw UnusableRow(format("{} is {}, not a number", name_of(argument), excerpt((*this)[argument])));
  };
  std::string_view text = (*this)[argument];
  if (!text.starts_with('(') || !text.ends_with(')')) return !text.empty() && part_is_nonzero(text);
  text = text.substr(1, text.size() - 2);
  const std::string_view real = take_until(text, text.find(':') == std::string_view::npos ? ',' : ':');
  return part_is_nonzero(real) || part_is_nonzero(text);
}

std::optional<bool> parse_switch(std::string_view text) {
  if (const std::optional<bool> word = find_spelling(switches, text)) return word;
  const double number = parse_cell_decimal(text).value_or(-1);
  return number == 0 || number == 1 ? std::optional(number == 1) : std::nullopt;
}

std::optional<std::int64_t> parse_whole_number(std::string_view text) {
  if (const std::optional<std::int64_t> number = parse_cell_integer(text)) return number;
  const std::size_t mark = text.find_first_of("Ee");
  if (mark == std::string_view::npos) return std::nullopt;
  std::string digits(text.substr(0, mark));
  if (digits.size() > 1 && (digits[1] == '.' || digits[1] == ',')) {
    digits.erase(1, 1);
  } else if (digits.size() != 1) {
    return std::nullopt;
  }
  const std::int64_t exponent = parse_integer(text.substr(mark + 1)).value_or(-1);
  if (exponent < 0 || exponent >= std::ssize(digits)) return std::nullopt;
  if (digits.find_first_not_of('0', exponent + 1) != std::string::npos) return std::nullopt;
  return parse_integer(digits.substr(0, exponent + 1));
}

}  // namespace tunable
