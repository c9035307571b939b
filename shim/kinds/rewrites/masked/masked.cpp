// A SYRK or a HERK as the product that it is. Any plan computes all its sums in scratch, and a second launch
// finishes those of the call's triangle, so the other triangle is neither read nor written.
#include <algorithm>

#include "shim/base/format.hpp"
#include "shim/kinds/built_in/product.hpp"
#include "shim/kinds/rewrites/masked/kernel.hpp"
#include "shim/kinds/rewrites/recipe_kind.hpp"

namespace tunable {

extern "C" const Image tunable_image_masked;

namespace {

constexpr std::int64_t longest_side = 32768;  // The kernel counts elements in 31 bits.
constexpr double least_us = 5;                // Of two launches.

Signature sums_of(const Signature& update) {
  Signature sums = update;
  sums.uplo = Uplo::full;
  sums.scale_type = update.d.type;
  sums.pointer_mode = PointerMode::host;
  sums.beta = BetaClass::zero;
  sums.d.ld = round_up(update.m, granule(update));
  sums.d.alignment = fast_alignment;
  sums.c = sums.d;
  sums.b_is_a = could_be_symmetric(sums);
  return sums;
}

std::int64_t bytes_of_sums(const Signature& update) {
  return round_up(storage(sums_of(update), Matrix::d).span_bytes(), workspace_alignment);
}

// Even a complex 1 turns the other part of an Inf into NaN, so a complex alpha goes to the inner product,
// which takes its scalars from the host.
bool suits(const Signature& update) {
  return !update.bitwise && update.m <= longest_side &&
         (!is_complex(update.scale_type) || update.pointer_mode == PointerMode::host);
}

class MaskedProduct final : public BuiltInProduct {
 public:
  MaskedProduct(const PreparationRequest& request, std::shared_ptr<const Executable> inner)
      : BuiltInProduct(Oriented::along_lines(request.signature)),
        inner_(std::move(inner)),
        kernel_(request.site.gpu.kernel(
            tunable_image_masked,
            format("tunable_{}_{}", is_herk(signature_) ? "herk" : "syrk", info(signature_.a.type).name)
                .c_str(),
            {kernels::block_size})),
        call_{product_of(oriented_),
              {0, bytes_of(signature_.d.type), sums_of(signature_).d.ld * bytes_of(signature_.d.type)},
              kernels::Divider::by(signature_.m),
              signature_.uplo},
        sums_bytes_(bytes_of_sums(signature_)),
        blocks_(striding_blocks(divide_up(signature_.m * signature_.n, kernels::block_size), request.rules)) {
    kernels::save(address_of(&one_), signature_.d.type, {1});
    needs_ = inner_->needs();
    needs_.staging += sums_bytes_;
    needs_.blocks = std::max<std::int64_t>(needs_.blocks, blocks_);
    ++needs_.launches;
    algorithms_ = inner_->algorithms();
  }

  // Only the last launch writes to D, so a refusal leaves it as it was.
  Launch run(cublasLtHandle_t handle, const Arguments& arguments,
             const DescriptorSet* /*callers*/) const override {
    Arguments whole = arguments;
    if (!is_complex(signature_.scale_type)) whole.alpha = &one_;
    whole.beta = &zero_;
    whole.b = arguments.a;
    whole.c = whole.d = arguments.workspace;
    whole.workspace = pointer_to(address_of(arguments.workspace) + sums_bytes_);
    const Launch first = inner_->run(handle, whole, nullptr);
    if (first.result != Launch::queued || first.status != CUBLAS_STATUS_SUCCESS)
      return {Launch::refused, first.status};
    kernels::Masking call = call_;
    bind(oriented_, arguments, call.product);
    call.sums.address = address_of(arguments.workspace);
    return launch_of(kernel_.launch(&call, blocks_, arguments.stream));
  }

 private:
  const std::shared_ptr<const Executable> inner_;
  const Kernel kernel_;
  const kernels::Masking call_;
  const std::int64_t sums_bytes_;
  const unsigned blocks_;
  alignas(16) kernels::Number one_;
  alignas(16) const kernels::Number zero_;  // Room for a scalar of any type.
};

class MaskedKind final : public Kind {
 public:
  constexpr MaskedKind()
      : Kind({.name = "Masked",
              .revision = 1,
              .method = Method::reshaping,
              .parameters = {},
              .writes_a_triangle = true}) {}

  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    if (!suits(signature) || bytes_of_sums(signature) > resources.staging) return {};
    return {{Plan::of(*this, {}), least_us}};
  }

  std::optional<Signature> inner_product(const Signature& signature, const Plan& /*plan*/) const override {
    return suits(signature) ? std::optional(sums_of(signature)) : std::nullopt;
  }

  Preparation prepare(const PreparationRequest& request) const override {
    if (!suits(request.signature)) return {};
    Preparation inner = prepare_product(request, {sums_of(request.signature), false});
    if (!inner.plan) return inner;
    return {std::make_shared<MaskedProduct>(request, std::static_pointer_cast<const Executable>(inner.plan)),
            {}};
  }
};

}  // namespace

const Kind& masked_plans() {
  static constexpr MaskedKind kind;
  return kind;
}

}  // namespace tunable
