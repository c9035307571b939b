#include <cublasLt.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "test/catch.hpp"
#include "test/preload/runner/folder.hpp"

namespace {

template <typename... Arguments>
int call(void* library, const std::string& name, Arguments... arguments) {
  void* function = dlsym(library, name.c_str());
  REQUIRE(function);
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

// The size and first value of every attribute, and what reading it with a wrong size gives.
template <typename... Arguments>
std::string attributes_of(void* library, const std::string& kind, Arguments... arguments) {
  void* descriptor = nullptr;
  REQUIRE(call(library, kind + "Create", &descriptor, arguments...) == 0);
  std::string text;
  for (int id = 0; id < 64; ++id) {
    std::size_t size = 0;
    std::uint64_t value[2] = {};
    const auto read = [&](std::size_t bytes) {
      return call(library, kind + "GetAttribute", descriptor, id, bytes ? value : nullptr, bytes, &size);
    };
    text += std::to_string(id) + ": status " + std::to_string(read(0));
    if (size > 0 && read(size) == 0)
      text += ", " + std::to_string(size) + " bytes, " + std::to_string(value[0]);
    text += ", too large " + std::to_string(read(sizeof value)) + "\n";
  }
  call(library, kind + "Destroy", descriptor);
  return text;
}

void compare_with_real(const std::string& soname, const char* folder, int version) {
  void* real = folder ? dlopen((folder + ("/" + soname)).c_str(), RTLD_LAZY) : nullptr;
  if (!real || call(real, "cublasLtGetVersion") / 100 != version / 100) {
    return void(std::printf("skipped: no real cuBLASLt of version %d\n", version));
  }
  // On a machine with a GPU the real driver has its soname by now, so the fake one is named by its path.
  REQUIRE(dlopen(tunable::test::built("test/fakes/libcuda.so.1").c_str(), RTLD_LAZY | RTLD_GLOBAL));
  void* fake = dlopen(tunable::test::built("test/fakes/" + soname).c_str(), RTLD_LAZY);
  REQUIRE(fake);
  REQUIRE(fake != real);
  CHECK(call(fake, "cublasLtGetVersion") == version);
  const auto all = [](void* library) {
    return attributes_of(library, "cublasLtMatmulDesc", CUBLAS_COMPUTE_32F, CUDA_R_32F) +
           attributes_of(library, "cublasLtMatrixLayout", CUDA_R_16F, 3UL, 4UL, 5L) +
           attributes_of(library, "cublasLtMatmulPreference");
  };
  CHECK(all(fake) == all(real));
}

}  // namespace

TEST_CASE("Descriptors have the attributes of cuBLASLt 13.1") {
  compare_with_real("libcublasLt.so.13", TOOLKIT_LIBRARIES, 130100);
}

TEST_CASE("Descriptors have the attributes of cuBLASLt 12.9") {
  compare_with_real("libcublasLt.so.12", std::getenv("TUNABLESHIM_TEST_CUBLAS12"), 120901);
}
