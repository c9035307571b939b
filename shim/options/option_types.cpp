#include "shim/options/option_types.hpp"

#include "shim/base/file_pattern.hpp"
#include "shim/base/format.hpp"
#include "shim/base/text.hpp"

namespace tunable::option {
namespace {

constexpr std::string_view false_words[] = {"0", "false", "off", "no"};
constexpr std::string_view true_words[] = {"1", "true", "on", "yes"};
constexpr std::string_view search_names[] = {"heuristic", "auto", "guided", "brute_force"};
constexpr std::string_view numerics_names[] = {"same", "bitwise", "emulate", "invariant"};
constexpr std::string_view require_tuned_names[] = {"0", "warn", "1"};

template <std::size_t count>
std::optional<std::size_t> position(const std::string_view (&words)[count], std::string_view text) {
  std::string word = to_lower(text);
  for (char& c : word) c = c == '-' ? '_' : c;
  for (std::size_t i = 0; i < count; ++i) {
    if (words[i] == word) return i;
  }
  return std::nullopt;
}

}  // namespace

std::string assign_boolean(bool& value, std::string_view text) {
  const bool is_true = position(true_words, text).has_value();
  if (!is_true && !position(false_words, text)) return "isn't 1/0, true/false, on/off or yes/no";
  value = is_true;
  return {};
}

std::string assign_integer(std::int64_t& value, std::string_view text, std::int64_t most) {
  const auto parsed = parse_integer(text);
  if (!parsed || *parsed < 0 || *parsed > most) return format("isn't a whole number from 0 to {}", most);
  value = *parsed;
  return {};
}

std::string assign_either(std::int64_t& value, std::string_view text, std::int64_t one, std::int64_t other) {
  const auto parsed = parse_integer(text);
  if (!parsed || (*parsed != one && *parsed != other)) return format("isn't {} or {}", one, other);
  value = *parsed;
  return {};
}

std::string assign_size(std::int64_t& value, std::string_view text) {
  // Far beyond any device, and small enough that sums of sizes can't overflow.
  constexpr std::int64_t largest = gib * mib;
  const auto parsed = parse_size(text);
  if (!parsed || *parsed > largest) return "isn't a size such as 1048576, 512KiB, 64MiB or 1.5GiB";
  value = *parsed;
  return {};
}

std::string assign_fraction(double& value, std::string_view text) {
  const bool is_percent = text.ends_with('%');
  const auto parsed = parse_decimal(trim(text.substr(0, text.size() - (is_percent ? 1 : 0))));
  const double fraction = parsed.value_or(-1) / (is_percent ? 100 : 1);
  if (fraction < 0 || fraction > 1) return "isn't a fraction from 0 to 1, such as 0.02 or 2%";
  value = fraction;
  return {};
}

std::string assign(std::string& value, std::string_view text) {
  if (starts_at_home(text) && home_folder().empty()) return "starts with ~, but HOME isn't set";
  value = text;
  return {};
}

std::string assign(std::vector<std::string>& value, std::string_view text) {
  value.clear();
  while (!text.empty()) {
    if (const std::string_view path = take_until(text, ':'); !path.empty()) value.emplace_back(path);
  }
  return {};
}

std::string assign(Search& value, std::string_view text) {
  const auto index = position(search_names, text);
  if (!index) return "isn't heuristic, auto, guided or brute_force";
  value = static_cast<Search>(*index);
  return {};
}

std::string assign(std::optional<Numerics>& value, std::string_view text) {
  const auto index = position(numerics_names, text);
  if (!index) return "isn't same, bitwise, emulate or invariant";
  value = static_cast<Numerics>(*index);
  return {};
}

std::string assign(RequireTuned& value, std::string_view text) {
  bool fails = false;
  const bool warns = equal_ignoring_case(text, "warn");
  if (!warns && !assign_boolean(fails, text).empty()) return "isn't 0, warn or 1";
  value = warns ? RequireTuned::warn : fails ? RequireTuned::fail : RequireTuned::no;
  return {};
}

std::string assign(DenyList& value, std::string_view text) {
  auto parsed = DenyList::parse(text);
  if (!parsed.value) return format("isn't a list of rules ({})", parsed.error);
  value = std::move(*parsed.value);
  return {};
}

std::string show(bool value) { return value ? "1" : "0"; }
std::string show(std::int64_t value) { return std::to_string(value); }
std::string show(double value) { return format("{}", value); }
std::string show(const std::string& value) { return value; }
std::string show(Search value) { return std::string(search_names[static_cast<std::size_t>(value)]); }
std::string show(const DenyList& value) { return value.text(); }
std::string show_size(std::int64_t value) { return size_text(value); }

std::string show(const std::vector<std::string>& value) {
  std::string text;
  for (const std::string& path : value) text.append(text.empty() ? "" : ":").append(path);
  return text;
}

std::string show(std::optional<Numerics> value) {
  return std::string(numerics_names[static_cast<std::size_t>(value.value_or(Numerics::same))]);
}

std::string show(RequireTuned value) {
  return std::string(require_tuned_names[static_cast<std::size_t>(value)]);
}

}  // namespace tunable::option
