// Repeats cuBLASLt's answers to the latest queries for one algorithm. PyTorch asks before every product, and
// between Python's steps the library's own cache has left the CPU's. The time saved pays for the shim's own.
// Nothing here waits or allocates.
#pragma once

#include <array>
#include <optional>

#include "shim/cublas/descriptors.hpp"

namespace tunable::suggestions {

// All that an answer depends on.
using Query = std::array<std::uint64_t, 8>;

// Nothing if the shim can't tell that another query is the same.
std::optional<Query> query_of(const Lt& lt, cublasLtHandle_t handle, const DescriptorSet& descriptors,
                              cublasLtMatmulPreference_t preference);

bool recall(const Query& query, cublasLtMatmulHeuristicResult_t& answer);
void remember(const Query& query, const cublasLtMatmulHeuristicResult_t& answer);

}  // namespace tunable::suggestions
