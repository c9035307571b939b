#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>

namespace tunable::host {

// Things that commands refer to by name, from any thread.
template <typename Thing>
class Named {
 public:
  // Makes it from `arguments` if it is new.
  template <typename... Arguments>
  Thing& obtain(const std::string& name, Arguments&&... arguments) {
    const std::lock_guard lock(mutex_);
    if (!things_.contains(name)) things_.emplace(name, std::make_unique<Thing>(arguments...));
    return *things_.at(name);
  }

  Thing& at(const std::string& name) {
    const std::lock_guard lock(mutex_);
    if (!things_.contains(name)) throw std::invalid_argument("nothing is called " + name);
    return *things_.at(name);
  }

  void erase(const std::string& name) {
    std::unique_lock lock(mutex_);
    const auto last_owner = things_.extract(name);
    lock.unlock();
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    things_.clear();
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<Thing>> things_;
};

// Never destroyed: by the time that static destructors run, CUDA may be gone.
template <typename Thing>
Named<Thing>& all() {
  static auto* const things = new Named<Thing>;
  return *things;
}

}  // namespace tunable::host
