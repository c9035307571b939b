#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "shim/tuning/rules.hpp"
#include "shim/tuning/trials.hpp"

namespace tunable {

// The GPU and the library behind one call, for deciding how to run it. Members throw TuningAbandoned.
class Backend {
 public:
  // Opens trials of any size in the call's context and style. It outlives the call, and works on any thread.
  using Opener = std::function<std::unique_ptr<PlanChecks>(const Signature&, const Settings&)>;

  virtual ~Backend() = default;

  // Until the context's work has ended, but for a bounded time.
  virtual void wait_until_idle() = 0;
  // Makes sure that later waits need no load of their own. The context's first GEMM is the time for that,
  // since cuBLAS loads a kernel then too.
  virtual void prepare_to_wait() = 0;

  // Waits first if the plan has kernels that aren't loaded.
  virtual Preparation prepare(const Plan& plan, const Rules& rules) = 0;
  // What runs in Default's place for an invariant signature, if anything can. Only its first success in a
  // context has to wait.
  virtual std::shared_ptr<const PreparedPlan> prepare_in_order(const Rules& rules) = 0;
  virtual void note_use(const PreparedPlan& plan) = 0;

  virtual Opener opener() = 0;
  virtual bool is_spread_over_streams() const = 0;
};

}  // namespace tunable
