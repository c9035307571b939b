#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <string>

#include "shim/base/forks.hpp"
#include "shim/device/driver.hpp"
#include "shim/device/idle_probe.hpp"
#include "shim/device/module.hpp"
#include "shim/device/scratch.hpp"
#include "shim/device/stream_spread.hpp"
#include "shim/problem/platform.hpp"

namespace tunable {

// One CUDA context, and what the shim keeps in it. Made at first sight and never destroyed: the context
// may be gone by then. Its members are called with that context current.
class Gpu {
 public:
  // Null if the thread has no context. Takes no lock.
  static Gpu* current() {
    const Driver* driver = loaded_driver();
    // A context's address is reused once it is destroyed; its id never is.
    unsigned long long id = 0;
    if (driver == nullptr || driver->cuCtxGetId(nullptr, &id) != CUDA_SUCCESS) [[unlikely]]
      return nullptr;
    Gpu* latest = newest.load(std::memory_order_acquire);
    if (latest == nullptr || latest->id_ != id) [[unlikely]]
      return find_or_add(*driver, id);
    return latest;
  }

  // Device memory kept for plans, in all contexts.
  static std::int64_t scratch_held() { return ScratchMemory::held_in_all(); }

  const Driver& driver() const { return driver_; }
  CUcontext context() const { return context_; }
  std::uint64_t id() const { return id_; }
  Device device(int cublas_lt_version) const;
  std::int64_t l2_bytes() const { return l2_bytes_; }
  IdleProbe& idle_probe() { return idle_probe_; }
  StreamSpread& spread() { return spread_; }
  Scratch& scratch() { return scratch_; }

  // A green context's stream may be used while the whole GPU's context is current. It has fewer SMs than the
  // platform's winners were verified on. Drivers before CUDA 13 refuse to name such a stream's context.
  bool is_foreign(CUstream stream) const {
    CUcontext owner = nullptr;
    return stream != nullptr && (driver_.cuStreamGetCtx(stream, &owner) != CUDA_SUCCESS || owner != context_);
  }

  // Loads it at first need. Throws as `load_image` and the thread's `LoadGate` do.
  Kernel kernel(const Image& image, const char* name, const KernelShape& shape);

  // cuBLAS loads each of its kernels at the first launch. A key may be forgotten, which costs only a wait.
  bool has_launched(std::uint64_t key) const { return launched_[key % launched_.size()] == key; }
  void note_launch(std::uint64_t key) { launched_[key % launched_.size()] = key; }

  std::atomic<bool> has_tried_in_order_kernels{false},
      has_in_order_kernels{false};  // See `prepare_in_order`.

  // For the one thread that is tuning. Each is made at first need, and throws CudaError if it can't be.
  CUstream trial_stream(int lane = 0);
  CUmemoryPool trial_pool();
  // The place for a handle of one copy of a library, null at first.
  void*& trial_handle(const void* library) { return trial_handles_[library]; }

 private:
  struct Loaded {
    const Image* image;
    std::string name;
    CUmodule module;
    CUfunction function;
    const Loaded* next;
  };

  Gpu(const Driver& driver, CUcontext context, std::uint64_t id, CUdevice ordinal);
  static Gpu* find_or_add(const Driver& driver, std::uint64_t id);

  static inline constinit std::atomic<Gpu*> newest{nullptr};

  const Driver& driver_;
  CUcontext context_;
  const std::uint64_t id_;
  Device device_;
  std::int64_t l2_bytes_;
  int most_shared_bytes_;
  Scratch scratch_;
  StreamSpread spread_{driver_};
  IdleProbe idle_probe_{driver_, context_};
  std::atomic<const Loaded*> loaded_{nullptr};
  std::array<std::atomic<std::uint64_t>, 8191> launched_{};
  std::map<int, CUstream> trial_streams_;
  CUmemoryPool trial_pool_ = nullptr;
  std::map<const void*, void*> trial_handles_;
  Gpu* next_ = nullptr;
};

}  // namespace tunable
