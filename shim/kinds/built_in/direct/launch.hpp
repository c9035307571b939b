// Launches of the direct kernels.
#pragma once

#include "shim/kinds/built_in/direct/arguments.hpp"
#include "shim/kinds/built_in/product.hpp"

namespace tunable {

// Whether the kernels take the types, the scalars and the epilogue.
bool suits_direct_kernels(const Signature& signature);

// The sums of the parts of k.
enum class Partials : std::uint8_t { in_sum_type, in_fp64 };
std::int64_t bytes_of_partial(const Signature& signature, Partials partials);
// Where they lie if D's lines run along u, but for the address. The batches count the parts too.
kernels::Strided partial_strides(const Signature& signature, Partials partials);
// The staging that holds them all.
std::int64_t partial_bytes(const Signature& signature, std::int64_t parts, Partials partials = {});

// One launch, ready for any call of a signature. Partial sums lie at the start of the workspace.
class DirectLaunch {
 public:
  // Items and steps are counted in 31 bits, with room for a grid to overshoot.
  static constexpr std::int64_t most_items = std::int64_t{1} << 30, most_parts = 16384;

  struct Shape {
    std::string_view tile;  // As in the kernel's name.
    std::int64_t tiles_u, tiles_v, lanes, part_k, parts;
  };

  // Computes D, or with several parts their sums.
  static DirectLaunch multiplying(const PreparationRequest& request, const Shape& shape);
  // Makes D of the parts' sums, which it adds in a fixed order.
  static bool can_add(const Signature& signature, std::int64_t parts);
  static DirectLaunch adding(const PreparationRequest& request, std::int64_t parts, Partials partials = {});

  unsigned blocks() const { return blocks_; }
  Launch run(const Arguments& arguments) const;

 private:
  DirectLaunch(const PreparationRequest& request, const Shape& shape, std::int64_t items);

  const Signature signature_;
  const Kernel kernel_;
  kernels::Direct call_;
  unsigned blocks_;
};

}  // namespace tunable
