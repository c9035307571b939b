// The application's call with a named cuBLASLt algorithm. The searches in shim/tuning find the candidates.
#include "shim/kinds/library/algorithm.hpp"

#include "shim/cublas/lt_catalog.hpp"

namespace tunable {
namespace {

// Enough for the counters and descriptors that unsplit kernels keep there.
constexpr std::int64_t small_workspace = 64 * kib;
constexpr std::int64_t first_heuristic_that_breaks_captures = 130501;  // NVIDIA's issue 6288786.

// cuBLASLt keeps several attributes in 16 bits, and would wrap a larger value into another algorithm.
constexpr auto parameters = [] {
  std::array<Parameter, std::size(algorithm_fields)> all{};
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto& [name, member] = algorithm_fields[i];
    all[i] = {name, member == &Algorithm::splitk ? -UINT16_MAX : 0, UINT16_MAX};
  }
  return all;
}();

class LibraryProduct final : public Executable {
 public:
  LibraryProduct(const Lt& lt, const Signature& product, const Algorithm& algorithm,
                 const CheckedAlgorithm& checked)
      : Executable(product), lt_(lt), descriptors_(lt, product), opaque_(checked.opaque) {
    algorithms_ = {algorithm};
    needs_.workspace = checked.workspace;
    needs_.waves = checked.waves;
    needs_.launches = algorithm.divides_k() ? 2 : 1;
  }

  [[gnu::hot]] Launch run(cublasLtHandle_t handle, const Arguments& arguments,
                          const DescriptorSet* callers) const override {
    Arguments call = arguments;
    call.workspace_bytes = needs_.workspace;
    if (needs_.workspace == 0) call.workspace = nullptr;
    const cublasStatus_t status = callers != nullptr ? matmul(lt_, handle, *callers, call, &opaque_)
                                                     : descriptors_.matmul(handle, call, &opaque_);
    // These two come from the library's checks, before it launches anything.
    const bool is_untouched = status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_INVALID_VALUE;
    const bool can_be_redone = is_untouched || (status != CUBLAS_STATUS_SUCCESS && !overwrites_input_);
    return {can_be_redone ? Launch::refused : Launch::queued, status};
  }

 private:
  const Lt& lt_;
  const Descriptors descriptors_;
  const cublasLtMatmulAlgo_t opaque_;
};

class AlgorithmKind final : public Kind {
 public:
  constexpr AlgorithmKind() : Kind({"Algorithm", 0, Method::library, parameters}) {}

  Preparation prepare(const PreparationRequest& request) const override {
    return prepare_library_product(request.site, request.signature, request.plan.algorithm(), request.rules);
  }
};

}  // namespace

Preparation prepare_library_product(const Site& site, const Signature& product,
                                    const std::optional<Algorithm>& named, const Rules& rules) {
  if (!named && site.is_capturing && site.lt.version >= first_heuristic_that_breaks_captures)
    throw TuningAbandoned(Reason::capturing, "cuBLAS can't be asked for an algorithm during a capture");
  // What the library chooses here may run without having been verified, so it is kept from splitting K.
  const std::int64_t unnamed_workspace = wants_whole_sums(product) ? 0 : small_workspace;
  LtCatalog catalog(site.lt, site.handle, product, named ? INT64_MAX : unnamed_workspace, named.has_value());
  Preparation refusal;
  for (const Algorithm& algorithm : named ? std::vector{*named} : catalog.suggestions()) {
    const bool is_allowed =
        named ? rules.allows_as_main(algorithm, product) : rules.allows(algorithm, product);
    if (const auto checked = is_allowed ? catalog.check(algorithm) : std::nullopt)
      return {std::make_shared<LibraryProduct>(site.lt, product, algorithm, *checked), {}};
    if (!rules.keeps_to_sm_target(algorithm, product)) refusal.broken_rule = Preparation::too_wide;
    if (catalog.is_imprecise(algorithm)) refusal.broken_rule = Preparation::imprecise;
  }
  return refusal;
}

const Kind& algorithm_plans() {
  static constexpr AlgorithmKind kind;
  return kind;
}

}  // namespace tunable
