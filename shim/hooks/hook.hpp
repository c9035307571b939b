#pragma once

#include <type_traits>

#include "shim/base/log.hpp"
#include "shim/base/reentry.hpp"
#include "shim/device/gpu.hpp"
#include "shim/hooks/lookup.hpp"
#include "shim/hooks/runtime.hpp"

// What all hooks share: their export, the re-entry guard, and the way back to the real function.
namespace tunable::hooks {

// One call of a hook, with the real function that it was meant for.
template <typename Function>
struct Reached {
  Function* real;
  int major;
  const char* name;
  const void* caller;
};

// What the shim made of a call.
struct Steering {
  enum Way : std::uint8_t {
    ran,     // With `status`.
    passes,  // It is to be counted for `reason`, and forwarded.
    counted  // It is to be forwarded.
  };

  static Steering passing(Reason why) { return {passes, why}; }

  Way way;
  Reason reason{};
  Status status = 0;
};

// Runs a GEMM. `forward` makes the application's own call. `steer` is given the runtime if the shim is on.
template <typename Function, typename Forward, typename Steer>
[[gnu::always_inline]] inline auto intercept(const Reached<Function>& reached, const Forward& forward,
                                             const Steer& steer) {
  const Inside inside;
  runtime::State* state = inside.is_outermost() ? runtime::state() : nullptr;
  if (state != nullptr) [[likely]] {
    if (log::is_open(log::Channel::api)) [[unlikely]]
      log::write_line(log::Channel::api, reached.name);
    const Settings& settings = state->options.current();
    if (!settings.enabled) {
      state->dispatcher.count(Reason::disabled);
    } else {
      if (!settings.stats_file.empty()) [[unlikely]]
        state->dispatcher.meter().enter();
      const Steering steering = reached.major != 0 ? steer(state->dispatcher, settings)
                                                   : Steering::passing(Reason::unknown_library);
      if (steering.way == Steering::ran) return static_cast<decltype(forward())>(steering.status);
      if (steering.way == Steering::passes &&
          !state->dispatcher.let_pass(steering.reason, reached.name, settings)) [[unlikely]] {
        // The legacy API has no status to fail with.
        if constexpr (!std::is_void_v<decltype(forward())>)
          return static_cast<decltype(forward())>(status_not_supported);
      }
    }
  }
  return forward();
}

// Null if the thread has no context.
inline Gpu* tidy_current_gpu() {
  Gpu* gpu = Gpu::current();
  if (gpu != nullptr) gpu->scratch().tidy();
  return gpu;
}

// For a `steer` whose reading may fail.
template <typename Steer>
Steering catching_errors(const Steer& steer) noexcept {
  try {
    return steer();
  } catch (const std::exception& error) {
    if (log::is_open(log::Channel::error)) log::write_line(log::Channel::error, error.what());
    return Steering::passing(Reason::internal_error);
  }
}

template <typename Door>
Steering read_and_dispatch(Door& call, int major, Dispatcher& dispatcher, const Settings& settings) {
  if (const std::optional<Reason> reason = call.read(major, settings)) [[unlikely]]
    return Steering::passing(*reason);
  return {Steering::ran, {}, dispatcher.dispatch(call)};
}

}  // namespace tunable::hooks

#define TUNABLE_HOOK_AS(symbol, version, library, number, Result, name, parameters, ...)          \
  extern "C" __attribute__((visibility("default"), flatten)) Result symbol parameters {           \
    static constinit tunable::hooks::Original original{tunable::Library::library, number, #name}; \
    const tunable::hooks::Target target = original.target(__builtin_return_address(0));           \
    if (target.function == nullptr) return static_cast<Result>(CUBLAS_STATUS_NOT_INITIALIZED);    \
    const tunable::hooks::Reached<decltype(symbol)> reached{                                      \
        reinterpret_cast<decltype(&symbol)>(target.function), target.major, #name,                \
        __builtin_return_address(0)};                                                             \
    return __VA_ARGS__;                                                                           \
  }                                                                                               \
  __asm__(".symver " #symbol ", " #name "@" version);

#define TUNABLE_SONAME_lt "libcublasLt.so."
#define TUNABLE_SONAME_classic "libcublas.so."

// Exports `name` for both major versions of `library` and for references without one. The versions are hidden
// ones, which the loader binds callers to but dlsym doesn't find. The body is an expression, and sees
// `reached`.
#define TUNABLE_HOOK(library, Result, name, parameters, ...)                                              \
  TUNABLE_HOOK_AS(hook_##name, "UNVERSIONED", library, 0, Result, name, parameters, __VA_ARGS__)          \
  TUNABLE_HOOK_AS(hook_##name##_12, TUNABLE_SONAME_##library "12", library, 12, Result, name, parameters, \
                  __VA_ARGS__)                                                                            \
  TUNABLE_HOOK_AS(hook_##name##_13, TUNABLE_SONAME_##library "13", library, 13, Result, name, parameters, \
                  __VA_ARGS__)

// The same for a function that the headers declare, whose parameters must then be the ones given.
#define TUNABLE_CHECKED_HOOK(library, name, parameters, ...)           \
  TUNABLE_HOOK(library, cublasStatus_t, name, parameters, __VA_ARGS__) \
  static_assert(std::is_pointer_v<decltype(static_cast<decltype(&hook_##name)>(&name))>);
