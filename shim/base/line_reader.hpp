#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "shim/base/open_file.hpp"
#include "shim/base/sizes.hpp"

namespace tunable {

constexpr std::int64_t largest_file = 256 * mib;
constexpr std::int64_t longest_line = 64 * kib;
// Where the size has no limit, a longer line than `longest_line` is passed over only up to this length.
constexpr std::int64_t unlimited_size = INT64_MAX, longest_skipped_line = 16 * mib;

// The text of a file that is UTF-8, or UTF-16 with a byte order mark, without the mark. Throws like a
// LineReader.
std::string to_utf8(const std::string& name, std::string bytes);

struct Line {
  std::string_view text;    // UTF-8, without its ending. Valid until the next line is read.
  std::int64_t number = 0;  // From 1.
  bool too_long = false;    // Then `text` is empty.
  bool terminated = true;
};

// Lines in constant memory, from what `to_utf8` takes, with LF, CRLF or CR endings.
// Throws std::runtime_error, naming the file, if it can't be read or passes `size_limit`.
class LineReader {
 public:
  // A place between two lines of a file that isn't UTF-16.
  struct Position {
    std::int64_t offset;
    std::int64_t lines;
  };

  // Pipes work too.
  explicit LineReader(const std::string& path, std::int64_t size_limit = largest_file);
  // Borrows `file`.
  LineReader(const OpenFile& file, Position start);
  // Borrows a descriptor, perhaps a pipe's, from which `head` has been read already.
  static LineReader resuming(std::string name, int descriptor, std::string head, std::int64_t size_limit);
  // `name` stands for the path in messages.
  static LineReader of_text(std::string name, std::string_view bytes);

  bool next(Line& line);

  const std::string& name() const { return name_; }
  bool is_utf16() const { return utf16_ != nullptr; }
  std::int64_t bytes_read() const { return bytes_read_; }
  // Just past the last line that had its ending.
  Position position() const { return position_; }

 private:
  LineReader() = default;
  void refuse_past_limit(std::int64_t size) const;
  void read_more();
  void decode();
  bool has_whole_line(std::size_t ending) const;

  std::string name_;
  OpenFile owned_;
  int descriptor_ = -1;
  std::int64_t size_limit_ = largest_file;
  std::int64_t bytes_read_ = 0;
  bool reads_by_offset_ = false;
  bool at_end_ = false;
  bool knows_encoding_ = false;
  const char* utf16_ = nullptr;  // Its name for iconv.
  std::string raw_;              // Read but not decoded.
  std::string text_;             // Decoded.
  std::size_t cursor_ = 0;       // Into `text_`.
  Position position_{0, 0};
};

}  // namespace tunable
