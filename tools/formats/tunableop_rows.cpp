#include "tools/formats/tunableop_rows.hpp"

#include <algorithm>
#include <charconv>

#include "shim/plan/plan_text.hpp"
#include "shim/problem/geometry.hpp"
#include "tools/formats/framework_call.hpp"
#include "tools/formats/spelling.hpp"

namespace tunable {
namespace {

// Reads a column of labels and numbers from left to right.
class Key {
 public:
  explicit Key(std::string_view text) : whole_(text), rest_(text) {}

  bool accept(std::string_view label) {
    if (!equal_ignoring_case(rest_.substr(0, label.size()), label)) return false;
    rest_.remove_prefix(label.size());
    return true;
  }

  std::optional<std::int64_t> optional_number(std::string_view label) {
    if (!accept(label)) return std::nullopt;
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) return std::nullopt;
    rest_.remove_prefix(end - rest_.data());
    return value;
  }

  std::int64_t number(std::string_view label) {
    if (const std::optional<std::int64_t> value = optional_number(label)) return *value;
    refuse();
  }

  bool flag(std::string_view label) {
    const std::int64_t value = number(label);
    if (value != 0 && value != 1) refuse();
    return value == 1;
  }

  std::string_view letters(std::size_t count = std::string_view::npos) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // Up to the next of `labels`, or to the end.
  std::string_view name_before(std::initializer_list<std::string_view> labels) {
    const std::string lower = to_lower(rest_);
    std::size_t end = std::string_view::npos;
    for (const std::string_view label : labels) end = std::min(end, lower.find(label));
    return letters(end);
  }

  // The name between two labels, of which the second is left.
  std::string_view name(std::string_view label, std::string_view next) {
    if (!accept(label)) refuse();
    return name_before({next});
  }

  bool is_at(std::string_view label) const { return Key(*this).accept(label); }

  void expect_end() const {
    if (!rest_.empty()) refuse();
  }

  [[noreturn]] void refuse() const {
    throw UnusableRow(format("the params {} can't be read", excerpt(whole_)));
  }

 private:
  std::string_view whole_, rest_;
};

// Both tools give the nine attributes in one order, PyTorch with `joint` between name and value.
// "Default" and AMD's kernels give no seed.
std::optional<Plan> seed_of(std::string_view kernel, std::string_view prefix, std::string_view joint) {
  constexpr AlgorithmField fields[] = {
      {"id", &Algorithm::id},         {"tile", &Algorithm::tile},     {"stages", &Algorithm::stages},
      {"splitk", &Algorithm::splitk}, {"red", &Algorithm::reduction}, {"swizzle", &Algorithm::swizzle},
      {"custom", &Algorithm::custom}, {"inner", &Algorithm::inner},   {"cluster", &Algorithm::cluster}};
  Key key(kernel);
  if (!key.accept(prefix)) return std::nullopt;
  Algorithm algorithm;
  for (const AlgorithmField& field : fields) {
    const std::optional<std::int64_t> value = key.optional_number(format("_{}{}", field.name, joint));
    if (!value || *value != static_cast<std::int32_t>(*value)) return std::nullopt;
    algorithm.*field.member = static_cast<std::int32_t>(*value);
  }
  if (algorithm.splitk == 0) algorithm.splitk = 1;
  return parse_plan(to_text(Plan::of(algorithm))).value;  // Which checks the ranges.
}

// The names of types hold underscores too, so the longest that is known is taken.
DataType take_type(std::string_view& names) {
  for (std::size_t end = names.size(); end != std::string_view::npos && end > 0;
       end = names.rfind('_', end - 1)) {
    if (const std::optional<Precision> precision = find_precision(names.substr(0, end))) {
      names.remove_prefix(std::min(end + 1, names.size()));
      return precision->type;
    }
  }
  throw UnusableRow(format("the type in {} isn't supported", excerpt(names)));
}

Signature scaled_product(std::string_view types, const Shape& shape) {
  const DataType a = take_type(types);
  const DataType b = take_type(types);
  return scaled_call(a, b, precision_named(types).type, shape);
}

// PyTorch's key has no strides. Lines wide enough for every batch are taken for attention heads that lie
// side by side; any other batches follow one another.
//
// The key of a matrix of one line has whatever stride the tensor had. PyTorch makes that tight only
// afterwards, on the way to a classic call.
void set_leading_dimension(Signature& signature, Matrix matrix, std::int64_t ld, bool is_classic) {
  const Storage held = storage(signature, matrix);
  if (held.lines == 1 && (is_classic || ld < held.width)) return;
  Operand& layout = operand(signature, matrix);
  layout.ld = checked_size(ld);
  if (signature.batch == 1) return;
  layout.stride = ld >= held.width * held.batches ? held.width : ld * held.lines;
}

// By the value of PyTorch's ScalingType, each with the type of its scales.
struct Scaling {
  ScaleMode mode;
  std::string_view type;
};
constexpr Scaling scalings[] = {{ScaleMode::scalar, "Float"},
                                {ScaleMode::outer_vector, "Float"},
                                {ScaleMode::vec16_ue4m3, "Float8_e4m3fn"},
                                {ScaleMode::vec32_ue8m0, "Float8_e8m0fnu"},
                                {ScaleMode::vec128, "Float"},
                                {ScaleMode::block128x128, "Float"}};

ScaleMode scale_mode_of(std::int64_t scaling, std::string_view type) {
  if (scaling < 0 || scaling >= std::ssize(scalings) || !equal_ignoring_case(scalings[scaling].type, type)) {
    throw UnsupportedRow(format("scaling type {} with scales of {} isn't supported", scaling, excerpt(type)));
  }
  return scalings[scaling].mode;
}

// The keys of CUDA builds, which give each operand's type again. As with transpositions, the params win.
void read_typed_scaling(Key& key, Signature& signature) {
  signature.a.type = precision_named(key.name("_a_", "_b_")).type;
  signature.b.type = precision_named(key.name("_b_", "_c_")).type;
  signature.d.type = precision_named(key.name("_c_", "_as_")).type;
  signature.c.type = is_fp8(signature.d.type) ? DataType::f16 : signature.d.type;
  const std::string_view a_scales = key.name("_as_", "_bs_");
  const std::string_view b_scales = key.name("_bs_", "_ast_");
  add_scale(signature, Side::a_scale, scale_mode_of(key.number("_ast_"), a_scales));
  add_scale(signature, Side::b_scale, scale_mode_of(key.number("_bst_"), b_scales));
  if (key.flag("_dscale_")) add_scale(signature, Side::d_scale);
  signature.fast_accumulation = key.flag("_fast_");
}

void read_scaling(Key& key, Signature& signature) {
  if (key.is_at("_a_")) {
    read_typed_scaling(key, signature);
  } else if (key.is_at("_rw_") && key.flag("_rw_")) {
    for (const Side::Index side : {Side::a_scale, Side::b_scale})
      add_scale(signature, side, ScaleMode::outer_vector);
  }
  if (!key.accept("_bias_") || key.accept("None")) return;
  signature.c.type = precision_named(key.letters()).type;
  add_bias(signature, signature.c.type);
}

void read_strides(const NamedArguments& logged, Signature& signature) {
  using enum Argument;
  for (const auto& [matrix, argument] : {std::pair{Matrix::a, stride_a},
                                         {Matrix::b, stride_b},
                                         {Matrix::c, stride_c},
                                         {Matrix::d, stride_c}}) {
    if (const auto stride = logged.count(argument)) operand(signature, matrix).stride = *stride;
  }
}

// A key that says nothing more has a bias.
void read_epilogue(Key& key, const NamedArguments& logged, Signature& signature) {
  std::string_view activation = logged.has(Argument::activation) ? logged[Argument::activation] : "none";
  if (key.accept("_act_")) activation = key.name_before({"_bias_"});
  if (!key.accept("_bias_")) {
    add_bias(signature);
  } else if (!key.accept("None")) {
    add_bias(signature, precision_named(key.name_before({"_act_"})).type);
  }
  if (key.accept("_act_")) activation = key.letters();
  add_activation(signature, activation);
}

// The op has a T wherever the params have a C.
bool agree(std::string_view op_letters, std::string_view letters) {
  return std::ranges::equal(to_lower(op_letters), to_lower(letters), [](char in_op, char own) {
    return in_op == own || (in_op == 't' && own == 'c');
  });
}

enum class Operation : std::uint8_t { plain, biased, batched, scaled };
constexpr Spelling<Operation> operation_names[] = {{"GemmTunableOp", Operation::plain},
                                                   {"GemmAndBiasTunableOp", Operation::biased},
                                                   {"GemmStridedBatchedTunableOp", Operation::batched},
                                                   {"ScaledGemmTunableOp", Operation::scaled}};

}  // namespace

Problem pytorch_problem(std::string_view op, std::string_view params, std::string_view kernel,
                        const NamedArguments& logged) {
  const Operation operation = meaning_of(operation_names, take_until(op, '_'), "operation");
  const std::size_t last = op.rfind('_');
  const std::string_view types = op.substr(0, last);

  if (params.find('*') != std::string_view::npos) {
    throw UnsupportedRow(
        "its '*' is a wildcard for any size, and a problem has one: record the sizes in use");
  }
  Key key(params);
  Shape shape;
  const std::string_view letters = key.letters(2);
  shape.m = key.number("_");
  shape.n = key.number("_");
  shape.k = key.number("_");
  if (operation == Operation::batched) shape.batch = key.number("_B_");
  set_transpositions(shape, letters);
  if (last == std::string_view::npos || !agree(op.substr(last + 1), letters)) {
    throw UnusableRow("the op and the params name different transpositions");
  }

  Signature signature = operation == Operation::scaled ? scaled_product(types, shape)
                                                       : framework_call(precision_named(types), shape);
  if (key.accept("_ld")) {
    const bool is_classic = operation == Operation::plain || operation == Operation::batched;
    for (const Matrix matrix : {Matrix::a, Matrix::b})
      set_leading_dimension(signature, matrix, key.number("_"), is_classic);
    const std::int64_t ldc = key.number("_");
    for (const Matrix matrix : {Matrix::c, Matrix::d})
      set_leading_dimension(signature, matrix, ldc, is_classic);
  }
  if (logged.is_nonzero(Argument::beta)) signature.beta = BetaClass::nonzero;
  if (operation == Operation::batched) read_strides(logged, signature);
  if (operation == Operation::biased) read_epilogue(key, logged, signature);
  if (operation == Operation::scaled) read_scaling(key, signature);
  key.expect_end();
  normalise(signature);
  return {.signature = signature, .seed = seed_of(kernel, "Gemm_Cublaslt", "_")};
}

Problem tensorplay_problem(std::string_view op, std::string_view params, std::string_view kernel) {
  if (meaning_of(operation_names, take_until(op, '_'), "operation") != Operation::plain) {
    throw UnusableRow("TensorPlay's params belong to GemmTunableOp alone");
  }
  Key key(params);
  Shape shape;
  if (key.accept("taT")) {
    shape.trans_a = Transpose::transposed;
  } else if (!key.accept("taN")) {
    key.refuse();
  }
  // Its matrices are row-major, so its M and N change places.
  shape.n = key.number("_m");
  shape.m = key.number("_n");
  shape.k = key.number("_k");
  Signature signature = framework_call(precision_named(op), shape);
  if (key.flag("_bias")) add_bias(signature);
  key.number("_dev");
  key.expect_end();
  return {.signature = signature, .seed = seed_of(kernel, "lt", "")};
}

}  // namespace tunable
