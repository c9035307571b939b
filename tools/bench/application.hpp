#pragma once

#include "shim/trials/offline.hpp"

namespace tunable::bench {

struct GraphFunctions {
  PFN_cuStreamBeginCapture_v10010 cuStreamBeginCapture;
  PFN_cuStreamEndCapture_v10000 cuStreamEndCapture;
  PFN_cuGraphInstantiateWithFlags_v11040 cuGraphInstantiateWithFlags;
  PFN_cuGraphLaunch_v10000 cuGraphLaunch;
  PFN_cuGraphExecDestroy_v10000 cuGraphExecDestroy;
  PFN_cuGraphDestroy_v10000 cuGraphDestroy;
};

// cuBLAS's entry points, as dlsym gives them.
class EntryPoints {
 public:
  // With `through_shim` the preloaded shim answers, as it does for any application.
  EntryPoints(int major, bool through_shim);

  const Lt& lt() const { return lt_; }
  const Classic& classic() const { return classic_; }

  // cublasGemmEx or its strided form and nothing else, for sizes that fit an int.
  cublasStatus_t gemm(cublasHandle_t handle, const Signature& call, const Arguments& arguments,
                      cublasGemmAlgo_t algorithm = CUBLAS_GEMM_DEFAULT) const;

 private:
  Lt lt_;
  Classic classic_;
  void *gemm_ex_, *gemm_strided_ex_;
};

// What an application holds: the first GPU, a stream and a cuBLAS handle. Members throw std::runtime_error.
class Application {
 public:
  explicit Application(bool through_shim);

  Gpu& gpu() const { return gpu_.gpu(); }
  const Driver& driver() const { return gpu().driver(); }
  const GraphFunctions& graphs() const { return graphs_; }
  const EntryPoints& entry_points() const { return entry_points_; }
  Platform platform() const { return gpu_.device().platform; }
  CUstream stream() const { return stream_; }
  cublasHandle_t handle() const { return handle_; }
  cublasLtHandle_t lt_handle() const { return reinterpret_cast<cublasLtHandle_t>(handle_); }

  std::int64_t free_memory() const;
  void synchronize() const;

  // The driver is the test suite's stand-in, whose times are made up.
  bool is_simulated() const;

 private:
  OfflineGpu gpu_;
  GraphFunctions graphs_;
  EntryPoints entry_points_;
  CUstream stream_;
  cublasHandle_t handle_ = nullptr;
};

}  // namespace tunable::bench
