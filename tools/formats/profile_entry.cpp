#include "tools/formats/profile_entry.hpp"

#include <algorithm>

#include "shim/base/format.hpp"
#include "shim/base/text.hpp"

namespace tunable {
namespace {

// Up to the next comma outside brackets, as a complex number or a list has some inside.
std::string_view take_pair(std::string_view& text) {
  int depth = 0;
  std::size_t end = 0;
  for (; end < text.size() && (text[end] != ',' || depth > 0); ++end) {
    if (text[end] == '(' || text[end] == '[') ++depth;
    if (text[end] == ')' || text[end] == ']') --depth;
  }
  const std::string_view pair = text.substr(0, end);
  // It would swallow the pairs after it.
  if (depth > 0) throw UnusableRow(format("a bracket in {} is never closed", excerpt(trim(pair))));
  text.remove_prefix(std::min(end + 1, text.size()));
  return pair;
}

}  // namespace

std::string_view unquoted(std::string_view text) {
  text = trim(text);
  const bool is_quoted = text.size() > 1 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0];
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

void set_argument(NamedArguments& arguments, std::string_view name, std::string_view value, Tally& tally) {
  const std::optional<Argument> argument = argument_named(name);
  if (!argument) return tally.note(format("the argument {} is ignored", excerpt(name)));
  value = unquoted(value);
  if (argument != Argument::irrelevant && arguments.has(*argument) && arguments[*argument] != value)
    throw UnusableRow(format("{} is given twice", name_of(*argument)));
  arguments[*argument] = value;
}

NamedArguments read_profile_entry(std::string_view text, Tally& tally) {
  const std::size_t end = text.find('}');
  if (end == std::string_view::npos) throw UnusableRow("the entry is cut short");
  text = text.substr(0, end);
  NamedArguments arguments;
  while (!trim(text).empty()) {
    std::string_view pair = take_pair(text);
    const std::string_view name = unquoted(take_until(pair, ':'));
    set_argument(arguments, name, pair, tally);
  }
  return arguments;
}

}  // namespace tunable
