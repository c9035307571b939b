#include "shim/store/file_group.hpp"

#include <cerrno>
#include <stdexcept>
#include <utility>

#include "shim/base/folders.hpp"
#include "shim/base/log.hpp"
#include "shim/store/result_row.hpp"
#include "shim/store/rewrite.hpp"
#include "shim/store/unguarded.hpp"

namespace tunable {
namespace {

using namespace std::chrono_literals;
using Standing = FollowedFile::Standing;
using Lock = LockedFile::Lock;

constexpr auto append_patience = 500ms;
constexpr auto rewrite_patience = 3000ms;

}  // namespace

FileGroup::FileGroup(const std::string& path, const Platform& platform, Trust trust, WinnerTable& table)
    : platform_(platform),
      trust_(trust),
      table_(table),
      main_(path, platform, trust),
      sibling_(sibling_file(path, platform)),
      writers_(path, platform, trust) {}

void FileGroup::catch_up() {
  is_unread_ = false;
  main_.catch_up(table_);
  find_companions();
  for (auto& [path, file] : companions_) {
    file.catch_up(table_);
    if (file.standing() == Standing::unowned) {
      log::warn_once(
          "companions of " + main_.path(),
          format("{}; name {} in TUNABLE_FILENAME to share winners", file.objection(), main_.path()));
    } else if (!file.objection().empty()) {
      log::warn_once(path, format("{}; move or delete it", file.objection()));
    }
  }
  if (!main_.objection().empty()) warn_of_main();
}

void FileGroup::catch_up_fully() {
  has_listed_folder_ = false;
  catch_up();
}

void FileGroup::warn_of_main() const {
  const std::string advice =
      is_unusable() ? "set TUNABLE_FILENAME to keep winners"
      : main_.standing() == Standing::unowned
          ? format("name it in TUNABLE_FILENAME to use it. Until then winners are kept in {}", append_path())
          : format("this platform's winners are kept in {}", append_path());
  log::warn_once(main_.path(), format("{}; {}", main_.objection(), advice));
}

std::string FileGroup::append_path() const {
  if (main_.takes_appends() || is_unusable()) return main_.path();
  const auto sibling = companions_.find(sibling_);
  const bool is_taken = sibling != companions_.end() && !sibling->second.takes_appends() &&
                        sibling->second.standing() != Standing::unusable;
  return is_taken ? private_file(main_.path(), platform_) : sibling_;
}

void FileGroup::find_companions() {
  if (!std::exchange(has_listed_folder_, true)) {
    for (const std::string& path : private_files(main_.path(), platform_)) companion(path);
  }
  for (const std::string& path : writers_.newcomers()) companion(path);
  // A link counts even if it leads nowhere yet.
  if (struct stat entry{}; lstat(sibling_.c_str(), &entry) == 0) companion(sibling_);
}

FollowedFile& FileGroup::companion(const std::string& path) {
  return companions_.try_emplace(path, path, platform_, trust_).first->second;
}

bool FileGroup::is_missing() const {
  for (const auto& [path, file] : companions_) {
    if (file.standing() == Standing::ours) return false;
  }
  return is_absent(main_.path());
}

void FileGroup::require_readable() const {
  if (!main_.objection().empty()) throw std::runtime_error(main_.objection());
  if (is_missing()) throw_file_error("read", main_.path(), ENOENT);
}

void FileGroup::append(const Winner& winner, Guard& guard) {
  if (append_to(main_, winner, true, guard)) return;
  if (!main_.takes_appends()) {
    catch_up();  // For its warning, if the file has only now become another platform's.
    if (append_to(companion(sibling_), winner, true, guard)) return;
  }
  FollowedFile& own = companion(private_file(main_.path(), platform_));
  if (!append_to(own, winner, false, guard)) throw std::runtime_error(own.objection());
  writers_.announce(own.path());
}

bool FileGroup::append_to(FollowedFile& target, const Winner& winner, bool is_shared, Guard& guard) {
  // The bulk of the reading comes first, so that the lock is held only for a moment.
  target.catch_up(table_);
  if (target.standing() == Standing::unusable) throw std::runtime_error(target.objection());
  if (!target.takes_appends()) return false;
  if (target.standing() == Standing::blank) make_folders_for(target.path());
  const auto patience = is_shared && !lock_failed_ ? append_patience : 0ms;
  const LockedFile file = unguarded(guard, [&] { return LockedFile(target.path(), patience, trust_); });
  target.catch_up(file.file(), table_);
  if (!target.takes_appends()) return false;
  if (is_shared) {
    lock_failed_ = file.lock() != Lock::held;
    // Nobody will append here, but its validators tell readers which companions to look for.
    if (file.lock() == Lock::unsupported && target.standing() == Standing::blank) target.append(file, "");
    if (lock_failed_) {
      log::write(log::Channel::info, "{} can't be locked", target.path());
      return false;
    }
  }
  target.append(file, row_text(winner) + '\n');
  log::write(log::Channel::info, "appended a winner to {}", target.path());
  return true;
}

void FileGroup::rewrite(Guard& guard) {
  catch_up_fully();
  if (rewrite(main_, guard)) return;
  FollowedFile& sibling = companion(sibling_);
  if (rewrite(sibling, guard)) return;
  // The sibling has only one name, so in a shared folder it is the first comer's.
  if (sibling.standing() != Standing::unowned) throw std::runtime_error(sibling.objection());
  FollowedFile& own = companion(private_file(main_.path(), platform_));
  if (!rewrite(own, guard)) throw std::runtime_error(own.objection());
}

bool FileGroup::rewrite(FollowedFile& target, Guard& guard) {
  target.catch_up(table_);
  if (target.standing() == Standing::unusable) throw std::runtime_error(target.objection());
  if (target.standing() == Standing::foreign || target.standing() == Standing::unowned) return false;
  if (target.standing() == Standing::blank) make_folders_for(target.path());
  const LockedFile file =
      unguarded(guard, [&] { return LockedFile(target.path(), rewrite_patience, trust_); });
  target.catch_up(file.file(), table_);
  if (target.standing() == Standing::foreign) return false;
  const std::deque<Winner> known = table_.all();
  const std::size_t written = unguarded(guard, [&] {
    return rewrite_results(file, platform_, [&](std::deque<Winner>& stored) { prepend(known, stored); });
  });
  log::write(log::Channel::info, "wrote {} winners to {}", written, target.path());
  return true;
}

}  // namespace tunable
