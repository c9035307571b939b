#pragma once

#include <mutex>

namespace tunable {

// Runs `action` without the mutex, and holds it again afterwards even if that throws.
template <typename Action>
auto unguarded(std::unique_lock<std::mutex>& guard, const Action& action) {
  struct Relock {
    std::unique_lock<std::mutex>& guard;
    ~Relock() { guard.lock(); }
  };
  guard.unlock();
  const Relock relock{guard};
  return action();
}

}  // namespace tunable
