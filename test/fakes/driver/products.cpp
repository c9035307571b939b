#include "test/fakes/driver/products.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "test/fakes/script.hpp"

namespace tunable::kernels {
namespace {

DataType sum_type(const Product& product) {
  return bytes_of(product.x_type) <= 2 ? DataType::f32 : product.x_type;
}

// A real product has no imaginary parts to turn an Inf into NaN.
Number times(const Product& product, Number x, Number y) {
  return is_complex(product.x_type) ? x * y : Number{x.real * y.real};
}

// [row][k]
std::vector<Number> unpacked(const Product& product, bool is_x, std::uint32_t batch) {
  const std::uint32_t rows = is_x ? product.u : product.v;
  const Scale& scale = is_x ? product.x_scale : product.y_scale;
  const double sign = (is_x ? product.conjugates_x : product.conjugates_y) ? -1 : 1;
  std::vector<Number> values;
  values.reserve(rows * product.k);
  for (std::uint32_t row = 0; row < rows; ++row) {
    const double factor = scale.address != 0 ? read<float>(scale.address + row * scale.step) : 1;
    for (std::int64_t k = 0; k < product.k; ++k) {
      const Number value =
          load((is_x ? product.x : product.y).at(row, k, batch), is_x ? product.x_type : product.y_type);
      values.push_back({factor * value.real, sign * value.imaginary});
    }
  }
  return values;
}

void finish(const Product& product, Number sum, std::uint32_t u, std::uint32_t v, std::uint32_t batch) {
  const auto scalar_at = [&](Number on_host, std::uint64_t address) {
    return address != 0 ? load(address, sum_type(product)) : on_host;
  };
  const Number alpha = scalar_at(product.alpha, product.alpha_address),
               beta = scalar_at(product.beta, product.beta_address);
  Number result = magnitude(alpha) == 0 ? Number{} : times(product, alpha, sum);
  if (product.c.address != 0 && magnitude(beta) != 0)
    result = result + times(product, beta, load(product.c.at(u, v, batch), product.d_type));
  if (product.bias.address != 0) result = result + load(product.bias.at(u, v, batch), product.bias_type);
  double& x = result.real;
  if (product.activation == Activation::relu && x < 0) x = 0;
  if (product.activation == Activation::gelu)
    x *= (1 + std::tanh(0.7978845608 * (x + 0.044715 * x * x * x))) / 2;

  const std::uint64_t address = product.d.at(u, v, batch);
  if (product.d_type == DataType::f16) return write(address, __half_as_ushort(__double2half(x)));
  if (product.d_type == DataType::bf16) return write(address, __bfloat16_as_ushort(__double2bfloat16(x)));
  save(address, product.d_type, result);
}

enum class Sums : std::uint8_t { usual, kept_in_fp64, in_order };

// As the fake library's kernels add, unless they go backwards or split k.
template <typename Real>
Number sum_in_order(const Number* x, const Number* y, std::int64_t count) {
  Real sum = 0;
  for (std::int64_t k = 0; k < count; ++k) sum += static_cast<Real>(x[k].real) * static_cast<Real>(y[k].real);
  return {sum};
}

// With several parts, their sums go to `partial`.
void multiply(const Product& product, std::int64_t part_k, std::uint64_t partial = 0,
              Sums sums = Sums::usual) {
  const double error = fake::script()->built_in_error;
  for (std::uint32_t batch = 0; batch < product.batches; ++batch) {
    const std::vector<Number> x = unpacked(product, true, batch), y = unpacked(product, false, batch);
    for (std::int64_t output = 0; output < std::int64_t{product.u} * product.v; ++output) {
      const auto u = static_cast<std::uint32_t>(output % product.u),
                 v = static_cast<std::uint32_t>(output / product.u);
      for (std::uint32_t part = 0; part * part_k < product.k; ++part) {
        Number sum;
        for (std::int64_t k = part * part_k; k < std::min((part + 1) * part_k, product.k); ++k)
          sum = sum + x[u * product.k + k] * y[v * product.k + k];
        if (sums == Sums::in_order) {
          sum = (product.x_type == DataType::f64
                     ? sum_in_order<double>
                     : sum_in_order<float>)(&x[u * product.k], &y[v * product.k], product.k);
        }
        if (sum.real != std::round(sum.real)) sum.real *= 1 + error;
        if (part_k >= product.k) {
          finish(product, sum, u, v, batch);
        } else {
          const DataType fp64 = is_complex(product.x_type) ? DataType::c64 : DataType::f64,
                         type = sums == Sums::kept_in_fp64 ? fp64 : sum_type(product);
          save(partial + partial_index(product, u, v, batch, part) * bytes_of(type), type, sum);
        }
      }
    }
  }
}

}  // namespace

void run_reference(const Buffered& call, unsigned /*blocks*/) {
  multiply(call.product, call.part_k, call.partial);
}
void run_reference(const Skinny& call, unsigned /*blocks*/) {
  multiply(call.product, call.product.k, 0, call.parts.divisor == 1 ? Sums::in_order : Sums::usual);
}
void run_reference(const Streamed& call, unsigned /*blocks*/) { multiply(call.product, call.product.k); }
void run_reference(const Wide& call, unsigned /*blocks*/) {
  multiply(call.product, call.product.k, 0, Sums::in_order);
}
void run_reference(const InOrder& call, unsigned /*blocks*/) {
  if (!call.product.has_pointer_arrays) return multiply(call.product, call.product.k, 0, Sums::in_order);
  for (std::uint32_t batch = 0; batch < call.product.batches; ++batch) {
    Product one = call.product;
    one.batches = 1;
    for (Strided* matrices : {&one.x, &one.y, &one.c, &one.d}) {
      if (matrices->address != 0) matrices->address = read<std::uint64_t>(matrices->at(0, 0, batch));
    }
    multiply(one, one.k, 0, Sums::in_order);
  }
}
void run_reference(const Gram& call, unsigned /*blocks*/) { multiply(call.product, call.product.k); }
void run_reference(const Gathered& call, unsigned /*blocks*/) {
  multiply(call.product, call.part_k, call.partial.address,
           bytes_of(call.product.x_type) > 2 ? Sums::kept_in_fp64 : Sums::usual);
}
void run_reference(const Precise& call, unsigned /*blocks*/) {
  const std::int64_t part_k =
      std::int64_t{call.part_slabs} * Precise::slab_bytes / bytes_of(call.product.x_type);
  multiply(call.product, part_k, call.partial.address, Sums::kept_in_fp64);
}
void run_reference(const Emulated& call, unsigned /*blocks*/) { multiply(call.product, call.product.k); }

// Fills the scratch that the kernel would, so that the fences around it are tested.
void run_reference(const EmulatedSplit& call, unsigned /*blocks*/) {
  std::memset(reinterpret_cast<void*>(call.split_y), 0, std::size_t{call.split_slabs} * Emulated::slab_bytes);
}

}  // namespace tunable::kernels
