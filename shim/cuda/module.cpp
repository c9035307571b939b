#include "shim/cuda/module.hpp"

// From kernels/images.S.
extern "C" const char tunable_machine_code[];
extern "C" const char tunable_portable_code[];

namespace tunable {

CUmodule load_kernels(const Driver& driver) {
  CUmodule module = nullptr;
  // A driver older than the toolkit refuses its machine code, and so does a GPU that the build didn't know.
  if (driver.cuModuleLoadData(&module, tunable_machine_code) != CUDA_SUCCESS) {
    driver.check(driver.cuModuleLoadData(&module, tunable_portable_code), "loading the shim's kernels");
  }
  return module;
}

Module::Module(const Driver& driver) : driver_(driver) {
  CUmodule module = load_kernels(driver);
#define ROW(name, Arguments)                                                   \
  driver.check(driver.cuModuleGetFunction(&name##_, module, "tunable_" #name), \
               "loading the shim's "                                           \
               "kernels");
  TUNABLE_KERNELS(ROW)
#undef ROW
}

CUresult Module::launch(CUfunction function, const void* arguments, unsigned blocks, CUstream stream) const {
  void* parameters[] = {const_cast<void*>(arguments)};
  return driver_.cuLaunchKernel(function, blocks, 1, 1, kernels::block_size, 1, 1, 0, stream, parameters,
                                nullptr);
}

}  // namespace tunable
