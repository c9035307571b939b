#include "tools/bench/product.hpp"

#include <algorithm>
#include <stdexcept>

#include "shim/base/format.hpp"
#include "shim/cublas/lt_catalog.hpp"
#include "shim/problem/geometry.hpp"

namespace tunable::bench {
namespace {

constexpr std::int64_t peers_workspace = 32 * mib;
constexpr int gemm_autotune = 999;  // CUBLAS_GEMM_AUTOTUNE, which the headers before 13.0 lack.

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(format("cuBLAS refuses the call with status {}", static_cast<int>(status)));
}

}  // namespace

Product::Product(const Application& application, const Signature& signature, bool is_paired)
    : application_(application),
      operands_(application.gpu(), application.stream(), signature,
                Operands::copies_to_rotate(signature, application.gpu().l2_bytes())),
      own_(application.entry_points().lt(), &application.entry_points().classic(), application.lt_handle(),
           signature, style_of(signature)),
      workspace_(application.driver(), application.gpu().trial_pool(), application.stream(),
                 std::max(peers_workspace, own_.style().workspace)) {
  if (is_paired) spacers_.emplace(application.gpu(), application.stream());
  const auto span = [&](Matrix matrix) { return storage(signature, matrix).span_bytes(); };
  const auto stays = [&](Matrix matrix) {
    return is_paired && 8 * span(matrix) <= std::max(span(Matrix::a), span(Matrix::b));
  };
  for (int set = 0; set < sets(); ++set) {
    Arguments& arguments = arguments_.emplace_back(operands_.arguments(set, stays(Matrix::d) ? 0 : set));
    if (stays(Matrix::a)) arguments.a = arguments_.front().a;
    if (stays(Matrix::b)) arguments.b = arguments_.front().b;
    if (signature.b_is_a) arguments.b = arguments.a;
    arguments.workspace = pointer_to(workspace_.address());
    arguments.workspace_bytes = peers_workspace;
  }
  application.synchronize();
}

CallStyle Product::style_of(const Signature& signature) const {
  CallStyle style = usual_style(application_.entry_points().lt(), application_.lt_handle(), signature);
  const std::int64_t largest =
      std::max({signature.m, signature.n, signature.k, signature.a.ld, signature.b.ld, signature.d.ld});
  if (style.classic && is_strided_gemm(signature) && largest <= INT32_MAX) {
    style.entry_point = [this](cublasHandle_t handle, const Arguments& arguments) {
      return application_.entry_points().gemm(handle, this->signature(), arguments, classic_algorithm_);
    };
  }
  return style;
}

void Product::call(int set) const {
  if (spacers_) spacers_->launch();
  check(own_.run(arguments(set)));
}

std::vector<cublasLtMatmulAlgo_t> Product::suggestions() const {
  if (signature().pointer_array || is_rank_update(signature())) return {};
  std::vector<cublasLtMatmulAlgo_t> algorithms;
  for (const auto& result : ask_heuristic(application_.entry_points().lt(), application_.lt_handle(),
                                          own_.descriptors(), peers_workspace, signature().reductions, 8)) {
    algorithms.push_back(result.algo);
  }
  return algorithms;
}

cublasStatus_t Product::run(int set, const cublasLtMatmulAlgo_t& algorithm) const {
  if (spacers_) spacers_->launch();
  return own_.descriptors().matmul(application_.lt_handle(), arguments(set), &algorithm);
}

void Product::call(int set, const cublasLtMatmulAlgo_t& algorithm) const { check(run(set, algorithm)); }

void Product::use_autotune() { classic_algorithm_ = static_cast<cublasGemmAlgo_t>(gemm_autotune); }

}  // namespace tunable::bench
