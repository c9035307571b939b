// What the hooks of the classic GEMMs, GEMVs, SYRKs and HERKs share.
#pragma once

#include "shim/calls/classic_call.hpp"
#include "shim/hooks/hook.hpp"

namespace tunable::hooks {

// Converts to whatever pointer, integer or enum an entry point takes in its place.
template <typename Value>
struct Any {
  Value value;

  template <typename Wanted>
  operator Wanted() const {
    if constexpr (std::is_pointer_v<Value>) {
      void* untyped = const_cast<void*>(value);
      return static_cast<Wanted>(untyped);
    } else {
      return static_cast<Wanted>(value);
    }
  }
};
template <typename Value>
Any(Value) -> Any<Value>;

struct Way {
  void* real;
  ClassicCall::Invoke invoke;
  const void* caller;
};

Steering steer(const ClassicGemm& gemm, const Way& way, int major, Dispatcher& dispatcher,
               const Settings& settings) noexcept;

// `gather` makes the ClassicGemm. Only steering needs it in memory, so a forwarded call passes its arguments
// straight on.
template <ClassicCall::Invoke invoke, typename Function, typename Gather>
[[gnu::always_inline]] inline cublasStatus_t gemm_hook(const Reached<Function>& reached,
                                                       const Gather& gather) {
  void* real = reinterpret_cast<void*>(reached.real);
  return intercept(
      reached, [&] { return invoke(real, gather()); },
      [&](Dispatcher& dispatcher, const Settings& settings) {
        return steer(gather(), {real, invoke, reached.caller}, reached.major, dispatcher, settings);
      });
}

}  // namespace tunable::hooks
