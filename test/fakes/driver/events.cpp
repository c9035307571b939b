#include <algorithm>
#include <utility>

#include "test/fakes/driver/machine.hpp"
#include "test/fakes/driver/versions.hpp"

using namespace tunable::fake;

namespace {

std::shared_ptr<Event> find_event(CUevent handle) { return look_up(machine().events, handle, "event"); }

std::shared_ptr<Event> find_uncaptured(CUevent handle, const char* call) {
  auto event = find_event(handle);
  if (const auto capture = event->capture.lock()) invalidate(*capture, call, CUDA_ERROR_CAPTURED_EVENT);
  if (const auto& stream = event->milestone.stream) {
    require(stream->context->sticky_error == CUDA_SUCCESS, stream->context->sticky_error);
  }
  return event;
}

}  // namespace

CUresult cuEventCreate(CUevent* handle, unsigned flags) {
  return driver_call([&] {
    const auto event = std::make_shared<Event>();
    event->context_id = current_context().id;
    event->has_timing = (flags & CU_EVENT_DISABLE_TIMING) == 0;
    *handle = enrol<CUevent>(machine().events, event);
    add_to("events");
  });
}

CUresult cuEventDestroy(CUevent handle) {
  return driver_call([&] {
    find_event(handle);
    machine().events.erase(handle);
    add_to("events", -1);
  });
}

CUresult cuEventRecord(CUevent handle, CUstream stream_handle) {
  return driver_call([&] {
    const auto event = find_event(handle);
    const auto stream = find_stream(stream_handle);
    if (event->context_id != stream->context->id) {
      fail_as_misuse(CUDA_ERROR_INVALID_HANDLE, "an event recorded on a stream of another context");
    }
    event->capture = stream->capture;
    event->point = stream->point;
    if (stream->capture) return;
    const auto clock_us = event->clock_us = std::make_shared<double>();
    event->milestone = {stream, stream->submitted + 1};
    event->behind_delay = stream->timing && script()->launch_blocking == 0;
    enqueue(*stream, {.done = [clock_us](Stream& reached) { *clock_us = reached.clock_us; }});
  });
}

CUresult cuEventQuery(CUevent handle) {
  return driver_call([&] {
    const auto event = find_uncaptured(handle, "cuEventQuery");
    mark_unsafe("cuEventQuery");
    // A delay kernel takes no real time here, but a first look finds it still running, as on a GPU.
    const bool delayed = std::exchange(event->behind_delay, false) && event->milestone.stream->timing;
    require(!delayed && event->milestone.reached(), CUDA_ERROR_NOT_READY);
  });
}

CUresult cuEventSynchronize(CUevent handle) {
  return driver_call([&] {
    const Milestone milestone = find_uncaptured(handle, "cuEventSynchronize")->milestone;
    mark_unsafe("cuEventSynchronize");
    wait_until([&] { return milestone.reached(); });
    if (milestone.stream && milestone.count == milestone.stream->submitted) synchronize(*milestone.stream);
  });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start_handle, CUevent end_handle) {
  return driver_call([&] {
    const auto start = find_uncaptured(start_handle, "cuEventElapsedTime");
    const auto end = find_uncaptured(end_handle, "cuEventElapsedTime");
    require(start->clock_us && end->clock_us && start->has_timing && end->has_timing,
            CUDA_ERROR_INVALID_HANDLE);
    require(start->milestone.reached() && end->milestone.reached(), CUDA_ERROR_NOT_READY);
    *milliseconds = static_cast<float>((*end->clock_us - *start->clock_us) / 1e3);
  });
}

CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime(milliseconds, start, end);
}

CUresult cuStreamWaitEvent(CUstream stream_handle, CUevent handle, unsigned /*flags*/) {
  return driver_call([&] {
    const auto event = find_event(handle);
    const auto stream = find_stream(stream_handle);
    if (const auto capture = event->capture.lock()) return join_capture(*stream, capture, event->point);
    if (!event->clock_us) return;
    if (stream->capture) {
      invalidate(*stream->capture, "waiting for an uncaptured event", CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    }
    if (event->milestone.stream->timing && !stream->timing) stream->timing = stream->is_a_lane = true;
    const auto catch_up = [clock_us = event->clock_us](Stream& waiter) {
      waiter.clock_us = std::max(waiter.clock_us, *clock_us);
    };
    enqueue(*stream, {.after = {event->milestone}, .done = catch_up});
  });
}
