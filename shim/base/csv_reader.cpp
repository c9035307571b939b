#include "shim/base/csv_reader.hpp"

#include <algorithm>

#include "shim/base/format.hpp"
#include "shim/base/text.hpp"

namespace tunable {
namespace {

// The one that occurs most outside quotes. Commas lose a tie to semicolons, since they may be decimal.
char delimiter_of(std::string_view line) {
  int commas = 0, semicolons = 0, tabs = 0, bars = 0;
  bool quoted = false;
  for (const char c : line) {
    quoted ^= c == '"';
    if (quoted) continue;
    commas += c == ',';
    semicolons += c == ';';
    tabs += c == '\t';
    bars += c == '|';
  }
  const int most = std::max({commas, semicolons, tabs, bars});
  return most == 0 ? ',' : most == semicolons ? ';' : most == commas ? ',' : most == tabs ? '\t' : '|';
}

// Takes a quoted field off `line`, which starts at its quote, and appends its content to `unquoted`.
bool take_quoted(std::string_view& line, std::string& unquoted) {
  for (std::size_t i = 1; i < line.size(); ++i) {
    if (line[i] == '"' && (++i == line.size() || line[i] != '"')) {
      line.remove_prefix(i);
      return true;
    }
    unquoted += line[i];
  }
  return false;
}

// `unquoted` must have room for the line, so that the fields in it don't move.
void split(std::string_view line, std::string& unquoted, CsvRecord& record) {
  record.fields.clear();
  while (!line.empty()) {
    std::string_view rest = line;
    std::string_view field = trim(take_until(rest, record.delimiter));
    if (field.starts_with('"')) {
      rest = line.substr(field.data() - line.data());
      const std::size_t start = unquoted.size();
      const bool closed = take_quoted(rest, unquoted);
      if (!closed || !trim(take_until(rest, record.delimiter)).empty()) {
        record.problem = format("column {} has {}", record.fields.size() + 1,
                                closed ? "text after its closing quote" : "a quote that is never closed");
        record.fields.clear();
        return;
      }
      field = trim(std::string_view(unquoted).substr(start));
    }
    record.fields.push_back(field);
    line = rest;
  }
  while (!record.fields.empty() && record.fields.back().empty()) record.fields.pop_back();
}

// What a spreadsheet saves for a failed formula, in any language: #REF!, #NAME?, #N/A, #NV.
bool starts_with_error_value(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of(",;|\t "));
  return word.size() > 2 && word == to_upper(word) &&
         (word.ends_with('!') || word.ends_with('?') || word.starts_with("#N/") || word == "#NV");
}

bool is_remark(std::string_view text) {
  return (text.starts_with('#') && !starts_with_error_value(text)) ||
         (text.size() <= 5 && equal_ignoring_case(text.substr(0, 4), "sep="));
}

bool is_digits(std::string_view text) {
  return text.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace

std::string to_text(const std::string& path, const LineProblem& problem) {
  return format("{}:{}: {}", path, problem.line, problem.cause);
}

bool CsvReader::next(CsvRecord& record) {
  for (Line line; lines_.next(line);) {
    record.line = line.number;
    record.terminated = line.terminated;
    record.fields.clear();
    record.problem.clear();
    if (line.too_long) {
      record.problem = format("the line is longer than the limit of {}", size_text(longest_line));
      return true;
    }
    // A crash can leave a run of zeros before the next append, and DOS ends files with Ctrl-Z.
    std::string_view text = line.text;
    while (text.starts_with('\0') || text.starts_with('\x1A')) text.remove_prefix(1);
    if (is_remark(trim(text))) continue;

    unquoted_.clear();
    unquoted_.reserve(2 * text.size());
    record.delimiter = delimiter_ != 0 ? delimiter_ : delimiter_of(trim(text));
    split(text, unquoted_, record);
    // A spreadsheet that expected another delimiter keeps the whole row in one quoted cell.
    if (record.fields.size() == 1 && !unquoted_.empty()) {
      const std::string_view cell = record.fields[0];
      if (delimiter_ == 0) record.delimiter = delimiter_of(cell);
      split(cell, unquoted_, record);
    }
    if (!record.problem.empty() || (!record.fields.empty() && !is_remark(record.fields[0]))) return true;
  }
  return false;
}

std::optional<std::int64_t> parse_cell_integer(std::string_view text) {
  if (const auto plain = parse_integer(text)) return plain;
  const std::size_t first = text.find_first_not_of("0123456789");
  if (first == 0 || first == std::string_view::npos) return std::nullopt;
  std::string digits(text.substr(0, first));
  std::string_view rest = text.substr(first);
  if (rest == ".000" && first <= 3) return std::nullopt;  // One, or a thousand?

  const std::string_view mark = rest.substr(0, rest.find_first_of("0123456789"));
  const bool may_group = first <= 3 && digits[0] != '0' &&
                         (trim(mark).empty() || mark == "," || mark == "." || mark == "'" || mark == "_" ||
                          mark == "\xE2\x80\x99");
  bool grouped = false;
  while (may_group && rest.starts_with(mark) && rest.size() >= mark.size() + 3 &&
         is_digits(rest.substr(mark.size(), 3))) {
    if (rest.size() > mark.size() + 3 && is_digits(rest.substr(mark.size() + 3, 1))) break;
    digits += rest.substr(mark.size(), 3);
    rest.remove_prefix(mark.size() + 3);
    grouped = true;
  }
  const bool zero_fraction = rest.size() > 1 && (rest[0] == '.' || rest[0] == ',') &&
                             !(grouped && rest.starts_with(mark)) &&
                             rest.find_first_not_of('0', 1) == std::string_view::npos;
  return rest.empty() || zero_fraction ? parse_integer(digits) : std::nullopt;
}

std::optional<double> parse_cell_decimal(std::string_view text) {
  if (const auto plain = parse_decimal(text)) return plain;
  // With both marks, the last is the decimal one.
  const std::size_t last = text.find_last_of(",.");
  if (last == std::string_view::npos) return std::nullopt;
  const auto whole = parse_cell_integer(text.substr(0, last));
  if (!whole || text.starts_with('-') || text.find(text[last]) != last) return std::nullopt;
  return parse_decimal(format("{}.{}", *whole, text.substr(last + 1)));
}

}  // namespace tunable
