#pragma once

#include "shim/calls/classic_gemm.hpp"
#include "shim/calls/live_call.hpp"

namespace tunable {

// A call of one of the classic GEMMs, GEMVs, SYRKs or HERKs.
class ClassicCall final : public LiveCall {
 public:
  // Calls `real`, the application's entry point, with the arguments that it takes.
  using Invoke = cublasStatus_t (*)(void* real, const ClassicGemm&);

  ClassicCall(const ClassicGemm& gemm, const HandleState& state, Gpu* gpu, void* real, Invoke invoke)
      : LiveCall(gpu), gemm_(gemm), state_(state), real_(real), invoke_(invoke) {}

  std::optional<Reason> read(int major, const Settings& settings) override;

  Status forward() noexcept override { return invoke_(real_, gemm_); }
  std::uint64_t style_digest() const override;

 private:
  std::optional<Reason> read_operands();
  std::optional<Reason> read_vectors();
  std::optional<Reason> read_triangle();
  std::optional<Reason> read_handle();
  std::optional<Reason> apply_math_mode();
  CallStyle style() const override;

  const ClassicGemm& gemm_;
  const HandleState& state_;
  void* real_;
  Invoke invoke_;
};

}  // namespace tunable
