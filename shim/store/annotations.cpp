#include "shim/store/annotations.hpp"

#include <algorithm>
#include <stdexcept>

#include "shim/base/format.hpp"
#include "shim/base/text.hpp"
#include "shim/problem/signature_text.hpp"
#include "shim/store/result_row.hpp"
#include "shim/store/results_file.hpp"

namespace tunable {
namespace {

// Unlike LineReader, also gives the lines that are too long to be parsed.
bool next_line(LineReader& reader, std::string_view bytes, std::string_view& text) {
  const std::int64_t start = reader.position().offset;
  Line line;
  if (!reader.next(line)) return false;
  if (line.too_long && reader.is_utf16()) {
    throw std::runtime_error(
        format("{}:{}: the line is too long to be kept, so mend or delete it", reader.name(), line.number));
  }
  text = line.too_long ? bytes.substr(start, bytes.find_first_of("\r\n", start) - start) : line.text;
  return true;
}

// Whether it has a column or a word that writing `row` in its place would lose.
bool says_more(const CsvRecord& record, const std::string& row) {
  if (std::ssize(record.fields) > std::ranges::count(row, ',') + 1) return true;
  // Stored rows may spell the search `auto` as "quick=1,heuristic".
  const std::string known = to_lower(row) + " quick heuristic";
  for (std::string_view field : record.fields) {
    if (parse_cell_decimal(field) || parse_cell_integer(field)) continue;
    for (std::string_view word; !(word = take_word(field)).empty();) {
      if (known.find(to_lower(word.substr(0, word.find('=')))) == std::string::npos) return true;
    }
  }
  return false;
}

struct LineMeaning {
  enum Kind : std::uint8_t { nothing, validator, header_extra, row, other };

  Kind kind = nothing;
  std::string signature, plain_row;  // Of a row. The second only if the line says more than that.
};

LineMeaning meaning_of(std::string_view line, const std::vector<Validator>& ours) {
  CsvReader reader(LineReader::of_text("", line));
  CsvRecord record;
  // What is skipped and is no comment is an empty row, or a spreadsheet's "sep=".
  if (!reader.next(record)) return {line.find('#') == line.npos ? LineMeaning::nothing : LineMeaning::other};
  drop_leading_empty_cells(record);
  if (is_validator(record)) {
    const auto has_its_key = [&](const Validator& one) { return equal_ignoring_case(one.key, record[1]); };
    const bool is_plain = record.fields.size() <= 3 && std::ranges::any_of(ours, has_its_key);
    return {is_plain ? LineMeaning::validator : LineMeaning::header_extra};
  }
  if (is_heading(record)) return {LineMeaning::header_extra};
  const Parsed<Winner> winner = parse_row(record);
  if (!winner.value) return {LineMeaning::other};
  std::string row = row_text(*winner.value);
  if (row == line || !says_more(record, row)) row.clear();
  return {LineMeaning::row, to_text(winner.value->signature), std::move(row)};
}

void move_lines(std::vector<std::string>& from, std::vector<std::string>& to) {
  std::ranges::move(from, std::back_inserter(to));
  from.clear();
}

}  // namespace

void Annotations::add_file(const std::string& name, std::string_view bytes, const Platform& platform) {
  if (header_text(platform).starts_with(bytes)) return;  // Perhaps torn, by a writer that was killed.
  const std::vector<Validator> ours = validators_of(platform);
  Lines above_header, below_header, pending;
  std::map<std::string, Lines> above_rows;
  bool met_a_row = false;
  LineReader reader = LineReader::of_text(name, bytes);
  for (std::string_view line; next_line(reader, bytes, line);) {
    const LineMeaning meaning = meaning_of(line, ours);
    if (meaning.kind == LineMeaning::other) {
      pending.emplace_back(line);
    } else if (meaning.kind == LineMeaning::validator) {
      if (!met_a_row) move_lines(pending, above_header);
    } else if (meaning.kind == LineMeaning::header_extra) {
      if (!met_a_row) move_lines(pending, below_header);
      below_header.emplace_back(line);
    } else if (meaning.kind == LineMeaning::row) {
      met_a_row = true;
      if (!pending.empty()) move_lines(pending, above_rows[meaning.signature]);
      if (!meaning.plain_row.empty())
        by_signature_[meaning.signature].longer.emplace(meaning.plain_row, line);
    }
  }
  above_header_.insert(std::move(above_header));
  below_header_.insert(std::move(below_header));
  at_end_.insert(std::move(pending));
  for (auto& [signature, lines] : above_rows) by_signature_[signature].above.insert(std::move(lines));
}

// A line that several files have in one place is written once, so that merging again adds nothing.
void Annotations::append(const Passages& passages, std::string& text) {
  std::set<std::string_view> written;
  for (const Lines& lines : passages) {
    for (const std::string& line : lines) {
      if (!written.contains(line)) text.append(line).append("\n");
    }
    written.insert(lines.begin(), lines.end());
  }
}

void Annotations::append(Rows rows, const std::vector<std::string>& winners, std::string& text) {
  std::string kept;
  for (const std::string& row : winners) {
    const auto longer = rows.longer.lower_bound({row, ""});
    const bool has_longer = longer != rows.longer.end() && longer->first == row;
    kept.append(has_longer ? longer->second : row).append("\n");
    if (has_longer) rows.longer.erase(longer);
  }
  append(rows.above, text);
  for (const auto& [row, line] : rows.longer) {
    const std::string comment = "# replaced: " + line;
    const auto has_it = [&](const Lines& lines) { return std::ranges::count(lines, comment) > 0; };
    if (std::ranges::none_of(rows.above, has_it)) text.append(comment).append("\n");
  }
  text += kept;
}

std::string Annotations::results_text(const Platform& platform, const std::deque<Winner>& winners) const {
  std::string text;
  append(above_header_, text);
  text += header_text(platform);
  append(below_header_, text);
  std::map<std::string, Rows> unwritten = by_signature_;
  for (auto winner = winners.begin(); winner != winners.end();) {
    const Signature& signature = winner->signature;
    std::vector<std::string> rows;
    for (; winner != winners.end() && winner->signature == signature; ++winner)
      rows.push_back(row_text(*winner));
    auto annotated = unwritten.extract(to_text(signature));
    append(annotated ? std::move(annotated.mapped()) : Rows{}, rows, text);
  }
  for (auto& [signature, rows] : unwritten) append(std::move(rows), {}, text);
  append(at_end_, text);
  return text;
}

}  // namespace tunable
