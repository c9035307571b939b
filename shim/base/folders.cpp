#include "shim/base/folders.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "shim/base/file_pattern.hpp"
#include "shim/base/open_file.hpp"

namespace tunable {

namespace fs = std::filesystem;

// By the XDG specification, a relative value counts as none.
std::string cache_home() {
  const char* given = secure_getenv("XDG_CACHE_HOME");
  if (given != nullptr && given[0] == '/') return given;
  return home_folder().empty() ? "" : std::string(home_folder()) + "/.cache";
}

void make_folders_for(const std::string& path) {
  const std::string folder = fs::path(path).parent_path();
  if (folder.empty() || !is_absent(folder)) return;
  std::error_code error;
  const fs::path cache = (fs::path(cache_home()) / "").lexically_normal();
  if (!cache.empty() && fs::absolute(path, error).lexically_normal().string().starts_with(cache.string())) {
    // If either fails, so does the next step.
    fs::create_directories(cache.parent_path().parent_path(), error);
    mkdir(cache.c_str(), S_IRWXU);
  }
  fs::create_directories(folder, error);
  if (error) throw_file_error("make the folder of", path, error.value());
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator(); entry.increment(error))
    names.push_back(entry->path().filename());
  if (error && !is_absent(folder)) throw_file_error("list", folder, error.value());
  std::ranges::sort(names);
  return names;
}

bool is_folder(const std::string& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

}  // namespace tunable
