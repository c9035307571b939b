// One call, as every built-in kernel sees it.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#include "shim/kernels/view.hpp"

#define TUNABLE_DEVICE __device__ __forceinline__
#define TUNABLE_INLINE __attribute__((always_inline))  // For a lambda that uses arrays of registers.

// A loop from 0 that a GPU unrolls, so that the arrays which it indexes can stay in registers.
#ifdef __CUDA_ARCH__
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)
#else
#define UNROLLED(i, count) for (int i = 0; i < (count); ++i)
#endif

// The head of the kernel "tunable_<name>", which takes `call`. The rest are its launch bounds.
#define TUNABLE_KERNEL(name, Arguments, ...)                \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__) \
      tunable_##name(const __grid_constant__ Arguments call)

// The types of the kernels that multiply without tensor cores. Those of 16 bits may have rows of their own.
#define TUNABLE_EVERY_TYPE(HALF, OTHER, ROW) \
  HALF(ROW, fp16, __half)                    \
  HALF(ROW, bf16, __nv_bfloat16)             \
  OTHER(ROW, fp32, float)                    \
  OTHER(ROW, fp64, double) OTHER(ROW, c32, Complex<float>) OTHER(ROW, c64, Complex<double>)

namespace tunable::kernels {

// Element (i, j) of a batch lies at `address`, plus these many bytes for each step of an index. Of a
// pointer-array batch, `address` and `batch` lead to the matrix's pointer instead.
struct Strided {
  std::uint64_t address = 0;
  std::int64_t i = 0, j = 0, batch = 0;

  TUNABLE_ANYWHERE std::uint64_t at(std::int64_t first, std::int64_t second, std::int64_t matrix) const {
    return address + first * i + second * j + matrix * batch;
  }
};

// Floats that multiply an fp8 input: none, one, or with a step one for each row.
struct Scale {
  std::uint64_t address = 0, step = 0;
};

enum class Activation : std::uint8_t { none, relu, gelu };

// D(u, v) = activation(alpha sum X(u, k) Y(v, k) + beta C(u, v) + bias(u, v)). X is A or B, and Y the other.
struct Product {
  // A kernel waits for each 64 bytes of its arguments, so what its first loads need comes first.
  Strided x, y;
  std::int64_t k = 0;
  std::uint32_t u = 0, v = 0;
  Strided d;
  std::uint32_t batches = 1;
  DataType x_type = DataType::unset, y_type = DataType::unset, d_type = DataType::unset,
           bias_type = DataType::unset;  // C's is D's.
  Activation activation = Activation::none;
  bool conjugates_x = false, conjugates_y = false, has_pointer_arrays = false;
  std::uint64_t alpha_address = 0, beta_address = 0;  // If they are on the device.
  Number alpha, beta;
  Strided bias, c;  // Either may have no address.
  Scale x_scale, y_scale;
};

// Aligned as its parts are, which is all that callers promise.
template <typename Real>
struct Complex {
  Real real, imaginary;

  TUNABLE_ANYWHERE Complex operator+(Complex other) const {
    return {real + other.real, imaginary + other.imaginary};
  }
  TUNABLE_ANYWHERE Complex operator*(Complex other) const {
    return {real * other.real - imaginary * other.imaginary, real * other.imaginary + imaginary * other.real};
  }
  TUNABLE_ANYWHERE bool operator==(Complex other) const {
    return real == other.real && imaginary == other.imaginary;
  }
  template <typename Other>
  TUNABLE_ANYWHERE explicit operator Complex<Other>() const {
    return {static_cast<Other>(real), static_cast<Other>(imaginary)};
  }
};

template <typename Element>
using SumOf = std::conditional_t<sizeof(Element) <= 2, float, Element>;
template <typename Element>
using InFp64 = std::conditional_t<std::is_floating_point_v<SumOf<Element>>, double, Complex<double>>;

template <typename Sum>
TUNABLE_ANYWHERE Sum conjugate_if(Sum value, [[maybe_unused]] bool conjugates) {
  if constexpr (!std::is_floating_point_v<Sum>)
    value.imaginary = conjugates ? -value.imaginary : value.imaginary;
  return value;
}

// Alpha or beta.
template <typename Sum>
TUNABLE_ANYWHERE Sum scalar(Number on_host, std::uint64_t address) {
  if (address != 0) return *reinterpret_cast<const Sum*>(address);
  if constexpr (std::is_floating_point_v<Sum>) {
    return static_cast<Sum>(on_host.real);
  } else {
    using Real = decltype(Sum::real);
    return {static_cast<Real>(on_host.real), static_cast<Real>(on_host.imaginary)};
  }
}

// Where the sum over one part of k waits for the launch that adds the parts: [part][batch][v][u].
TUNABLE_ANYWHERE std::uint64_t partial_index(const Product& product, std::uint32_t u, std::uint32_t v,
                                             std::uint32_t batch, std::uint32_t part) {
  return ((std::uint64_t{part} * product.batches + batch) * product.v + v) * product.u + u;
}

}  // namespace tunable::kernels
