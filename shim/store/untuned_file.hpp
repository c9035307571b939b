#pragma once

#include <mutex>
#include <string>
#include <unordered_set>

#include "shim/model/signature.hpp"
#include "shim/store/bookmark.hpp"

namespace tunable {

// A list of "op,params" lines, each once, however many runs and processes add to it.
class UntunedFile {
 public:
  explicit UntunedFile(std::string path) : path_(std::move(path)) {}

  // Lets go of `guard` while it waits for the file's lock. Throws std::runtime_error, with the cause.
  void record(const Signature& signature, std::unique_lock<std::mutex>& guard);

 private:
  // False if the file turns out to be another tool's, or in an encoding that can't be appended to.
  bool catch_up(const OpenFile& file);

  std::string path_;
  Bookmark bookmark_;
  std::unordered_set<Signature, SignatureHash> listed_;
  bool stepped_aside_ = false;
  bool lock_failed_ = false;
};

}  // namespace tunable
