#include "shim/cuda/scratch.hpp"

#include <pthread.h>

#include <algorithm>
#include <bit>

#include "shim/cuda/arguments.hpp"
#include "shim/cuda/resources.hpp"
#include "shim/model/log.hpp"

namespace tunable {
namespace {

std::array<std::atomic<std::int64_t>, 64> held_by_device{};

// Asking for the free memory is slow, so a refusal stands for a while.
constexpr std::chrono::milliseconds shortage_lasts{250};

// In steps of at most a quarter, so that slowly growing shapes don't allocate on every call.
std::int64_t with_headroom(std::int64_t bytes) {
  return round_up(bytes,
                  std::max<std::int64_t>(std::bit_floor<std::uint64_t>(bytes) / 4, workspace_alignment));
}

// A capturing stream can't be asked for its id. The per-thread handle names a different stream in each
// thread.
std::uint64_t name_in_capture(CUstream stream) {
  return stream == CU_STREAM_PER_THREAD ? static_cast<std::uint64_t>(pthread_self()) : address_of(stream);
}

}  // namespace

std::optional<Capture> capture_of(const Driver& driver, CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t id = 0;
  CUgraph graph = nullptr;
  const bool known =
      driver.cuStreamGetCaptureInfo(stream, &status, &id, &graph, nullptr, nullptr) == CUDA_SUCCESS;
  if (known && status == CU_STREAM_CAPTURE_STATUS_NONE) return std::nullopt;
  return known && status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? Capture{id, graph} : Capture{};
}

Scratch::Lease::~Lease() {
  if (buffer_ == nullptr) return;
  // Without the event nothing would tell when the buffer is free, so it stays claimed for good.
  if (buffer_->last_use == nullptr || driver_.cuEventRecord(buffer_->last_use, stream_) == CUDA_SUCCESS) {
    buffer_->unclaim();
  }
}

Scratch::Scratch(const Driver& driver, CUdevice device)
    : driver_(driver), device_(device), held_(held_by_device[device % held_by_device.size()]) {}

std::int64_t Scratch::held_in_all() {
  std::int64_t total = 0;
  for (const auto& held : held_by_device) total += held.load(std::memory_order_relaxed);
  return total;
}

Scratch::Lease Scratch::lease(CUstream stream, std::int64_t bytes, const Settings& settings) {
  Buffer* buffer = nullptr;
  try {
    if (bytes <= settings.scratch_limit) {
      const std::optional<Capture> capture = capture_of(driver_, stream);
      buffer = capture ? for_capture(*capture, stream, bytes, settings) : for_stream(stream, bytes, settings);
    }
  } catch (const std::exception& error) {
    if (log::is_open(log::Channel::error)) log::write_line(log::Channel::error, error.what());
  }
  return {driver_, buffer, stream};
}

Scratch::Buffer* Scratch::for_stream(CUstream stream, std::int64_t bytes, const Settings& settings) {
  unsigned long long id = 0;
  driver_.check(driver_.cuStreamGetId(stream, &id), "asking for a stream's id");
  ++id;  // 0 marks a buffer without a stream.
  if (!some_graph_is_gone_.load(std::memory_order_relaxed)) {
    for (Buffer& buffer : eager_) {
      if (buffer.stream.load(std::memory_order_relaxed) != id || !buffer.claim()) continue;
      if (buffer.stream.load(std::memory_order_relaxed) == id && buffer.bytes >= bytes) return &buffer;
      buffer.unclaim();
    }
  }
  return find_or_allocate(stream, id, bytes, settings);
}

Scratch::Buffer* Scratch::find_or_allocate(CUstream stream, std::uint64_t stream_id, std::int64_t bytes,
                                           const Settings& settings) {
  if (is_inherited()) return nullptr;
  const std::lock_guard lock(mutex_);
  const RelaxedCapture relaxed(driver_);
  release_finished_graphs();
  const auto first = [&](auto wanted) -> Buffer* {
    for (Buffer& buffer : eager_) {
      if (!buffer.claim()) continue;
      if (wanted(buffer)) return &buffer;
      buffer.unclaim();
    }
    return nullptr;
  };
  const auto is_own = [&](const Buffer& buffer) { return buffer.stream == stream_id; };
  const auto is_available = [&](const Buffer& buffer) {
    return buffer.bytes > 0 && (is_own(buffer) || is_idle(buffer));
  };

  Buffer* buffer = first([&](const Buffer& each) { return each.bytes >= bytes && is_own(each); });
  if (buffer == nullptr)
    buffer = first([&](const Buffer& each) { return each.bytes >= bytes && is_available(each); });
  if (buffer == nullptr) buffer = first(is_available);
  if (buffer == nullptr) buffer = first([](const Buffer& each) { return each.bytes == 0; });
  if (buffer == nullptr) return nullptr;

  const bool has_event = buffer->last_use != nullptr ||
                         driver_.cuEventCreate(&buffer->last_use, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS;
  if (!has_event || (buffer->bytes < bytes && !allocate(*buffer, bytes, stream, settings))) {
    buffer->unclaim();
    return nullptr;
  }
  buffer->stream = stream_id;
  return buffer;
}

Scratch::Buffer* Scratch::for_capture(const Capture& capture, CUstream stream, std::int64_t bytes,
                                      const Settings& settings) {
  if (capture.graph == nullptr || is_inherited()) return nullptr;
  const std::lock_guard lock(mutex_);
  const RelaxedCapture relaxed(driver_);
  release_finished_graphs();
  for (Buffer& buffer : captured_) {
    if (buffer.capture == capture.id && buffer.stream == name_in_capture(stream) && buffer.bytes >= bytes &&
        buffer.claim()) {
      return &buffer;
    }
  }

  // Allocating on the caller's stream would put a node into the graph, which limits what can be done with it.
  CUstream aside = own_stream();
  Buffer& buffer = captured_.emplace_front();
  buffer.owner = this;
  if (!allocate(buffer, bytes, aside, settings)) {
    captured_.pop_front();
    return nullptr;
  }
  if (driver_.cuStreamSynchronize(aside) != CUDA_SUCCESS || !tie_to_graph(buffer, capture.graph))
    return nullptr;
  buffer.capture = capture.id;
  buffer.stream = name_in_capture(stream);
  buffer.claim();
  return &buffer;
}

bool Scratch::tie_to_graph(Buffer& buffer, CUgraph graph) {
  // The driver runs this on a thread of its own, where CUDA may not be called.
  const CUhostFn mark_gone = [](void* data) {
    auto& gone = *static_cast<Buffer*>(data);
    Scratch& owner = *gone.owner;  // The buffer may be erased as soon as it is marked.
    gone.graph_is_gone = true;
    owner.some_graph_is_gone_ = true;
  };
  CUuserObject tie = nullptr;
  if (driver_.cuUserObjectCreate(&tie, &buffer, mark_gone, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC) !=
      CUDA_SUCCESS) {
    mark_gone(&buffer);
    return false;
  }
  if (driver_.cuGraphRetainUserObject(graph, tie, 1, CU_GRAPH_USER_OBJECT_MOVE) == CUDA_SUCCESS) return true;
  driver_.cuUserObjectRelease(tie, 1);
  return false;
}

bool Scratch::is_idle(const Buffer& buffer) const {
  return driver_.cuEventQuery(buffer.last_use) == CUDA_SUCCESS;
}

// Replaces what the buffer holds, if the limits allow. `stream` comes after the buffer's last use.
bool Scratch::allocate(Buffer& buffer, std::int64_t bytes, CUstream stream, const Settings& settings) {
  const auto room = [&] { return settings.scratch_limit - held_ + buffer.bytes; };
  for (Buffer& other : eager_) {
    if (room() >= bytes || !other.claim()) continue;
    if (other.bytes > 0 && is_idle(other)) release(other, stream);
    other.unclaim();
  }
  const auto now = std::chrono::steady_clock::now();
  if (room() < bytes || now < memory_short_until_) return false;
  bytes = std::min(with_headroom(bytes), room());

  try {
    if (pool_ == nullptr) pool_ = make_pool(driver_, device_);
    if (free_memory(driver_) - bytes >= settings.min_free_memory) {
      release(buffer, stream);
      CUdeviceptr address = 0;
      driver_.check(driver_.cuMemAllocFromPoolAsync(&address, bytes, pool_, stream), "allocating scratch");
      buffer.address = address;
      buffer.bytes = bytes;
      held_ += bytes;
      return true;
    }
  } catch (const CudaError& error) {
    log::write(log::Channel::error, "no scratch: {}", error.what());
  }
  memory_short_until_ = now + shortage_lasts;
  return false;
}

void Scratch::release(Buffer& buffer, CUstream stream) {
  if (buffer.bytes > 0) driver_.cuMemFreeAsync(buffer.address, stream);
  held_ -= buffer.bytes;
  buffer.bytes = 0;
  buffer.stream = 0;
}

void Scratch::release_finished_graphs() {
  if (!some_graph_is_gone_.exchange(false)) return;
  CUstream aside = own_stream();
  captured_.remove_if([&](Buffer& buffer) {
    if (!buffer.graph_is_gone) return false;
    release(buffer, aside);
    return true;
  });
  driver_.cuStreamSynchronize(aside);
  driver_.cuMemPoolTrimTo(pool_, 0);
}

void Scratch::free_remains_of(Scratch& dead) {
  if (dead.is_inherited()) return;
  const std::scoped_lock lock(mutex_, dead.mutex_);
  if (dead.pool_ == nullptr || dead.device_ != device_) return;
  const RelaxedCapture relaxed(driver_);
  CUstream aside = own_stream();
  for (Buffer& buffer : dead.eager_) release(buffer, aside);
  for (Buffer& buffer : dead.captured_) release(buffer, aside);
  driver_.cuStreamSynchronize(aside);
  driver_.cuMemPoolTrimTo(dead.pool_, 0);
}

CUstream Scratch::own_stream() {
  if (own_stream_ == nullptr) own_stream_ = make_stream(driver_);
  return own_stream_;
}

}  // namespace tunable
