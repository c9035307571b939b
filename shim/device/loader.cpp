#include "shim/device/loader.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <string>
#include <vector>

namespace tunable {
namespace {

void* renamed_copy(const char* soname, const char* versioned_symbol) {
  // "libcublas.so.12" becomes "libcublas-0a1b2c3d.so.12" in a wheel.
  for (const std::string& path : loaded_paths(std::string(soname, std::strcspn(soname, ".")) + '-')) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    if (dlvsym(library, versioned_symbol, soname) != nullptr) return library;
    dlclose(library);
  }
  return nullptr;
}

}  // namespace

std::vector<std::string> loaded_paths(std::string_view part) {
  struct Listing {
    std::string_view part;
    std::vector<std::string> paths;
  } listing{part, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* data) {
        auto& found = *static_cast<Listing*>(data);
        if (std::string_view(object->dlpi_name).find(found.part) != std::string_view::npos)
          found.paths.emplace_back(object->dlpi_name);
        return 0;
      },
      &listing);
  return listing.paths;
}

// Sanitizers look symbols up before they are ready to watch memory accesses.
__attribute__((no_sanitize("address", "thread", "undefined"))) SymbolFinder real_dlsym() {
  static void* found = nullptr;
  void* function = __atomic_load_n(&found, __ATOMIC_RELAXED);
  if (function == nullptr) {
#ifdef __x86_64__
    function = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
#else
    function = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.17");  // The oldest on aarch64.
#endif
    __atomic_store_n(&found, function, __ATOMIC_RELAXED);
  }
  return reinterpret_cast<SymbolFinder>(function);
}

void* loaded_library(const char* soname, const char* versioned_symbol) {
  // The reference is never dropped, so functions found in the library stay callable.
  void* library = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);
  return library != nullptr || versioned_symbol == nullptr ? library : renamed_copy(soname, versioned_symbol);
}

}  // namespace tunable
