#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shim/base/line_reader.hpp"

namespace tunable {

// Why a line couldn't be used.
struct LineProblem {
  std::int64_t line = 0;
  std::string cause;
};

// "path:line: cause".
std::string to_text(const std::string& path, const LineProblem& problem);

struct CsvRecord {
  std::int64_t line = 0;
  // Unquoted and trimmed, without the empty ones at the end. Valid until the next record is read.
  std::vector<std::string_view> fields;
  std::string problem;  // If the line can't be split. Then there are no fields.
  char delimiter = ',';
  bool terminated = true;

  // Empty past the last.
  std::string_view operator[](std::size_t column) const {
    return column < fields.size() ? fields[column] : std::string_view();
  }
};

// Tables as editors and spreadsheets leave them: commas, semicolons, tabs or bars, quotes and padding.
// Skips empty rows, "# comments" and "sep=;". A field never spans lines, so a stray quote costs one row.
class CsvReader {
 public:
  explicit CsvReader(LineReader lines) : lines_(std::move(lines)) {}

  bool next(CsvRecord& record);

  // Each line's delimiter is found afresh, since programs append to files that spreadsheets saved.
  // Call this after a header to split the rest as the header was.
  void keep_delimiter(char delimiter) { delimiter_ = delimiter; }

  const LineReader& lines() const { return lines_; }

 private:
  LineReader lines_;
  char delimiter_ = 0;
  std::string unquoted_;
};

// A whole number, perhaps with a fraction of zeros: "4096", "4096.0", "4096,00". Not with digit groups, which
// can't be told from a fraction, nor "4.1E+03", which has lost digits.
std::optional<std::int64_t> parse_cell_integer(std::string_view text);

// A finite number with a decimal point or a decimal comma.
std::optional<double> parse_cell_decimal(std::string_view text);

}  // namespace tunable
