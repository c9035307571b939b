#include "shim/device/gpu.hpp"

#include <atomic>
#include <memory>

#include "shim/device/loading.hpp"
#include "shim/device/resources.hpp"

namespace tunable {
namespace {

int attribute(const Driver& driver, CUdevice device, CUdevice_attribute which) {
  int value = 0;
  driver.check(driver.cuDeviceGetAttribute(&value, which, device), "asking about the GPU");
  return value;
}

// The device's count reflects MIG and MPS, but not a green context's share.
int usable_multiprocessors(const Driver& driver, CUcontext context, CUdevice device) {
  const int count = attribute(driver, device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  // CUdevResource, which the headers before 12.4 lack, with room for it to grow.
  struct {
    char header[96];
    int multiprocessors;
    char rest[412];
  } resource{};
  constexpr int multiprocessor_resource = 1;
  const bool has_share =
      driver.cuCtxGetDevResource != nullptr &&
      driver.cuCtxGetDevResource(context, &resource, multiprocessor_resource) == CUDA_SUCCESS;
  return has_share && resource.multiprocessors > 0 ? std::min(count, resource.multiprocessors) : count;
}

// Some devices don't answer, and one that shares the CPU's memory gives another clock than the memory's.
Clocks clocks_of(const Driver& driver, CUdevice device) {
  const auto told = [&](CUdevice_attribute which) {
    int value = 0;
    return driver.cuDeviceGetAttribute(&value, which, device) == CUDA_SUCCESS ? value : 0;
  };
  const double bandwidth = 2e-6 * told(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                           told(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
  return {told(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000,
          told(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0 ? 0 : static_cast<int>(bandwidth),
          told(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)};
}

}  // namespace

Gpu::Gpu(const Driver& driver, CUcontext context, std::uint64_t id, CUdevice ordinal)
    : driver_(driver),
      context_(context),
      id_(id),
      l2_bytes_(attribute(driver, ordinal, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)),
      most_shared_bytes_(attribute(driver, ordinal, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)),
      scratch_(driver, ordinal) {
  char name[256] = {};
  driver.check(driver.cuDeviceGetName(name, sizeof name - 1, ordinal), "asking for the GPU's name");
  device_.ordinal = ordinal;
  device_.platform.gpu = name;
  device_.platform.capability =
      10 * attribute(driver, ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
      attribute(driver, ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  device_.platform.multiprocessors = usable_multiprocessors(driver, context, ordinal);
  device_.platform.clocks = clocks_of(driver, ordinal);
}

Gpu* Gpu::find_or_add(const Driver& driver, std::uint64_t id) {
  std::unique_ptr<Gpu> made;
  Gpu* head = newest.load(std::memory_order_acquire);
  do {
    for (Gpu* gpu = head; gpu != nullptr; gpu = gpu->next_) {
      if (gpu->id_ == id) return gpu;
    }
    if (!made) {
      CUcontext context = nullptr;
      CUdevice ordinal = 0;
      driver.check(driver.cuCtxGetCurrent(&context), "asking for the context");
      driver.check(driver.cuCtxGetDevice(&ordinal), "asking for the device");
      made.reset(new Gpu(driver, context, id, ordinal));
    }
    made->next_ = head;
  } while (!newest.compare_exchange_weak(head, made.get()));

  Gpu* added = made.release();
  // Pool memory outlives its context. An older context at the same address is gone, as after a device reset.
  for (Gpu* older = added->next_; older != nullptr; older = older->next_) {
    if (older->context_ == added->context_) added->scratch_.free_remains_of(older->scratch_);
  }
  return added;
}

Device Gpu::device(int cublas_lt_version) const {
  Device device = device_;
  device.platform.cublas_lt = cublas_lt_version;
  return device;
}

Kernel Gpu::kernel(const Image& image, const char* name, const KernelShape& shape) {
  CUmodule module = nullptr;
  for (const Loaded* each = loaded_.load(std::memory_order_acquire); each != nullptr; each = each->next) {
    if (each->image != &image) continue;
    if (each->name == name) return {driver_, each->function, shape};
    module = each->module;
  }
  // Two threads that race both load it, and both copies stay.
  const RelaxedCapture relaxed(driver_);
  CUfunction function = LoadGate::pass([&] {
    if (module == nullptr) module = load_image(driver_, image);
    return load_function(driver_, module, name, most_shared_bytes_);
  });
  auto* added = new Loaded{&image, name, module, function, loaded_.load()};
  while (!loaded_.compare_exchange_weak(added->next, added)) {
  }
  return {driver_, function, shape};
}

CUstream Gpu::trial_stream(int lane) {
  CUstream& stream = trial_streams_[lane];
  if (stream == nullptr) stream = make_stream(driver_);
  return stream;
}

CUmemoryPool Gpu::trial_pool() {
  if (trial_pool_ == nullptr) trial_pool_ = make_pool(driver_, device_.ordinal);
  return trial_pool_;
}

}  // namespace tunable
