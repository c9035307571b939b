#include "test/hosts/gpu.hpp"

#include "test/hosts/named.hpp"

namespace tunable::host {
namespace {

thread_local int chosen_device = -1;

struct Stream {
  Stream() { check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "cuStreamCreate"); }
  ~Stream() { cuStreamDestroy(stream); }
  CUstream stream = nullptr;
};

struct Handle {
  Handle() { check(cublasCreate(&handle), "cublasCreate"); }
  ~Handle() { cublasDestroy(handle); }
  cublasHandle_t handle = nullptr;
};

struct LtHandle {
  LtHandle() { check(cublasLtCreate(&handle), "cublasLtCreate"); }
  ~LtHandle() { cublasLtDestroy(handle); }
  cublasLtHandle_t handle = nullptr;
};

std::string on_this_device(const std::string& name) { return name + "@" + std::to_string(current_device()); }

}  // namespace

void check(CUresult result, const char* doing) {
  if (result != CUDA_SUCCESS) throw std::runtime_error(doing + (": CUDA error " + std::to_string(result)));
}

void check(cublasStatus_t status, const char* doing) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(doing + (": status " + std::to_string(status)));
}

void use_device(int ordinal) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  check(cuInit(0), "cuInit");
  check(cuDeviceGet(&device, ordinal), "cuDeviceGet");
  check(cuDevicePrimaryCtxRetain(&context, device), "cuDevicePrimaryCtxRetain");
  check(cuCtxSetCurrent(context), "cuCtxSetCurrent");
  chosen_device = ordinal;
}

int current_device() {
  if (chosen_device < 0) use_device(0);
  return chosen_device;
}

CUstream stream_named(const std::string& name) {
  const std::string key = on_this_device(name);
  if (name == "null") return nullptr;
  if (name == "per_thread") return CU_STREAM_PER_THREAD;
  return all<Stream>().obtain(key).stream;
}

void destroy_stream(const std::string& name) { all<Stream>().erase(on_this_device(name)); }

cublasHandle_t handle_named(const std::string& name) {
  return all<Handle>().obtain(on_this_device(name)).handle;
}

void destroy_handle(const std::string& name) { all<Handle>().erase(on_this_device(name)); }

cublasLtHandle_t lt_handle() { return all<LtHandle>().obtain(on_this_device("lt")).handle; }

void reset_device() {
  all<Handle>().clear();
  all<LtHandle>().clear();
  all<Stream>().clear();
  check(cuDevicePrimaryCtxReset(current_device()), "cuDevicePrimaryCtxReset");
  use_device(current_device());
}

DeviceMemory::DeviceMemory(std::int64_t bytes) : copies_(stream_named("copies")) {
  check(cuMemAlloc(&address_, bytes), "cuMemAlloc");
}

void DeviceMemory::upload(std::int64_t offset, const void* from, std::size_t bytes) const {
  check(cuMemcpyHtoDAsync(address_ + offset, from, bytes, copies_), "cuMemcpyHtoDAsync");
  check(cuStreamSynchronize(copies_), "waiting for an upload");
}

void DeviceMemory::download(std::int64_t offset, void* to, std::size_t bytes) const {
  check(cuMemcpyDtoHAsync(to, address_ + offset, bytes, copies_), "cuMemcpyDtoHAsync");
  check(cuStreamSynchronize(copies_), "waiting for a download");
}

}  // namespace tunable::host
