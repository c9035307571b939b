#pragma once

#include <memory>
#include <optional>

#include "shim/cublas/blas.hpp"
#include "shim/cublas/default_call.hpp"
#include "shim/trials/operands.hpp"
#include "shim/tuning/trials.hpp"

namespace tunable {

struct TrialSetup {
  Gpu& gpu;
  const Lt& lt;
  cublasLtHandle_t handle;  // Only Lt calls are made on it. The second form below brings its own.
  const Classic* classic;   // For a classic style.
  Signature signature;
  CallStyle style;
  std::optional<Scalars> scalars;
  std::function<void()> before_load;  // For the `LoadGate`, if the context is an application's.
};

// Trials on a private stream, in memory that is given back when they end. One thread at a time may hold
// trials on a GPU. `settings` must outlive them. Throws TuningAbandoned.
std::unique_ptr<PlanChecks> open_gpu_trials(const TrialSetup& setup, const Settings& settings);
// The same for a signature that may have other sizes than the setup's, called as the application would call
// it.
std::unique_ptr<PlanChecks> open_gpu_trials(TrialSetup setup, const Settings& settings,
                                            const Signature& signature);

// Trials never borrow the application's handle, which other threads may be using. Destroying a handle waits
// for the whole device, so this one is kept. Throws CudaError.
cublasHandle_t trial_handle(Gpu& gpu, const Classic& classic);
cublasLtHandle_t trial_handle(Gpu& gpu, const Lt& lt);

}  // namespace tunable
