// Device memory for plans, in one context.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>

#include "shim/base/forks.hpp"
#include "shim/device/graph_scratch.hpp"

namespace tunable {

// Outside captures a buffer belongs to one stream, whose order keeps its uses apart. It passes to another
// stream only once the event behind its last use has completed, which also frees it from a destroyed stream.
// Captures get theirs from GraphScratch.
class Scratch {
  struct Buffer;

 public:
  struct Request {
    CUstream stream;
    std::int64_t bytes;
    std::uint64_t output;  // The address of the product's D.
    bool is_last_resort;   // For a plan that has run, and keeps its bits and nodes only if it runs again.
  };

  // The use of some memory while one plan is queued, during which no other thread queues work on it.
  class Lease {
   public:
    Lease(Scratch& scratch, const Request& request, const Settings& settings);
    ~Lease();
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    // 0 if no scratch could be had.
    std::uint64_t address() const { return address_; }

   private:
    Scratch& scratch_;
    CUstream stream_;
    std::uint64_t address_ = 0;
    // At most one of these is set.
    Buffer* buffer_ = nullptr;
    GraphScratch::Use* use_ = nullptr;
    Allocation for_one_call_;
  };

  Scratch(const Driver& driver, CUdevice device) : driver_(driver), memory_(driver, device) {}

  // Every call passes here, so that the memory of destroyed graphs comes back.
  void tidy() {
    if (graphs_.has_unused()) [[unlikely]]
      give_back_unused();
  }

  // Frees the memory of a context that no longer exists.
  void free_remains_of(Scratch& dead);

 private:
  using Clock = std::chrono::steady_clock;

  struct Buffer {
    std::atomic<bool> claimed{false};  // Guards the members that aren't atomic.
    std::atomic<std::uint64_t> stream{0};
    Allocation memory;
    CUevent last_use = nullptr;

    bool claim() { return !claimed.exchange(true, std::memory_order_acquire); }
    void unclaim() { claimed.store(false, std::memory_order_release); }
  };

  // Takes no lock and allocates nothing when the stream has a large enough buffer already.
  Buffer* for_stream(const Request& request, const Settings& settings);
  Buffer* find_or_allocate(const Request& request, std::uint64_t stream_id, const Settings& settings);
  GraphScratch::Use* for_capture(const Capture& capture, const Request& request, const Settings& settings);
  bool grow(Allocation& allocation, const Request& request, CUstream stream, const Settings& settings);
  void release_unused_of_graphs();
  [[gnu::cold, gnu::noinline]] void give_back_unused() noexcept;

  // In a forked child the memory is still the parent's, and a thread that is gone may hold the mutex.
  bool is_inherited() const { return process_.is_inherited(); }
  bool is_idle(const Buffer& buffer) const { return driver_.cuEventQuery(buffer.last_use) == CUDA_SUCCESS; }

  const Driver& driver_;
  const ProcessMark process_;
  std::array<Buffer, 64> eager_;
  std::atomic<Clock::time_point> keep_unused_until_{};

  std::mutex mutex_;  // For the rest, and for allocating.
  ScratchMemory memory_;
  GraphScratch graphs_{driver_, memory_};
  Clock::time_point last_give_back_;
};

}  // namespace tunable
