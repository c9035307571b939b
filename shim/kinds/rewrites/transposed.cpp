// cuBLAS's fast int8 and TF32 kernels want k to run along the lines of both inputs. An input that lies the
// other way is copied, transposed, into scratch. So are the few columns of a batch that shares its other
// input, which can then be folded.
#include "shim/kinds/rewrites/block.hpp"
#include "shim/kinds/rewrites/recipe_kind.hpp"
#include "shim/plan/parameter_table.hpp"

namespace tunable {
namespace {

enum class Inputs : std::uint8_t { a, b, both };
constexpr std::string_view input_names[] = {"a", "b", "both"};

struct Config {
  std::int64_t inputs;  // An `Inputs`.
};
constexpr auto table = table_of<Config>({{&Config::inputs, {.name = "inputs", .words = input_names}}});

constexpr std::int64_t line_grain = 128;  // Bytes.
constexpr double step_us = 4;             // To launch one.

// Makes `product` read a copy of the input, which `recipe` makes. No product conjugates an input without
// transposing it, so that is left to the copy, and false if it can't.
bool transpose(Matrix input, BlockProduct& product, Recipe& recipe) {
  Transpose& transposition = input == Matrix::a ? product.signature.trans_a : product.signature.trans_b;
  const Storage held = storage(product.signature, input);
  const std::int64_t bytes = held.element_bytes, batches = held.stride == 0 ? 1 : held.batches;
  const std::int64_t pitch = round_up(held.lines * bytes, line_grain),
                     stride = batches > 1 ? pitch * held.width : 0;
  Place& place = place_of(product.places, input);
  const Place copy{Place::staging, recipe.staging};
  const kernels::Transposition kernel{.from_pitch = held.ld * bytes,
                                      .from_stride = held.stride * bytes,
                                      .to_pitch = pitch,
                                      .to_stride = stride,
                                      .width = held.width,
                                      .lines = held.lines,
                                      .batches = batches,
                                      .element_bytes = static_cast<std::int32_t>(bytes),
                                      .conjugates = transposition == Transpose::conjugated};
  if (kernel.conjugates && !kernel.is_narrow()) return false;
  recipe.steps.emplace_back(TransposeStep{place, copy, kernel});
  recipe.staging += round_up(pitch * held.width * batches, workspace_alignment);

  place = copy;
  Operand& layout = operand(product.signature, input);
  layout.ld = pitch / bytes;
  layout.stride = stride / bytes;
  layout.alignment = fast_alignment;
  transposition = transposition == Transpose::none ? Transpose::transposed : Transpose::none;
  return true;
}

bool is_worth_turning(const Signature& signature, Matrix input) {
  constexpr std::int64_t few = 32;
  const Storage held = storage(signature, input),
                other = storage(signature, input == Matrix::a ? Matrix::b : Matrix::a);
  // A contiguous vector folds as it is, unless it is conjugated.
  const bool is_vector =
      held.ld == 1 && (input == Matrix::a ? signature.trans_a : signature.trans_b) != Transpose::conjugated;
  const bool could_fold = !is_vector && signature.batch > 1 && other.stride == 0 && held.width <= few &&
                          other.width * other.lines > few * held.lines;
  return held.along != Dimension::k && (signature.a.type == DataType::i8 || could_fold);
}

// In TF32 it is enough that k runs along the lines of one input, so a copy of the smaller one may do.
bool is_slow_in_tf32(const Signature& signature) {
  constexpr std::int64_t least_side = 128;  // Below that, a copy costs more than the product.
  return is_tf32(signature) && std::min(signature.m, signature.n) >= least_side &&
         storage(signature, Matrix::a).along != Dimension::k &&
         storage(signature, Matrix::b).along != Dimension::k;
}

std::vector<Inputs> inputs_worth_turning(const Signature& signature) {
  if (is_slow_in_tf32(signature)) return {signature.m <= signature.n ? Inputs::a : Inputs::b, Inputs::both};
  const bool turns_a = is_worth_turning(signature, Matrix::a),
             turns_b = is_worth_turning(signature, Matrix::b);
  if (!turns_a && !turns_b) return {};
  return {!turns_b ? Inputs::a : !turns_a ? Inputs::b : Inputs::both};
}

class TransposedKind final : public RecipeKind {
 public:
  constexpr TransposedKind() : RecipeKind({"Transposed", 2, Method::reshaping, table.parameters()}) {}

  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    std::vector<Offer> offers;
    for (const Inputs inputs : inputs_worth_turning(signature)) {
      const Plan::Values values = table.values({static_cast<int>(inputs)});
      if (const std::optional<Recipe> made = recipe(signature, values);
          made && made->staging <= resources.staging)
        offers.push_back({Plan::of(*this, values), step_us * static_cast<double>(made->steps.size())});
    }
    return offers;
  }

 private:
  std::optional<Recipe> draft(const Signature& whole, const Plan::Values& values) const override {
    const auto inputs = static_cast<Inputs>(table.config(values).inputs);
    BlockProduct product = product_in_place(whole, {{0, whole.m}, {0, whole.n}, {0, whole.batch}});
    Recipe made;
    for (const Matrix input : {Matrix::a, Matrix::b}) {
      if (inputs == (input == Matrix::a ? Inputs::b : Inputs::a)) continue;
      if (!transpose(input, product, made)) return std::nullopt;
    }
    made.add_product({product.signature, false}, product.places);
    return made;
  }
};

}  // namespace

const Kind& transposed_plans() {
  static constexpr TransposedKind kind;
  return kind;
}

}  // namespace tunable
