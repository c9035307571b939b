#pragma once

#include "shim/cuda/live_call.hpp"

namespace tunable {

// A call of cublasLtMatmul.
class LtCall final : public LiveCall {
 public:
  LtCall(decltype(&cublasLtMatmul) real, cublasLtHandle_t handle, const DescriptorSet& descriptors,
         const Arguments& arguments, const cublasLtMatmulAlgo_t* algorithm)
      : LiveCall(handle, arguments), real_(real), set_(descriptors), algorithm_(algorithm) {}

  // Builds the signature. Returns why the call has to be passed through, if it has.
  std::optional<Reason> read(int major, const Settings& settings);

  std::optional<Reason> check_in_full() const noexcept override;
  Status forward() noexcept override;

 private:
  CallStyle style() const override;

  decltype(&cublasLtMatmul) real_;
  const DescriptorSet set_;
  const cublasLtMatmulAlgo_t* algorithm_;
  bool check_can_wait_ = false;
};

}  // namespace tunable
