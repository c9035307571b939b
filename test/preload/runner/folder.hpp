#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tunable::test {

// A new, empty folder, removed with its contents at the end. Names are relative to it.
class Folder {
 public:
  Folder();
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  bool has(const std::string& name) const;
  std::vector<std::string> names() const;  // Sorted.

  // These throw std::runtime_error. Writing makes the folders that `name` is in.
  std::string read(const std::string& name) const;
  void write(const std::string& name, std::string_view bytes) const;

 private:
  std::string path_;
};

// A path in the build tree, found from the running test program so that the tree may be moved.
std::string built(const std::string& relative);

inline std::string shim_library() { return built("lib/libtunableshim.so"); }

}  // namespace tunable::test
