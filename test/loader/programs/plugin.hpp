#pragma once

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace tunable::test {

enum class Entry { lt_matmul, gemm_ex, sgemm_ex };

struct Product {
  Entry entry = Entry::gemm_ex;
  int m = 64, n = 16, k = 32;
  void* function = nullptr;  // Called in place of the entry point that the plugin is linked to.
};

// A library that brings cuBLAS into a program that has no CUDA of its own, as a Python extension does.
class Plugin {
 public:
  explicit Plugin(const std::string& name, int scope = RTLD_LOCAL)
      : handle_(dlopen(name.c_str(), RTLD_LAZY | scope)) {
    if (!handle_) {
      std::fprintf(stderr, "%s\n", dlerror());
      std::exit(2);
    }
    multiply_ = reinterpret_cast<decltype(multiply_)>(dlsym(handle_, "plugin_multiply"));
  }

  void* handle() const { return handle_; }

  // Whether the call succeeded with the right result.
  bool multiply(const Product& product) const { return multiply_(&product); }

 private:
  void* handle_;
  bool (*multiply_)(const Product*);
};

}  // namespace tunable::test
