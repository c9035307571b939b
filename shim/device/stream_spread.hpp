// Notices when a context's products are spread over streams, and so may run side by side.
#pragma once

#include <atomic>

#include "shim/device/driver.hpp"

namespace tunable {

// Programs also move from stream to stream, to warm up and to capture, and run a small branch beside a large
// one. So it takes three streams within one capture, or a run of eager calls that keep changing among three
// or more. Threads that race can only lose a count.
class StreamSpread {
 public:
  explicit StreamSpread(const Driver& driver) : driver_(driver) {}

  // True once, for the call that shows it.
  bool is_shown_by(CUstream stream) {
    if (stream == latest_.load(std::memory_order_relaxed)) [[likely]] {
      if (eager_changes_.load(std::memory_order_relaxed) != 0) eager_changes_ = 0;
      return false;
    }
    return !is_seen() && note_change(stream);
  }
  bool is_seen() const { return is_seen_.load(std::memory_order_relaxed); }

 private:
  [[gnu::noinline]] bool note_change(CUstream stream);

  const Driver& driver_;
  std::atomic<CUstream> latest_{nullptr}, before_{nullptr};
  std::atomic<std::uint64_t> capture_{0};
  std::atomic<int> eager_changes_{0}, captured_changes_{0};
  std::atomic<bool> is_seen_{false};
};

}  // namespace tunable
