// From sums to the values of D: activation(alpha sum + beta C + bias). A CPU can run it too.
#pragma once

#include <cmath>

#include "shim/kernels/product.hpp"

namespace tunable::kernels {

// Each step is a pass over all of a thread's sums, so that the steps that a call lacks cost one branch.
template <typename Sum>
class Epilogue {
 public:
  // Only complex sums can have been scaled already, through an input.
  TUNABLE_ANYWHERE explicit Epilogue(const Product& product, bool sums_are_scaled = false)
      : product(product),
        sums_are_scaled_(sums_are_scaled),
        alpha_(scalar<Sum>(product.alpha, product.alpha_address)),
        beta_(scalar<Sum>(product.beta, product.beta_address)) {}

  TUNABLE_ANYWHERE Sum alpha() const { return alpha_; }
  // As in BLAS, a zero scalar keeps its operands' NaN out.
  TUNABLE_ANYWHERE bool needs_sums() const { return !(alpha_ == Sum{}); }
  TUNABLE_ANYWHERE bool reads_c() const { return product.c.address != 0 && !(beta_ == Sum{}); }
  // Whether `apply` would do no more than add the bias, and `scale` a complex sum.
  TUNABLE_ANYWHERE bool is_plain() const {
    return alpha_ == Sum{1} && !reads_c() && product.activation == Activation::none;
  }

  // A complex 1 turns the other part of an Inf into NaN, as it does in cuBLAS.
  template <int Count>
  TUNABLE_ANYWHERE void scale(Sum (&sums)[Count]) const {
    if (std::is_floating_point_v<Sum> ? Count > 1 && alpha_ == Sum{1} : sums_are_scaled_ && needs_sums())
      return;
    UNROLLED(i, Count) sums[i] = needs_sums() ? times_alpha(sums[i]) : Sum{};
  }

  // Kernels differ in how they come by C and the bias: `add_c(beta)` and `add_bias()` add those to the sums,
  // if the call has them. One that knows the call to be plain passes over the other steps in two branches.
  template <bool Activates = true, int Count, typename AddC, typename AddBias>
  TUNABLE_ANYWHERE void apply(Sum (&sums)[Count], AddC add_c, AddBias add_bias, bool is_plain = false) const {
    if (!is_plain) scale(sums), add_c(beta_);
    add_bias();
    if constexpr (Activates && std::is_same_v<Sum, float>) {
      if (!is_plain) activate(sums);
    }
  }

  const Product& product;

 private:
  // A compiler may fuse either product of an imaginary part. This keeps a stored plan's bits from build to
  // build.
  TUNABLE_ANYWHERE Sum times_alpha(Sum sum) const {
    Sum scaled = alpha_ * sum;
    if constexpr (!std::is_floating_point_v<Sum>)
      scaled.imaginary = std::fma(alpha_.imaginary, sum.real, alpha_.real * sum.imaginary);
    return scaled;
  }

  // cuBLAS's GELU is the approximation x (1 + tanh z) / 2, which equals x / (1 + exp(-2 z)).
  template <int Count>
  TUNABLE_ANYWHERE void activate([[maybe_unused]] float (&values)[Count]) const {
#ifdef __CUDA_ARCH__
    if (product.activation == Activation::relu) {
      UNROLLED(i, Count) values[i] = values[i] < 0 ? 0 : values[i];
    } else if (product.activation == Activation::gelu) {
      UNROLLED(i, Count) {
        const float x = values[i];
        values[i] = __fdividef(x, 1 + __expf(x * (-1.5957691216F - 0.0713548163F * x * x)));
      }
    }
#elif !defined(__CUDACC__)
    static_assert(Count < 0, "only a GPU has the activations");
#endif
  }

  const bool sums_are_scaled_;
  const Sum alpha_, beta_;
};

}  // namespace tunable::kernels
