#include "shim/calls/live_call.hpp"

#include <cstdlib>
#include <string_view>
#include <utility>

#include "shim/calls/determinism.hpp"
#include "shim/calls/live_backend.hpp"
#include "shim/calls/lt_reader.hpp"
#include "shim/device/resources.hpp"
#include "shim/kernels/view.hpp"
#include "shim/kinds/executable.hpp"

namespace tunable {
namespace {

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
  signature.emulate = settings.numerics == Numerics::emulate && could_be_emulated(signature);
  if (settings.wants_invariance()) [[unlikely]] {
    const auto scalar = [&](const void* value) {
      return signature.pointer_mode == PointerMode::host
                 ? kernels::load(address_of(value), signature.scale_type).real
                 : 0;
    };
    make_invariant(signature, invariance_of(signature, scalar(arguments_.alpha), scalar(arguments_.beta)));
  }
  // Another SM target can mean another split, and so other bits.
  const std::int64_t cap = signature.bitwise ? 0 : settings.streamk_max_cus;
  if (cap > 0 && (signature.sm_target == 0 || signature.sm_target > cap)) {
    signature.sm_target = static_cast<std::int32_t>(std::min<std::int64_t>(cap, INT32_MAX));
    descriptors_ = nullptr;
  }

  if (gpu_ == nullptr) return Reason::no_context;
  site = gpu_->id() << 8 | lt_->major;
  return std::nullopt;
}

[[gnu::hot, gnu::flatten]] Launch LiveCall::run(const PreparedPlan& plan, const Settings& settings) noexcept {
  const auto& executable = static_cast<const Executable&>(plan);
  const Needs& needs = executable.needs();
  if (stream_is_foreign()) return {Launch::refused};
  const auto run_in = [&](std::uint64_t memory) {
    Arguments arguments = arguments_;
    arguments.workspace = pointer_to(memory);
    return executable.run(handle_, arguments, descriptors_);
  };
  if (needs.memory() == 0) return run_in(0);

  const auto run_in_scratch = [&](bool is_last_resort) {
    const Scratch::Lease lease(gpu_->scratch(),
                               {arguments_.stream, needs.memory(), address_of(arguments_.d), is_last_resort},
                               settings);
    return lease.address() != 0 ? run_in(lease.address()) : Launch{Launch::no_scratch};
  };
  const bool has_another_way = may_use_own_workspace(needs, settings);
  const Launch launch = run_in_scratch(!has_another_way);
  return launch.result == Launch::no_scratch && has_another_way ? run_in(own_workspace().address) : launch;
}

bool LiveCall::has_memory_for(const PreparedPlan& plan, const Settings& settings) {
  const Needs& needs = plan.needs();
  if (needs.memory() == 0 || may_use_own_workspace(needs, settings) || stream_is_foreign()) return true;
  if (!may_lend_workspace(signature) && needs.workspace > own_workspace().bytes) return false;
  return Scratch::Lease(gpu_->scratch(), {arguments_.stream, needs.memory(), address_of(arguments_.d), false},
                        settings)
             .address() != 0;
}

Allocation LiveCall::own_workspace() const {
  const std::uint64_t given = address_of(arguments_.workspace), skipped = -given % workspace_alignment;
  return {given + skipped,
          std::max<std::int64_t>(arguments_.workspace_bytes - static_cast<std::int64_t>(skipped), 0)};
}

// Programs give one workspace to several streams, or to graphs that they replay side by side, and get away
// with it as long as Default doesn't use it. So a plan does only where the user's own limit leaves no other
// way, and never in a capture.
bool LiveCall::may_use_own_workspace(const Needs& needs, const Settings& settings) const {
  return settings.scratch_limit_is_set && needs.memory() <= own_workspace().bytes && !is_being_captured();
}

bool LiveCall::take_in_new_requests(const Settings& settings) {
  determinism::look();
  if (signature.bitwise || !settings.wants_same_bits(determinism::is_requested())) return false;
  const int major = lt_->major;
  const Signature before = std::exchange(signature, {});
  fingerprint.reset();
  if (!read(major, settings) && signature.bitwise) return true;
  signature = before;
  return false;
}

std::optional<std::uint64_t> LiveCall::capture() const noexcept {
  const std::optional<Capture> found = capture_of(gpu_->driver(), arguments_.stream);
  return found ? std::optional(found->id) : std::nullopt;
}

bool LiveCall::stream_has_drained() const noexcept {
  const RelaxedCapture relaxed(gpu_->driver());
  return gpu_->driver().cuStreamQuery(arguments_.stream) == CUDA_SUCCESS;
}

std::unique_ptr<Backend> LiveCall::backend() const {
  return make_live_backend({*gpu_, *lt_, handle_, is_being_captured()}, classic_, signature, arguments_,
                           [this] { return style(); });
}

}  // namespace tunable
