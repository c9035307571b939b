#pragma once

#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <list>
#include <mutex>
#include <optional>

#include "shim/cuda/driver.hpp"
#include "shim/model/settings.hpp"

namespace tunable {

// The graph that a stream is being captured into.
struct Capture {
  std::uint64_t id = 0;
  CUgraph graph = nullptr;
};

// Nothing if the stream isn't being captured. A capture that is already broken has no graph.
std::optional<Capture> capture_of(const Driver& driver, CUstream stream);

// Device memory for plans, in one context.
//
// Outside captures a buffer belongs to one stream, whose order keeps its uses apart. It passes to
// another stream only once the event behind its last use has completed, which also frees it from a
// destroyed stream. A graph replays later, on any stream and beside other graphs, so each stream of each
// capture gets buffers of its own, which live as long as the graph and everything instantiated from it.
class Scratch {
  struct Buffer;

 public:
  // The use of a buffer while one plan is queued, during which no other thread queues work on it.
  class Lease {
   public:
    Lease(const Driver& driver, Buffer* buffer, CUstream stream)
        : driver_(driver), buffer_(buffer), stream_(stream) {}
    ~Lease();
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    // 0 if no scratch could be had.
    std::uint64_t address() const { return buffer_ != nullptr ? buffer_->address : 0; }

   private:
    const Driver& driver_;
    Buffer* buffer_;
    CUstream stream_;
  };

  Scratch(const Driver& driver, CUdevice device);

  // Takes no lock and allocates nothing when an eager stream has a large enough buffer already.
  Lease lease(CUstream stream, std::int64_t bytes, const Settings& settings);

  // Frees the memory of a context that no longer exists.
  void free_remains_of(Scratch& dead);

  static std::int64_t held_in_all();

 private:
  struct Buffer {
    std::atomic<bool> claimed{false};  // Guards the members that aren't atomic.
    std::atomic<std::uint64_t> stream{0};
    CUdeviceptr address = 0;
    std::int64_t bytes = 0;
    CUevent last_use = nullptr;  // Eager buffers only.

    // A capture's buffers only.
    std::uint64_t capture = 0;
    std::atomic<bool> graph_is_gone{false};
    Scratch* owner = nullptr;

    bool claim() { return !claimed.exchange(true, std::memory_order_acquire); }
    void unclaim() { claimed.store(false, std::memory_order_release); }
  };

  Buffer* for_stream(CUstream stream, std::int64_t bytes, const Settings& settings);
  Buffer* find_or_allocate(CUstream stream, std::uint64_t stream_id, std::int64_t bytes,
                           const Settings& settings);
  Buffer* for_capture(const Capture& capture, CUstream stream, std::int64_t bytes, const Settings& settings);
  bool tie_to_graph(Buffer& buffer, CUgraph graph);

  // In a forked child the memory is still the parent's, and a thread that is gone may hold the mutex.
  bool is_inherited() const { return getpid() != process_; }
  bool is_idle(const Buffer& buffer) const;
  bool allocate(Buffer& buffer, std::int64_t bytes, CUstream stream, const Settings& settings);
  void release(Buffer& buffer, CUstream stream);
  void release_finished_graphs();
  CUstream own_stream();

  const Driver& driver_;
  const CUdevice device_;
  const pid_t process_ = getpid();
  std::atomic<std::int64_t>& held_;  // On the device, by all of its contexts.
  std::array<Buffer, 64> eager_;
  std::atomic<bool> some_graph_is_gone_{false};

  std::mutex mutex_;  // For the rest, and for allocating.
  std::list<Buffer> captured_;
  CUmemoryPool pool_ = nullptr;
  CUstream own_stream_ = nullptr;
  std::chrono::steady_clock::time_point memory_short_until_;
};

}  // namespace tunable
