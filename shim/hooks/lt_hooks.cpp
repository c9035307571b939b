#include "shim/calls/determinism.hpp"
#include "shim/calls/lt_call.hpp"
#include "shim/calls/preferences.hpp"
#include "shim/calls/suggestions.hpp"
#include "shim/hooks/hook.hpp"

namespace tunable::hooks {
namespace {

[[gnu::hot, gnu::noinline, gnu::flatten]] Steering steer(const LtCall::Given& given, const void* caller,
                                                         int major, Dispatcher& dispatcher,
                                                         const Settings& settings) noexcept {
  return catching_errors([&] {
    const Lt* lt = loaded_lt(major);
    if (lt == nullptr) [[unlikely]]
      return Steering::passing(Reason::unknown_library);
    const KnownDescriptors known(*lt, given.descriptors);
    Gpu* gpu = tidy_current_gpu();
    const auto fingerprint =
        gpu != nullptr ? LtCall::fingerprint_of(given, known, gpu->id(), settings) : std::nullopt;
    if (fingerprint && dispatcher.takes_shortcut(*fingerprint)) return Steering{Steering::counted};

    LtCall call(given, known, gpu);
    call.fingerprint = fingerprint;
    call.caller = caller;
    return read_and_dispatch(call, major, dispatcher, settings);
  });
}

cublasStatus_t matmul_hook(const Reached<decltype(cublasLtMatmul)>& reached, cublasLtHandle_t handle,
                           cublasLtMatmulDesc_t operation, const void* alpha, const void* a,
                           cublasLtMatrixLayout_t a_layout, const void* b, cublasLtMatrixLayout_t b_layout,
                           const void* beta, const void* c, cublasLtMatrixLayout_t c_layout, void* d,
                           cublasLtMatrixLayout_t d_layout, const cublasLtMatmulAlgo_t* algorithm,
                           void* workspace, size_t bytes, cudaStream_t stream) {
  const auto forward = [&] {
    return reached.real(handle, operation, alpha, a, a_layout, b, b_layout, beta, c, c_layout, d, d_layout,
                        algorithm, workspace, bytes, stream);
  };
  return intercept(reached, forward, [&](Dispatcher& dispatcher, const Settings& settings) {
    return steer({reached.real,
                  handle,
                  {operation, a_layout, b_layout, c_layout, d_layout},
                  {alpha, beta, a, b, c, d, {}, workspace, static_cast<std::int64_t>(bytes), stream},
                  algorithm},
                 reached.caller, reached.major, dispatcher, settings);
  });
}

// Queries are watched even while the shim is off, since applications keep the answers.
[[gnu::noinline]] cublasStatus_t watch_query(cublasStatus_t status, int major,
                                             const DescriptorSet& descriptors,
                                             cublasLtMatmulPreference_t preference) noexcept {
  if (is_inside || major == 0) return status;
  try {
    if (const Lt* lt = loaded_lt(major)) preferences::note(*lt, descriptors, preference);
  } catch (const std::exception&) {
    // Out of memory: then the calls that follow can't be read either.
  }
  return status;
}

// A program that wants the same bits as without the shim hears only from the library.
[[gnu::hot]] std::optional<suggestions::Query> repeatable_query(
    int major, cublasLtHandle_t handle, const DescriptorSet& descriptors,
    cublasLtMatmulPreference_t preference) noexcept {
  if (is_inside || major == 0 || !runtime::has_started()) return std::nullopt;
  try {
    const Settings& settings = runtime::state()->options.current();
    const Lt* lt = loaded_lt(major);
    if (lt != nullptr && settings.enabled && !settings.wants_same_bits(determinism::is_requested()))
      return suggestions::query_of(*lt, handle, descriptors, preference);
  } catch (const std::exception&) {
    // The library answers.
  }
  return std::nullopt;
}

[[gnu::hot, gnu::noinline, gnu::flatten]] cublasStatus_t heuristic_hook(
    const Reached<decltype(cublasLtMatmulAlgoGetHeuristic)>& reached, cublasLtHandle_t handle,
    const DescriptorSet& set, cublasLtMatmulPreference_t preference, int wanted,
    cublasLtMatmulHeuristicResult_t* results, int* found) {
  const bool wants_one = wanted == 1 && results != nullptr && found != nullptr;
  const auto query = wants_one ? repeatable_query(reached.major, handle, set, preference) : std::nullopt;
  if (query && suggestions::recall(*query, *results)) [[likely]] {
    *found = 1;
    Meter::waive_next_call();
    // It was noted the first time, and only masks depend on which query came last.
    if (!preferences::any_mask_was_seen()) [[likely]]
      return CUBLAS_STATUS_SUCCESS;
    return watch_query(CUBLAS_STATUS_SUCCESS, reached.major, set, preference);
  }
  const cublasStatus_t status = watch_query(
      reached.real(handle, set.operation, set.a, set.b, set.c, set.d, preference, wanted, results, found),
      reached.major, set, preference);
  if (query && status == CUBLAS_STATUS_SUCCESS && *found == 1) suggestions::remember(*query, *results);
  return status;
}

}  // namespace

TUNABLE_CHECKED_HOOK(lt, cublasLtMatmul,
                     (cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, const void* alpha,
                      const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                      cublasLtMatrixLayout_t b_layout, const void* beta, const void* c,
                      cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout,
                      const cublasLtMatmulAlgo_t* algorithm, void* workspace, size_t bytes,
                      cudaStream_t stream),
                     matmul_hook(reached, handle, operation, alpha, a, a_layout, b, b_layout, beta, c,
                                 c_layout, d, d_layout, algorithm, workspace, bytes, stream))

TUNABLE_CHECKED_HOOK(lt, cublasLtMatmulAlgoGetHeuristic,
                     (cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a,
                      cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                      cublasLtMatmulPreference_t preference, int wanted,
                      cublasLtMatmulHeuristicResult_t* results, int* found),
                     heuristic_hook(reached, handle, {operation, a, b, c, d}, preference, wanted, results,
                                    found))

// Only the later versions of cuBLAS 13 have this one.
TUNABLE_HOOK(lt, cublasStatus_t, cublasLtMatmulAlgoGetHeuristicForStream,
             (cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a,
              cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
              cublasLtMatmulPreference_t preference, int wanted, cublasLtMatmulHeuristicResult_t* results,
              int* found, cudaStream_t stream),
             watch_query(reached.real(handle, operation, a, b, c, d, preference, wanted, results, found,
                                      stream),
                         reached.major, {operation, a, b, c, d}, preference))

}  // namespace tunable::hooks
