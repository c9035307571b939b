#include "shim/hooks/lookup.hpp"

#include <dlfcn.h>

#include <exception>

namespace tunable::hooks {
namespace {

// Calls `use` with a handle on the object that holds an address.
template <typename Use>
void* in_object_at(const void* address, const Use& use) {
  Dl_info object;
  void* handle = dladdr(address, &object) != 0 ? dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (handle == nullptr) return nullptr;
  void* found = use(handle);
  dlclose(handle);
  return found;
}

}  // namespace

void* own_hook(const char* name, const char* version) {
  return in_object_at(reinterpret_cast<const void*>(&own_hook),
                      [&](void* self) { return dlvsym(self, name, version); });
}

void* look_up_for(const void* caller, const char* name) {
  // The hooks have hidden versions, so neither look-up finds one.
  void* global = real_dlsym()(RTLD_DEFAULT, name);
  return global != nullptr ? global
                           : in_object_at(caller, [&](void* handle) { return real_dlsym()(handle, name); });
}

int major_of(const void* function, Library library, const char* name) {
  for (const int major : supported_majors) {
    void* handle = function != nullptr ? loaded_handle(library, major) : nullptr;
    if (handle != nullptr && real_dlsym()(handle, name) == function) return major;
  }
  return 0;
}

void* Original::in_copy(int major) const {
  void* handle = loaded_handle(library_, major);
  return handle != nullptr ? real_dlsym()(handle, name_) : nullptr;
}

Target Original::find(const void* caller) noexcept {
  try {
    if (major_ == 0) return route(caller);
    if (void* function = in_copy(major_)) {
      function_.store(function, std::memory_order_release);
      return {function, major_};
    }
    return {look_up_for(caller, name_), 0};  // A stand-in for cuBLAS, under another soname.
  } catch (const std::exception&) {
    return {};
  }
}

Target Original::route(const void* caller) {
  for (const Route* known = routes_.load(std::memory_order_acquire); known != nullptr; known = known->next) {
    if (known->caller == caller) return known->target;
  }
  void* function = look_up_for(caller, name_);
  // A tail call hides the true caller.
  for (const int major : supported_majors) function = function != nullptr ? function : in_copy(major);
  const Target target{function, major_of(function, library_, name_)};
  if (target.major == 0) return target;  // Nothing keeps such a library loaded, so it is looked up each time.

  auto* added = new Route{caller, target, routes_};
  while (!routes_.compare_exchange_weak(added->next, added)) {
  }
  return target;
}

}  // namespace tunable::hooks
