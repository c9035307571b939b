#include <algorithm>

#include "test/fakes/driver/machine.hpp"
#include "test/fakes/driver/versions.hpp"

using namespace tunable::fake;

namespace {

// Plain values, which outlive the thread's destructors.
constexpr int max_pushed = 32;
thread_local Context* context_stack[max_pushed];
thread_local int top = 0;

CUcontext handle_of(Context* context) { return reinterpret_cast<CUcontext>(context); }

Context& find_context(CUcontext handle) {
  for (Context& primary : machine().primary_contexts) {
    if (handle == handle_of(&primary)) return primary;
  }
  require(machine().contexts.contains(handle), CUDA_ERROR_INVALID_CONTEXT);
  return *machine().contexts[handle];
}

Context& living(Context* context) {
  require(context != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  require(context->alive, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return *context;
}

void start(Context& context, int device) {
  context.id = ++machine().last_id;
  context.device = device;
  context.alive = true;
  context.sticky_error = CUDA_SUCCESS;
  context.legacy_stream = make_stream(context, /*blocking=*/true);
}

// The object stays, so that a thread on which it is still current gets an error.
void destroy(Context& context) {
  if (!context.alive) return;
  synchronize_device(context);
  context.alive = false;
  context.configurations.clear();
  free_memory_of(context);
  charge(context.device, -context.kernel_bytes);
  context.kernel_bytes = 0;
  const auto streams =
      std::erase_if(machine().streams, [&](auto& row) { return row.second->context == &context; });
  const auto events =
      std::erase_if(machine().events, [&](auto& row) { return row.second->context_id == context.id; });
  add_to("streams", -static_cast<long>(streams));
  add_to("events", -static_cast<long>(events));
}

void push(Context& context) {
  require(top + 1 < max_pushed);
  context_stack[++top] = &context;
}

Context* pop() {
  Context* context = context_stack[top];
  context_stack[top] = nullptr;
  top = std::max(top - 1, 0);
  return context;
}

}  // namespace

Context& tunable::fake::current_context() {
  Context& context = living(context_stack[top]);
  require(context.sticky_error == CUDA_SUCCESS, context.sticky_error);
  return context;
}

int tunable::fake::bind_device() {
  const Lock lock;
  Context*& current = context_stack[top];
  if (!current) {
    CUcontext primary = nullptr;
    if (!machine().started && cuInit(0) != CUDA_SUCCESS) return -1;
    if (cuDevicePrimaryCtxRetain(&primary, 0) != CUDA_SUCCESS) return -1;
    current = &find_context(primary);
  }
  return current->alive ? current->device : -1;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice device) {
  return driver_call([&] {
    check_device(device);
    Context& context = machine().primary_contexts[device];
    if (!context.alive) start(context, device);
    ++context.retains;
    *handle = handle_of(&context);
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return driver_call([&] {
    check_device(device);
    Context& context = machine().primary_contexts[device];
    require(context.retains > 0, CUDA_ERROR_INVALID_CONTEXT);
    if (--context.retains == 0) destroy(context);
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return driver_call([&] {
    check_device(device);
    destroy(machine().primary_contexts[device]);
  });
}

CUresult cuCtxCreate_v2(CUcontext* handle, unsigned /*flags*/, CUdevice device) {
  return driver_call([&] {
    check_device(device);
    const auto context = std::make_shared<Context>();
    start(*context, device);
    push(*context);
    *handle = enrol<CUcontext>(machine().contexts, context);
  });
}

#if CUDA_VERSION >= 12050
CUresult cuCtxCreate_v4(CUcontext* handle, CUctxCreateParams* /*parameters*/, unsigned flags,
                        CUdevice device) {
  return cuCtxCreate_v2(handle, flags, device);
}
#endif

CUresult cuCtxDestroy(CUcontext handle) {
  return driver_call([&] {
    destroy(living(&find_context(handle)));
    if (handle_of(context_stack[top]) == handle) pop();
  });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return driver_call([&] { context_stack[top] = handle ? &find_context(handle) : nullptr; });
}

CUresult cuCtxGetCurrent(CUcontext* handle) {
  return driver_call([&] { *handle = handle_of(context_stack[top]); });
}

CUresult cuCtxPushCurrent(CUcontext handle) {
  return driver_call([&] { push(find_context(handle)); });
}

CUresult cuCtxPopCurrent(CUcontext* handle) {
  return driver_call([&] {
    Context* context = pop();
    require(context != nullptr, CUDA_ERROR_INVALID_CONTEXT);
    if (handle) *handle = handle_of(context);
  });
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long* id) {
  return driver_call([&] { *id = living(handle ? &find_context(handle) : context_stack[top]).id; });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return driver_call([&] { *device = living(context_stack[top]).device; });
}

CUresult cuCtxSynchronize() {
  return driver_call([&] {
    Context& context = current_context();
    for (const auto& capture : machine().captures) {
      if (capture->streams.front()->context == &context) invalidate(*capture, "cuCtxSynchronize");
    }
    synchronize_device(context);
    current_context();
  });
}

#if CUDA_VERSION >= 12040
CUresult cuCtxGetDevResource(CUcontext handle, CUdevResource* resource, CUdevResourceType type) {
  return driver_call([&] {
    require(type == CU_DEV_RESOURCE_TYPE_SM);
    *resource = {};
    resource->type = type;
    resource->sm.smCount = script()->usable_sms(living(&find_context(handle)).device);
  });
}
#endif
