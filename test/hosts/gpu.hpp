#pragma once

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda.h>

#include <cstdint>
#include <string>

namespace tunable::host {

// Both throw std::runtime_error.
void check(CUresult result, const char* doing);
void check(cublasStatus_t status, const char* doing);

// Makes a device's primary context current on this thread. CUDA starts at the first call.
void use_device(int ordinal);

// The device that this thread chose; else it now chooses device 0.
int current_device();

// A non-blocking stream of the current device, made at first use; "null" and "per_thread" are CUDA's own.
CUstream stream_named(const std::string& name);
void destroy_stream(const std::string& name);

cublasHandle_t handle_named(const std::string& name);
void destroy_handle(const std::string& name);
cublasLtHandle_t lt_handle();

// Destroys the current device's context, with every stream and handle, and starts another.
void reset_device();

class DeviceMemory {
 public:
  explicit DeviceMemory(std::int64_t bytes);
  ~DeviceMemory() { cuMemFree(address_); }
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;

  char* at(std::int64_t offset) const { return reinterpret_cast<char*>(address_ + offset); }

  // Complete on return, and wait for no stream that a product runs on.
  void upload(std::int64_t offset, const void* from, std::size_t bytes) const;
  void download(std::int64_t offset, void* to, std::size_t bytes) const;

 private:
  CUdeviceptr address_ = 0;
  CUstream copies_;
};

}  // namespace tunable::host
