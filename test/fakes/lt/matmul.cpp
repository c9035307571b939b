#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "test/fakes/lt/arithmetic.hpp"
#include "test/fakes/lt/problem.hpp"

namespace tunable::fake {
namespace {

constexpr std::size_t overrun_bytes = 64, workspace_alignment = 256;

// The real library makes state as it loads kernels. exit() destroys it, and another thread's call then
// crashes.
void use_state_that_exit_destroys(bool is_loading) {
  static std::atomic<bool> is_destroyed{false};
  if (is_destroyed) std::abort();
  if (!is_loading || script()->exit_ms == 0) return;
  std::atexit([] {
    if (!is_destroyed.exchange(true))
      std::this_thread::sleep_for(std::chrono::milliseconds(script()->exit_ms));
  });
}

std::uint32_t pointer_alignment(const Gemm& gemm) {
  std::uintptr_t bits = 256;
  for (const void* pointer : {gemm.a, gemm.b, gemm.c, static_cast<const void*>(gemm.d)}) {
    bits |= reinterpret_cast<std::uintptr_t>(pointer);
  }
  return gemm.problem.d.batch_mode != 0 ? 1 : static_cast<std::uint32_t>(bits & -bits);
}

// Returns whether every pointer that the call needs is there.
bool read_scalars(Launch& launch) {
  const Gemm& gemm = launch.gemm;
  const Operation& operation = gemm.problem.operation;
  const int mode = operation.pointer_mode;
  if (mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO) launch.beta = 0;
  if (!gemm.alpha || (!gemm.beta && !launch.beta)) return false;
  if (mode == CUBLASLT_POINTER_MODE_HOST) launch.alpha = load(gemm.scalar_type(), gemm.alpha);
  if (mode == CUBLASLT_POINTER_MODE_HOST || mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST) {
    launch.beta = load(gemm.scalar_type(), gemm.beta);
  }
  return gemm.d && (gemm.problem.k() == 0 || (gemm.a && gemm.b)) &&
         (gemm.c || launch.beta.value_or(0) == 0.0) &&
         (operation.aux || (operation.epilogue & part::aux) == 0);
}

Work work_of(const Launch& launch, const Assessment& assessment) {
  const Gemm& gemm = launch.gemm;
  const std::size_t scribbled = assessment.workspace + (launch.effects.overrun ? overrun_bytes : 0);
  Work work{.spans = spans_of(gemm, gemm.c && launch.beta != Number{}),
            .microseconds = assessment.microseconds,
            .back_to_back = launch.effects.back_to_back,
            .side_by_side = launch.effects.side_by_side,
            .wall_ms = launch.effects.wall_ms,
            .is_kernel = true,
            .is_product = true,
            .crashes = launch.effects.crash};
  for (const Span& span : work.spans) work.crashes |= launch.effects.fault_if_huge && span.bytes > INT32_MAX;
  work.spans.push_back({gemm.workspace, scribbled, "the workspace"});
  work.compute = [launch, scribbled] {
    // First, so that a workspace that overlaps an operand spoils the result.
    if (scribbled > 0) std::memset(launch.gemm.workspace, 0x7B, scribbled);
    compute(launch);
  };
  return work;
}

std::string text_of(const Configuration& it) {
  char text[160];
  std::snprintf(text, sizeof text,
                "id=%d tile=%d stages=%d cluster=%d custom=%d splitk=%d reduction=%d swizzle=%d", it.id,
                it.tile, it.stages, it.cluster, it.custom, it.splitk, it.reduction, it.swizzle);
  return text;
}

void record(Door door, const Launch& launch, const Assessment& assessment, bool named, int device,
            Placement placement) {
  const Gemm& gemm = launch.gemm;
  const Problem& problem = gemm.problem;
  char line[512];
  std::snprintf(
      line, sizeof line,
      "library=%s entry=%s m=%ld n=%ld k=%ld batch=%d %s default=%d named=%d compute=%d sm_target=%d "
      "workspace=%zu stream=0x%zx device=%d d=%p timed=%d captured=%d b_is_a=%d us=%.1f",
      door.soname().c_str(), door.function, problem.m(), problem.n(), problem.k(), problem.d.batch,
      text_of(launch.configuration).c_str(), assessment.is_default, named, problem.operation.compute,
      problem.operation.sm_target, gemm.workspace_bytes, reinterpret_cast<std::size_t>(gemm.stream), device,
      gemm.d, placement.timed, placement.captured, gemm.a == gemm.b, assessment.microseconds);
  trace(line);
  add_to("gemms");
  add_to("timed_gemms", placement.timed);
}

}  // namespace

cublasStatus_t cublasLtTSTMatmul(Door door, const Gemm* gemm, const cublasLtMatmulAlgo_t* algo) {
  const int device = bind_device();
  if (device < 0) return CUBLAS_STATUS_NOT_INITIALIZED;
  const Problem& problem = gemm->problem;
  if (const auto status = validate(problem)) return status;
  if (problem.m() == 0 || problem.n() == 0) return CUBLAS_STATUS_SUCCESS;
  Launch launched{*gemm};
  const auto* named = contents_of<Configuration>(algo);
  if (!read_scalars(launched) || (algo && !named)) return CUBLAS_STATUS_INVALID_VALUE;

  const std::uint32_t alignment = pointer_alignment(*gemm);
  const Configuration& configuration = launched.configuration =
      named ? *named : suggestions(problem, alignment).front();
  if (!accepts(problem, configuration)) return CUBLAS_STATUS_NOT_SUPPORTED;
  if (alignment % find_family(configuration.id)->alignment != 0) {
    misuse("a misaligned pointer was given to algorithm " + std::to_string(configuration.id));
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  const Assessment assessment = assess(problem, configuration, alignment, device);
  launched.effects = assessment.effects;
  if (launched.effects.refuse) return CUBLAS_STATUS_NOT_SUPPORTED;
  if (assessment.workspace > 0 &&
      (!gemm->workspace || gemm->workspace_bytes < assessment.workspace ||
       reinterpret_cast<std::uintptr_t>(gemm->workspace) % workspace_alignment != 0)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }

  const bool is_loading = load_configuration(text_of(configuration), assessment.is_default);
  use_state_that_exit_destroys(is_loading);
  if (is_loading && launched.effects.load_ms > 0) {
    add_to("loading");
    std::this_thread::sleep_for(std::chrono::milliseconds(launched.effects.load_ms));
    add_to("loading", -1);
  }
  Placement placement;
  if (launch(gemm->stream, work_of(launched, assessment), &placement) != CUDA_SUCCESS) {
    return CUBLAS_STATUS_EXECUTION_FAILED;
  }
  record(door, launched, assessment, named != nullptr, device, placement);
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace tunable::fake

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, const void* alpha,
                              const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                              cublasLtMatrixLayout_t b_layout, const void* beta, const void* c,
                              cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algo, void* workspace, size_t workspace_bytes,
                              cudaStream_t stream) {
  using namespace tunable::fake;
  const Door door{"libcublasLt", __func__};
  add_to(door.counter());
  if (!is_ours(handle)) return CUBLAS_STATUS_NOT_INITIALIZED;
  const auto problem =
      read_problem(operation, a_layout, b_layout, c || c_layout ? c_layout : d_layout, d_layout);
  if (!problem) return CUBLAS_STATUS_INVALID_VALUE;
  const Gemm gemm{*problem, alpha, a, b, beta, c, d, workspace, workspace_bytes, stream};
  return cublasLtTSTMatmul(door, &gemm, algo);
}
