#include <algorithm>

#include "test/fakes/driver/machine.hpp"

using namespace tunable::fake;

namespace tunable::fake {
namespace {

std::shared_ptr<Stream> per_thread_stream(Context& context) {
  // Unlike thread ids, these numbers aren't reused.
  thread_local const std::uint64_t thread = ++machine().last_id;
  static auto& streams = *new std::map<std::pair<std::uint64_t, std::uint64_t>, std::shared_ptr<Stream>>;
  auto& stream = streams[{thread, context.id}];
  if (!stream) stream = make_stream(context, /*blocking=*/true);
  return stream;
}

// What must finish before the stream counts as idle.
std::vector<Milestone> outstanding(Stream& stream) {
  std::vector<Milestone> milestones{stream.end()};
  if (stream.context->legacy_stream.get() != &stream) return milestones;
  for (const auto& other : machine().busy_streams) {
    if (other->context == stream.context && other->blocking) milestones.push_back(other->end());
  }
  return milestones;
}

bool all_reached(const std::vector<Milestone>& milestones) {
  return std::all_of(milestones.begin(), milestones.end(), std::mem_fn(&Milestone::reached));
}

}  // namespace

std::shared_ptr<Stream> make_stream(Context& context, bool blocking) {
  auto stream = std::make_shared<Stream>();
  stream->id = ++machine().last_id;
  stream->context = &context;
  stream->blocking = blocking;
  return stream;
}

std::shared_ptr<Stream> find_stream(CUstream handle) {
  if (!handle || handle == CU_STREAM_LEGACY) return current_context().legacy_stream;
  if (handle == CU_STREAM_PER_THREAD) return per_thread_stream(current_context());
  auto stream = look_up(machine().streams, handle, "stream");
  require(stream->context->sticky_error == CUDA_SUCCESS, stream->context->sticky_error);
  return stream;
}

void synchronize(Stream& stream) {
  wait_until([milestones = outstanding(stream)] { return all_reached(milestones); });
  stream.timing = false;
  stream.slowdown = 1;
  trim_pools();
  require(stream.context->sticky_error == CUDA_SUCCESS, stream.context->sticky_error);
}

void synchronize_device(Context& context) {
  add_to("device_syncs");
  std::vector<Milestone> milestones;
  for (const auto& stream : machine().busy_streams) {
    if (stream->context == &context) milestones.push_back(stream->end());
  }
  wait_until([&] { return all_reached(milestones); });
  trim_pools();
}

}  // namespace tunable::fake

CUresult cuStreamCreate(CUstream* handle, unsigned flags) {
  return driver_call([&] {
    const bool blocking = (flags & CU_STREAM_NON_BLOCKING) == 0;
    *handle = enrol<CUstream>(machine().streams, make_stream(current_context(), blocking));
    add_to("streams");
  });
}

CUresult cuStreamCreateWithPriority(CUstream* handle, unsigned flags, int /*priority*/) {
  return cuStreamCreate(handle, flags);
}

CUresult cuStreamDestroy(CUstream handle) {
  return driver_call([&] {
    look_up(machine().streams, handle, "stream");
    machine().streams.erase(handle);
    add_to("streams", -1);
  });
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext* context) {
  static Context green;
  return driver_call([&] {
    require(script()->green_streams == 0 || script()->driver_version >= 13000, CUDA_ERROR_NOT_SUPPORTED);
    *context =
        reinterpret_cast<CUcontext>(script()->green_streams != 0 ? &green : find_stream(handle)->context);
  });
}

CUresult cuStreamGetId(CUstream handle, unsigned long long* id) {
  return driver_call([&] {
    const auto stream = find_stream(handle);
    forbid_in_capture(*stream, "cuStreamGetId");
    *id = stream->id;
  });
}

CUresult cuStreamQuery(CUstream handle) {
  return driver_call([&] {
    const auto stream = find_stream(handle);
    forbid_in_capture(*stream, "cuStreamQuery");
    forbid_implicit_capture(*stream);
    mark_unsafe("cuStreamQuery");
    require(all_reached(outstanding(*stream)), CUDA_ERROR_NOT_READY);
    synchronize(*stream);
  });
}

CUresult cuStreamSynchronize(CUstream handle) {
  return driver_call([&] {
    const auto stream = find_stream(handle);
    forbid_in_capture(*stream, "cuStreamSynchronize");
    forbid_implicit_capture(*stream);
    mark_unsafe("cuStreamSynchronize");
    synchronize(*stream);
  });
}

CUresult cuStreamWaitValue32(CUstream handle, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return driver_call([&] {
    const auto* flag = reinterpret_cast<const cuuint32_t*>(address);
    const auto allocation = allocation_holding(flag, sizeof *flag);
    require(allocation && (flags == CU_STREAM_WAIT_VALUE_EQ || flags == CU_STREAM_WAIT_VALUE_GEQ));
    const auto is_set = [allocation, flag, value, flags] {
      const auto ahead = static_cast<std::int32_t>(__atomic_load_n(flag, __ATOMIC_ACQUIRE) - value);
      return flags == CU_STREAM_WAIT_VALUE_EQ ? ahead == 0 : ahead >= 0;
    };
    enqueue(*find_stream(handle), {.ready = is_set});
  });
}

CUresult cuStreamWriteValue32(CUstream handle, CUdeviceptr address, cuuint32_t value, unsigned /*flags*/) {
  auto* flag = reinterpret_cast<cuuint32_t*>(address);
  return launch(handle, {.spans = {{flag, sizeof *flag, "a flag"}},
                         .compute = [=] { __atomic_store_n(flag, value, __ATOMIC_RELEASE); }});
}

CUresult cuLaunchHostFunc(CUstream handle, CUhostFn function, void* argument) {
  return launch(handle, {.compute = [=] { call_back(function, argument); }, .may_block = true});
}
