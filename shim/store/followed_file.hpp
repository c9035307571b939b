#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "shim/store/bookmark.hpp"
#include "shim/store/locked_file.hpp"
#include "shim/store/results_file.hpp"
#include "shim/store/winner_table.hpp"

namespace tunable {

// One results file that others may be appending to, as seen from one platform.
class FollowedFile {
 public:
  enum class Standing : std::uint8_t {
    blank,     // Missing, empty, or no more than the start of this platform's header.
    ours,      // Its validators match.
    utf16,     // Ours, but rows can't be appended.
    foreign,   // Another platform's or tool's: never changed.
    unowned,   // Another user's, under a default name: never read or changed.
    unusable,  // Unreadable, or no regular file.
  };

  FollowedFile(std::string path, Platform platform, Trust trust)
      : path_(std::move(path)), platform_(std::move(platform)), trust_(trust) {}

  // Puts the rows that are new since the last time into `table`. Failures show in the standing.
  void catch_up(WinnerTable& table);
  void catch_up(const OpenFile& file, WinnerTable& table);

  // Call after catching up with the same file. A blank one gets its header in the same write.
  void append(const LockedFile& file, std::string_view rows) const;

  const std::string& path() const { return path_; }
  Standing standing() const { return standing_; }
  bool takes_appends() const { return standing_ == Standing::blank || standing_ == Standing::ours; }
  // Why it is foreign, unowned or unusable: a sentence that names the file.
  const std::string& objection() const { return objection_; }

 private:
  void read(const OpenFile& file, LineReader::Position start, WinnerTable& table);
  void become(Standing standing, std::string objection = {});

  std::string path_;
  Platform platform_;
  Trust trust_;
  Bookmark bookmark_;
  std::vector<Validator> validators_;
  Standing standing_ = Standing::blank;
  std::string objection_;
  bool was_read_ = false;
};

// One warning with the first skipped line, and the others on the error channel.
void report_skipped_lines(const std::string& path, const ResultsFile& content);

}  // namespace tunable
