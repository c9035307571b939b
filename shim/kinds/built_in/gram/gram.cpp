// Hopper kernels for a 16-bit matrix times its own transpose. They compute one triangle, and store both.
#include <algorithm>

#include "shim/base/format.hpp"
#include "shim/kinds/built_in/gram/arguments.hpp"
#include "shim/kinds/built_in/tma_input.hpp"
#include "shim/plan/parameter_table.hpp"

namespace tunable {

extern "C" const Image tunable_image_gram_sm_90a;

namespace {

using kernels::Gram;

constexpr std::uint32_t most_shared_bytes = 220 << 10, band_rows = 2048;
constexpr std::int64_t widths[] = {256, 192, 160, 128};

struct Config {
  std::int64_t columns;  // Of a tile. They lie along D's lines.
};
constexpr auto table = table_of<Config>({{&Config::columns, {"columns", 128, 256}}});

// D is written in pieces of 16 bytes.
bool suits(const Signature& signature) {
  const std::int64_t side = divide_up(signature.m, Gram::rows);
  return signature.b_is_a && bytes_of(signature.a.type) == 2 && is_within({}, signature) &&
         suits_tma(signature) && has_aligned_lines(signature, Matrix::d) && signature.m % 8 == 0 &&
         side * side <= INT32_MAX / 2 / signature.batch;
}

kernels::Staircase order_of(const Signature& signature, const Config& config) {
  return kernels::Staircase::of(narrow_count(signature.m), Gram::rows, narrow_count(config.columns),
                                band_rows / Gram::rows, narrow_count(signature.batch));
}

class GramProduct final : public BuiltInProduct {
 public:
  GramProduct(const PreparationRequest& request, const Config& config)
      : BuiltInProduct(Oriented::across_lines(request.signature)),
        x_(signature_, oriented_.x, Gram::rows, 1),
        y_(signature_, oriented_.y, config.columns, 1),
        call_{.order = order_of(signature_, config),
              .stages = std::min(Gram::most_stages, most_shared_bytes / stage_bytes()),
              .chunks = narrow_count(blocks_of_k(signature_)),
              .x = x_.layout(),
              .y = y_.layout(),
              .product = product_of(oriented_)},
        kernel_(request.site.gpu.kernel(
            tunable_image_gram_sm_90a,
            format("tunable_gram_{}_{}", info(signature_.a.type).name, config.columns).c_str(),
            {Gram::threads, call_.stages * stage_bytes()})) {
    needs_.blocks = std::min<std::int64_t>(call_.order.count(), request.rules.resources().multiprocessors);
    needs_.starts_early = true;
  }

  Launch run(cublasLtHandle_t /*handle*/, const Arguments& arguments,
             const DescriptorSet* /*callers*/) const override {
    Gram call = call_;
    bind(oriented_, arguments, call.product);
    return launch_with_maps(kernel_, call, x_, y_, needs_.blocks, arguments);
  }

 private:
  std::uint32_t stage_bytes() const { return x_.layout().bytes() + y_.layout().bytes(); }

  const TmaInput x_, y_;
  const Gram call_;
  const Kernel kernel_;
};

class GramKind final : public Kind {
 public:
  constexpr GramKind() : Kind({"Gram", 1, Method::built_in, table.parameters()}) {}

  std::string_view defect_of(const Plan::Values& values) const override {
    return std::ranges::count(widths, table.config(values).columns) > 0
               ? ""
               : "columns must be 128, 160, 192 or 256";
  }

  std::optional<ComputeType> arithmetic(const Signature& /*signature*/) const override {
    return ComputeType::f32;
  }

  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    constexpr double multiply_adds_per_us = 3.75e6;  // The most that an H100's SM does.
    if (!can_offer(tunable_image_gram_sm_90a, resources) || !suits(signature) || signature.m <= Gram::rows)
      return {};
    std::vector<Offer> offers;
    for (const std::int64_t columns : widths) {
      const std::int64_t waves = divide_up(order_of(signature, {columns}).count(), resources.multiprocessors);
      const auto outputs = static_cast<double>(waves * Gram::rows * columns);
      offers.push_back(
          {table.plan(*this, {columns}), outputs * static_cast<double>(signature.k) / multiply_adds_per_us});
    }
    std::ranges::stable_sort(offers, {}, &Offer::least_us);
    return offers;
  }

  Preparation prepare(const PreparationRequest& request) const override {
    if (request.rules.resources().capability != hopper || !suits(request.signature)) return {};
    return {std::make_shared<GramProduct>(request, table.config(request.plan.values)), {}};
  }
};

}  // namespace

const Kind& gram_plans() {
  static constexpr GramKind kind;
  return kind;
}

}  // namespace tunable
