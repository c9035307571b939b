// Computes again those elements of a complex D that aren't finite, with alpha applied in a chosen place.
#pragma once

#include "shim/kernels/divider.hpp"
#include "shim/kernels/epilogue.hpp"

namespace tunable::kernels {

enum class Scaled : std::uint8_t { sums, x, y };

// D's lines run along u.
struct Mending {
  Product product;
  Divider rows, columns;
  std::uint32_t elements = 0;
  std::uint32_t first_of_rest = 0;  // A matrix.
  Scaled scaled{}, scaled_in_rest{};
};

template <typename Real>
struct Mend : Mending {
  using Element = Complex<Real>;

  TUNABLE_ANYWHERE Element element(std::uint32_t u, std::uint32_t v, std::uint32_t batch) const {
    const Scaled place = batch < first_of_rest ? scaled : scaled_in_rest;
    const Epilogue<Element> epilogue(product, place != Scaled::sums);
    const auto input = [&](std::uint64_t address, bool conjugates, Scaled own) {
      const Element value = conjugate_if(*reinterpret_cast<const Element*>(address), conjugates);
      return place == own ? epilogue.alpha() * value : value;
    };
    Element sum[1] = {};
    for (std::int64_t k = 0; epilogue.needs_sums() && k < product.k; ++k) {
      sum[0] = sum[0] + input(product.x.at(u, k, batch), product.conjugates_x, Scaled::x) *
                            input(product.y.at(v, k, batch), product.conjugates_y, Scaled::y);
    }
    const auto add_c = [&](Element beta) {
      if (epilogue.reads_c())
        sum[0] = sum[0] + beta * *reinterpret_cast<const Element*>(product.c.at(u, v, batch));
    };
    epilogue.apply(sum, add_c, [] {});
    return sum[0];
  }
};

template <typename Real>
TUNABLE_ANYWHERE void run(const Mend<Real>& mend, Thread thread) {
  for (std::int64_t index = thread.index(); index < mend.elements; index += thread.count()) {
    auto batch = static_cast<std::uint32_t>(index);
    const std::uint32_t u = mend.rows.take_from(batch), v = mend.columns.take_from(batch);
    auto* const output = reinterpret_cast<Complex<Real>*>(mend.product.d.at(u, v, batch));
    const Complex<Real> found = *output;
    if (!std::isfinite(found.real) || !std::isfinite(found.imaginary)) *output = mend.element(u, v, batch);
  }
}

}  // namespace tunable::kernels
