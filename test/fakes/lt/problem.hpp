#pragma once

#include <vector>

#include "test/fakes/gemm.hpp"
#include "test/fakes/gpu.hpp"

// What a product's description means: whether it is valid, and where its elements lie.
namespace tunable::fake {

// The bits of cublasLtEpilogue_t.
namespace part {
constexpr int relu = 2, bias = 4, drelu = 8, bgrad = 16, gelu = 32, dgelu = 64, aux = 128;
constexpr int bgrad_a = 256, bgrad_b = 512;
constexpr int uses_bias = bias | bgrad | bgrad_a | bgrad_b;
}  // namespace part

constexpr int outer_vector_scale = 3;  // Named in the headers from CUDA 12.9 on.

bool supports_types(int compute, int scale, int a, int b, int c, int d);
cublasStatus_t validate(const Problem& problem);

int bias_type(const Problem& problem);
int aux_type(const Problem& problem);

inline std::int64_t contiguous_extent(const Layout& layout) {
  return layout.order == CUBLASLT_ORDER_COL ? layout.rows : layout.columns;
}

inline std::int64_t index_of(const Layout& layout, std::int64_t row, std::int64_t column) {
  return layout.order == CUBLASLT_ORDER_COL ? row + column * layout.ld : row * layout.ld + column;
}

// All the device memory that the call touches, the workspace aside.
std::vector<Span> spans_of(const Gemm& gemm, bool reads_c);

}  // namespace tunable::fake
