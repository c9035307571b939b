#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "shim/base/csv_reader.hpp"
#include "shim/base/open_file.hpp"

namespace tunable {

// A file or a pipe, whose beginning can be looked at any number of times before it is read once.
// Failures throw std::runtime_error, naming the file.
class Input {
 public:
  explicit Input(const std::string& path);  // "-": standard input.

  const std::string& name() const { return name_; }
  bool is_standard_input() const { return file_.descriptor() < 0; }

  std::string_view head() const { return head_; }
  LineReader head_lines() const { return LineReader::of_text(name_, head_); }

  // One of these, once.
  LineReader lines(std::int64_t size_limit = largest_file);
  std::string bytes();
  // In UTF-8, for a parser that holds all of it, and each value several times. So no `part`, as messages call
  // what lies between two of `separator`, may pass `longest_skipped_line`.
  std::string text(char separator, std::string_view part);

 private:
  int descriptor() const;
  void read_up_to(std::size_t size);
  // False at the end.
  bool read_more();

  std::string name_;
  OpenFile file_;
  std::string head_;
};

}  // namespace tunable
