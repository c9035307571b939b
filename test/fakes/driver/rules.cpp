#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "test/fakes/script.hpp"

namespace tunable::fake {
namespace {

constexpr std::pair<const char*, std::int64_t Facts::*> fact_names[] = {
    {"id", &Facts::id},
    {"tile", &Facts::tile},
    {"stages", &Facts::stages},
    {"cluster", &Facts::cluster},
    {"custom", &Facts::custom},
    {"splitk", &Facts::splitk},
    {"reduction", &Facts::reduction},
    {"swizzle", &Facts::swizzle},
    {"m", &Facts::m},
    {"n", &Facts::n},
    {"k", &Facts::k},
    {"batch", &Facts::batch},
    {"trans_a", &Facts::trans_a},
    {"device", &Facts::device},
    {"major", &Facts::major},
};

constexpr std::pair<const char*, bool Effects::*> fault_names[] = {
    {"quarter", &Effects::quarter},
    {"ignore_alpha", &Effects::ignore_alpha},
    {"overrun", &Effects::overrun},
    {"drop_k", &Effects::drop_k},
    {"write_padding", &Effects::write_padding},
    {"gaussian", &Effects::gaussian},
    {"narrow_inputs", &Effects::narrow_inputs},
    {"hide_nan", &Effects::hide_nan},
    {"full_inputs", &Effects::full_inputs},
    {"odd_last_row", &Effects::odd_last_row},
    {"odd_last_column", &Effects::odd_last_column},
    {"fault_if_huge", &Effects::fault_if_huge},
    {"crash", &Effects::crash},
    {"refuse", &Effects::refuse},
};

bool holds(std::int64_t left, const std::string& comparison, std::int64_t right) {
  if (comparison == "=") return left == right;
  if (comparison == "!=") return left != right;
  if (comparison == "<") return left < right;
  if (comparison == "<=") return left <= right;
  if (comparison == ">") return left > right;
  if (comparison == ">=") return left >= right;
  throw std::invalid_argument("unknown comparison '" + comparison + "'");
}

}  // namespace

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    if (end > start) parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

double parse_number(const std::string& text) {
  double value = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  if (parsed.ec != std::errc{} || parsed.ptr != end) {
    throw std::invalid_argument("'" + text + "' is not a number");
  }
  return value;
}

Rules::Term Rules::parse_term(const std::string& text) {
  if (text == "all") return {&Facts::is_default, ">=", 0};
  if (text == "default") return {&Facts::is_default, "=", 1};
  if (text == "other") return {&Facts::is_default, "=", 0};
  const std::size_t sign = text.find_first_of("=!<>"), number = text.find_last_of("=!<>") + 1;
  for (const auto& [name, fact] : fact_names) {
    if (sign == std::string::npos || text.substr(0, sign) != name) continue;
    Term term{fact, text.substr(sign, number - sign),
              static_cast<std::int64_t>(parse_number(text.substr(number)))};
    holds(0, term.comparison, 0);  // Throws now if it ever would.
    return term;
  }
  throw std::invalid_argument("unknown term '" + text + "'");
}

void Rules::apply(const Effect& effect, Effects& effects) {
  if (effect.name == "time") {
    effects.time *= effect.value;
  } else if (effect.name == "back_to_back") {
    effects.back_to_back *= effect.value;
  } else if (effect.name == "side_by_side") {
    effects.side_by_side *= effect.value;
  } else if (effect.name == "wall_ms") {
    effects.wall_ms += static_cast<int>(effect.value);
  } else if (effect.name == "load_ms") {
    effects.load_ms += static_cast<int>(effect.value);
  } else {
    const auto* fault = std::find_if(std::begin(fault_names), std::end(fault_names),
                                     [&](const auto& row) { return effect.name == row.first; });
    if (fault == std::end(fault_names)) throw std::invalid_argument("unknown effect '" + effect.name + "'");
    effects.*fault->second = effect.value != 0;
  }
}

Rules::Rules(const std::string& text) {
  for (const std::string& rule_text : split(text, ';')) {
    const auto halves = split(rule_text, ':');
    if (halves.size() != 2) throw std::invalid_argument("'" + rule_text + "' is not selector:effects");
    Rule& rule = rules_.emplace_back();
    for (const std::string& term : split(halves[0], '&')) rule.terms.push_back(parse_term(term));
    for (const std::string& effect : split(halves[1], ',')) {
      const std::size_t sign = effect.find('=');
      rule.effects.push_back(
          {effect.substr(0, sign), sign == std::string::npos ? 1 : parse_number(effect.substr(sign + 1))});
      Effects trial;
      apply(rule.effects.back(), trial);  // Throws now if it ever would.
    }
  }
}

Effects Rules::effects_on(const Facts& facts) const {
  Effects effects;
  const auto matches = [&](const Term& term) { return holds(facts.*term.fact, term.comparison, term.value); };
  for (const Rule& rule : rules_) {
    if (!std::all_of(rule.terms.begin(), rule.terms.end(), matches)) continue;
    for (const Effect& effect : rule.effects) apply(effect, effects);
  }
  return effects;
}

}  // namespace tunable::fake
