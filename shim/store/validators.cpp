#include "shim/store/validators.hpp"

#include <algorithm>
#include <array>

#include "shim/base/csv_reader.hpp"
#include "shim/base/format.hpp"
#include "shim/base/text.hpp"

namespace tunable {
namespace {

enum Key : std::uint8_t { format_number, gpu, capability, multiprocessors, cublas_lt, key_count };
constexpr std::string_view key_names[] = {format_key, "GPU", "COMPUTE_CAPABILITY", "SM_COUNT",
                                          "CUBLASLT_VERSION"};

std::string capability_text(std::int64_t tenths) { return format("{}.{}", tenths / 10, tenths % 10); }

std::string cell_text(const std::string& value) {
  if (value.find_first_of(",;|\t\"") == std::string::npos) return value;
  std::string quoted = "\"";
  for (const char c : value) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

// Spreadsheets turn the capability 9.0 into 9 or 9,0.
std::optional<std::int64_t> number_of(Key key, std::string_view text) {
  if (key != capability) {
    const auto number = parse_cell_integer(text);
    return number && *number >= 0 && *number <= INT32_MAX ? number : std::nullopt;
  }
  const double version = parse_cell_decimal(text).value_or(-1);
  if (version < 0 || version > 1000) return std::nullopt;
  const auto hundredths = static_cast<std::int64_t>(version * 1000 + 1) / 10;
  return hundredths % 10 == 0 ? std::optional(hundredths / 10) : std::nullopt;
}

}  // namespace

std::vector<Validator> validators_of(const Platform& platform) {
  const std::string values[] = {std::to_string(format_version), platform.gpu,
                                capability_text(platform.capability),
                                std::to_string(platform.multiprocessors), std::to_string(platform.cublas_lt)};
  std::vector<Validator> validators;
  validators.reserve(key_count);
  for (std::size_t key = 0; key < key_count; ++key)
    validators.push_back({std::string(key_names[key]), values[key]});
  return validators;
}

std::string validators_text(const Platform& platform) {
  std::string text;
  for (const auto& [key, value] : validators_of(platform))
    text += format("Validator,{},{}\n", key, cell_text(value));
  return text;
}

std::string kinds_line() { return format("Validator,{},{}\n", format_key, format_with_kinds); }

std::string header_text(const Platform& platform) { return validators_text(platform) + kinds_line(); }

bool is_kinds_line(const Validator& validator) {
  return equal_ignoring_case(validator.key, format_key) &&
         equal_ignoring_case(validator.value, format_with_kinds);
}

Parsed<Platform> platform_of(const std::vector<Validator>& validators) {
  using Result = Parsed<Platform>;
  std::array<std::int64_t, key_count> numbers{};
  std::string name;
  for (std::uint8_t index = 0; index < key_count; ++index) {
    const auto key = static_cast<Key>(index);
    const Validator* first = nullptr;
    for (const Validator& validator : validators) {
      if (!equal_ignoring_case(validator.key, key_names[key])) continue;
      const std::optional<std::int64_t> number = key == gpu                 ? 0
                                                 : is_kinds_line(validator) ? format_version
                                                                            : number_of(key, validator.value);
      if (!number) {
        return Result::failure(
            format("its {} is {}, not a number", key_names[key], excerpt(validator.value)));
      }
      if (key == format_number && *number != format_version)
        return Result::failure(
            format("{} is {} in the file but {} here", format_key, *number, format_version));
      if (first != nullptr && (key == gpu ? validator.value != first->value : *number != numbers[key])) {
        return Result::failure(format("it mixes platforms: {} is both {} and {}", key_names[key],
                                      excerpt(first->value), excerpt(validator.value)));
      }
      first = &validator;
      numbers[key] = *number;
    }
    if (first == nullptr) {
      return Result::failure(format("it has no {} validator{}", key_names[key],
                                    key == format_number ? ", so it isn't a tunableshim results file" : ""));
    }
    if (key == gpu) name = first->value;
  }
  return {Platform{name, static_cast<int>(numbers[capability]), static_cast<int>(numbers[multiprocessors]),
                   numbers[cublas_lt]},
          {}};
}

std::string difference(const Platform& file, const Platform& here, std::string_view where) {
  const std::vector<Validator> theirs = validators_of(file), ours = validators_of(here);
  std::string text;
  for (std::size_t key = 0; key < key_count; ++key) {
    if (trim(theirs[key].value) == trim(ours[key].value)) continue;
    const auto shown = [&](const std::string& value) { return key == gpu ? excerpt(value) : value; };
    text += format("{}{} is {} in the file but {} {}", text.empty() ? "" : ", and ", key_names[key],
                   shown(theirs[key].value), shown(ours[key].value), where);
  }
  return text;
}

std::string platform_tag(const Platform& platform) {
  constexpr std::size_t longest_name = 64;
  std::string tag;
  for (const char c : to_lower(platform.gpu.substr(0, longest_name)) + ' ') {
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) {
      tag += c;
    } else if (!tag.empty() && tag.back() != '-') {
      tag += '-';
    }
  }
  return format("{}cc{}-sm{}-lt{}", tag, platform.capability, platform.multiprocessors, platform.cublas_lt);
}

}  // namespace tunable
