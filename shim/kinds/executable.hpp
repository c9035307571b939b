#pragma once

#include <vector>

#include "shim/cublas/descriptors.hpp"
#include "shim/device/gpu.hpp"
#include "shim/dispatch/call.hpp"
#include "shim/plan/kind.hpp"
#include "shim/problem/geometry.hpp"
#include "shim/tuning/rules.hpp"

namespace tunable {

// A context, with one copy of cuBLAS.
struct Site {
  Gpu& gpu;
  const Lt& lt;
  cublasLtHandle_t handle;
  bool is_capturing = false;
};

struct PreparationRequest {
  Site site;
  const Signature& signature;
  const Plan& plan;
  const Rules& rules;
};

// A plan other than Default, with its descriptors, algorithms and kernels ready. Running it allocates
// nothing.
class Executable : public PreparedPlan {
 public:
  const Needs& needs() const final { return needs_; }
  const std::vector<Algorithm>& algorithms() const { return algorithms_; }
  bool is_like(const PreparedPlan& other) const final {
    return algorithms_ == static_cast<const Executable&>(other).algorithms_;
  }

  // Equal for plans that launch the same kernels of the library's. 0 if it launches none.
  std::uint64_t library_kernels() const;

  // `arguments.workspace` holds `needs().memory()` bytes. `callers` are the application's own descriptors
  // for the signature, if it has any: they spare a plain algorithm the making of new ones.
  virtual Launch run(cublasLtHandle_t handle, const Arguments& arguments,
                     const DescriptorSet* callers) const = 0;

 protected:
  explicit Executable(const Signature& signature);

  // Then a run that fails after writing to D can't be made again.
  const bool overwrites_input_;
  Needs needs_;
  std::vector<Algorithm> algorithms_;  // Of each product that the library runs.

 private:
  const Hash sort_;  // Of what chooses among the kernels of one algorithm.
};

// The one way to an `Executable`, which holds every kind to the settings, the call's arithmetic and the SM
// count target. Throws CudaError for a failure that may pass.
Preparation prepare_plan(const PreparationRequest& request);

}  // namespace tunable
