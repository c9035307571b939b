#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <memory>
#include <stdexcept>

#include "shim/base/forks.hpp"

namespace tunable {

// ROW(name, version): every driver function that the shim calls, with the version of its prototype
// that CUDA 12.0 has.
#define TUNABLE_DRIVER_FUNCTIONS(ROW)           \
  ROW(cuInit, 2000)                             \
  ROW(cuGetErrorName, 6000)                     \
  ROW(cuDriverGetVersion, 2020)                 \
  ROW(cuDeviceGet, 2000)                        \
  ROW(cuDeviceGetCount, 2000)                   \
  ROW(cuDeviceGetName, 2000)                    \
  ROW(cuDeviceGetAttribute, 2000)               \
  ROW(cuDeviceGetPCIBusId, 4010)                \
  ROW(cuDevicePrimaryCtxRetain, 7000)           \
  ROW(cuCtxSetCurrent, 4000)                    \
  ROW(cuCtxGetCurrent, 4000)                    \
  ROW(cuCtxGetId, 12000)                        \
  ROW(cuCtxGetDevice, 2000)                     \
  ROW(cuMemGetInfo, 3020)                       \
  ROW(cuMemPoolCreate, 11020)                   \
  ROW(cuMemPoolSetAttribute, 11020)             \
  ROW(cuMemPoolSetAccess, 11020)                \
  ROW(cuMemPoolTrimTo, 11020)                   \
  ROW(cuMemAllocFromPoolAsync, 11020)           \
  ROW(cuMemFreeAsync, 11020)                    \
  ROW(cuMemsetD8Async, 3020)                    \
  ROW(cuMemcpyHtoDAsync, 3020)                  \
  ROW(cuMemcpyDtoHAsync, 3020)                  \
  ROW(cuStreamCreate, 2000)                     \
  ROW(cuStreamDestroy, 4000)                    \
  ROW(cuStreamQuery, 2000)                      \
  ROW(cuStreamSynchronize, 2000)                \
  ROW(cuStreamWaitEvent, 3020)                  \
  ROW(cuStreamGetCtx, 9020)                     \
  ROW(cuStreamGetId, 12000)                     \
  ROW(cuStreamGetCaptureInfo, 11030)            \
  ROW(cuThreadExchangeStreamCaptureMode, 10010) \
  ROW(cuEventCreate, 2000)                      \
  ROW(cuEventDestroy, 4000)                     \
  ROW(cuEventRecord, 2000)                      \
  ROW(cuEventQuery, 2000)                       \
  ROW(cuEventElapsedTime, 2000)                 \
  ROW(cuModuleLoadData, 2000)                   \
  ROW(cuModuleUnload, 2000)                     \
  ROW(cuModuleGetFunction, 2000)                \
  ROW(cuFuncGetAttribute, 2020)                 \
  ROW(cuFuncSetAttribute, 9000)                 \
  ROW(cuLaunchKernelEx, 11060)                  \
  ROW(cuTensorMapEncodeTiled, 12000)            \
  ROW(cuUserObjectCreate, 11030)                \
  ROW(cuUserObjectRelease, 11030)               \
  ROW(cuGraphNodeGetDependencies, 10000)        \
  ROW(cuGraphRetainUserObject, 11030)

class CudaError : public std::runtime_error {
 public:
  CudaError(CUresult code, const std::string& what) : std::runtime_error(what), result(code) {}
  CUresult result;
};

struct Driver {
#define ROW(name, version) PFN_##name##_v##version name = nullptr;
  TUNABLE_DRIVER_FUNCTIONS(ROW)
#undef ROW
  // Null before CUDA 12.4.
  CUresult (*cuCtxGetDevResource)(CUcontext, void*, int) = nullptr;
  // Null before CUDA 12.3, whose graphs are the first with programmatic edges. The older form refuses nodes
  // that have a programmatic dependency.
  CUresult (*cuGraphNodeGetDependencies_with_edges)(CUgraphNode, CUgraphNode*, void*, std::size_t*) = nullptr;

  static std::unique_ptr<Driver> find();

  // Throws CudaError unless `result` is success.
  void check(CUresult result, const char* doing) const;
};

// The driver that the process has loaded; null while there is none of version 12.0 or later.
inline const Driver* loaded_driver() {
  static constinit Published<Driver> driver;
  return driver.get(Driver::find);
}

}  // namespace tunable
