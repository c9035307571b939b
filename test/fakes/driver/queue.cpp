// Runs a stream's tasks: on the thread that queues them while none has to wait, else on a thread that lives
// until the stream is empty.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <numbers>

#include "test/fakes/driver/machine.hpp"

namespace tunable::fake {
namespace {

bool can_start(const Task& task) {
  return std::all_of(task.after.begin(), task.after.end(), std::mem_fn(&Milestone::reached)) &&
         (!task.ready || task.ready());
}

double unsteadiness(const Script& settings) {
  const double phase = static_cast<double>(++machine().kernels_run) / settings.drift_period;
  return (1 + settings.drift * std::sin(2 * std::numbers::pi * phase)) *
         (1 + settings.noise * (2 * random_fraction() - 1));
}

// Holding the allocations keeps them mapped while the work runs without the lock.
bool pin(const Work& work, int device, std::vector<std::shared_ptr<Allocation>>& pinned) {
  for (const Span& span : work.spans) {
    if (span.bytes == 0) continue;
    const auto& allocation = pinned.emplace_back(allocation_holding(span.start, span.bytes));
    if (allocation && (allocation->device == device || allocation->device < 0)) continue;
    misuse(std::string(span.name) + " (" + std::to_string(span.bytes) + " bytes) is " +
           (allocation ? "on another device" : "not inside a live allocation"));
    return false;
  }
  return true;
}

void run(Stream& stream, const Task& task) {
  const Work& work = task.work;
  Context& context = *stream.context;
  if (work.crashes) context.sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
  std::vector<std::shared_ptr<Allocation>> pinned;
  if (context.sticky_error == CUDA_SUCCESS && pin(work, context.device, pinned)) {
    if (work.compute) without_lock(work.compute);
    if (work.wall_ms > 0) {
      without_lock([&] { std::this_thread::sleep_for(std::chrono::milliseconds(work.wall_ms)); });
    }
  }
  const double factor = (work.is_kernel ? unsteadiness(*script()) * stream.slowdown : 1) *
                        (stream.ran_a_product_last ? work.back_to_back : 1) *
                        (stream.is_a_lane ? work.side_by_side : 1);
  if (work.microseconds > 0) stream.ran_a_product_last = work.is_product;
  stream.clock_us += work.microseconds * factor + work.wall_ms * 1e3;
  if (task.done) task.done(stream);
}

void drain(const std::shared_ptr<Stream>& stream, bool may_wait) {
  while (!stream->queue.empty()) {
    const Task& next = stream->queue.front();
    if (!may_wait && (next.work.may_block || next.work.wall_ms > 0 || !can_start(next))) {
      std::thread([stream] {
        const Lock lock;
        drain(stream, /*may_wait=*/true);
      }).detach();
      return;
    }
    wait_until([&] { return can_start(next); });
    run(*stream, next);
    stream->queue.pop_front();
    ++stream->completed;
  }
  stream->draining = false;
  std::erase(machine().busy_streams, stream);
}

// The legacy stream and the blocking streams of its context wait for each other.
void order_with_legacy(const Stream& stream, Task& task) {
  const auto& legacy = stream.context->legacy_stream;
  for (const auto& other : machine().busy_streams) {
    if (other.get() == &stream || other->context != stream.context) continue;
    if (stream.blocking && other->blocking && (legacy.get() == &stream || legacy == other)) {
      task.after.push_back(other->end());
    }
  }
}

}  // namespace

bool Milestone::reached() const { return !stream || stream->completed >= count; }

double random_fraction() {
  std::uint64_t bits = (++machine().draws + (std::uint64_t{1} << 40) * script()->seed) * 0x9E3779B97F4A7C15;
  for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93;
  return std::ldexp(static_cast<double>(bits >> 11), -53);
}

void enqueue(Stream& stream, Task task) {
  forbid_implicit_capture(stream);
  if (stream.capture) return capture_task(stream, std::move(task));
  if (task.work.is_kernel && (stream.timing || !script()->arithmetic)) task.work.compute = nullptr;
  order_with_legacy(stream, task);
  stream.queue.push_back(std::move(task));
  ++stream.submitted;
  if (stream.draining) return;
  stream.draining = true;
  machine().busy_streams.push_back(stream.shared_from_this());
  drain(stream.shared_from_this(), /*may_wait=*/false);
}

CUresult launch(CUstream handle, Work work, Placement* placement) {
  return driver_call([&] {
    const auto stream = find_stream(handle);
    if (stream->context != &current_context()) {
      fail_as_misuse(CUDA_ERROR_INVALID_HANDLE, "a launch on a stream of another context");
    }
    if (placement) *placement = {.timed = stream->timing, .captured = stream->capture != nullptr};
    enqueue(*stream, {.work = std::move(work)});
  });
}

}  // namespace tunable::fake
