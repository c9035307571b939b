// Hopper kernels for large 16-bit products whose output is misaligned. They write D where it lies, so they
// need neither a copy nor scratch.
#include <algorithm>

#include "shim/base/format.hpp"
#include "shim/kinds/feeder.hpp"
#include "shim/kinds/wide/arguments.hpp"

namespace tunable {

extern "C" const Image tunable_image_wide;

namespace {

using kernels::Wide;

constexpr std::int64_t most_shared_bytes = 221 << 10, band_rows = 2048;
// A tile's columns, which lie along D's lines, and the blocks that fetch one Y together.
constexpr Parameter parameters[] = {{"columns", 128, 256}, {"sharers", 1, 2}};

Oriented across_lines(const Signature& signature) { return {signature, Oriented::along_lines(signature).y}; }

bool suits(const Signature& signature) {
  return bytes_of(signature.a.type) == 2 && is_within({.activations = true}, signature) &&
         can_be_fed(signature) &&
         divide_up(signature.m, Wide::rows) * divide_up(signature.n, Wide::rows) <=
             INT32_MAX / 2 / signature.batch;
}

class WideProduct final : public BuiltInProduct {
 public:
  WideProduct(const PreparationRequest& request, std::uint32_t columns, std::uint32_t sharers)
      : BuiltInProduct(across_lines(request.signature)),
        x_(signature_, oriented_.x, Wide::rows, 1),
        y_(signature_, oriented_.y, columns, 1, sharers > 1),
        call_{.order = kernels::TileOrder::of(divide_up(oriented_.u, Wide::rows * sharers),
                                              divide_up(oriented_.v, columns), signature_.batch,
                                              band_rows / Wide::rows / sharers),
              .sharers = sharers,
              .stages = narrow_count((most_shared_bytes - Wide::rows * Wide::line_pitch(columns)) /
                                     Wide::stage_bytes(columns)),
              .chunks = narrow_count(blocks_of_k(signature_)),
              .x = x_.feed(),
              .y = y_.feed(),
              .product = product_of(oriented_)},
        kernel_(request.site.gpu.kernel(
            tunable_image_wide, format("tunable_wide_{}_{}", info(signature_.a.type).name, columns).c_str(),
            {Wide::threads,
             call_.stages * Wide::stage_bytes(columns) + Wide::rows * Wide::line_pitch(columns), sharers})) {
    const std::int64_t clusters =
        std::max<std::int64_t>(request.rules.resources().multiprocessors / sharers, 1);
    needs_.blocks = sharers * std::min<std::int64_t>(call_.order.count, clusters);
  }

  Launch run(cublasLtHandle_t /*handle*/, const Arguments& arguments,
             const DescriptorSet* /*callers*/) const override {
    Wide call = call_;
    bind(oriented_, arguments, call.product);
    CUresult result = x_.map(kernel_.driver(), call.product.x.address, call.x_map);
    if (result == CUDA_SUCCESS) result = y_.map(kernel_.driver(), call.product.y.address, call.y_map);
    if (result == CUDA_SUCCESS) result = launch_early(kernel_, &call, needs_.blocks, arguments);
    return launch_of(result);
  }

 private:
  const Feeder x_, y_;
  const Wide call_;
  const Kernel kernel_;
};

class WideKind final : public Kind {
 public:
  constexpr WideKind() : Kind({"Wide", 1, Method::built_in, parameters}) {}

  std::string_view defect_of(const Plan::Values& values) const override {
    return values[0] % 64 == 0 ? "" : "columns must be 128, 192 or 256";
  }

  std::optional<ComputeType> arithmetic(const Signature& /*signature*/) const override {
    return ComputeType::f32;
  }

  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    if (resources.capability != hopper || !suits(signature) || std::min(signature.m, signature.n) <= 32)
      return {};
    if (has_aligned_lines(signature, Matrix::d) && !getenv("LAB_ALL")) return {};
    const Oriented oriented = across_lines(signature);
    std::vector<Offer> offers;
    for (const std::int64_t columns : {256, 192, 128}) {
      for (const std::int64_t sharers : {2, 1}) {
        if (oriented.u > Wide::rows * (sharers - 1)) offers.push_back({Plan::of(*this, {columns, sharers})});
      }
    }
    return offers;
  }

  Preparation prepare(const PreparationRequest& request) const override {
    if (request.rules.resources().capability != hopper || !suits(request.signature)) return {};
    return {std::make_shared<WideProduct>(request, request.plan.values[0], request.plan.values[1]), {}};
  }
};

}  // namespace

const Kind& wide_plans() {
  static constexpr WideKind kind;
  return kind;
}

}  // namespace tunable
