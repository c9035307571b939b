#include "shim/base/line_reader.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <utility>

#include "shim/base/format.hpp"
#include "shim/base/text.hpp"

namespace tunable {
namespace {

constexpr std::size_t block_bytes = 64 * kib;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// iconv's name for the encoding, if `start` has a byte order mark of UTF-16; else null.
const char* utf16_of(std::string_view start) {
  return start.starts_with("\xFF\xFE") ? "UTF-16LE" : start.starts_with("\xFE\xFF") ? "UTF-16BE" : nullptr;
}

// Returns the bytes used: the rest of a character may still be on its way.
std::size_t append_utf16(std::string& text, std::string& bytes, const char* encoding,
                         const std::string& name) {
  std::string decoded(2 * bytes.size(), '\0');
  char *from = bytes.data(), *to = decoded.data();
  std::size_t left = bytes.size(), room = decoded.size();
  iconv_t decoder = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(decoder) == -1) throw_file_error("decode the UTF-16 of", name, errno);
  const bool is_invalid = iconv(decoder, &from, &left, &to, &room) == SIZE_MAX && errno == EILSEQ;
  iconv_close(decoder);
  if (is_invalid) throw std::runtime_error(format("{} starts as UTF-16, but isn't valid UTF-16", name));
  text.append(decoded.data(), to);
  return bytes.size() - left;
}

}  // namespace

std::string to_utf8(const std::string& name, std::string bytes) {
  if (const char* encoding = utf16_of(bytes)) {
    std::string text;
    append_utf16(text, bytes, encoding, name);
    bytes = std::move(text);
  }
  if (bytes.starts_with(byte_order_mark)) bytes.erase(0, byte_order_mark.size());
  return bytes;
}

LineReader::LineReader(const std::string& path, std::int64_t size_limit)
    : name_(path), owned_(path, O_RDONLY), descriptor_(owned_.descriptor()), size_limit_(size_limit) {
  refuse_past_limit(owned_.status().st_size);
}

LineReader::LineReader(const OpenFile& file, Position start)
    : name_(file.path()),
      descriptor_(file.descriptor()),
      bytes_read_(start.offset),
      reads_by_offset_(true),
      knows_encoding_(start.offset != 0),
      position_(start) {
  refuse_past_limit(file.status().st_size);
}

LineReader LineReader::resuming(std::string name, int descriptor, std::string head, std::int64_t size_limit) {
  LineReader reader;
  reader.name_ = std::move(name);
  reader.descriptor_ = descriptor;
  reader.size_limit_ = size_limit;
  reader.bytes_read_ = std::ssize(head);
  reader.raw_ = std::move(head);
  struct stat status {};
  if (fstat(descriptor, &status) == 0) reader.refuse_past_limit(status.st_size);
  reader.decode();
  return reader;
}

LineReader LineReader::of_text(std::string name, std::string_view bytes) {
  LineReader reader;
  reader.name_ = std::move(name);
  reader.raw_ = bytes;
  reader.bytes_read_ = static_cast<std::int64_t>(bytes.size());
  reader.at_end_ = true;
  reader.decode();
  return reader;
}

bool LineReader::next(Line& line) {
  line = {{}, position_.lines + 1, false, true};
  std::size_t length = 0, skipped = 0;
  for (;;) {
    const char* start = text_.data() + cursor_;
    const char* end = text_.data() + text_.size();
    length = std::find_if(start + length, end, [](char c) { return c == '\n' || c == '\r'; }) - start;
    if (length > static_cast<std::size_t>(longest_line)) {
      line.too_long = true;
      cursor_ += length;
      skipped += std::exchange(length, 0);
      if (size_limit_ == unlimited_size && skipped > longest_skipped_line) {
        throw std::runtime_error(format("{}:{}: the line is longer than the limit of {}", name_, line.number,
                                        size_text(longest_skipped_line)));
      }
    }
    if (at_end_ || has_whole_line(cursor_ + length)) break;
    read_more();
  }
  const std::string_view rest = std::string_view(text_).substr(cursor_);
  if (rest.empty() && !line.too_long) return false;
  if (!line.too_long) line.text = rest.substr(0, length);
  if (line.number == 1 && line.text.starts_with(byte_order_mark))
    line.text.remove_prefix(byte_order_mark.size());
  line.terminated = length < rest.size();
  cursor_ += length + (!line.terminated ? 0 : rest.substr(length).starts_with("\r\n") ? 2 : 1);
  if (line.terminated)
    position_ = {bytes_read_ - static_cast<std::int64_t>(text_.size() - cursor_), line.number};
  return true;
}

// A CR at the end of the buffer may be half of a CRLF.
bool LineReader::has_whole_line(std::size_t ending) const {
  return ending < text_.size() && (text_[ending] == '\n' || ending + 1 < text_.size());
}

void LineReader::refuse_past_limit(std::int64_t size) const {
  if (size > size_limit_) {
    throw std::runtime_error(format("{} is larger than the limit of {}", name_, size_text(size_limit_)));
  }
}

void LineReader::read_more() {
  text_.erase(0, cursor_);
  cursor_ = 0;
  const std::size_t held = raw_.size();
  raw_.resize(held + block_bytes);
  ssize_t got = 0;
  do {
    got = !reads_by_offset_ ? read(descriptor_, &raw_[held], block_bytes)
                            : pread(descriptor_, &raw_[held], block_bytes, bytes_read_);
  } while (got < 0 && errno == EINTR);
  if (got < 0) throw_file_error("read", name_, errno);
  raw_.resize(held + got);
  at_end_ = got == 0;
  bytes_read_ += got;
  refuse_past_limit(bytes_read_);
  decode();
}

void LineReader::decode() {
  if (!knows_encoding_) {
    if (raw_.size() < 2 && !at_end_) return;
    utf16_ = utf16_of(raw_);
    knows_encoding_ = true;
  }
  if (!is_utf16()) text_ += raw_;
  raw_.erase(0, is_utf16() ? append_utf16(text_, raw_, utf16_, name_) : raw_.size());
}

}  // namespace tunable
