#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "shim/kernels/transpose.hpp"
#include "shim/problem/signature.hpp"

namespace tunable {

// An address, relative to one of the call's pointers or to the plan's staging memory.
struct Place {
  enum Base : std::uint8_t { a, b, c, d, bias, staging, base_count };

  Base base = staging;
  std::int64_t offset = 0;  // Bytes.

  Place operator+(std::int64_t bytes) const { return {base, offset + bytes}; }
};

// Batches of lines to copy, all in bytes. The target is extended with zeros to the padded sizes.
struct Transfer {
  Place from, to;
  std::int64_t from_pitch, from_stride, to_pitch, to_stride;
  std::int64_t width, padded_width, lines, padded_lines, batches;
};

// Up to four transfers that don't depend on each other: one launch.
struct CopyStep {
  std::vector<Transfer> transfers;
};

// One launch. The kernel's addresses are those of the places.
struct TransposeStep {
  Place from, to;
  kernels::Transposition transposition;
};

struct ProductStep {
  std::size_t product;  // Index into Recipe::products.
  Place a, b, c, d, bias;
};

// A composite plan worked out for one signature: launches to make in order, on one stream.
struct Recipe {
  struct Product {
    Signature signature;
    bool is_edge;  // A thin leftover, which runs the library's choice rather than the plan's algorithm.
  };

  static constexpr std::size_t most_steps = 4096;

  std::vector<Product> products;
  std::vector<std::variant<CopyStep, TransposeStep, ProductStep>> steps;
  std::int64_t staging = 0;  // Bytes.

  void add_product(const Product& product, ProductStep step);
  // The product that does most of the work.
  const Signature& main_product() const;
  std::int64_t bytes_copied() const;
  bool fits_the_copy_kernel() const;
};

// Whether the types, epilogue and scalars are ones that composite plans handle.
bool can_be_composed(const Signature& signature);
// Likewise for those that copy lines to realign them, which take real floating-point types only.
bool can_be_realigned(const Signature& signature);

}  // namespace tunable
