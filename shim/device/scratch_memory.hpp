// The memory behind scratch buffers, and its limits.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "shim/device/driver.hpp"
#include "shim/options/settings.hpp"

namespace tunable {

struct Allocation {
  CUdeviceptr address = 0;
  std::int64_t bytes = 0;  // 0: there is none.
  bool is_on_host = false;
};

// For one context, and one thread at a time. Allocating and freeing are ordered by the given stream.
class ScratchMemory {
 public:
  ScratchMemory(const Driver& driver, CUdevice device);

  // Device memory, in all contexts.
  static std::int64_t held_in_all();

  // What SCRATCH_LIMIT leaves on the device.
  std::int64_t room(const Settings& settings) const { return settings.scratch_limit - held_; }

  // Replaces `allocation` with one of at least `bytes` on the device, if the limits allow.
  bool grow(Allocation& allocation, std::int64_t bytes, CUstream stream, const Settings& settings,
            bool may_pass_limit);

  // The last resort for a plan that has run before: pinned host memory is slow, but changes neither its bits
  // nor its graph nodes. Empty if even that can't be had.
  Allocation on_host(std::int64_t bytes, CUstream stream);

  void release(Allocation& allocation, CUstream stream);

  // A stream of the shim's own, for what can't go on the caller's. Throws CudaError.
  CUstream own_stream();
  // Waits for a stream of the shim's, and returns what has been released to the system.
  void trim(CUstream stream);

  CUdevice device() const { return device_; }

 private:
  const Driver& driver_;
  const CUdevice device_;
  std::atomic<std::int64_t>& held_;  // On the device, by all of its contexts.
  std::int64_t held_on_host_ = 0;
  CUmemoryPool pool_ = nullptr, host_pool_ = nullptr;
  CUstream own_stream_ = nullptr;
  std::chrono::steady_clock::time_point memory_short_until_;
};

}  // namespace tunable
