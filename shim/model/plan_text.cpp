#include "shim/model/plan_text.hpp"

#include <array>

#include "shim/model/format.hpp"
#include "shim/model/text.hpp"

namespace tunable {
namespace {

constexpr std::string_view kind_names[] = {"Default", "Algorithm", "Restaged", "Interleaved"};
constexpr std::string_view edge_names[] = {"keep", "pad", "peel"};
constexpr std::int64_t largest_panel = std::int64_t{1} << 40;
constexpr std::int64_t largest_grain = 256;
// cuBLASLt keeps several attributes in 16 bits, and would wrap a larger value into another algorithm.
constexpr std::int64_t largest_attribute = UINT16_MAX;

template <typename Value>
struct RestagingField {
  std::string_view name;
  Value Restaging::*member;
};
constexpr RestagingField<Edge> edges[] = {{"m", &Restaging::m}, {"n", &Restaging::n}, {"k", &Restaging::k}};
constexpr RestagingField<std::int64_t> panels[] = {{"panel_m", &Restaging::panel_m},
                                                   {"panel_n", &Restaging::panel_n},
                                                   {"panel_batch", &Restaging::panel_batch}};

void append(std::string& text, std::string_view name, std::string_view value) {
  text.append(" ").append(name).append("=").append(value);
}

// The "name=value" words of a plan. Each is taken once, and the first mistake is kept.
class Fields {
 public:
  explicit Fields(std::string_view text) {
    for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
      if (count_ == words_.size()) {
        fail("it has too many fields");
        break;
      }
      const std::string_view name = take_until(word, '=');
      words_[count_++] = {name, word, false};
    }
  }

  bool all_taken() const { return first_untaken_ == count_; }

  std::optional<std::string_view> take(std::string_view name) {
    for (std::size_t i = first_untaken_; i < count_; ++i) {
      if (words_[i].taken || !equal_ignoring_case(words_[i].name, name)) continue;
      words_[i].taken = true;
      while (first_untaken_ < count_ && words_[first_untaken_].taken) ++first_untaken_;
      return words_[i].value;
    }
    return std::nullopt;
  }

  std::optional<std::int64_t> take_number(std::string_view name, std::int64_t least, std::int64_t most) {
    const auto text = take(name);
    if (!text) return std::nullopt;
    const auto value = parse_integer(*text);
    if (value && *value >= least && *value <= most) return value;
    fail(format("{} is {}, not a whole number from {} to {}", name, excerpt(*text), least, most));
    return least;
  }

  void fail(std::string why) {
    if (error_.empty()) error_ = std::move(why);
  }

  // A word that nobody took explains more than the field that it left missing.
  std::string finish() const {
    return all_taken() ? error_
                       : format("{} is unknown here or given twice", excerpt(words_[first_untaken_].name));
  }

 private:
  struct Word {
    std::string_view name, value;
    bool taken;
  };
  std::array<Word, 16> words_{};
  std::size_t count_ = 0;
  std::size_t first_untaken_ = 0;
  std::string error_;
};

// All nine are required: a guessed attribute would name an algorithm that was never verified.
Algorithm take_algorithm(Fields& fields) {
  Algorithm algorithm;
  for (const AlgorithmField& field : algorithm_fields) {
    const std::int64_t least = field.member == &Algorithm::splitk ? -largest_attribute : 0;
    const auto value = fields.take_number(field.name, least, largest_attribute);
    if (!value) fields.fail(format("{} is missing", field.name));
    algorithm.*field.member = static_cast<std::int32_t>(value.value_or(0));
  }
  return algorithm;
}

Restaging take_restaging(Fields& fields) {
  Restaging restaging;
  for (const auto& [name, member] : edges) {
    const std::string_view text = fields.take(name).value_or("");
    std::size_t edge = 0;
    while (edge < std::size(edge_names) && !equal_ignoring_case(edge_names[edge], text)) ++edge;
    if (edge == std::size(edge_names)) fields.fail(format("{} must be keep, pad or peel", name));
    restaging.*member = static_cast<Edge>(edge);
  }
  if (restaging.k == Edge::peel) fields.fail("k can't be peeled");
  for (const auto& [name, member] : panels)
    restaging.*member = fields.take_number(name, 0, largest_panel).value_or(0);
  return restaging;
}

std::int32_t take_grain(Fields& fields) {
  const std::int64_t grain = fields.take_number("grain", 1, largest_grain).value_or(0);
  if (grain == 0 || (grain & (grain - 1)) != 0) fields.fail("grain must be a power of two");
  return static_cast<std::int32_t>(grain);
}

}  // namespace

std::string to_text(const Plan& plan) {
  std::string text(kind_names[static_cast<std::size_t>(plan.kind)]);
  if (plan.kind == PlanKind::restaged) {
    for (const auto& [name, member] : edges) {
      append(text, name, edge_names[static_cast<std::size_t>(plan.restaging.*member)]);
    }
    for (const auto& [name, member] : panels) {
      if (plan.restaging.*member != 0) append(text, name, std::to_string(plan.restaging.*member));
    }
  }
  if (plan.kind == PlanKind::interleaved) append(text, "grain", std::to_string(plan.grain));
  if (plan.algorithm && !plan.is_default()) {
    for (const AlgorithmField& field : algorithm_fields) {
      append(text, field.name, std::to_string(*plan.algorithm.*field.member));
    }
  }
  return text;
}

Parsed<Plan> parse_plan(std::string_view text) {
  const std::string_view kind_name = take_word(text);
  std::size_t kind = 0;
  while (kind < std::size(kind_names) && !equal_ignoring_case(kind_names[kind], kind_name)) ++kind;
  if (kind == std::size(kind_names)) {
    return Parsed<Plan>::failure(
        format("{} isn't a kind of plan: Default, Algorithm, Restaged or Interleaved", excerpt(kind_name)));
  }
  Plan plan;
  plan.kind = static_cast<PlanKind>(kind);
  Fields fields(text);
  if (plan.kind == PlanKind::restaged) plan.restaging = take_restaging(fields);
  if (plan.kind == PlanKind::interleaved) plan.grain = take_grain(fields);
  if (plan.kind == PlanKind::algorithm || (plan.is_composite() && !fields.all_taken())) {
    plan.algorithm = take_algorithm(fields);
  }
  if (const std::string error = fields.finish(); !error.empty()) {
    return Parsed<Plan>::failure(format("in the plan, {}", error));
  }
  return {plan, {}};
}

}  // namespace tunable
