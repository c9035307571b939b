// Where a complex Inf turns into NaN depends on what alpha multiplies, and cuBLAS's kernels for vectors and
// outer products differ in that from its others. This runs any plan, and then computes the outputs that
// aren't finite again in Default's way.
#include <algorithm>

#include "shim/base/format.hpp"
#include "shim/kinds/built_in/product.hpp"
#include "shim/kinds/rewrites/mended/kernel.hpp"
#include "shim/kinds/rewrites/recipe_kind.hpp"
#include "shim/plan/parameter_table.hpp"

namespace tunable {

extern "C" const Image tunable_image_mended;

namespace {

using kernels::Divider, kernels::Scaled;

// cuBLAS launches a batch in pieces of this many matrices, and may choose another kernel for the rest.
constexpr std::int64_t matrices_in_a_launch = 65535;
// One thread goes through all of an output's k.
constexpr std::int64_t longest_k = 4096, most_outputs = INT32_MAX;

struct Config {
  std::int64_t alpha_on, in_rest;  // What alpha multiplies in a batch's whole launches, and in the rest.
};
constexpr auto table = table_of<Config>(
    {{&Config::alpha_on, {.name = "alpha_on", .words = scaled_names, .shapes_results = true}},
     {&Config::in_rest, {.name = "in_rest", .words = scaled_names, .shapes_results = true}}});

// C must outlast the inner plan.
bool suits(const Signature& signature) {
  return is_complex(signature.a.type) && is_within({}, signature) && signature.k <= longest_k &&
         signature.m * signature.n <= most_outputs / signature.batch &&
         (!signature.in_place || signature.beta == BetaClass::zero);
}

class MendedProduct final : public BuiltInProduct {
 public:
  MendedProduct(const PreparationRequest& request, std::shared_ptr<const Executable> inner)
      : BuiltInProduct(Oriented::along_lines(request.signature)),
        inner_(std::move(inner)),
        kernel_(request.site.gpu.kernel(tunable_image_mended,
                                        format("tunable_mend_{}", info(signature_.a.type).name).c_str(),
                                        {kernels::block_size})),
        call_{product_of(oriented_),
              Divider::by(oriented_.u),
              Divider::by(oriented_.v),
              narrow_count(oriented_.u * oriented_.v * signature_.batch),
              narrow_count(
                  std::max(signature_.batch - signature_.batch % matrices_in_a_launch, matrices_in_a_launch)),
              scaled(table.config(request.plan.values).alpha_on),
              scaled(table.config(request.plan.values).in_rest)},
        blocks_(striding_blocks(divide_up(call_.elements, kernels::block_size), request.rules)) {
    needs_ = inner_->needs();
    needs_.blocks = std::max<std::int64_t>(needs_.blocks, blocks_);
    ++needs_.launches;
    algorithms_ = inner_->algorithms();
  }

  Launch run(cublasLtHandle_t handle, const Arguments& arguments,
             const DescriptorSet* /*callers*/) const override {
    const Launch first = inner_->run(handle, arguments, nullptr);
    if (first.result != Launch::queued || first.status != CUBLAS_STATUS_SUCCESS) return first;
    kernels::Mending call = call_;
    bind(oriented_, arguments, call.product);
    return launch_of(kernel_.launch(&call, blocks_, arguments.stream));
  }

 private:
  Scaled scaled(std::int64_t word) const {
    const std::optional<Matrix> input = scaled_input(word);
    if (!input) return Scaled::sums;
    return input == oriented_.x ? Scaled::x : Scaled::y;
  }

  const std::shared_ptr<const Executable> inner_;
  const Kernel kernel_;
  const kernels::Mending call_;
  const unsigned blocks_;
};

class MendedKind final : public Kind {
 public:
  constexpr MendedKind()
      : Kind({.name = "Mended",
              .revision = 1,
              .method = Method::reshaping,
              .parameters = table.parameters(),
              .mends_rejected_plans = true}) {}

  std::optional<ComputeType> arithmetic(const Signature& signature) const override {
    return plain_arithmetic(signature);
  }

  std::vector<Offer> candidates(const Signature& signature, const Resources& /*resources*/) const override {
    std::vector<Offer> offers;
    if (!suits(signature) || std::min({signature.m, signature.n, signature.k}) > 1) return offers;
    for (std::int64_t most = 0; most < std::ssize(scaled_names); ++most) {
      for (std::int64_t rest = 0; rest < std::ssize(scaled_names); ++rest) {
        if (most == rest || signature.batch > matrices_in_a_launch)
          offers.push_back({table.plan(*this, {.alpha_on = most, .in_rest = rest})});
      }
    }
    return offers;
  }

  std::optional<Signature> inner_product(const Signature& signature, const Plan& /*plan*/) const override {
    return suits(signature) ? std::optional(signature) : std::nullopt;
  }

  Preparation prepare(const PreparationRequest& request) const override {
    if (!suits(request.signature)) return {};
    Preparation inner = prepare_product(request, {request.signature, false});
    if (!inner.plan) return inner;
    return {std::make_shared<MendedProduct>(request, std::static_pointer_cast<const Executable>(inner.plan)),
            {}};
  }
};

}  // namespace

const Kind& mended_plans() {
  static constexpr MendedKind kind;
  return kind;
}

}  // namespace tunable
