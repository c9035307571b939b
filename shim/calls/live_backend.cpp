#include "shim/calls/live_backend.hpp"

#include <thread>

#include "shim/device/loading.hpp"
#include "shim/kinds/built_in/in_order/in_order.hpp"
#include "shim/trials/gpu_trials.hpp"

namespace tunable {
namespace {

// Any stream may be waiting for a peer, or for what the caller does next, so nothing here blocks.
void wait_for(Gpu& gpu, std::optional<CUstream> callers) {
  const RelaxedCapture relaxed(gpu.driver());
  try {
    if (gpu.idle_probe().wait(callers)) return;
  } catch (const ImageRefused& error) {
    throw TuningAbandoned(Reason::no_kernel_image, error.what());
  } catch (const CudaError& error) {
    throw TuningAbandoned(Reason::tuning_failed, error.what());
  }
  throw TuningAbandoned(Reason::stream_busy, "a stream stayed busy");
}

class LiveBackend final : public Backend {
 public:
  LiveBackend(const Site& site, const Classic* classic, const Signature& signature,
              const Arguments& arguments, std::function<CallStyle()> style)
      : site_(site),
        classic_(classic),
        signature_(signature),
        arguments_(arguments),
        style_(std::move(style)) {}

  void wait_until_idle() override {
    if (site_.gpu.is_foreign(arguments_.stream))
      throw TuningAbandoned(Reason::no_context, "the stream belongs to another context");
    wait_for(site_.gpu, site_.is_capturing ? std::nullopt : std::optional(arguments_.stream));
  }

  void prepare_to_wait() override {
    try {
      if (!site_.gpu.idle_probe().has_started()) wait_until_idle();
    } catch (const TuningAbandoned&) {
      // Whatever needs a load will try again, and say why it can't.
    }
  }

  Preparation prepare(const Plan& plan, const Rules& rules) override {
    const RelaxedCapture relaxed(site_.gpu.driver());
    const LoadGate gate([this] { wait_until_idle(); });
    Preparation made = prepare_plan({site_, signature_, plan, rules});
    const std::uint64_t kernels = made.plan ? library_kernels(*made.plan) : 0;
    if (kernels != 0 && !site_.gpu.has_launched(kernels)) wait_until_idle();
    return made;
  }

  std::shared_ptr<const PreparedPlan> prepare_in_order(const Rules& rules) override {
    const RelaxedCapture relaxed(site_.gpu.driver());
    // Giving up costs the call its invariance, so the context's first load is given longer than others.
    constexpr std::chrono::seconds first_patience{5};
    const auto deadline = std::chrono::steady_clock::now() + first_patience;
    const bool is_first = !site_.gpu.has_tried_in_order_kernels.exchange(true);
    const LoadGate gate([this] { wait_until_idle(); });
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
      try {
        return tunable::prepare_in_order(site_, signature_, rules);
      } catch (const TuningAbandoned& abandoned) {
        if (abandoned.reason != Reason::stream_busy || !is_first ||
            std::chrono::steady_clock::now() > deadline)
          throw;
      }
    }
  }

  void note_use(const PreparedPlan& plan) override { site_.gpu.note_launch(library_kernels(plan)); }

  Opener opener() override {
    Gpu& gpu = site_.gpu;
    TrialSetup own{gpu,        site_.lt, nullptr, classic_,
                   signature_, style_(), {},      [&gpu] { wait_for(gpu, std::nullopt); }};
    if (signature_.pointer_mode == PointerMode::host) {
      own.scalars = {kernels::load(address_of(arguments_.alpha), signature_.scale_type),
                     kernels::load(address_of(arguments_.beta), signature_.scale_type)};
    }
    return [own](const Signature& signature, const Settings& settings) {
      own.gpu.driver().cuCtxSetCurrent(own.gpu.context());
      return open_gpu_trials(own, settings, signature);
    };
  }

  bool is_spread_over_streams() const override { return site_.gpu.spread().is_seen(); }

 private:
  static std::uint64_t library_kernels(const PreparedPlan& plan) {
    return static_cast<const Executable&>(plan).library_kernels();
  }

  const Site site_;
  const Classic* classic_;
  const Signature& signature_;
  const Arguments& arguments_;
  const std::function<CallStyle()> style_;
};

}  // namespace

std::unique_ptr<Backend> make_live_backend(const Site& site, const Classic* classic,
                                           const Signature& signature, const Arguments& arguments,
                                           std::function<CallStyle()> style) {
  return std::make_unique<LiveBackend>(site, classic, signature, arguments, std::move(style));
}

}  // namespace tunable
