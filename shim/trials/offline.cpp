#include "shim/trials/offline.hpp"

#include <dlfcn.h>

#include <stdexcept>

#include "shim/base/format.hpp"

namespace tunable {
namespace {

int load_cublas() {
  for (const int flags : {RTLD_NOLOAD, 0}) {
    for (int major = std::end(supported_majors)[-1]; major >= supported_majors[0]; --major) {
      if (dlopen(soname(Library::classic, major), RTLD_LAZY | flags) != nullptr) return major;
    }
  }
  throw std::runtime_error(
      "neither libcublas.so.13 nor libcublas.so.12 can be loaded: put the folder of the copy that the "
      "application uses in LD_LIBRARY_PATH");
}

}  // namespace

int count_gpus() {
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr)
    throw std::runtime_error("no GPU: the CUDA driver isn't installed");
  const Driver* driver = loaded_driver();
  if (driver == nullptr) throw std::runtime_error("no GPU: the CUDA driver is a stub or older than 12.0");
  driver->check(driver->cuInit(0), "looking for a GPU");
  int count = 0;
  driver->check(driver->cuDeviceGetCount(&count), "counting the GPUs");
  if (count == 0) throw std::runtime_error("no GPU: the driver sees none");
  return count;
}

OfflineGpu::OfflineGpu(int ordinal) {
  if (const int count = count_gpus(); ordinal < 0 || ordinal >= count) {
    throw std::runtime_error(format("there is no GPU {}: the driver sees {}", ordinal, count));
  }
  const Driver& driver = *loaded_driver();
  CUdevice device = 0;
  CUcontext context = nullptr;
  driver.check(driver.cuDeviceGet(&device, ordinal), "opening the GPU");
  driver.check(driver.cuDevicePrimaryCtxRetain(&context, device), "opening the GPU");
  driver.check(driver.cuCtxSetCurrent(context), "opening the GPU");
  gpu_ = Gpu::current();

  const int major = load_cublas();
  lt_ = loaded_lt(major);
  classic_ = loaded_classic(major);
  if (gpu_ == nullptr || lt_ == nullptr || classic_ == nullptr) {
    throw std::runtime_error(format("cuBLAS {} lacks a function that tuning needs", major));
  }
  handle_ = reinterpret_cast<cublasLtHandle_t>(trial_handle(*gpu_, *classic_));
}

std::unique_ptr<PlanChecks> OfflineGpu::open_trials(const Signature& signature,
                                                    const Settings& settings) const {
  const CallStyle style = usual_style(*lt_, handle_, signature);
  if (signature.bitwise && signature.own.id >= 0 && !style.algorithm) {
    throw TuningAbandoned(Reason::unverifiable,
                          "the algorithm whose bits are to be matched can't be rebuilt");
  }
  return open_gpu_trials({*gpu_, *lt_, handle_, classic_, signature, style, std::nullopt}, settings);
}

}  // namespace tunable
