#pragma once

#include <cstdint>

#include "shim/kinds/rewrites/recipe.hpp"
#include "shim/problem/geometry.hpp"

namespace tunable {

struct Range {
  std::int64_t start = 0, size = 0;

  bool operator==(const Range&) const = default;
};

// A part of D, in a range of batches. All of k goes into it.
struct Block {
  Range m, n, batch;
};

// A block as a product of its own, on the caller's memory.
struct BlockProduct {
  Signature signature;
  ProductStep places;
};

// Where beta is zero, C is left out: the product is in place.
BlockProduct product_in_place(const Signature& whole, const Block& block);

Place& place_of(ProductStep& step, Matrix matrix);

}  // namespace tunable
