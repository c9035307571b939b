#pragma once

#include <type_traits>

#include "shim/hooks/lookup.hpp"
#include "shim/hooks/runtime.hpp"
#include "shim/model/log.hpp"

// What all hooks share: their export, the re-entry guard, and the way back to the real function.
namespace tunable::hooks {

// Whether this thread is inside a hooked GEMM. cuBLAS calls some of its own public functions.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local bool is_inside = false;

class Inside {
 public:
  Inside() { is_inside = true; }
  ~Inside() { is_inside = false; }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;
};

// One call of a hook, with the real function that it was meant for.
template <typename Function>
struct Reached {
  Function* real;
  int major;
  const char* name;
};

// Runs a GEMM. `forward` makes the application's own call. `steer` is given the runtime if the shim is on,
// and either runs the call or returns why it doesn't.
template <typename Function, typename Forward, typename Steer>
auto intercept(const Reached<Function>& reached, const Forward& forward, const Steer& steer) {
  if (is_inside) return forward();
  const Inside inside;
  runtime::State* state = runtime::state();
  if (state == nullptr) return forward();
  if (log::is_open(log::Channel::api)) log::write_line(log::Channel::api, reached.name);

  const Settings& settings = state->options.current();
  std::optional<Reason> reason = !settings.enabled ? Reason::disabled : Reason::unknown_library;
  if (settings.enabled && reached.major != 0) {
    Status status = 0;
    reason = steer(state->dispatcher, settings, status);
    if (!reason) return static_cast<decltype(forward())>(status);
  }
  state->dispatcher.count(*reason);
  return forward();
}

// A `steer` for a call that reads its own signature.
template <typename OwnCall>
std::optional<Reason> read_and_dispatch(OwnCall&& call, int major, Dispatcher& dispatcher,
                                        const Settings& settings, Status& status) noexcept {
  try {
    if (const std::optional<Reason> reason = call.read(major, settings)) return reason;
  } catch (const std::exception& error) {
    if (log::is_open(log::Channel::error)) log::write_line(log::Channel::error, error.what());
    return Reason::internal_error;
  }
  status = dispatcher.dispatch(call);
  return std::nullopt;
}

}  // namespace tunable::hooks

#define TUNABLE_HOOK_AS(symbol, version, library, number, Result, name, parameters, ...)          \
  extern "C" __attribute__((visibility("default"))) Result symbol parameters {                    \
    static constinit tunable::hooks::Original original{tunable::Library::library, number, #name}; \
    const tunable::hooks::Target target = original.target(__builtin_return_address(0));           \
    if (target.function == nullptr) return static_cast<Result>(CUBLAS_STATUS_NOT_INITIALIZED);    \
    const tunable::hooks::Reached<decltype(symbol)> reached{                                      \
        reinterpret_cast<decltype(&symbol)>(target.function), target.major, #name};               \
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
