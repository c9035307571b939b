#pragma once

#include <vector>

#include "shim/trials/probe_launch.hpp"
#include "tools/bench/application.hpp"

namespace tunable::bench {

// One product, on sets of random operands that push each other out of the cache. It is called as PyTorch
// would call it. Calls throw std::runtime_error if the library refuses.
class Product {
 public:
  // Calls that are paired each follow a small kernel. As between a model's layers, they use one copy of the
  // output and of an input, where those are at most an eighth of the larger input.
  Product(const Application& application, const Signature& signature, bool is_paired = false);

  const Signature& signature() const { return operands_.signature(); }
  int sets() const { return operands_.copies(); }
  const Arguments& arguments(int set) const { return arguments_[set % sets()]; }
  CUdeviceptr output() const { return operands_.view(Role::d, 0).address; }  // Of set 0.

  void call(int set) const;

  // The heuristic's eight, with 32 MiB, and the call through cuBLASLt that names one.
  std::vector<cublasLtMatmulAlgo_t> suggestions() const;
  bool runs(const cublasLtMatmulAlgo_t& algorithm) const {
    return run(0, algorithm) == CUBLAS_STATUS_SUCCESS;
  }
  void call(int set, const cublasLtMatmulAlgo_t& algorithm) const;

  // Only the classic API has CUBLAS_GEMM_AUTOTUNE.
  bool can_autotune() const { return static_cast<bool>(style_of(signature()).entry_point); }
  void use_autotune();

 private:
  CallStyle style_of(const Signature& signature) const;
  cublasStatus_t run(int set, const cublasLtMatmulAlgo_t& algorithm) const;

  const Application& application_;
  cublasGemmAlgo_t classic_algorithm_ = CUBLAS_GEMM_DEFAULT;
  const Operands operands_;
  const DefaultCall own_;
  const DeviceMemory workspace_;
  std::vector<Arguments> arguments_;
  std::optional<Spacers> spacers_;
};

}  // namespace tunable::bench
