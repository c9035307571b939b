#include "shim/base/file_pattern.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "shim/base/launchers.hpp"

namespace tunable {

bool starts_at_home(std::string_view pattern) { return pattern == "~" || pattern.starts_with("~/"); }

std::string_view home_folder() {
  const char* home = secure_getenv("HOME");
  return home == nullptr ? "" : home;
}

std::string literal_pattern(std::string_view path) {
  std::string pattern = starts_at_home(path) ? "./" : "";
  for (const char c : path) pattern.append(c == '%' ? 2 : 1, c);
  return pattern;
}

std::string expand_pattern(std::string_view pattern, int device_ordinal) {
  if (!starts_at_home(pattern) && pattern.find('%') == std::string_view::npos) return std::string(pattern);
  std::string path(starts_at_home(pattern) ? home_folder() : "");
  if (!path.empty()) pattern.remove_prefix(1);
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    switch (pattern[i] == '%' && i + 1 < pattern.size() ? pattern[i + 1] : '\0') {
      case 'd':
        path += std::to_string(device_ordinal);
        break;
      case 'i':
        path += std::to_string(getpid());
        break;
      case 'h':
        path += host_name();
        break;
      case 'r':
        path += std::to_string(process_rank());
        break;
      case '%':
        path += '%';
        break;
      default:
        path += pattern[i];
        continue;
    }
    ++i;
  }
  return path;
}

std::string absolute_pattern(std::string_view pattern) {
  if (starts_at_home(pattern) && !home_folder().empty())
    return absolute_pattern(literal_pattern(home_folder()).append(pattern.substr(1)));
  std::string directory(PATH_MAX, '\0');
  if (pattern.empty() || pattern.front() == '/' || getcwd(directory.data(), directory.size()) == nullptr) {
    return std::string(pattern);
  }
  std::string absolute = literal_pattern(directory.substr(0, directory.find('\0')));
  if (!absolute.ends_with('/')) absolute += '/';
  while (pattern.starts_with("./")) pattern.remove_prefix(2);
  return absolute.append(pattern);
}

std::string insert_before_extension(std::string_view path, std::string_view text) {
  const std::size_t name = path.rfind('/') + 1;
  const std::size_t dot = path.rfind('.');
  return std::string(path).insert(dot != std::string_view::npos && dot > name ? dot : path.size(), text);
}

std::string with_device_ordinal(std::string_view pattern) {
  const bool has_one = expand_pattern(pattern, 0) != expand_pattern(pattern, 1);
  return pattern.empty() || has_one ? std::string(pattern) : insert_before_extension(pattern, "%d");
}

std::string host_name() {
  char name[HOST_NAME_MAX + 1] = {};
  std::string host = gethostname(name, sizeof name - 1) == 0 ? name : "localhost";
  std::ranges::replace(host, '/', '-');
  return host;
}

}  // namespace tunable
