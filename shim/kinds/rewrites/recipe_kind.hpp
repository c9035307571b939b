#pragma once

#include "shim/kinds/rewrites/recipe.hpp"
#include "shim/plan/kind.hpp"

namespace tunable {

// One product of a composite plan, with the inner plan unless it is an edge.
Preparation prepare_product(const PreparationRequest& request, const Recipe::Product& product);

// A composite kind whose plans are copies and products in a row. It supplies only its recipes and candidates.
class RecipeKind : public Kind {
 public:
  using Kind::Kind;

  // Nothing if the values don't suit the signature. Whatever they are, the steps of a recipe stay inside the
  // operands and the staging memory.
  std::optional<Recipe> recipe(const Signature& signature, const Plan::Values& values) const;

  std::optional<Signature> inner_product(const Signature& signature, const Plan& plan) const final;
  Preparation prepare(const PreparationRequest& request) const final;

 protected:
  ~RecipeKind() = default;

  // For a signature that `can_be_composed`.
  virtual std::optional<Recipe> draft(const Signature& signature, const Plan::Values& values) const = 0;
};

}  // namespace tunable
