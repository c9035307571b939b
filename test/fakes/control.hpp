#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <string>

// How a program scripts and observes the fakes; README.md lists the names. It links nothing, so the same
// program runs on the real libraries, where `present()` is false and the rest must not be called.
namespace tunable::fake {

template <typename Function>
Function* control_function(const char* name) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return driver ? reinterpret_cast<Function*>(dlsym(driver, name)) : nullptr;
}

inline bool present() { return control_function<void()>("fake_set") != nullptr; }

// `name` is that of the variable, without FAKE_.
inline void set(const std::string& name, const std::string& value) {
  control_function<void(const char*, const char*)>("fake_set")(name.c_str(), value.c_str());
}

inline std::int64_t count(const std::string& name) {
  return control_function<std::int64_t(const char*)>("fake_count")(name.c_str());
}

// The trace line of the calling thread's last GEMM; empty before its first.
inline std::string last_gemm() { return control_function<const char*()>("fake_last_gemm")(); }

}  // namespace tunable::fake
