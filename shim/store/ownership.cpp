#include "shim/store/ownership.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>

#include "shim/base/format.hpp"

namespace tunable {
namespace {

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

// NFS gives root's files to "nobody", and other mounts give all files to one user. Only making one shows
// that. Nothing, if none can be made.
std::optional<uid_t> owner_of_new_file(const std::string& folder) {
  std::string path = folder + ".tunable-XXXXXX.tmp";
  const int file = mkostemps(path.data(), std::size(".tmp") - 1, O_CLOEXEC);
  if (file < 0) return std::nullopt;
  struct stat status {};
  const bool is_known = fstat(file, &status) == 0;
  close(file);
  unlink(path.c_str());
  return is_known ? std::optional(status.st_uid) : std::nullopt;
}

// Whether its filesystem takes this process for its owner.
bool is_own(const std::string& path, const struct stat& entry) {
  if (entry.st_uid == geteuid()) return true;
  // Files are looked at again for each new signature, so the last filesystem's answer is kept.
  struct Mapping {
    dev_t filesystem;
    uid_t user, owner;
  };
  static constinit thread_local std::optional<Mapping> last;
  if (!last || last->filesystem != entry.st_dev || last->user != geteuid()) {
    const auto owner = owner_of_new_file(S_ISDIR(entry.st_mode) ? path + '/' : folder_of(path));
    if (!owner) return false;
    last = Mapping{entry.st_dev, geteuid(), *owner};
  }
  return entry.st_uid == last->owner;
}

// In a folder like /tmp, or open to everybody in a folder that is too.
bool is_exposed(const std::string& path, const struct stat& entry) {
  struct stat folder {};
  if (stat((folder_of(path) + '.').c_str(), &folder) != 0) return true;
  return (folder.st_mode & S_IWOTH) != 0 &&
         ((folder.st_mode & S_ISVTX) != 0 || (entry.st_mode & S_IWOTH) != 0);
}

void require_own(const std::string& path, const struct stat& entry) {
  if ((entry.st_uid == 0 && !is_exposed(path, entry)) || is_own(path, entry)) return;
  throw OtherUsersFile(format("{} is left alone: the {} belongs to another user (uid {})", path,
                              S_ISLNK(entry.st_mode)   ? "link"
                              : S_ISDIR(entry.st_mode) ? "folder"
                                                       : "file",
                              entry.st_uid));
}

}  // namespace

void check_owner(const std::string& path, Trust trust) {
  struct stat entry {};
  if (trust == Trust::own_files && lstat(path.c_str(), &entry) == 0) require_own(path, entry);
}

OpenFile open_trusted(const std::string& path, int flags, Trust trust) {
  if (trust == Trust::any_owner) return OpenFile::regular(path, flags);
  if (struct stat entry{}; lstat(path.c_str(), &entry) == 0) {
    require_own(path, entry);
    // To make a link is to name its target.
    if (S_ISLNK(entry.st_mode)) return OpenFile::regular(path, flags);
  }
  OpenFile file = OpenFile::regular(path, flags | O_NOFOLLOW);
  require_own(path, file.status());
  return file;
}

}  // namespace tunable
