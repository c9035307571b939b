#include "shim/store/followed_file.hpp"

#include <fcntl.h>

#include <algorithm>
#include <stdexcept>

#include "shim/base/log.hpp"

namespace tunable {
namespace {

bool is_start_of(const std::string& header, const OpenFile& file) {
  const std::string start = file.read_at(0, std::ssize(header));
  return start.size() < header.size() && header.starts_with(start);
}

}  // namespace

void report_skipped_lines(const std::string& path, const ResultsFile& content) {
  if (content.problems.empty()) return;
  const std::int64_t others = content.skipped_lines - 1;
  log::warn_once(
      "rows of " + path,
      format("{}; the line is skipped, so mend or delete it{}", to_text(path, content.problems[0]),
             others == 0 ? "" : format(" (and {} more, which TUNABLE_LOG_LEVEL=1 lists)", others)));
  for (std::size_t i = 1; i < content.problems.size(); ++i) {
    log::write(log::Channel::error, "{}", to_text(path, content.problems[i]));
  }
}

void FollowedFile::catch_up(WinnerTable& table) {
  try {
    if (!is_absent(path_)) return catch_up(open_trusted(path_, O_RDONLY, trust_), table);
    check_owner(path_, trust_);  // It may be a link to a file that an append would make.
    become(Standing::blank);
  } catch (const OtherUsersFile& error) {
    become(Standing::unowned, error.what());
  } catch (const std::runtime_error& error) {
    become(Standing::unusable, error.what());
  }
  bookmark_ = {};
}

void FollowedFile::catch_up(const OpenFile& file, WinnerTable& table) {
  try {
    if (const auto start = bookmark_.resume(file)) read(file, *start, table);
  } catch (const std::runtime_error& error) {
    // It can be opened, so a sibling beside it is likely to work.
    become(Standing::foreign, error.what());
    bookmark_ = {};
  }
}

void FollowedFile::read(const OpenFile& file, LineReader::Position start, WinnerTable& table) {
  if (start.offset == 0) validators_.clear();
  if (start.offset == 0 && is_start_of(header_text(platform_), file)) {
    bookmark_ = {};
    return become(Standing::blank);
  }
  CsvReader reader{LineReader(file, start)};
  ResultsFile content = read_results(reader);
  const bool is_utf16 = reader.lines().is_utf16();
  bookmark_.advance(file, reader.lines());
  validators_.insert(validators_.end(), content.validators.begin(), content.validators.end());
  if (validators_.empty() && content.winners.empty() && content.skipped_lines == 0 && start.offset == 0) {
    bookmark_ = {};
    return become(is_utf16 ? Standing::utf16 : Standing::blank);
  }

  const Parsed<Platform> platform = platform_of(validators_);
  const std::string objection = platform.value ? difference(*platform.value, platform_) : platform.error;
  if (!objection.empty()) return become(Standing::foreign, format("{} is not used: {}", path_, objection));
  become(is_utf16 ? Standing::utf16 : Standing::ours);

  // After the first reading, an open last line is most likely a row that is being written.
  if (was_read_ && content.ends_torn && content.skipped_lines-- == std::ssize(content.problems)) {
    content.problems.pop_back();
  }
  was_read_ = true;
  report_skipped_lines(path_, content);
  const std::size_t known = table.arrivals();
  table.insert_rows(content.winners);
  if (table.arrivals() > known) {
    log::write(log::Channel::info, "read {} winners from {}", table.arrivals() - known, path_);
  }
}

void FollowedFile::append(const LockedFile& file, std::string_view rows) const {
  if (standing_ != Standing::blank)
    return file.append_lines(
        (std::ranges::any_of(validators_, is_kinds_line) ? "" : kinds_line()).append(rows));
  const std::string header = header_text(platform_);
  if (!is_start_of(header, file.file())) return file.append_lines(header + std::string(rows));
  file.append(header.substr(std::min<std::size_t>(file.file().status().st_size, header.size())).append(rows));
}

void FollowedFile::become(Standing standing, std::string objection) {
  standing_ = standing;
  objection_ = std::move(objection);
}

}  // namespace tunable
