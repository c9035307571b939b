#include "shim/hooks/classic_hook.hpp"

namespace tunable::hooks {
namespace {

[[gnu::hot, gnu::noinline]] Steering steer_by_signature(const ClassicGemm& gemm, const HandleState& handle,
                                                        Gpu* gpu, const Way& way, int major,
                                                        std::optional<Hash> fingerprint,
                                                        Dispatcher& dispatcher, const Settings& settings) {
  ClassicCall call(gemm, handle, gpu, way.real, way.invoke);
  call.fingerprint = fingerprint;
  call.caller = way.caller;
  return read_and_dispatch(call, major, dispatcher, settings);
}

}  // namespace

[[gnu::hot, gnu::noinline, gnu::flatten]] Steering steer(const ClassicGemm& gemm, const Way& way, int major,
                                                         Dispatcher& dispatcher,
                                                         const Settings& settings) noexcept {
  return catching_errors([&] {
    const Classic* classic = loaded_classic(major);
    if (classic == nullptr) [[unlikely]]
      return Steering::passing(Reason::unknown_library);
    HandleState handle;
    if (const auto reason = handle.read(*classic, gemm.handle)) [[unlikely]]
      return Steering::passing(*reason);

    Gpu* gpu = tidy_current_gpu();
    const auto fingerprint =
        gpu != nullptr ? fingerprint_of(gemm, handle, major, gpu->id(), settings) : std::nullopt;
    if (fingerprint && dispatcher.takes_shortcut(*fingerprint)) [[likely]]
      return Steering{Steering::counted};
    return steer_by_signature(gemm, handle, gpu, way, major, fingerprint, dispatcher, settings);
  });
}

}  // namespace tunable::hooks
