#include "test/preload/runner/folder.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace tunable::test {

namespace fs = std::filesystem;

Folder::Folder() : path_(fs::canonical(fs::temp_directory_path()) / "tunableshim-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

Folder::~Folder() {
  std::error_code ignored;
  fs::permissions(path_, fs::perms::owner_all, ignored);
  fs::remove_all(path_, ignored);
}

bool Folder::has(const std::string& name) const { return fs::exists(*this / name); }

std::vector<std::string> Folder::names() const {
  std::vector<std::string> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    found.push_back(entry.path().filename());
  }
  std::sort(found.begin(), found.end());
  return found;
}

std::string Folder::read(const std::string& name) const {
  const std::ifstream file(*this / name, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + *this / name);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

void Folder::write(const std::string& name, std::string_view bytes) const {
  fs::create_directories(fs::path(*this / name).parent_path());
  std::ofstream file(*this / name, std::ios::binary);
  if (!(file << bytes << std::flush)) throw std::runtime_error("cannot write " + *this / name);
}

std::string built(const std::string& relative) {
  // Test programs are in test/bin.
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path().parent_path() / relative;
}

}  // namespace tunable::test
