#pragma once

#include <optional>

#include "shim/cublas/default_call.hpp"
#include "shim/device/gpu.hpp"
#include "shim/dispatch/call.hpp"

namespace tunable {

// An application's call, in progress on this thread. Each door adds how its own kind is read and forwarded.
class LiveCall : public Call {
 public:
  // Builds the signature. Returns why the call has to be passed through, if it has.
  virtual std::optional<Reason> read(int major, const Settings& settings) = 0;

  bool take_in_new_requests(const Settings& settings) final;
  Launch run(const PreparedPlan& plan, const Settings& settings) noexcept final;
  Device device() const final { return gpu_->device(lt_->version); }
  std::optional<std::uint64_t> capture() const noexcept final;
  bool stream_has_drained() const noexcept final;
  bool shows_spread_over_streams() const noexcept final {
    return gpu_->spread().is_shown_by(arguments_.stream);
  }

  bool has_memory_for(const PreparedPlan& plan, const Settings& settings) final;
  std::unique_ptr<Backend> backend() const final;

 protected:
  // `gpu` is that of the thread's context, or null.
  explicit LiveCall(Gpu* gpu) : gpu_(gpu) {}
  LiveCall(Gpu* gpu, cublasLtHandle_t handle, const Arguments& arguments)
      : arguments_(arguments), handle_(handle), gpu_(gpu) {}
  ~LiveCall() = default;

  // Finishes a signature whose sizes, layouts, types and `bitwise` are set, from the arguments, the settings
  // and the thread's context. Returns why the call has to be passed through, if it has.
  std::optional<Reason> complete(const Settings& settings);

  virtual CallStyle style() const = 0;

  Arguments arguments_;
  const Lt* lt_ = nullptr;
  const Classic* classic_ = nullptr;
  cublasLtHandle_t handle_ = nullptr;
  const DescriptorSet* descriptors_ =
      nullptr;  // The application's own, while they say what the signature does.

 private:
  bool stream_is_foreign() const { return gpu_->is_foreign(arguments_.stream); }
  // The part of the caller's workspace that is aligned as cuBLASLt needs.
  Allocation own_workspace() const;
  bool may_use_own_workspace(const Needs& needs, const Settings& settings) const;

  Gpu* gpu_ = nullptr;
};

}  // namespace tunable
