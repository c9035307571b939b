#include "shim/cuda/live_call.hpp"

#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "shim/cuda/executable.hpp"
#include "shim/cuda/gpu_trials.hpp"
#include "shim/cuda/lt_reader.hpp"

namespace tunable {
namespace {

constexpr std::chrono::milliseconds longest_wait{500};

// The variables with which a user changes the arithmetic of cuBLAS itself.
struct LibraryVariables {
  bool forbids_tf32, replaces_fp32, replaces_fp64;
};

const LibraryVariables& library_variables() {
  static constinit Published<LibraryVariables> variables;
  return *variables.get([] {
    const auto is = [](const char* name, std::string_view value) {
      const char* text = std::getenv(name);
      return text != nullptr && text == value;
    };
    return std::make_unique<LibraryVariables>(
        LibraryVariables{is("NVIDIA_TF32_OVERRIDE", "0"),
                         is("NVIDIA_TF32_OVERRIDE", "1") || is("CUBLAS_EMULATE_SINGLE_PRECISION", "1"),
                         is("CUBLAS_EMULATE_DOUBLE_PRECISION", "1")});
  });
}

}  // namespace

[[gnu::hot]] std::optional<Reason> LiveCall::complete(const Settings& settings) {
  if (const auto reason = read_arguments(arguments_, signature)) return reason;

  const LibraryVariables& variables = library_variables();
  const bool has_fp32_inputs = signature.a.type == DataType::f32 || signature.a.type == DataType::c32;
  if ((variables.replaces_fp32 && has_fp32_inputs && signature.compute == ComputeType::f32) ||
      (variables.replaces_fp64 && signature.compute == ComputeType::f64)) {
    return Reason::emulation;
  }
  if (variables.forbids_tf32 && signature.compute == ComputeType::tf32) {
    signature.compute = ComputeType::f32;
    descriptors_ = nullptr;
  }
  // Another SM target can mean another split, and so other bits.
  const std::int64_t cap = signature.bitwise ? 0 : settings.streamk_max_cus;
  if (cap > 0 && (signature.sm_target == 0 || signature.sm_target > cap)) {
    signature.sm_target = static_cast<std::int32_t>(std::min<std::int64_t>(cap, INT32_MAX));
    descriptors_ = nullptr;
  }

  gpu_ = Gpu::current();
  if (gpu_ == nullptr) return Reason::no_context;
  site = gpu_->id() << 8 | lt_->major;
  return std::nullopt;
}

[[gnu::hot]] Launch LiveCall::run(const PreparedPlan& plan, const Settings& settings) noexcept {
  const auto& executable = static_cast<const Executable&>(plan);
  const Needs& needs = executable.needs();
  Arguments arguments = arguments_;
  const auto skipped = static_cast<std::int64_t>(-address_of(arguments.workspace) % workspace_alignment);
  const std::int64_t own = std::max<std::int64_t>(arguments.workspace_bytes - skipped, 0);
  if (needs.memory() <= own) {
    arguments.workspace = pointer_to(address_of(arguments.workspace) + skipped);
    return executable.run(handle_, arguments, descriptors_);
  }
  if (!may_lend_workspace(signature) && needs.workspace > own) return {Launch::no_scratch};

  const Scratch::Lease lease = gpu_->scratch().lease(arguments.stream, needs.memory(), settings);
  if (lease.address() == 0) return {Launch::no_scratch};
  arguments.workspace = pointer_to(lease.address());
  return executable.run(handle_, arguments, descriptors_);
}

bool LiveCall::is_being_captured() const { return capture_of(gpu_->driver(), arguments_.stream).has_value(); }

std::unique_ptr<PreparedPlan> LiveCall::prepare(const Plan& plan, const Rules& rules) {
  const RelaxedCapture relaxed(gpu_->driver());
  return Executable::prepare(*gpu_, *lt_, handle_, signature, plan, rules);
}

// The stream may be waiting for a peer, or for what this thread does next, so it is only polled.
void LiveCall::wait_for_stream() {
  const Driver& driver = gpu_->driver();
  const RelaxedCapture relaxed(driver);
  const auto deadline = std::chrono::steady_clock::now() + longest_wait;
  for (CUresult state; (state = driver.cuStreamQuery(arguments_.stream)) != CUDA_SUCCESS;) {
    if (state != CUDA_ERROR_NOT_READY)
      throw TuningAbandoned(Reason::tuning_failed, "the caller's stream has an error");
    if (std::chrono::steady_clock::now() > deadline) {
      throw TuningAbandoned(Reason::stream_busy, "the caller's stream stayed busy");
    }
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
}

std::unique_ptr<Trials> LiveCall::open_trials(const Settings& settings) {
  std::optional<Scalars> scalars;
  if (signature.pointer_mode == PointerMode::host) {
    scalars = {kernels::load(address_of(arguments_.alpha), signature.scale_type),
               kernels::load(address_of(arguments_.beta), signature.scale_type)};
  }
  return open_gpu_trials({*gpu_, *lt_, handle_, classic_, signature, style(), scalars}, settings);
}

void LiveCall::begin_range(const std::string& name) noexcept { nvtxRangePushA(name.c_str()); }

void LiveCall::end_range() noexcept { nvtxRangePop(); }

}  // namespace tunable
