// Makes one triangle of D from the sums of a whole product.
#pragma once

#include "shim/kernels/divider.hpp"
#include "shim/kernels/product.hpp"
#include "shim/kernels/view.hpp"

namespace tunable::kernels {

// D's lines run along u.
struct Masking {
  Product product;
  Strided sums;
  Divider side;
  Uplo uplo;
};

// A HERK's scalars are real, and so is its diagonal. A complex alpha is in the sums already.
template <typename Element, typename Scalar>
struct Mask : Masking {};

template <typename Element, typename Scalar>
TUNABLE_ANYWHERE void run(const Mask<Element, Scalar>& mask, Thread thread) {
  constexpr bool is_hermitian = !std::is_same_v<Element, Scalar>;
  const Product& product = mask.product;
  const auto alpha = scalar<Scalar>(product.alpha, product.alpha_address),
             beta = scalar<Scalar>(product.beta, product.beta_address);
  // As in BLAS, a zero scalar keeps its operand's NaN out.
  const auto times = [](Scalar factor, std::uint64_t address) {
    if (factor == Scalar{}) return Element{};
    const Element value = *reinterpret_cast<const Element*>(address);
    if constexpr (is_hermitian) {
      return Element{factor * value.real, factor * value.imaginary};
    } else {
      return factor * value;
    }
  };
  for (std::int64_t index = thread.index(); index < std::int64_t{product.u} * product.v;
       index += thread.count()) {
    auto v = static_cast<std::uint32_t>(index);
    const std::uint32_t u = mask.side.take_from(v);
    if (is_outside(mask.uplo, u, v)) continue;
    const std::uint64_t output = product.d.at(u, v, 0);
    const std::uint64_t sum = mask.sums.at(u, v, 0);
    Element value =
        (std::is_floating_point_v<Scalar> ? times(alpha, sum) : *reinterpret_cast<const Element*>(sum)) +
        times(beta, output);
    if constexpr (is_hermitian) {
      if (u == v) value.imaginary = 0;
    }
    *reinterpret_cast<Element*>(output) = value;
  }
}

using HermitianMask32 = Mask<Complex<float>, float>;
using HermitianMask64 = Mask<Complex<double>, double>;
template <typename Element>
using SymmetricMask = Mask<Element, Element>;

// ROW(name, Arguments): the kernel "tunable_<name>".
// clang-format off
#define TUNABLE_MASK_KERNELS(ROW)                                                            \
  ROW(syrk_fp32, SymmetricMask<float>) ROW(syrk_fp64, SymmetricMask<double>)                 \
  ROW(syrk_c32, SymmetricMask<Complex<float>>) ROW(syrk_c64, SymmetricMask<Complex<double>>) \
  ROW(herk_c32, HermitianMask32) ROW(herk_c64, HermitianMask64)
// clang-format on

}  // namespace tunable::kernels
