#pragma once

#include <optional>

#include "test/fakes/gemm.hpp"

namespace tunable::fake {

// Whether the object is a live one of this copy of the library. One of the other major is a misuse.
bool is_ours(int major);
bool is_ours(cublasLtHandle_t handle);

struct Preference {
  std::int16_t major = static_cast<std::int16_t>(library_major);
  std::uint32_t search_mode = 0, reductions = CUBLASLT_REDUCTION_SCHEME_MASK;
  std::uint32_t alignment_a = 256, alignment_b = 256, alignment_c = 256, alignment_d = 256;
  float max_waves = 0;
  std::uint64_t workspace = 0, implementations = ~std::uint64_t{0};
};

// The contents of a cublasLtMatmulAlgo_t.
struct Configuration {
  std::int16_t major = static_cast<std::int16_t>(library_major);
  std::uint16_t inner = 0, cluster = 0, undocumented = 0;
  std::int32_t id = 0, tile = 0, stages = 0, custom = 0, splitk = 1, reduction = 0, swizzle = 0;
  std::int32_t compute = 0, a_type = 0, d_type = 0;  // What it was initialised for.
};

template <typename Contents, typename Opaque>
Contents* contents_of(const Opaque* opaque) {
  static_assert(sizeof(Contents) <= sizeof(Opaque));
  auto* contents = reinterpret_cast<Contents*>(const_cast<Opaque*>(opaque));
  return contents && is_ours(contents->major) ? contents : nullptr;
}

std::optional<Problem> read_problem(cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a,
                                    cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c,
                                    cublasLtMatrixLayout_t d);

cublasLtMatmulAlgo_t pack(const Configuration& configuration);

}  // namespace tunable::fake
