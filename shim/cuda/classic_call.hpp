#pragma once

#include "shim/cuda/live_call.hpp"

namespace tunable {

// The arguments of any classic GEMM, in the widest form. Enums are integers, since callers may pass anything.
struct ClassicGemm {
  struct Matrix {
    const void* data;
    int type;
    std::int64_t ld, stride = 0;
  };

  cublasHandle_t handle;
  int trans_a, trans_b;
  std::int64_t m, n, k;
  const void* alpha;
  Matrix a, b;
  const void* beta;
  Matrix c;
  std::int64_t batch;
  int compute;
  int algorithm = CUBLAS_GEMM_DEFAULT;
};

// A call of one of the classic GEMMs.
class ClassicCall final : public LiveCall {
 public:
  // Calls `real`, the application's entry point, with the arguments that it takes.
  using Invoke = cublasStatus_t (*)(void* real, const ClassicGemm&);

  ClassicCall(const ClassicGemm& gemm, void* real, Invoke invoke)
      : gemm_(gemm), real_(real), invoke_(invoke) {}

  // Builds the signature. Returns why the call has to be passed through, if it has.
  std::optional<Reason> read(int major, const Settings& settings);

  Status forward() noexcept override { return invoke_(real_, gemm_); }

 private:
  std::optional<Reason> read_operands();
  std::optional<Reason> read_handle();
  std::optional<Reason> apply_math_mode();
  CallStyle style() const override;

  const ClassicGemm& gemm_;
  void* real_;
  Invoke invoke_;
  int math_mode_ = CUBLAS_DEFAULT_MATH;
  std::int64_t workspace_ = CallStyle::handles_pool;
};

}  // namespace tunable
