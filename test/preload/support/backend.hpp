#pragma once

#include <cstdint>
#include <string>

namespace tunable::test {

// Each test program defines these two: `preload` for the fake libraries, `gpu_preload` for the real ones.
bool on_fakes();
bool lacks_gpu();  // Prints that the test is skipped, if so.

// A lock that all test processes of this build share while they use the real GPU.
class GpuLock {
 public:
  enum class Kind : std::uint8_t { shared, exclusive };

  GpuLock(const std::string& name, Kind kind);
  ~GpuLock();
  GpuLock(const GpuLock&) = delete;
  GpuLock& operator=(const GpuLock&) = delete;

 private:
  int descriptor_ = -1;
};

}  // namespace tunable::test
