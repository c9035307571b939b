#pragma once

#include <optional>

#include "shim/kinds/rewrites/recipe.hpp"

namespace tunable {

// What a restaging does with a dimension that is not a multiple of 16 bytes.
enum class Edge : std::uint8_t {
  keep,  // Leave it ragged.
  pad,   // Round it up with zeros, which stages every operand that has it.
  peel,  // Round it down, and pad only the rest, as a panel of its own. Never for k.
};

struct Restaging {
  Edge m = Edge::keep, n = Edge::keep, k = Edge::keep;
  std::int64_t panel_m = 0, panel_n = 0, panel_batch = 0;  // 0: the whole dimension at once.
  // If any matrices are named, by a bit for each, only those are staged.
  unsigned only = 0;
};

std::optional<Recipe> restaged_recipe(const Signature& signature, const Restaging& restaging);

}  // namespace tunable
