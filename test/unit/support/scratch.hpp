#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

#include "shim/options/log_settings.hpp"
#include "shim/options/settings.hpp"

namespace tunable::testing {

inline std::string read_text(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

inline void write_text(const std::string& path, const std::string& text) {
  std::ofstream(path, std::ios::binary) << text;
}

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }
inline long count_lines(const std::string& text) { return std::count(text.begin(), text.end(), '\n'); }

// An empty folder for one test, which also collects the log.
class Scratch {
 public:
  Scratch() : folder_(std::filesystem::temp_directory_path() / "tunable-unit-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("can't make " + folder_);
    Settings settings;
    settings.log_file = path("log");
    log::configure(settings);
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    log::configure({});
    std::filesystem::remove_all(folder_);
  }

  std::string path(const std::string& name) const { return folder_ + "/" + name; }
  std::string logged() const { return read_text(path("log")); }

 private:
  std::string folder_;
};

// Runs `body` in a forked process, which exits with 0 if it returns true.
template <typename Body>
pid_t start_child(const Body& body) {
  const pid_t child = fork();
  if (child != 0) return child;
  try {
    _exit(body() ? 0 : 1);
  } catch (...) {
    _exit(2);
  }
}

inline int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

}  // namespace tunable::testing
