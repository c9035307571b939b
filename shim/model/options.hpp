#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <string>
#include <string_view>

#include "shim/model/settings.hpp"

namespace tunable {

// The settings of a running process. Readers take no lock: each change publishes a snapshot that
// stays valid for good, and a change back to earlier values publishes the earlier snapshot again.
class Options {
 public:
  // Reads the TUNABLE_* variables (unless the program is set-uid), warns of bad ones and sets up the log.
  Options();

  const Settings& current() const { return *current_.load(std::memory_order_acquire); }

  // Names are in lower case, without the prefix. Both throw std::invalid_argument, with the cause.
  void set(std::string_view name, std::string_view value);
  std::string get(std::string_view name) const;

  // Held across fork().
  std::mutex& mutex() { return mutex_; }

 private:
  mutable std::mutex mutex_;
  std::list<Settings> snapshots_;
  std::atomic<const Settings*> current_{nullptr};
};

}  // namespace tunable
