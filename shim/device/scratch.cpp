#include "shim/device/scratch.hpp"

#include "shim/base/log.hpp"
#include "shim/device/resources.hpp"

namespace tunable {
namespace {

// A program that captures at every step finds the last step's buffers still there, and allocates nothing.
constexpr std::chrono::seconds recapturing_lasts{1};

void log_failure(const std::exception& error) {
  if (log::is_open(log::Channel::error)) log::write_line(log::Channel::error, error.what());
}

}  // namespace

Scratch::Lease::Lease(Scratch& scratch, const Request& request, const Settings& settings)
    : scratch_(scratch), stream_(request.stream) {
  try {
    if (const std::optional<Capture> capture = capture_of(scratch.driver_, stream_)) {
      use_ = scratch.for_capture(*capture, request, settings);
      if (use_ != nullptr) address_ = use_->buffer->memory.address;
      return;
    }
    buffer_ = scratch.for_stream(request, settings);
    if (buffer_ == nullptr && request.is_last_resort && !scratch.is_inherited()) {
      const std::lock_guard lock(scratch.mutex_);
      const RelaxedCapture relaxed(scratch.driver_);
      if (!scratch.grow(for_one_call_, request, stream_, settings))
        for_one_call_ = scratch.memory_.on_host(request.bytes, stream_);
    }
    address_ = (buffer_ != nullptr ? buffer_->memory : for_one_call_).address;
  } catch (const std::exception& error) {
    log_failure(error);
  }
}

Scratch::Lease::~Lease() {
  const Driver& driver = scratch_.driver_;
  // Without the event nothing would tell when the buffer is free, so it stays claimed for good.
  if (buffer_ != nullptr && driver.cuEventRecord(buffer_->last_use, stream_) == CUDA_SUCCESS)
    buffer_->unclaim();
  if (use_ == nullptr && for_one_call_.bytes == 0) return;
  try {
    const std::lock_guard lock(scratch_.mutex_);
    const RelaxedCapture relaxed(driver);
    if (use_ != nullptr) use_->last_nodes = last_nodes(driver, stream_);
    scratch_.memory_.release(for_one_call_, stream_);
  } catch (const std::exception& error) {
    log_failure(error);
  }
}

Scratch::Buffer* Scratch::for_stream(const Request& request, const Settings& settings) {
  if (request.bytes > settings.scratch_limit) return nullptr;
  unsigned long long id = 0;
  driver_.check(driver_.cuStreamGetId(request.stream, &id), "asking for a stream's id");
  ++id;  // 0 marks a buffer without a stream.
  for (Buffer& buffer : eager_) {
    if (buffer.stream.load(std::memory_order_relaxed) != id || !buffer.claim()) continue;
    if (buffer.stream.load(std::memory_order_relaxed) == id && buffer.memory.bytes >= request.bytes)
      return &buffer;
    buffer.unclaim();
  }
  return find_or_allocate(request, id, settings);
}

Scratch::Buffer* Scratch::find_or_allocate(const Request& request, std::uint64_t stream_id,
                                           const Settings& settings) {
  if (is_inherited()) return nullptr;
  const std::lock_guard lock(mutex_);
  const RelaxedCapture relaxed(driver_);
  const auto first = [&](auto wanted) -> Buffer* {
    for (Buffer& buffer : eager_) {
      if (!buffer.claim()) continue;
      if (wanted(buffer)) return &buffer;
      buffer.unclaim();
    }
    return nullptr;
  };
  const auto fits = [&](const Buffer& buffer) { return buffer.memory.bytes >= request.bytes; };
  const auto is_own = [&](const Buffer& buffer) { return buffer.stream == stream_id; };
  const auto is_available = [&](const Buffer& buffer) {
    return buffer.memory.bytes > 0 && (is_own(buffer) || is_idle(buffer));
  };

  Buffer* buffer = first([&](const Buffer& each) { return fits(each) && is_own(each); });
  if (buffer == nullptr) buffer = first([&](const Buffer& each) { return fits(each) && is_available(each); });
  if (buffer == nullptr) buffer = first(is_available);
  if (buffer == nullptr) buffer = first([](const Buffer& each) { return each.memory.bytes == 0; });
  if (buffer == nullptr) return nullptr;

  const bool has_event = buffer->last_use != nullptr ||
                         driver_.cuEventCreate(&buffer->last_use, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS;
  if (!has_event || (!fits(*buffer) && !grow(buffer->memory, request, request.stream, settings))) {
    buffer->unclaim();
    return nullptr;
  }
  buffer->stream = stream_id;
  return buffer;
}

GraphScratch::Use* Scratch::for_capture(const Capture& capture, const Request& request,
                                        const Settings& settings) {
  if (capture.graph == nullptr || is_inherited()) return nullptr;
  const std::lock_guard lock(mutex_);
  const RelaxedCapture relaxed(driver_);
  const auto& [stream, bytes, output, is_last_resort] = request;
  if (const auto now = Clock::now(); graphs_.has_unused() || now < last_give_back_ + recapturing_lasts)
    keep_unused_until_ = now + recapturing_lasts;

  if (GraphScratch::Use* use = graphs_.reuse(capture, stream, bytes)) return use;
  if (GraphScratch::Use* use = graphs_.adopt(capture, graphs_.recycle(bytes), output)) return use;
  // Graphs share only once buffers of their own have taken a quarter of the limit.
  const bool is_tight = memory_.room(settings) - bytes < settings.scratch_limit / 4 * 3;
  if (GraphScratch::Use* use = is_tight ? graphs_.share(capture, bytes, output) : nullptr) return use;

  // Allocating on the caller's stream would put a node into the graph, which limits what can be done with it.
  CUstream aside = memory_.own_stream();
  Allocation allocation;
  if (!grow(allocation, request, aside, settings)) {
    if (GraphScratch::Use* use = graphs_.share(capture, bytes, output)) return use;
    if (is_last_resort) allocation = memory_.on_host(bytes, aside);
  }
  driver_.check(driver_.cuStreamSynchronize(aside), "allocating scratch for a graph");
  return graphs_.adopt(capture, allocation, output);
}

// `stream` comes after the allocation's last use. Idle buffers make room if the limit requires it.
bool Scratch::grow(Allocation& allocation, const Request& request, CUstream stream,
                   const Settings& settings) {
  const std::int64_t bytes = request.bytes;
  if (bytes > settings.scratch_limit) return false;
  const auto is_short = [&] { return memory_.room(settings) + allocation.bytes < bytes; };
  if (is_short() && graphs_.has_unused()) release_unused_of_graphs();
  for (Buffer& other : eager_) {
    if (!is_short() || !other.claim()) continue;
    if (other.memory.bytes > 0 && is_idle(other)) {
      memory_.release(other.memory, stream);
      other.stream = 0;
    }
    other.unclaim();
  }
  const bool may_pass_limit = request.is_last_resort && !settings.scratch_limit_is_set;
  return memory_.grow(allocation, bytes, stream, settings, may_pass_limit);
}

void Scratch::release_unused_of_graphs() {
  CUstream aside = memory_.own_stream();
  graphs_.release_unused(aside);
  memory_.trim(aside);
  last_give_back_ = Clock::now();
}

void Scratch::give_back_unused() noexcept {
  if (Clock::now() < keep_unused_until_.load() || is_inherited()) return;
  try {
    const std::lock_guard lock(mutex_);
    const RelaxedCapture relaxed(driver_);
    release_unused_of_graphs();
  } catch (const std::exception& error) {
    log_failure(error);
  }
}

void Scratch::free_remains_of(Scratch& dead) {
  if (dead.is_inherited() || dead.memory_.device() != memory_.device()) return;
  const std::scoped_lock lock(mutex_, dead.mutex_);
  const RelaxedCapture relaxed(driver_);
  CUstream aside = memory_.own_stream();
  for (Buffer& buffer : dead.eager_) dead.memory_.release(buffer.memory, aside);
  dead.graphs_.release_all(aside);
  dead.memory_.trim(aside);
}

}  // namespace tunable
