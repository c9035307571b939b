#include "shim/store/bookmark.hpp"

#include <algorithm>

namespace tunable {

std::optional<LineReader::Position> Bookmark::resume(const OpenFile& file) {
  reading_ = file.status();
  const bool same_inode = reading_.st_dev == read_.st_dev && reading_.st_ino == read_.st_ino;
  const bool same_size = reading_.st_size == read_.st_size;
  const bool same_time =
      reading_.st_mtim.tv_sec == read_.st_mtim.tv_sec && reading_.st_mtim.tv_nsec == read_.st_mtim.tv_nsec;
  const bool same_bytes = same_inode && fingerprint(file) == fingerprint_;
  if (same_bytes && same_size && same_time) return std::nullopt;
  // A change that left the size alone was no append.
  return same_bytes && reading_.st_size > read_.st_size ? position_ : LineReader::Position{0, 0};
}

void Bookmark::advance(const OpenFile& file, const LineReader& lines) {
  position_ = lines.is_utf16() ? LineReader::Position{0, 0} : lines.position();
  fingerprint_ = fingerprint(file);
  read_ = reading_;
}

std::string Bookmark::fingerprint(const OpenFile& file) const {
  const std::int64_t count = std::min<std::int64_t>(position_.offset, 512);
  return file.read_at(0, count) + file.read_at(position_.offset - count, count);
}

}  // namespace tunable
