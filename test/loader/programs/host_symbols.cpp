// Scenarios about which function a name leads to.
#include <sys/auxv.h>

#include <cstring>

#include "test/loader/programs/scenarios.hpp"

using namespace tunable;
using namespace tunable::test;

namespace {

constexpr Entry entries[] = {Entry::lt_matmul, Entry::gemm_ex, Entry::sgemm_ex};

std::string library_of(void* address) {
  Dl_info info{};
  return address && dladdr(address, &info) ? basename(info.dli_fname) : "none";
}

std::string error_text() {
  const char* error = dlerror();
  return error ? error : "none";
}

}  // namespace

// The argument is the major that is loaded first.
SCENARIO(two_majors) {
  const Plugin first("libplugin_" + argument + ".so");
  int right = first.multiply({});
  const Plugin second(argument == "12" ? "libplugin_13.so" : "libplugin_12.so");
  for (const Entry entry : entries) {
    for (const Plugin* plugin : {&second, &first}) {
      right += plugin->multiply({entry});
      const std::string launch = fake::last_gemm();
      const bool is_12 = (plugin == &first) == (argument == "12");
      if (launch.find(is_12 ? ".so.12 " : ".so.13 ") == std::string::npos) say("astray", launch);
    }
  }
  say("right", right);
}

// The plugin names no library, and relies on the program to have loaded one.
SCENARIO(unversioned) {
  const Plugin provider("libplugin_" + argument + ".so", RTLD_GLOBAL);
  const Plugin plugin("libplugin_unversioned.so");
  int right = 0;
  for (const Entry entry : entries) right += plugin.multiply({entry});
  say("right", right);
}

SCENARIO(by_handle) {
  const Plugin plugin("libplugin_" + argument + ".so");
  void* lt = dlopen(("libcublasLt.so." + argument).c_str(), RTLD_LAZY);
  void* classic = dlopen(("libcublas.so." + argument).c_str(), RTLD_LAZY);
  void* matmul = dlsym(lt, "cublasLtMatmul");
  void* gemm = dlsym(classic, "cublasGemmEx");
  say("matmul", library_of(matmul));
  say("gemm", library_of(gemm));
  say("unhooked", library_of(dlsym(lt, "cublasLtCreate")));
  say("right", plugin.multiply({.entry = Entry::lt_matmul, .function = matmul}) +
                   plugin.multiply({.entry = Entry::gemm_ex, .function = gemm}));
}

SCENARIO(errors) {
  void* libc = dlopen("libc.so.6", RTLD_LAZY);
  const auto look_up = [](const std::string& what, void* library, const char* name) {
    dlopen("libabsent.so", RTLD_LAZY);  // Leaves an error, which the look-up must clear or replace.
    const bool found = dlsym(library, name) != nullptr;
    const std::string error = error_text();
    say(what, (found ? "found, " : "missing, ") + error + ", then " + error_text());
  };
  look_up("hooked_before_cublas", RTLD_DEFAULT, "cublasLtMatmul");
  const Plugin plugin("libplugin_13.so");
  look_up("hooked", plugin.handle(), "cublasLtMatmul");
  look_up("hooked_classic", plugin.handle(), "cublasGemmEx");
  look_up("hooked_in_libc", libc, "cublasLtMatmul");
  look_up("hooked_but_local", RTLD_DEFAULT, "cublasGemmEx");
  look_up("hooked_next", RTLD_NEXT, "cublasGemmEx");
  look_up("other", libc, "puts");
  look_up("absent", libc, "absent");
  look_up("absent_cublas", plugin.handle(), "cublasAbsent");
  dlerror();
  plugin.multiply({});
  say("after_gemm", error_text());
}

SCENARIO(probe) {
  for (const char* name :
       {"cublasLtMatmul", "cublasGemmEx", "cublasSgemm_v2", "cublasSetStream_v2", "cuInit"}) {
    for (void* scope : {RTLD_DEFAULT, RTLD_NEXT, dlopen(nullptr, RTLD_LAZY)}) {
      if (void* found = dlsym(scope, name)) say(name, library_of(found));
    }
  }
  say("loaded", dlopen("libcublasLt.so.13", RTLD_LAZY | RTLD_NOLOAD) ||
                    dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD));
}

SCENARIO(scopes) {
  const Plugin plugin("libplugin_13.so");
  const auto look_up =
      reinterpret_cast<void (*)(const char*, void**)>(dlsym(plugin.handle(), "plugin_look_up"));
  void* found = nullptr;
  look_up("plugin_multiply", &found);
  say("own", library_of(found));
  look_up("cublasLtCreate", &found);
  say("dependency", library_of(found));
  look_up("cublasGemmEx", &found);
  say("hooked_is_right", found && plugin.multiply({.function = found}));
  say("from_program", library_of(dlsym(RTLD_DEFAULT, "plugin_multiply")));
}

SCENARIO(neighbours) {
  say("chain", reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "chain"))());
  say("next", library_of(dlsym(RTLD_NEXT, "chain")));
  const Plugin plugin("libplugin_13.so", RTLD_GLOBAL);
  int right = 0;
  for (const Entry entry : entries) right += plugin.multiply({entry});
  say("right", right);
}

// The argument is the shim's path.
SCENARIO(opened) {
  void* shim = dlopen(argument.c_str(), RTLD_LAZY);
  if (!shim) return say("error", error_text());
  say("secure", static_cast<long>(getauxval(AT_SECURE)));
  say("interposed", api_in<int>(shim, "is_interposed"));
  say("samples", api_in<int>(shim, "get_max_tuning_samples"));
  say("filename", api_in<const char*>(shim, "get_filename"));
}
