#include "shim/trials/gpu_trials.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "shim/cublas/lt_catalog.hpp"
#include "shim/device/loading.hpp"
#include "shim/kinds/built_in/in_order/in_order.hpp"
#include "shim/kinds/executable.hpp"
#include "shim/trials/batch_timer.hpp"
#include "shim/trials/verifier.hpp"

namespace tunable {
namespace {

// Kernels that the search loads stay in device memory.
constexpr std::int64_t room_for_kernels = 32 * mib;

// The tuner knows nothing of CUDA's errors.
template <typename Work>
auto abandoning_on_error(Work work) {
  try {
    return work();
  } catch (const ImageRefused& error) {
    throw TuningAbandoned(Reason::no_kernel_image, error.what());
  } catch (const CudaError& error) {
    throw TuningAbandoned(
        error.result == CUDA_ERROR_OUT_OF_MEMORY ? Reason::low_memory : Reason::tuning_failed, error.what());
  }
}

template <typename Handle>
Handle kept_handle(void*& kept, cublasStatus_t (*create)(Handle*)) {
  auto handle = static_cast<Handle>(kept);
  if (handle == nullptr && LoadGate::pass([&] { return create(&handle); }) != CUBLAS_STATUS_SUCCESS)
    throw CudaError(CUDA_ERROR_OUT_OF_MEMORY, "cuBLAS couldn't make a handle for the trials");
  kept = handle;
  return handle;
}

class GpuTrials final : public PlanChecks {
 public:
  GpuTrials(const TrialSetup& setup, const Settings& settings)
      : relaxed_(setup.gpu.driver()),
        gate_(setup.before_load ? setup.before_load : [] {}),
        setup_(setup),
        settings_(settings),
        driver_(setup.gpu.driver()),
        platform_(setup.gpu.device(setup.lt.version).platform),
        rules_(settings, setup_.signature, platform_),
        allowance_(std::min(settings.tuning_memory_limit,
                            free_memory(driver_) - settings.min_free_memory - room_for_kernels)),
        copies_(affordable_copies()),
        stream_(setup.gpu.trial_stream()),
        default_call_(setup.lt, setup.classic, default_handle(), setup.signature, setup.style),
        operands_(setup.gpu, stream_, setup.signature, copies_),
        timer_(setup.gpu, stream_) {}

  const Signature& signature() const override { return setup_.signature; }
  const Platform& platform() const override { return platform_; }

  DefaultInfo default_info() override {
    const CallStyle& style = setup_.style;
    if (is_invariant(signature())) return {std::nullopt, own_workspace(), style.classic};
    std::optional<cublasLtMatmulAlgo_t> opaque = style.algorithm;
    // cuBLASLt's heuristic says nothing about the kernel of a GEMV, a SYRK or a pointer array.
    if (!opaque && is_strided_gemm(signature())) {
      const std::int64_t workspace = style.workspace == CallStyle::handles_pool ? 32 * mib : style.workspace;
      const auto first = ask_heuristic(setup_.lt, setup_.handle, default_call_.descriptors(), workspace,
                                       signature().reductions, 1);
      if (!first.empty()) opaque = first.front().algo;
    }
    return {opaque ? describe_algorithm(setup_.lt, *opaque) : std::nullopt, own_workspace(), style.classic};
  }

  std::unique_ptr<Catalog> catalog(const Signature& product) override {
    const std::int64_t obtainable =
        std::max(own_workspace(), may_lend_workspace(signature()) ? settings_.scratch_limit : 0);
    return std::make_unique<LtCatalog>(setup_.lt, setup_.handle, product,
                                       std::min(settings_.max_workspace, obtainable),
                                       !wants_whole_sums(signature()) || signature().bitwise);
  }

  std::optional<Needs> inspect(const Plan& plan) override {
    const Executable* ready = abandoning_on_error([&] { return executable(plan); });
    if (ready == nullptr) return std::nullopt;
    const Needs& needs = ready->needs();
    // Whatever won in a restaging's absence would be kept for good, although the shortage may pass.
    if (needs.staging > spare_memory() && needs.memory() <= settings_.scratch_limit &&
        allowance_ < settings_.tuning_memory_limit) {
      throw TuningAbandoned(Reason::low_memory, "there is no room to try a restaging");
    }
    return needs.memory() <= spare_memory() ? std::optional(needs) : std::nullopt;
  }

  std::optional<double> time(const Plan& plan, int runs, Company company) override {
    return abandoning_on_error([&] { return time_batch(plan, runs, company); });
  }

  double latest_host_time() const override { return timer_.latest_host_us(); }

  std::string fault_of(const Plan& plan) override {
    return abandoning_on_error([&]() -> std::string {
      if (plan.is_default()) return verifier().fault_of_default(subject(plan));
      if (!inspect(plan)) return "it can't run this signature";
      // Probes start D as NaN, so mending would cover for a plan that leaves outputs unwritten.
      if (plan.kind().traits.mends_rejected_plans && plan.inner) {
        const auto known = faults_.find(*plan.inner);
        std::string fault = known != faults_.end() ? known->second : fault_of(*plan.inner);
        if (!fault.empty() && !fault.starts_with(other_special_values)) return fault;
      }
      const auto [tested, own] = subjects(plan, {});
      return faults_[plan] = verifier().fault_of(tested, own);
    });
  }

  bool give_same_bits(const Plan& plan, const Plan& other) override {
    return abandoning_on_error([&] {
      const auto [tested, reference] = subjects(plan, other);
      return verifier().difference_in_bits(tested, reference).empty();
    });
  }

  std::string fault_with_special_values(const Plan& plan) override {
    return abandoning_on_error([&] {
      const auto [tested, own] = subjects(plan, {});
      return verifier().fault_with_special_values(tested, own);
    });
  }

  std::string fault_beside_default(const Plan& plan) override {
    return abandoning_on_error([&] {
      const auto [tested, own] = subjects(plan, {});
      return verifier().fault_beside_default(tested, own);
    });
  }

 private:
  Verifier& verifier() {
    if (!verifier_) verifier_.emplace(setup_.gpu, stream_, operands_, setup_.scalars);
    holds_probes_ = true;
    return *verifier_;
  }

  // Both in the same memory, which is large enough for either.
  std::pair<PlanUnderTest, PlanUnderTest> subjects(const Plan& plan, const Plan& other) {
    for (const Plan* each : {&plan, &other}) {
      if (!each->is_default() && !inspect(*each))
        throw TuningAbandoned(Reason::low_memory, "there is no room for a check");
      subject(*each);
    }
    return {subject(plan), subject(other)};
  }

  std::int64_t own_workspace() const { return std::max<std::int64_t>(setup_.style.workspace, 0); }

  std::int64_t spare_memory() const {
    return allowance_ - Operands::bytes_for(signature(), copies_) - PlanUnderTest::fence_bytes;
  }

  // Timing on fewer copies would favour plans that live off the cache, so it is all or nothing.
  int affordable_copies() const {
    if (!can_be_probed(signature()))
      throw TuningAbandoned(Reason::unverifiable, "its operands can't hold a probe");
    const int copies = Operands::copies_to_rotate(signature(), settings_.rotating_buffer_size > 0
                                                                   ? settings_.rotating_buffer_size
                                                                   : setup_.gpu.l2_bytes());
    const std::int64_t bytes =
        Operands::bytes_for(signature(), copies) + own_workspace() + PlanUnderTest::fence_bytes;
    if (bytes > allowance_) {
      TuningAbandoned abandoned(Reason::low_memory,
                                "trials need " + std::to_string(divide_up(bytes, mib)) + " MiB");
      abandoned.may_pass = bytes <= settings_.tuning_memory_limit;
      throw TuningAbandoned(abandoned);
    }
    return copies;
  }

  cublasLtHandle_t default_handle() const {
    if (!setup_.style.classic) return setup_.handle;
    return reinterpret_cast<cublasLtHandle_t>(trial_handle(setup_.gpu, *setup_.classic));
  }

  const Executable* executable(const Plan& plan) {
    const auto [entry, is_new] = executables_.try_emplace(plan);
    if (is_new)
      entry->second = prepare_plan({{setup_.gpu, setup_.lt, setup_.handle}, signature(), plan, rules_}).plan;
    return static_cast<const Executable*>(entry->second.get());
  }

  // Null for the application's own call.
  const Executable* default_executable() {
    if (!is_invariant(signature())) return nullptr;
    if (!in_order_) in_order_ = prepare_in_order({setup_.gpu, setup_.lt, setup_.handle}, signature(), rules_);
    if (!in_order_) throw TuningAbandoned(Reason::not_invariant, "no kernel makes it invariant");
    return in_order_.get();
  }

  // Its memory stays where it is until a later subject needs more.
  PlanUnderTest subject(const Plan& plan, int lanes = 1) {
    const Executable* ready = plan.is_default() ? default_executable() : executable(plan);
    const std::int64_t bytes = ready != nullptr ? ready->needs().memory() : own_workspace();
    const std::int64_t in_all = (lanes - 1) * round_up(bytes, workspace_alignment) + bytes;
    if (lanes > 1 && in_all > spare_memory())
      throw TuningAbandoned(Reason::low_memory, "there is no room for runs side by side");
    if (!memory_ || memory_->bytes() < in_all + PlanUnderTest::fence_bytes) {
      const std::int64_t grown = std::min(memory_ ? 2 * memory_->bytes() : 0, spare_memory());
      memory_.reset();
      memory_.emplace(driver_, setup_.gpu.trial_pool(), stream_,
                      std::max({in_all, own_workspace(), grown}) + PlanUnderTest::fence_bytes);
    }
    const auto run = [this, ready,
                      kernels = ready != nullptr ? ready->library_kernels() : 0](Arguments arguments) {
      if (arguments.workspace == nullptr) arguments.workspace = pointer_to(memory_->address());
      const auto launch = [&] {
        return (ready != nullptr ? ready->run(setup_.handle, arguments, nullptr).status
                                 : default_call_.run(arguments)) == 0;
      };
      if (ready != nullptr ? kernels == 0 || setup_.gpu.has_launched(kernels) : has_run_default_)
        return launch();
      const bool ran = LoadGate::pass(launch);
      if (ready == nullptr) has_run_default_ = true;
      if (ready != nullptr && ran) setup_.gpu.note_launch(kernels);
      return ran;
    };
    return {run, memory_->address(), bytes, plan.innermost().kind().traits.emulates};
  }

  std::optional<double> time_batch(const Plan& plan, int runs, Company company) {
    if (!plan.is_default() && !inspect(plan)) return std::nullopt;
    if (std::exchange(holds_probes_, false)) operands_.randomize(2);
    const PlanUnderTest timed = subject(plan, company == Company::side_by_side ? BatchTimer::lanes : 1);
    const int launches = plan.is_default() ? 2 : executable(plan)->needs().launches;
    return timer_.time(runs, launches, company, [&](CUstream stream, int lane) {
      Arguments arguments = operands_.arguments(turn_++ % operands_.copies());
      if (signature().b_is_a) arguments.b = arguments.a;  // cuBLAS may choose another kernel for that.
      arguments.stream = stream;
      arguments.workspace =
          pointer_to(timed.memory + lane * round_up(timed.memory_bytes, workspace_alignment));
      arguments.may_start_early = company != Company::behind_a_kernel;
      return timed.run(arguments);
    });
  }

  const RelaxedCapture relaxed_;
  const LoadGate gate_;
  const TrialSetup setup_;
  const Settings& settings_;
  const Driver& driver_;
  const Platform platform_;
  const Rules rules_;
  const std::int64_t allowance_;
  const int copies_;
  CUstream stream_;
  const DefaultCall default_call_;
  Operands operands_;
  BatchTimer timer_;
  std::optional<DeviceMemory> memory_;
  std::optional<Verifier> verifier_;
  std::map<Plan, std::shared_ptr<const PreparedPlan>> executables_;
  std::shared_ptr<const Executable> in_order_;
  std::map<Plan, std::string> faults_;  // Empty for a plan that passed.
  int turn_ = 0;
  bool holds_probes_ = false, has_run_default_ = false;
};

}  // namespace

std::unique_ptr<PlanChecks> open_gpu_trials(const TrialSetup& setup, const Settings& settings) {
  return abandoning_on_error([&] { return std::make_unique<GpuTrials>(setup, settings); });
}

std::unique_ptr<PlanChecks> open_gpu_trials(TrialSetup setup, const Settings& settings,
                                            const Signature& signature) {
  abandoning_on_error([&] {
    const RelaxedCapture relaxed(setup.gpu.driver());
    const LoadGate gate(setup.before_load);
    setup.handle = trial_handle(setup.gpu, setup.lt);
    if (std::exchange(setup.signature, signature) == signature) return;
    CallStyle& style = setup.style;
    style.entry_point = {};
    if (!std::exchange(style.algorithm, std::nullopt)) return;
    const auto first = ask_heuristic(setup.lt, setup.handle, Descriptors(setup.lt, signature),
                                     style.workspace, signature.reductions, 1);
    if (!first.empty()) style.algorithm = first.front().algo;
  });
  return open_gpu_trials(setup, settings);
}

cublasHandle_t trial_handle(Gpu& gpu, const Classic& classic) {
  return kept_handle(gpu.trial_handle(&classic), classic.cublasCreate_v2);
}

cublasLtHandle_t trial_handle(Gpu& gpu, const Lt& lt) {
  return kept_handle(gpu.trial_handle(&lt), lt.cublasLtCreate);
}

}  // namespace tunable
