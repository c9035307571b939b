#include "tools/formats/tunableop_rows.hpp"

#include <algorithm>
#include <charconv>

#include "shim/model/geometry.hpp"
#include "shim/model/plan_text.hpp"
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
void set_leading_dimension(Signature& signature, Matrix matrix, std::int64_t ld) {
  const Storage held = storage(signature, matrix);
  Operand& layout = operand(signature, matrix);
  layout.ld = checked_size(ld);
  if (signature.batch == 1) return;
  layout.stride = ld % (held.width * held.batches) == 0 ? held.width : ld * held.lines;
}

void read_scaling(Key& key, Signature& signature) {
  if (key.flag("_rw_")) {
    for (const Side::Index side : {Side::a_scale, Side::b_scale}) {
      signature.scale_mode[side] = ScaleMode::outer_vector;
      signature.side_alignment[side] = fast_alignment;
    }
  }
  if (!key.accept("_bias_") || key.accept("None")) return;
  signature.c.type = precision_named(key.letters()).type;
  add_bias(signature, signature.c.type);
}

enum class Operation : std::uint8_t { plain, biased, batched, scaled };
constexpr Spelling<Operation> operation_names[] = {{"GemmTunableOp", Operation::plain},
                                                   {"GemmAndBiasTunableOp", Operation::biased},
                                                   {"GemmStridedBatchedTunableOp", Operation::batched},
                                                   {"ScaledGemmTunableOp", Operation::scaled}};

}  // namespace

Problem pytorch_problem(std::string_view op, std::string_view params, std::string_view kernel) {
  const Operation operation = meaning_of(operation_names, take_until(op, '_'), "operation");
  const std::size_t last = op.rfind('_');
  const std::string_view types = op.substr(0, last);

  Key key(params);
  Shape shape;
  const std::string_view letters = key.letters(2);
  shape.m = key.number("_");
  shape.n = key.number("_");
  shape.k = key.number("_");
  if (operation == Operation::batched) shape.batch = key.number("_B_");
  set_transpositions(shape, letters);
  if (last == std::string_view::npos || !equal_ignoring_case(op.substr(last + 1), letters)) {
    throw UnusableRow("the op and the params name different transpositions");
  }

  Signature signature = operation == Operation::scaled ? scaled_product(types, shape)
                                                       : framework_call(precision_named(types), shape);
  if (key.accept("_ld")) {
    for (const Matrix matrix : {Matrix::a, Matrix::b})
      set_leading_dimension(signature, matrix, key.number("_"));
    const std::int64_t ldc = key.number("_");
    for (const Matrix matrix : {Matrix::c, Matrix::d}) set_leading_dimension(signature, matrix, ldc);
  }
  if (operation == Operation::biased) add_bias(signature);
  if (operation == Operation::scaled && Key(key).accept("_rw_")) read_scaling(key, signature);
  key.expect_end();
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
