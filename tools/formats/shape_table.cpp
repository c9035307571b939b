// Tables with a product in each row: ours, serving engines', and those that BLAS benchmarks print. People
// type and edit these, so a malformed row stops the import: it is theirs to mend, and a suite that lacks
// a row would mislead.
#include <algorithm>

#include "tools/formats/named_call.hpp"
#include "tools/formats/spelling.hpp"

namespace tunable {
namespace {

using enum Argument;

enum class Dialect : std::uint8_t {
  own,        // With an op.
  benchmark,  // With a column for each transposition, and perhaps other output between the rows.
  linear,     // With neither, and row-major.
};

// hipblaslt-bench numbers its headers: "[0]:transA".
std::optional<Argument> column_named(std::string_view heading) {
  if (heading.starts_with('[')) {
    take_until(heading, ']');
    if (heading.starts_with(':')) heading.remove_prefix(1);
  }
  return argument_named(heading);
}

// Each counts once, since a row may have N for both its transpositions.
std::ptrdiff_t sizes_named(const CsvRecord& record) {
  return std::ranges::count_if(std::array{m, n, k}, [&](Argument size) {
    return std::ranges::any_of(record.fields, [&](std::string_view field) {
      return !field.starts_with('-') && column_named(field) == size;
    });
  });
}

// The lines that Markdown and printed tables draw between and around the rows.
bool is_rule(const CsvRecord& record) {
  return record.problem.empty() && std::ranges::all_of(record.fields, [](std::string_view field) {
           return field.find_first_not_of("-=+:` ") == std::string_view::npos;
         });
}

// The rows of a table with delimiters, or of one that is lined up with spaces, as DeepBench's is.
class Rows {
 public:
  Rows(LineReader lines, bool is_spaced) : reader_(std::move(lines)), is_spaced_(is_spaced) {}

  bool next(CsvRecord& record) {
    do {
      if (!reader_.next(record)) return false;
    } while (is_rule(record));
    if (!is_spaced_ || record.fields.size() != 1) return true;
    std::string_view text = record.fields[0];
    record.fields.clear();
    for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
      const bool is_unit = word.starts_with('(') && word.ends_with(')');  // "time (usec)"
      if (!is_unit) record.fields.push_back(word);
    }
    return true;
  }

  // With delimiters two of the sizes are enough, so that a header without the third is told what it lacks.
  bool is_header(const CsvRecord& record) const { return sizes_named(record) >= (is_spaced_ ? 3 : 2); }
  void keep_delimiter(char delimiter) { reader_.keep_delimiter(delimiter); }

 private:
  CsvReader reader_;
  bool is_spaced_;
};

bool has_header(const Input& input, bool is_spaced) {
  Rows rows(input.head_lines(), is_spaced);
  for (CsvRecord record; rows.next(record);) {
    if (rows.is_header(record)) return true;
  }
  return false;
}

class Header {
 public:
  Header(const CsvRecord& record, Tally& tally) {
    for (const std::string_view heading : record.fields) {
      const std::optional<Argument> column = column_named(heading);
      if (column && column != irrelevant && has(*column)) {
        throw UnusableRow(format("the header has the column '{}' twice", name_of(*column)));
      }
      columns_.push_back(column);
    }
    dialect_ = has(op) ? Dialect::own : has(trans_a) || has(trans_b) ? Dialect::benchmark : Dialect::linear;
    for (std::size_t place = 0; place < columns_.size(); ++place) {
      if (columns_[place] == function && dialect_ != Dialect::benchmark) columns_[place].reset();
      if (columns_[place] == weight_type && dialect_ != Dialect::linear) columns_[place] = a_type;
      if (columns_[place] == d_type && dialect_ == Dialect::own && !has_input_type()) columns_[place] = type;
      if (!columns_[place] && !record[place].empty())
        tally.note(format("the column {} is ignored", excerpt(record[place])));
    }
    check_columns(tally.assumptions());
    if (dialect_ != Dialect::linear) return;
    refuse_signs_of_a_layout(record);
    tally.note(
        "without op, or transA and transB, the sizes are read as a linear layer's, row-major: M is tokens "
        "and "
        "N output features, which gives TN with m = N and n = M");
  }

  Dialect dialect() const { return dialect_; }

  NamedArguments arguments(const CsvRecord& record) const {
    NamedArguments cells;
    for (std::size_t place = 0; place < columns_.size(); ++place) {
      if (columns_[place]) cells[*columns_[place]] = record[place];
    }
    return cells;
  }

  bool is_other_output(const CsvRecord& record) const {
    if (dialect_ != Dialect::benchmark || !record.problem.empty()) return false;
    const NamedArguments cells = arguments(record);
    const auto is_size = [&](Argument size) { return parse_whole_number(cells[size]) > 0; };
    const bool has_transpositions =
        parse_transposition(cells[trans_a]) && parse_transposition(cells[trans_b]);
    return !has_transpositions && std::ranges::count_if(std::array{m, n, k}, is_size) < 2;
  }

  // Spaces can't show an empty cell, so a row of such a table must be full.
  Problem problem(const CsvRecord& record, bool is_spaced, const Assumptions& assumptions) const {
    if (!record.problem.empty()) throw UnusableRow(record.problem);
    const std::size_t fields = record.fields.size();
    if (fields == 1) throw UnusableRow(format("the row is a single cell, {}", excerpt(record[0])));
    if (fields > columns_.size() || (is_spaced && fields < columns_.size())) {
      throw UnusableRow(format("the row has {} fields but the header has {}", fields, columns_.size()));
    }
    return dialect_ == Dialect::linear ? linear_problem(arguments(record), assumptions)
                                       : blas_problem(arguments(record), assumptions);
  }

 private:
  bool has(Argument column) const { return std::ranges::find(columns_, column) != columns_.end(); }
  bool has_any(std::initializer_list<Argument> wanted) const {
    return std::ranges::any_of(wanted, [&](Argument column) { return has(column); });
  }

  bool has_input_type() const { return has_any({type, precision, input_type, weight_type, a_type, b_type}); }

  void check_columns(const Assumptions& assumptions) const {
    for (const Argument column : {m, n, k, trans_a, trans_b}) {
      const bool is_needed = column <= k || dialect_ == Dialect::benchmark;
      if (is_needed && !has(column))
        throw UnusableRow(format("the header has no column '{}'", name_of(column)));
    }
    if (assumptions.type.empty() && !has_input_type() && !has_any({c_type, d_type, function})) {
      throw UnusableRow("the header has no column 'type'; add one, or give the type as in --type bf16");
    }
  }

  // To take such a table for linear layers would be a guess against what it says.
  void refuse_signs_of_a_layout(const CsvRecord& record) const {
    for (std::size_t place = 0; place < columns_.size(); ++place) {
      const std::string heading = to_lower(record[place]);
      const bool is_sign = columns_[place] ? columns_[place] >= lda && columns_[place] <= stride_d
                                           : heading.find("trans") != std::string::npos ||
                                                 heading.find("layout") != std::string::npos;
      if (is_sign) {
        throw UnusableRow(format("the header has {} but no column 'op', nor 'transA' and 'transB'",
                                 excerpt(record[place])));
      }
    }
  }

  std::vector<std::optional<Argument>> columns_;
  Dialect dialect_ = Dialect::own;
};

bool recognises(const Input& input) { return has_header(input, false) || has_header(input, true); }

void read(Input& input, Tally& tally) {
  const bool is_spaced = !has_header(input, false);
  Rows rows(input.lines(), is_spaced);
  std::optional<Header> header;
  std::int64_t other_lines = 0, first_other_line = 0;
  for (CsvRecord record; rows.next(record);) {
    try {
      if (rows.is_header(record)) {  // Again, where tables were joined.
        header.emplace(record, tally);
        rows.keep_delimiter(record.delimiter);
      } else if (header && !header->is_other_output(record)) {
        tally.take(header->problem(record, is_spaced, tally.assumptions()));
      } else if (other_lines++ == 0) {
        first_other_line = record.line;
      }
    } catch (const UnsupportedRow& unsupported) {
      // Another tool's table may rightly hold what only that tool runs.
      if (header->dialect() == Dialect::own) tally.refuse(record.line, unsupported.what());
      tally.skip(record.line, unsupported.what());
    } catch (const UnusableRow& unusable) {
      tally.refuse(record.line, unusable.what());
    }
  }
  if (other_lines == 1)
    tally.note(format("line {} is no row of the table, and is ignored", first_other_line));
  if (other_lines > 1) {
    tally.note(format("{} lines from line {} on are no rows of the table, and are ignored", other_lines,
                      first_other_line));
  }
  if (tally.reading().rows == 0 && tally.reading().skipped.empty()) tally.refuse(0, "the table has no rows");
}

}  // namespace

const Importer table_importer{"table of shapes", recognises, read};

}  // namespace tunable
