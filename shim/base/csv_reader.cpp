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
    // A crash can leave a run of zeros before the next append.
    std::string_view text = line.text;
    while (text.starts_with('\0')) text.remove_prefix(1);
    if (is_remark(trim(text))) continue;

    unquoted_.clear();
    unquoted_.reserve(text.size());
    record.delimiter = delimiter_ != 0 ? delimiter_ : delimiter_of(trim(text));
    split(text, unquoted_, record);
    if (!record.problem.empty() || (!record.fields.empty() && !is_remark(record.fields[0]))) return true;
  }
  return false;
}

std::optional<std::int64_t> parse_cell_integer(std::string_view text) {
  const std::size_t mark = text.find_first_of(".,");
  if (mark == std::string_view::npos) return parse_integer(text);
  const std::string_view fraction = text.substr(mark + 1);
  if (fraction.find_first_not_of('0') != std::string_view::npos) return std::nullopt;
  if (fraction.size() == 3 && mark <= 3) return std::nullopt;  // Is "4,000" four, or four thousand?
  return parse_integer(text.substr(0, mark));
}

std::optional<double> parse_cell_decimal(std::string_view text) {
  if (text.find(',') == std::string_view::npos) return parse_decimal(text);
  std::string pointed(text);
  std::ranges::replace(pointed, ',', '.');
  return parse_decimal(pointed);
}

}  // namespace tunable
