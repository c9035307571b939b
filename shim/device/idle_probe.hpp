#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <vector>

#include "shim/base/forks.hpp"
#include "shim/device/driver.hpp"

namespace tunable {

// Tells whether a kernel can be loaded now.
//
// Loading waits for every stream of the context, and holds up all launches meanwhile. If one of those streams
// is waiting for this thread's next step, that is a deadlock. No query covers a whole context without
// breaking other threads' captures. Unloading a module waits in the same way, though, and holds up nothing.
// So a thread of the probe's own unloads a spare module, and the caller watches it with a deadline.
class IdleProbe {
 public:
  using Clock = std::chrono::steady_clock;
  using Deadline = Clock::time_point;

  IdleProbe(const Driver& driver, CUcontext context) : driver_(driver), context_(context) {}

  // Whether all the work that the context has now ends within half a second. The first call has no spares
  // yet, and loads them with only the caller's stream checked. Throws CudaError.
  bool wait(std::optional<CUstream> callers);
  bool has_started() const { return has_started_; }

 private:
  bool wait_until(Deadline deadline);
  bool probe(Deadline deadline);
  void start_unloading();

  const Driver& driver_;
  CUcontext context_;
  const ProcessMark process_;
  std::atomic<bool> is_in_use_{false}, is_unloading_{false}, has_started_{false};
  std::vector<CUmodule> spares_;
  Clock::duration pause_{};
  Deadline paused_until_;
  std::atomic<Deadline> impatient_until_{};
};

}  // namespace tunable
