#include "shim/kinds/rewrites/recipe_kind.hpp"

#include <algorithm>

#include "shim/kernels/copy.hpp"
#include "shim/kinds/library/algorithm.hpp"

namespace tunable {
namespace {

using Bases = std::array<std::uint64_t, Place::base_count>;

std::uint64_t resolve(const Bases& bases, Place place) { return bases[place.base] + place.offset; }

kernels::Copy copy_for(const CopyStep& step, const Bases& bases) {
  kernels::Copy copy;
  for (const Transfer& each : step.transfers) {
    copy.add({resolve(bases, each.from), resolve(bases, each.to), each.from_pitch, each.from_stride,
              each.to_pitch, each.to_stride, static_cast<std::int32_t>(each.width),
              static_cast<std::int32_t>(each.padded_width), static_cast<std::uint32_t>(each.lines),
              static_cast<std::uint32_t>(each.padded_lines), static_cast<std::uint32_t>(each.batches)});
  }
  return copy;
}

Place target_of(const CopyStep& step) { return step.transfers.front().to; }
Place target_of(const TransposeStep& step) { return step.to; }
Place target_of(const ProductStep& step) { return step.d; }

using Products = std::vector<std::shared_ptr<const Executable>>;

class PreparedRecipe final : public Executable {
 public:
  PreparedRecipe(const PreparationRequest& request, Recipe recipe, Products products)
      : Executable(request.signature),
        recipe_(std::move(recipe)),
        products_(std::move(products)),
        most_blocks_(request.rules.most_blocks().value_or(INT32_MAX)) {
    needs_ = {.launches = 0};
    for (std::size_t i = 0; i < products_.size(); ++i) {
      const Needs& part = products_[i]->needs();
      needs_.workspace = std::max(needs_.workspace, part.workspace);
      needs_.staging = std::max(needs_.staging, part.staging);
      needs_.has_huge_product = needs_.has_huge_product || part.has_huge_product;
      needs_.has_edges = needs_.has_edges || part.has_edges || recipe_.products[i].is_edge;
      if (!recipe_.products[i].is_edge) needs_.waves = std::max(needs_.waves, part.waves);
      std::ranges::copy(products_[i]->algorithms(), std::back_inserter(algorithms_));
    }
    needs_.staging += recipe_.staging;
    for (const auto& step : recipe_.steps) {
      const auto* product = std::get_if<ProductStep>(&step);
      needs_.launches += product != nullptr ? products_[product->product]->needs().launches : 1;
      Gpu& gpu = request.site.gpu;
      if (std::holds_alternative<CopyStep>(step) && !copy_)
        copy_.emplace(gpu.kernel(tunable_image_copy, "tunable_copy", {kernels::block_size}));
      if (std::holds_alternative<TransposeStep>(step) && !transpose_)
        transpose_.emplace(gpu.kernel(tunable_image_transpose, "tunable_transpose", {kernels::block_size}));
    }
  }

  Launch run(cublasLtHandle_t handle, const Arguments& arguments,
             const DescriptorSet* /*callers*/) const override {
    const Bases bases = {address_of(arguments.a),
                         address_of(arguments.b),
                         address_of(arguments.c),
                         address_of(arguments.d),
                         address_of(arguments.side[Side::bias]),
                         address_of(arguments.workspace)};
    bool wrote_d = false;
    for (const auto& step : recipe_.steps) {
      const Launch launch =
          std::visit([&](const auto& it) { return run_step(it, bases, handle, arguments); }, step);
      const Place target = std::visit([](const auto& it) { return target_of(it); }, step);
      wrote_d = wrote_d || (target.base == Place::d && launch.result == Launch::queued);
      // Once part of C has been overwritten, the application's own call would add to it a second time.
      if (launch.result != Launch::queued || launch.status != CUBLAS_STATUS_SUCCESS)
        return {wrote_d && overwrites_input_ ? Launch::queued : Launch::refused, launch.status};
    }
    return {};
  }

 private:
  template <typename Copy>
  Launch launch_copy(const std::optional<Kernel>& kernel, const Copy& copy, CUstream stream) const {
    if (kernel && kernel->launch(&copy, std::min(copy.blocks, most_blocks_), stream) == CUDA_SUCCESS)
      return {};
    return {Launch::refused, CUBLAS_STATUS_EXECUTION_FAILED};
  }

  Launch run_step(const CopyStep& step, const Bases& bases, cublasLtHandle_t /*handle*/,
                  const Arguments& whole) const {
    return launch_copy(copy_, copy_for(step, bases), whole.stream);
  }

  Launch run_step(const TransposeStep& step, const Bases& bases, cublasLtHandle_t /*handle*/,
                  const Arguments& whole) const {
    kernels::Transposition copy = step.transposition;
    copy.from = resolve(bases, step.from);
    copy.to = resolve(bases, step.to);
    copy.arrange();
    return launch_copy(transpose_, copy, whole.stream);
  }

  Launch run_step(const ProductStep& step, const Bases& bases, cublasLtHandle_t handle,
                  Arguments part) const {
    part.workspace = pointer_to(bases[Place::staging] + recipe_.staging);
    part.a = pointer_to(resolve(bases, step.a));
    part.b = pointer_to(resolve(bases, step.b));
    part.c = pointer_to(resolve(bases, step.c));
    part.d = pointer_to(resolve(bases, step.d));
    if (part.side[Side::bias] != nullptr) part.side[Side::bias] = pointer_to(resolve(bases, step.bias));
    return products_[step.product]->run(handle, part, nullptr);
  }

  const Recipe recipe_;
  const Products products_;
  const std::uint32_t most_blocks_;
  std::optional<Kernel> copy_, transpose_;
};

}  // namespace

Preparation prepare_product(const PreparationRequest& request, const Recipe::Product& product) {
  const Plan* inner = product.is_edge ? nullptr : request.plan.inner.get();
  if (inner != nullptr && !inner->keeps_the_call())
    return prepare_plan({request.site, product.signature, *inner, request.rules});
  if (library_may_overread(product.signature, request.rules.resources())) return {};
  return prepare_library_product(request.site, product.signature,
                                 inner != nullptr ? inner->algorithm() : std::nullopt, request.rules);
}

std::optional<Recipe> RecipeKind::recipe(const Signature& signature, const Plan::Values& values) const {
  std::optional<Recipe> made = can_be_composed(signature) ? draft(signature, values) : std::nullopt;
  if (made && !made->fits_the_copy_kernel()) made.reset();
  return made;
}

std::optional<Signature> RecipeKind::inner_product(const Signature& signature, const Plan& plan) const {
  const std::optional<Recipe> made = recipe(signature, plan.values);
  return made ? std::optional(made->main_product()) : std::nullopt;
}

Preparation RecipeKind::prepare(const PreparationRequest& request) const {
  std::optional<Recipe> made = recipe(request.signature, request.plan.values);
  if (!made) return {};
  Products products;
  for (const Recipe::Product& product : made->products) {
    Preparation part = prepare_product(request, product);
    if (!part.plan) return part;
    products.push_back(std::static_pointer_cast<const Executable>(part.plan));
  }
  return {std::make_shared<PreparedRecipe>(request, std::move(*made), std::move(products)), {}};
}

}  // namespace tunable
