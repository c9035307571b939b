#include "shim/store/user_cache.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <tuple>

#include "shim/base/folders.hpp"
#include "shim/base/hash.hpp"
#include "shim/base/log.hpp"
#include "shim/options/option_table.hpp"
#include "shim/problem/signature_text.hpp"
#include "shim/store/results_file.hpp"
#include "shim/store/winner_table.hpp"

namespace tunable {
namespace {

constexpr std::size_t most_rows = 4;  // Of searches that went to different depths.
constexpr std::size_t most_of_a_layer = 128;
constexpr std::int64_t largest_entry = 256 * kib;

// These only say whether and how far to search, and a row records how far its own search went.
constexpr std::string_view options_of_effort[] = {
    "search", "tuning_share", "shape_budget_ms", "process_budget_ms", "family_limit", "min_free_memory"};

// Taken from the table, so that a new option keeps its winners apart until it is listed above.
std::string options_that_choose_winners(const Settings& settings) {
  const Settings defaults;
  std::string text;
  for (const Option& option : option_table) {
    if (!option.steers_tuning() || std::ranges::count(options_of_effort, option.name) > 0) continue;
    const std::string value = option.type.show(settings);
    if (value != option.type.show(defaults)) text += format(" {}={}", option.name, value);
  }
  return text;
}

std::string checksum_line(std::string_view text) {
  return format("# checksum {:08x}\n", stored_digest(text));
}

struct CacheEntry {
  Platform platform;
  std::deque<Winner> winners;  // The oldest first.
};

CacheEntry read_entry(const std::string& path, Trust trust) {
  const OpenFile file = open_trusted(path, O_RDONLY, trust);
  const std::string bytes = file.read_at(0, std::min<std::int64_t>(file.status().st_size, largest_entry));
  const std::string_view text = std::string_view(bytes).substr(0, bytes.rfind('#'));
  if (bytes.substr(text.size()) != checksum_line(text)) throw std::runtime_error(path + " is damaged");
  CsvReader reader(LineReader::of_text(path, text));
  ResultsFile content = read_results(reader);
  const Parsed<Platform> platform = platform_of(content.validators);
  if (!platform.value) throw std::runtime_error(format("{} is not used: {}", path, platform.error));
  return {*platform.value, std::move(content.winners)};
}

std::deque<Winner> rows_of(const std::string& path, Trust trust, const Platform& platform) {
  if (is_absent(path)) return {};
  try {
    CacheEntry entry = read_entry(path, trust);
    if (entry.platform == platform) return std::move(entry.winners);
  } catch (const std::runtime_error& error) {
    log::write(log::Channel::error, "the cache: {}", error.what());
  }
  return {};
}

// Entries, and the drafts that `replace_file` leaves when it is killed.
std::vector<std::string> own_files_in(const std::string& subfolder) {
  std::vector<std::string> paths;
  for (const std::string& name : names_in(subfolder)) {
    const auto matches = [&](const char* pattern) { return fnmatch(pattern, name.c_str(), 0) == 0; };
    if (matches("*-lt[0-9]*.????????.cached.csv") || matches(".tunable-*.tmp"))
      paths.push_back(subfolder + name);
  }
  return paths;
}

// Frees an eighth, so that the files' ages are seldom asked for.
void make_room_in(const std::string& subfolder) {
  constexpr std::size_t kept = UserCache::most_in_a_subfolder / 8 * 7;
  const std::vector<std::string> paths = own_files_in(subfolder);
  if (paths.size() < UserCache::most_in_a_subfolder) return;
  std::vector<std::tuple<std::time_t, long, const char*>> by_use;
  for (const std::string& path : paths) {
    if (struct stat status{}; lstat(path.c_str(), &status) == 0)
      by_use.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, path.c_str());
  }
  std::ranges::sort(by_use);
  for (std::size_t i = 0; i + kept < by_use.size(); ++i) unlink(std::get<const char*>(by_use[i]));
}

// Under sudo the home may still be the user's, who couldn't write in the folders that root made there.
void check_owner_of_nearest_folder(std::string folder, Trust trust) {
  while (!folder.empty() && is_absent(folder)) folder.erase(std::min(folder.rfind('/'), folder.size() - 1));
  check_owner(folder, trust);
}

}  // namespace

std::string UserCache::subfolder(unsigned number) const { return format("{}/{:02x}/", folder_, number); }

std::string UserCache::entry_path(const Settings& settings, const Platform& platform,
                                  const Signature& signature, std::optional<Sizes> varying) const {
  const std::string tag = platform_tag(platform);
  const std::string subject =
      varying ? to_text(pattern_of(signature, *varying)) + " class" : to_text(signature);
  const std::uint32_t digest = stored_digest(tag + subject + options_that_choose_winners(settings));
  return format("{}{}.{:08x}.cached.csv", subfolder(digest / (UINT32_MAX / subfolders + 1)), tag, digest);
}

std::vector<Winner> UserCache::find(const Settings& settings, const Platform& platform,
                                    const Signature& signature, std::optional<Sizes> varying) const {
  const std::string path = entry_path(settings, platform, signature, varying);
  std::deque<Winner> rows = rows_of(path, trust_, platform);
  if (rows.empty()) return {};
  utimensat(AT_FDCWD, path.c_str(), nullptr, AT_SYMLINK_NOFOLLOW);  // What is in use is the last to go.
  if (varying) return {rows.begin(), rows.end()};
  WinnerTable table;
  table.insert_rows(rows);
  return table.find(signature);
}

std::map<Platform, std::vector<Winner>> UserCache::pending(const Settings& settings) const {
  std::map<Platform, std::vector<Winner>> found;
  for (unsigned number = 0; number < subfolders; ++number) {
    for (const std::string& path : own_files_in(subfolder(number))) {
      try {
        const auto [platform, rows] = read_entry(path, trust_);
        for (const Winner& row : rows) {
          if (row.is_pending() && row.varying &&
              path == entry_path(settings, platform, row.signature, row.varying))
            found[platform].push_back(row);
        }
      } catch (const std::runtime_error& error) {
        log::write(log::Channel::error, "the cache: {}", error.what());
      }
    }
  }
  return found;
}

void UserCache::add(const Settings& settings, const Platform& platform, const Winner& winner,
                    std::optional<Sizes> varying) const {
  const std::string path = entry_path(settings, platform, winner.signature, varying);
  check_owner_of_nearest_folder(folder_, trust_);
  make_folders_for(path);
  make_room_in(path.substr(0, path.rfind('/') + 1));
  // `replace_file` would write through a link, and wait on a pipe.
  if (struct stat status{};
      lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode) && unlink(path.c_str()) != 0) {
    throw_file_error("write", path, errno);
  }
  std::deque<Winner> rows = rows_of(path, trust_, platform);
  const auto is_of_its_class = [&](const Winner& row) {
    return winner.varying && row.varying == winner.varying &&
           class_key(row.signature, *row.varying) == class_key(winner.signature, *winner.varying);
  };
  const std::size_t most = varying ? most_of_a_layer : most_rows;
  if (winner.is_pending() && (rows.size() >= most || std::ranges::any_of(rows, is_of_its_class))) return;
  std::erase_if(rows, is_of_its_class);
  rows.push_back(winner);
  while (rows.size() > most) rows.pop_front();
  const std::string text = results_text(platform, rows);
  replace_file(path, text + checksum_line(text), Durability::process_death);
  log::write(log::Channel::info, "cached a winner in {}", path);
}

UserCache::Contents UserCache::contents() const {
  constexpr std::int64_t block_bytes = 512;
  Contents contents;
  for (unsigned number = 0; number < subfolders; ++number) {
    for (const std::string& path : own_files_in(subfolder(number))) {
      struct stat status {};
      if (lstat(path.c_str(), &status) != 0) continue;
      contents.disk_bytes += status.st_blocks * block_bytes;
      try {
        if (path.ends_with(".tmp")) throw std::runtime_error(path + " is a draft");
        const CacheEntry entry = read_entry(path, trust_);
        Holding& holding = contents.platforms[entry.platform];
        ++holding.entries;
        if (std::ranges::any_of(entry.winners, [](const Winner& row) { return !row.plan.is_default(); }))
          ++holding.faster;
        holding.last_used = std::max(holding.last_used, status.st_mtime);
      } catch (const std::runtime_error&) {
        ++contents.unusable;
      }
    }
  }
  return contents;
}

std::size_t UserCache::clear() const {
  std::size_t removed = 0;
  for (unsigned number = 0; number < subfolders; ++number) {
    const std::vector<std::string> paths = own_files_in(subfolder(number));
    for (const std::string& path : paths) {
      if (unlink(path.c_str()) != 0 && errno != ENOENT) throw_file_error("remove", path, errno);
    }
    removed += paths.size();
    if (!paths.empty()) rmdir(subfolder(number).c_str());  // It stays if anything else is in it.
  }
  return removed;
}

}  // namespace tunable
