#include <cstdio>
#include <cstring>

#include "test/fakes/driver/machine.hpp"

using namespace tunable::fake;

namespace {

int attribute_of(int device, CUdevice_attribute attribute) {
  const auto settings = script();
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return of_device(settings->sm_count, device);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return of_device(settings->compute_capability, device) / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return of_device(settings->compute_capability, device) % 10;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
      return 256 << 10;  // Small, so that rotating operands past it is cheap.
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
      return 1000 * settings->clock_mhz;
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
      return 1000 * settings->bandwidth;
    case CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO:
      return settings->fp64_ratio;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH:
      return 4000;  // So that a megahertz moves a gigabyte a second.
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return settings->most_shared_bytes(device);
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
      return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
      return 2048;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID:
      return device + 1;
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
      return 1;
    default:
      require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
      return 0;
  }
}

const char* name_of(CUresult result) {
  switch (result) {
#define ROW(name) \
  case name:      \
    return #name;
    ROW(CUDA_SUCCESS)
    ROW(CUDA_ERROR_INVALID_VALUE)
    ROW(CUDA_ERROR_OUT_OF_MEMORY)
    ROW(CUDA_ERROR_NOT_INITIALIZED)
    ROW(CUDA_ERROR_NO_DEVICE)
    ROW(CUDA_ERROR_INVALID_DEVICE)
    ROW(CUDA_ERROR_INVALID_CONTEXT)
    ROW(CUDA_ERROR_INVALID_HANDLE)
    ROW(CUDA_ERROR_ILLEGAL_STATE)
    ROW(CUDA_ERROR_NOT_FOUND)
    ROW(CUDA_ERROR_NOT_READY)
    ROW(CUDA_ERROR_ILLEGAL_ADDRESS)
    ROW(CUDA_ERROR_CONTEXT_IS_DESTROYED)
    ROW(CUDA_ERROR_NOT_PERMITTED)
    ROW(CUDA_ERROR_NOT_SUPPORTED)
    ROW(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
    ROW(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
    ROW(CUDA_ERROR_STREAM_CAPTURE_MERGE)
    ROW(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED)
    ROW(CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
    ROW(CUDA_ERROR_STREAM_CAPTURE_ISOLATION)
    ROW(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
    ROW(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD)
    ROW(CUDA_ERROR_CAPTURED_EVENT)
#undef ROW
    default:
      return nullptr;
  }
}

CUresult device_call(CUdevice device, const std::function<void()>& body) {
  return driver_call([&] {
    check_device(device);
    body();
  });
}

}  // namespace

void tunable::fake::check_device(int device) {
  require(device >= 0 && device < script()->devices, CUDA_ERROR_INVALID_DEVICE);
}

CUresult cuInit(unsigned flags) {
  const auto start = [&] {
    add_to("inits");
    require(flags == 0);
    require(script()->devices > 0, CUDA_ERROR_NO_DEVICE);
    machine().started = true;
  };
  return driver_call(start, /*needs_start=*/false);
}

CUresult cuGetErrorName(CUresult result, const char** name) {
  *name = name_of(result);
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult result, const char** text) { return cuGetErrorName(result, text); }

CUresult cuDriverGetVersion(int* version) {
  return driver_call([&] { *version = script()->driver_version; }, /*needs_start=*/false);
}

CUresult cuDeviceGetCount(int* count) {
  return driver_call([&] { *count = script()->devices; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return device_call(ordinal, [&] { *device = ordinal; });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return device_call(device,
                     [&] { std::snprintf(name, size, "%s", of_device(script()->gpu_name, device).c_str()); });
}

CUresult cuDeviceGetPCIBusId(char* id, int size, CUdevice device) {
  return device_call(device, [&] { std::snprintf(id, size, "0000:%02X:00.0", device + 1); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return device_call(device, [&] { *value = attribute_of(device, attribute); });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return device_call(device,
                     [&] { *bytes = static_cast<size_t>(std::max(81920, script()->free_mib)) << 20; });
}
