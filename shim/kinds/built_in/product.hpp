// A call, in the terms of the built-in kernels.
#pragma once

#include "shim/kernels/product.hpp"
#include "shim/kinds/executable.hpp"

namespace tunable {

constexpr int ampere = 80, hopper = 90;  // Compute capabilities.

// The parameter that says which input is the kernels' X, whose rows are the rows of a tile.
inline constexpr std::string_view input_names[] = {"a", "b"};
inline constexpr Parameter rows_of_parameter{.name = "rows_of", .words = input_names};

// The words for what a complex alpha multiplies, which decides where an Inf turns into NaN. cuBLAS scales an
// input in its kernels for vectors and outer products, and the sums in the others.
inline constexpr std::string_view scaled_names[] = {"sums", "a", "b"};
// Nothing for the sums.
constexpr std::optional<Matrix> scaled_input(std::int64_t word) {
  return word == 0 ? std::nullopt : std::optional(static_cast<Matrix>(word - 1));
}

// A signature, with one of its inputs as X.
struct Oriented {
  Oriented(const Signature& whole, Matrix x_input);
  // With X such that D's lines run along u, and along v.
  static Oriented along_lines(const Signature& whole);
  static Oriented across_lines(const Signature& whole) { return {whole, along_lines(whole).y}; }

  const Signature& signature;
  Matrix x, y;
  Dimension along_u;
  std::int64_t u, v;
};

// What a family of kernels can do, beyond a plain product of one type with a bias.
struct Abilities {
  bool activations = false;
  bool wide_output = false;  // fp32 from 16-bit inputs.
  bool fp8 = false;          // With scales, and any output of 16 or 32 bits.
};

// Whether such kernels take the outputs' types, the scalars and the epilogue.
bool is_within(const Abilities& abilities, const Signature& signature);

// The type in which the kernels add.
DataType sum_type_of(const Signature& signature);
ComputeType plain_arithmetic(const Signature& signature);
// Pedantic math asks for the very arithmetic that it names.
inline bool allows_more_precision(const Signature& signature) {
  return signature.compute == plain_arithmetic(signature) || signature.compute == ComputeType::tf32;
}

// One of the kernels of a family that has several types and tiles.
struct TileInstance {
  std::string_view type;
  std::int64_t rows, columns;

  bool operator==(const TileInstance&) const = default;
};

// All of a kernel's `Product` that the signature decides, and the rest.
kernels::Product product_of(const Oriented& oriented);
void bind(const Oriented& oriented, const Arguments& arguments, kernels::Product& product);

// For a count that is known to fit.
constexpr std::uint32_t narrow_count(std::int64_t count) { return static_cast<std::uint32_t>(count); }

// The grid of a kernel whose blocks stride over their work, and could use up to `wanted` of them.
unsigned striding_blocks(std::int64_t wanted, const Rules& rules);

Launch launch_of(CUresult result);

// A plan that runs on kernels of ours alone. Their offsets have 64 bits.
class BuiltInProduct : public Executable {
 protected:
  explicit BuiltInProduct(const Oriented& oriented)
      : Executable(oriented.signature), signature_(oriented.signature), oriented_(signature_, oriented.x) {
    needs_.has_huge_product = false;
  }

  const Signature signature_;
  const Oriented oriented_;
};

}  // namespace tunable
