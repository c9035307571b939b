#include <dlfcn.h>

#include <cstdio>

#include "test/preload/support/backend.hpp"

namespace tunable::test {

bool on_fakes() { return false; }

bool lacks_gpu() {
  static const bool lacks = [] {
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
    return driver == nullptr || reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"))(0) != 0;
  }();
  if (lacks) std::puts("skipped: no GPU");
  return lacks;
}

}  // namespace tunable::test
