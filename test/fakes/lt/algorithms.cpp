// The entry points that choose and describe algorithms.
#include <algorithm>
#include <cstring>

#include "test/fakes/lt/catalogue.hpp"
#include "test/fakes/lt/problem.hpp"

using namespace tunable::fake;

namespace {

constexpr int max_suggestions = 8;
constexpr std::uint32_t assumed_alignment = 256;

cublasLtMatmulHeuristicResult_t result_of(const Configuration& configuration, const Assessment& assessment) {
  return {pack(configuration), assessment.workspace, CUBLAS_STATUS_SUCCESS, assessment.waves};
}

bool allows(const Preference& preference, const Configuration& it, const Assessment& assessment) {
  const std::uint64_t implementation = find_family(it.id)->implementation(it.compute, it.a_type);
  return assessment.workspace <= preference.workspace && (it.reduction & ~preference.reductions) == 0 &&
         (implementation & ~preference.implementations) == 0;
}

std::vector<std::uint32_t> values_of(std::span<const Choice> choices) {
  std::vector<std::uint32_t> values;
  for (const Choice& choice : choices) {
    if (choice.value != 0) values.push_back(choice.value);
  }
  std::sort(values.begin(), values.end());
  return values;
}

// As 32-bit words.
std::optional<std::vector<std::uint32_t>> capability(const Configuration& it, int id) {
  const Family& family = *find_family(it.id);
  const auto word = [](auto value) { return std::vector{static_cast<std::uint32_t>(value)}; };
  switch (id) {
    case CUBLASLT_ALGO_CAP_SPLITK_SUPPORT:
      return word(family.max_splits > 1);
    case CUBLASLT_ALGO_CAP_REDUCTION_SCHEME_MASK:
      return word(family.max_splits > 1 ? 7 : 0);
    case CUBLASLT_ALGO_CAP_CTA_SWIZZLING_SUPPORT:
      return word(family.swizzles.size() - 1);
    case CUBLASLT_ALGO_CAP_CUSTOM_OPTION_MAX:
      return word(family.customs.size() - 1);
    case CUBLASLT_ALGO_CAP_TILE_IDS:
      return values_of(family.tiles);
    case CUBLASLT_ALGO_CAP_STAGES_IDS:
      return values_of(family.stages);
    case CUBLASLT_ALGO_CAP_STRIDED_BATCH_SUPPORT:
    case CUBLASLT_ALGO_CAP_OUT_OF_PLACE_RESULT_SUPPORT:
      return word(1);
    case CUBLASLT_ALGO_CAP_UPLO_SUPPORT:
    case CUBLASLT_ALGO_CAP_CUSTOM_MEMORY_ORDER:
    case CUBLASLT_ALGO_CAP_LD_NEGATIVE:
      return word(0);
    case CUBLASLT_ALGO_CAP_POINTER_MODE_MASK:
      return word(31);
    case CUBLASLT_ALGO_CAP_EPILOGUE_MASK:
      return word(1023);
    case CUBLASLT_ALGO_CAP_NUMERICAL_IMPL_FLAGS:
      return std::vector{static_cast<std::uint32_t>(family.implementation(it.compute, it.a_type)),
                         static_cast<std::uint32_t>(family.implementation(it.compute, it.a_type) >> 32)};
    case CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES:
    case CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_B_BYTES:
    case CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_C_BYTES:
    case CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_D_BYTES:
      return word(family.alignment);
    default:
      return std::nullopt;
  }
}

}  // namespace

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t opaque_preference, int wanted,
                                              cublasLtMatmulHeuristicResult_t results[], int* count) {
  add_to(Door{"libcublasLt", __func__}.counter());
  const int device = bind_device();
  if (!is_ours(handle) || device < 0) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (cublasLtGetVersion() >= 130501) break_captures("the heuristic");
  const auto problem = read_problem(operation, a, b, c, d);
  const auto* preference = contents_of<Preference>(opaque_preference);
  if (!problem || !preference || wanted <= 0 || !results || !count) return CUBLAS_STATUS_INVALID_VALUE;
  *count = 0;
  if (const auto status = validate(*problem)) return status;
  const std::uint32_t alignment = std::min(
      {preference->alignment_a, preference->alignment_b, preference->alignment_c, preference->alignment_d});
  for (const Configuration& configuration : suggestions(*problem, alignment)) {
    const Assessment assessment = assess(*problem, configuration, alignment, device);
    if (*count < std::min(wanted, max_suggestions) && allows(*preference, configuration, assessment)) {
      results[(*count)++] = result_of(configuration, assessment);
    }
  }
  return *count > 0 ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

// As in the later versions of cuBLAS 13.
extern "C" cublasStatus_t cublasLtMatmulAlgoGetHeuristicForStream(
    cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a,
    cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
    cublasLtMatmulPreference_t preference, int wanted, cublasLtMatmulHeuristicResult_t results[], int* count,
    cudaStream_t /*stream*/) {
  return cublasLtMatmulAlgoGetHeuristic(handle, operation, a, b, c, d, preference, wanted, results, count);
}

cublasStatus_t cublasLtMatmulAlgoGetIds(cublasLtHandle_t handle, cublasComputeType_t compute,
                                        cudaDataType_t scale, cudaDataType_t a, cudaDataType_t b,
                                        cudaDataType_t c, cudaDataType_t d, int wanted, int ids[],
                                        int* count) {
  if (!is_ours(handle)) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (wanted <= 0 || !ids || !count) return CUBLAS_STATUS_INVALID_VALUE;
  *count = 0;
  for (const Family& family : families()) {
    if (*count < wanted && family.takes(a) && supports_types(compute, scale, a, b, c, d))
      ids[(*count)++] = family.id;
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoInit(cublasLtHandle_t handle, cublasComputeType_t compute,
                                      cudaDataType_t scale, cudaDataType_t a, cudaDataType_t b,
                                      cudaDataType_t c, cudaDataType_t d, int id,
                                      cublasLtMatmulAlgo_t* algo) {
  if (!is_ours(handle)) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (!algo || id < 0) return CUBLAS_STATUS_INVALID_VALUE;
  const Family* family = find_family(id);
  if (!family || !family->takes(a) || !supports_types(compute, scale, a, b, c, d))
    return CUBLAS_STATUS_NOT_SUPPORTED;
  *algo = pack({.id = id, .compute = compute, .a_type = a, .d_type = d});
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoCheck(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                                       cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                       cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                       const cublasLtMatmulAlgo_t* algo,
                                       cublasLtMatmulHeuristicResult_t* result) {
  const int device = bind_device();
  if (!is_ours(handle) || device < 0) return CUBLAS_STATUS_NOT_INITIALIZED;
  const auto problem = read_problem(operation, a, b, c, d);
  const auto* configuration = contents_of<Configuration>(algo);
  if (!problem || !configuration || !result) return CUBLAS_STATUS_INVALID_VALUE;
  if (const auto status = validate(*problem)) return status;
  if (!accepts(*problem, *configuration)) return CUBLAS_STATUS_NOT_SUPPORTED;
  // The real library leaves `result->algo` alone too.
  const Assessment assessment = assess(*problem, *configuration, assumed_alignment, device);
  result->workspaceSize = assessment.workspace;
  result->wavesCount = assessment.waves;
  result->state = CUBLAS_STATUS_SUCCESS;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoCapGetAttribute(const cublasLtMatmulAlgo_t* algo,
                                                 cublasLtMatmulAlgoCapAttributes_t id, void* buffer,
                                                 size_t size, size_t* written) {
  const auto* configuration = contents_of<Configuration>(algo);
  const auto words = configuration ? capability(*configuration, id) : std::nullopt;
  if (!words) return CUBLAS_STATUS_INVALID_VALUE;
  const std::size_t bytes = words->size() * sizeof(std::uint32_t);
  const bool is_list = id == CUBLASLT_ALGO_CAP_TILE_IDS || id == CUBLASLT_ALGO_CAP_STAGES_IDS;
  if (size == 0 ? !written : !buffer || (is_list ? size < bytes : size != bytes))
    return CUBLAS_STATUS_INVALID_VALUE;
  if (size > 0 && bytes > 0) std::memcpy(buffer, words->data(), bytes);
  if (written) *written = bytes;
  return CUBLAS_STATUS_SUCCESS;
}
