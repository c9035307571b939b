// The one gate before anything that loads a kernel. See IdleProbe for the hazard.
#pragma once

#include <functional>
#include <utility>

#include "shim/base/errand.hpp"

namespace tunable {

// While this lives, each load on the thread is preceded by `wait`, which throws unless the context is idle.
// Programs of the project's own have nobody else in their context, and need none.
class LoadGate {
 public:
  explicit LoadGate(std::function<void()> wait) : wait_(std::move(wait)) { current = this; }
  ~LoadGate() { current = outer_; }
  LoadGate(const LoadGate&) = delete;
  LoadGate& operator=(const LoadGate&) = delete;

  // Runs something that loads.
  template <typename Load>
  static auto pass(const Load& load) {
    if (current != nullptr) current->wait_();
    const Errand::Load watched;
    return load();
  }

 private:
  static inline constinit thread_local const LoadGate* current = nullptr;

  const std::function<void()> wait_;
  const LoadGate* const outer_ = current;
};

}  // namespace tunable
