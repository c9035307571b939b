#include "tools/bench/application.hpp"

#include <dlfcn.h>

#include <stdexcept>

#include "shim/base/format.hpp"
#include "tools/bench/preloaded.hpp"

namespace tunable::bench {
namespace {

// The header overloads these two names, so their types can't be taken from it.
using GemmEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                              const void*, const void*, cudaDataType, int, const void*, cudaDataType, int,
                              const void*, void*, cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t);
using GemmStridedEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                                     const void*, const void*, cudaDataType, int, long long, const void*,
                                     cudaDataType, int, long long, const void*, void*, cudaDataType, int,
                                     long long, int, cublasComputeType_t, cublasGemmAlgo_t);

template <typename Function>
Function find(void* library, const char* name) {
  void* function = dlsym(library, name);
  if (function == nullptr) throw std::runtime_error(format("CUDA's libraries lack {}", name));
  return reinterpret_cast<Function>(function);
}

GraphFunctions find_graph_functions() {
  void* driver = loaded_library("libcuda.so.1");
  return {find<PFN_cuStreamBeginCapture_v10010>(driver, "cuStreamBeginCapture_v2"),
          find<PFN_cuStreamEndCapture_v10000>(driver, "cuStreamEndCapture"),
          find<PFN_cuGraphInstantiateWithFlags_v11040>(driver, "cuGraphInstantiateWithFlags"),
          find<PFN_cuGraphLaunch_v10000>(driver, "cuGraphLaunch"),
          find<PFN_cuGraphExecDestroy_v10000>(driver, "cuGraphExecDestroy"),
          find<PFN_cuGraphDestroy_v10000>(driver, "cuGraphDestroy")};
}

}  // namespace

EntryPoints::EntryPoints(int major, bool through_shim) {
  preloaded::set_option("hook_dlsym", through_shim ? "1" : "0");
  void* classic_library = loaded_handle(Library::classic, major);
  const std::optional<Lt> lt = Lt::from(loaded_handle(Library::lt, major), dlsym);
  const std::optional<Classic> classic = Classic::from(classic_library, dlsym);
  if (!lt || !classic)
    throw std::runtime_error(format("cuBLAS {} lacks a function that the benchmark needs", major));
  lt_ = *lt;
  classic_ = *classic;
  gemm_ex_ = find<void*>(classic_library, "cublasGemmEx");
  gemm_strided_ex_ = find<void*>(classic_library, "cublasGemmStridedBatchedEx");
}

cublasStatus_t EntryPoints::gemm(cublasHandle_t handle, const Signature& call, const Arguments& arguments,
                                 cublasGemmAlgo_t algorithm) const {
  const auto type = [](const Operand& operand) { return static_cast<cudaDataType>(operand.type); };
  const auto trans_a = static_cast<cublasOperation_t>(call.trans_a),
             trans_b = static_cast<cublasOperation_t>(call.trans_b);
  const auto compute = static_cast<cublasComputeType_t>(call.compute);
  if (call.batch == 1) {
    return reinterpret_cast<GemmEx*>(gemm_ex_)(handle, trans_a, trans_b, call.m, call.n, call.k,
                                               arguments.alpha, arguments.a, type(call.a), call.a.ld,
                                               arguments.b, type(call.b), call.b.ld, arguments.beta,
                                               arguments.d, type(call.d), call.d.ld, compute, algorithm);
  }
  return reinterpret_cast<GemmStridedEx*>(gemm_strided_ex_)(
      handle, trans_a, trans_b, call.m, call.n, call.k, arguments.alpha, arguments.a, type(call.a), call.a.ld,
      call.a.stride, arguments.b, type(call.b), call.b.ld, call.b.stride, arguments.beta, arguments.d,
      type(call.d), call.d.ld, call.d.stride, call.batch, compute, algorithm);
}

Application::Application(bool through_shim)
    : gpu_(0),
      graphs_(find_graph_functions()),
      entry_points_(gpu_.lt().major, through_shim),
      stream_(make_stream(driver())) {
  if (entry_points_.classic().cublasCreate_v2(&handle_) != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error("cuBLAS can't make a handle");
  gpu().kernel(tunable_image_probes, "tunable_fill", {});
}

std::int64_t Application::free_memory() const { return tunable::free_memory(driver()); }

void Application::synchronize() const {
  driver().check(driver().cuStreamSynchronize(stream_), "waiting for the GPU");
}

bool Application::is_simulated() const {
  return dlsym(loaded_library("libcuda.so.1"), "fake_set") != nullptr;
}

}  // namespace tunable::bench
