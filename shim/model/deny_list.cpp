#include "shim/model/deny_list.hpp"

#include <algorithm>

#include "shim/model/format.hpp"
#include "shim/model/text.hpp"

namespace tunable {
namespace {

struct Comparison {
  std::string_view symbol;
  bool if_less, if_equal, if_greater;
};

// Longer symbols come before those that they start with.
constexpr Comparison comparisons[] = {
    {"!=", true, false, true},  {"<=", true, true, false}, {">=", false, true, true},
    {"==", false, true, false}, {"=", false, true, false}, {"<", true, false, false},
    {">", false, false, true},
};

}  // namespace

Parsed<DenyList> DenyList::parse(std::string_view text) {
  DenyList list;
  while (!text.empty()) {
    std::string_view rule = trim(take_until(text, ','));
    if (rule.empty()) continue;
    if (rule.ends_with('&')) return Parsed<DenyList>::failure(format("{} ends in '&'", excerpt(rule)));
    auto& conditions = list.rules_.emplace_back();
    while (!rule.empty()) {
      const std::string_view condition = trim(take_until(rule, '&'));
      const std::size_t split = std::min(condition.find_first_of("!<=>"), condition.size());
      const std::string_view name = trim(condition.substr(0, split));
      const std::string_view rest = condition.substr(split);
      const auto* field = std::ranges::find_if(
          algorithm_fields, [&](const AlgorithmField& row) { return equal_ignoring_case(row.name, name); });
      if (field == std::end(algorithm_fields)) {
        std::string names;
        for (const AlgorithmField& row : algorithm_fields) names += format(" {}", row.name);
        return Parsed<DenyList>::failure(format("{} isn't one of:{}", excerpt(name), names));
      }
      const auto* comparison = std::ranges::find_if(
          comparisons, [&](const Comparison& row) { return rest.starts_with(row.symbol); });
      const auto value = comparison == std::end(comparisons)
                             ? std::nullopt
                             : parse_integer(trim(rest.substr(comparison->symbol.size())));
      if (!value || *value < INT32_MIN || *value > INT32_MAX) {
        return Parsed<DenyList>::failure(format("{} isn't a condition such as splitk>1", excerpt(condition)));
      }
      // One spelling, so that equal lists have equal digests.
      if (!list.text_.empty()) list.text_ += conditions.empty() ? ',' : '&';
      list.text_ +=
          format("{}{}{}", field->name, comparison->symbol == "==" ? "=" : comparison->symbol, *value);
      conditions.push_back({field->member, comparison->if_less, comparison->if_equal, comparison->if_greater,
                            static_cast<std::int32_t>(*value)});
    }
  }
  return {std::move(list), {}};
}

bool DenyList::denies(const Algorithm& algorithm) const {
  const auto holds = [&](const Condition& condition) {
    const std::int32_t value = algorithm.*condition.member;
    if (value == condition.value) return condition.if_equal;
    return value < condition.value ? condition.if_less : condition.if_greater;
  };
  return std::ranges::any_of(rules_, [&](const auto& rule) { return std::ranges::all_of(rule, holds); });
}

}  // namespace tunable
