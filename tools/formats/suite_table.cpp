// Tables of name,type,op,m,n,k,batch,bias. People type these, so a bad row stops the import: it is
// theirs to mend, and a suite that lacks a row would mislead.
#include <array>
#include <utility>

#include "tools/formats/framework_call.hpp"
#include "tools/formats/spelling.hpp"

namespace tunable {
namespace {

enum class Column : std::uint8_t { type, op, m, n, k, name, batch, bias };
constexpr std::size_t column_count = 8;
constexpr std::size_t required_columns = 5;

// Each column's own name comes first, in the order of the enum.
constexpr Spelling<Column> headings[] = {
    {"type", Column::type},
    {"op", Column::op},
    {"m", Column::m},
    {"n", Column::n},
    {"k", Column::k},
    {"name", Column::name},
    {"batch", Column::batch},
    {"bias", Column::bias},
    {"dtype", Column::type},
    {"datatype", Column::type},
    {"trans", Column::op},
    {"batchcount", Column::batch},
    {"batchsize", Column::batch},
    {"hasbias", Column::bias},
};

constexpr Spelling<bool> booleans[] = {{"", false},   {"true", true}, {"false", false},
                                       {"yes", true}, {"no", false},  {"y", true},
                                       {"n", false},  {"on", true},   {"off", false}};

std::string_view heading_of(Column column) { return headings[static_cast<std::size_t>(column)].word; }

std::optional<Column> column_named(std::string_view heading) {
  std::string letters(heading);
  std::erase_if(letters, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return find_spelling(headings, letters);
}

// Two of the sizes are enough, so that a header without the third is told what it lacks.
bool is_header(const CsvRecord& record) {
  int sizes = 0;
  for (const std::string_view field : record.fields) {
    const std::optional<Column> column = column_named(field);
    if (column == Column::m || column == Column::n || column == Column::k) ++sizes;
  }
  return sizes >= 2;
}

// 0 if it is none. An exponent will do where every digit is shown: 5.0257E+04, but not 5.03E+04.
std::int64_t whole_number(std::string_view text) {
  if (const std::optional<std::int64_t> number = parse_cell_integer(text)) return *number;
  const std::size_t mark = text.find_first_of("Ee");
  if (mark == std::string_view::npos) return 0;
  std::string digits(text.substr(0, mark));
  if (digits.size() > 1 && (digits[1] == '.' || digits[1] == ',')) {
    digits.erase(1, 1);
  } else if (digits.size() != 1) {
    return 0;
  }
  const std::int64_t exponent = parse_integer(text.substr(mark + 1)).value_or(-1);
  if (exponent < 0 || exponent >= std::ssize(digits)) return 0;
  if (digits.find_first_not_of('0', exponent + 1) != std::string::npos) return 0;
  return parse_integer(digits.substr(0, exponent + 1)).value_or(0);
}

class Header {
 public:
  Header(const CsvRecord& record, Reading& reading) : width_(record.fields.size()) {
    for (std::size_t place = 0; place < width_; ++place) {
      const std::optional<Column> column = column_named(record[place]);
      if (!column) {
        if (!record[place].empty())
          reading.notes.push_back(format("the column {} is ignored", excerpt(record[place])));
      } else if (std::exchange(places_[static_cast<std::size_t>(*column)], place)) {
        throw UnusableRow(format("the header has the column '{}' twice", heading_of(*column)));
      }
    }
    for (std::size_t column = 0; column < required_columns; ++column) {
      if (!places_[column]) throw UnusableRow(format("the header has no column '{}'", headings[column].word));
    }
  }

  Problem problem(const CsvRecord& record) const {
    if (record.fields.size() > width_) {
      throw UnusableRow(format("the row has {} fields but the header has {}", record.fields.size(), width_));
    }
    Shape shape;
    const Precision precision = precision_named(cell(record, Column::type));
    set_transpositions(shape, cell(record, Column::op));
    shape.m = size(record, Column::m);
    shape.n = size(record, Column::n);
    shape.k = size(record, Column::k);
    if (!cell(record, Column::batch).empty()) shape.batch = size(record, Column::batch);
    Problem problem{framework_call(precision, shape), std::string(cell(record, Column::name))};
    if (has_bias(cell(record, Column::bias))) add_bias(problem.signature);
    return problem;
  }

 private:
  std::string_view cell(const CsvRecord& record, Column column) const {
    const auto index = static_cast<std::size_t>(column);
    const std::string_view text = record[places_[index].value_or(width_)];
    if (text.empty() && index < required_columns)
      throw UnusableRow(format("{} is missing", heading_of(column)));
    return text;
  }

  std::int64_t size(const CsvRecord& record, Column column) const {
    const std::string_view text = cell(record, column);
    const std::int64_t value = whole_number(text);
    if (value < 1 || value > INT32_MAX) {
      throw UnusableRow(format("{} is {}, not a whole number from 1 to 2^31 - 1 written in full",
                               heading_of(column), excerpt(text)));
    }
    return value;
  }

  static bool has_bias(std::string_view text) {
    if (const std::optional<bool> word = find_spelling(booleans, text)) return *word;
    const double number = parse_cell_decimal(text).value_or(-1);
    if (number != 0 && number != 1) throw UnusableRow(format("bias is {}, not 0 or 1", excerpt(text)));
    return number == 1;
  }

  std::size_t width_;
  std::array<std::optional<std::size_t>, column_count> places_;
};

bool recognises(const Input& input) {
  CsvReader reader(input.head_lines());
  for (CsvRecord record; reader.next(record);) {
    if (is_header(record)) return true;
  }
  return false;
}

void read(Input& input, Tally& tally) {
  CsvReader reader(input.lines());
  std::optional<Header> header;
  for (CsvRecord record; reader.next(record);) {
    try {
      if (is_header(record)) {  // Again, where tables were joined.
        header.emplace(record, tally.reading());
        reader.keep_delimiter(record.delimiter);
      } else if (!header) {
        tally.reading().notes.push_back(format("line {}, above the header, is ignored", record.line));
      } else if (!record.problem.empty()) {
        throw UnusableRow(record.problem);
      } else {
        tally.take(header->problem(record));
      }
    } catch (const UnusableRow& unusable) {
      tally.refuse(record.line, unusable.what());
    }
  }
  if (tally.reading().rows == 0) tally.refuse(0, "the table has no rows");
}

}  // namespace

const Importer suite_importer{"table of shapes", recognises, read};

}  // namespace tunable
