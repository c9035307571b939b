#pragma once

#include "shim/kinds/executable.hpp"

namespace tunable {

// One product in one cuBLASLt call: with `named`, or else with the library's first choice that the rules
// allow.
Preparation prepare_library_product(const Site& site, const Signature& product,
                                    const std::optional<Algorithm>& named, const Rules& rules);

// On compute capability 12.x, cuBLAS can read outside an input that a batch shares (NVIDIA's issue 6040940).
// So no composite plan gives it such a product.
inline bool library_may_overread(const Signature& product, const Resources& resources) {
  return resources.capability / 10 == 12 && product.batch > 1 &&
         (product.a.stride == 0 || product.b.stride == 0);
}

}  // namespace tunable
