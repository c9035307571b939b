// Hopper kernels for 16-bit products whose output is misaligned, or the input that has as many lines. They
// take both where they lie, so they need neither a copy nor scratch.
#include <algorithm>

#include "shim/base/format.hpp"
#include "shim/kinds/built_in/tma_input.hpp"
#include "shim/kinds/built_in/wide/arguments.hpp"
#include "shim/plan/parameter_table.hpp"

namespace tunable {

extern "C" const Image tunable_image_wide_sm_90a;

namespace {

using kernels::Wide;

constexpr std::uint32_t most_shared_bytes = 221 << 10, band_rows = 2048;

struct Config {
  std::int64_t columns;  // Of a tile. They lie along D's lines.
  std::int64_t sharers;  // The blocks of a cluster, which load one Y together.
};
constexpr auto table =
    table_of<Config>({{&Config::columns, {"columns", 64, 256}}, {&Config::sharers, {"sharers", 1, 2}}});

bool suits(const Signature& signature) {
  if (bytes_of(signature.a.type) != 2 || !is_within({.activations = true}, signature)) return false;
  const Oriented oriented = Oriented::across_lines(signature);
  return suits_tma(signature, oriented.y) &&
         (suits_tma(signature, oriented.x) || can_be_shifted(signature, oriented.x)) &&
         divide_up(oriented.u, Wide::rows) * divide_up(oriented.v, 64) <= INT32_MAX / 2 / signature.batch;
}

class WideProduct final : public BuiltInProduct {
 public:
  WideProduct(const PreparationRequest& request, std::uint32_t columns, std::uint32_t sharers)
      : BuiltInProduct(Oriented::across_lines(request.signature)),
        is_shifted_(!suits_tma(signature_, oriented_.x)),
        x_(signature_, oriented_.x, Wide::rows, 1),
        y_(signature_, oriented_.y, columns, 1, sharers > 1),
        call_(call_for(columns, sharers)),
        kernel_(request.site.gpu.kernel(
            tunable_image_wide_sm_90a,
            format("tunable_wide_{}_{}_{}", info(signature_.a.type).name, columns,
                   is_shifted_ ? "shifted" : "aligned")
                .c_str(),
            {Wide::threads, call_.stages * call_.stage_bytes + Wide::rows * kernels::finished_pitch(columns),
             sharers})) {
    const std::int64_t clusters =
        std::max<std::int64_t>(request.rules.resources().multiprocessors / sharers, 1);
    needs_.blocks = sharers * std::min<std::int64_t>(call_.order.count, clusters);
    needs_.starts_early = true;
  }

  Launch run(cublasLtHandle_t /*handle*/, const Arguments& arguments,
             const DescriptorSet* /*callers*/) const override {
    Wide call = call_;
    bind(oriented_, arguments, call.product);
    CUresult result =
        is_shifted_ ? map_sets(call) : x_.map(kernel_.driver(), call.product.x.address, call.x_maps[0]);
    if (result == CUDA_SUCCESS) result = y_.map(kernel_.driver(), call.product.y.address, call.y_map);
    if (result == CUDA_SUCCESS) result = launch_early(kernel_, &call, needs_.blocks, arguments);
    return launch_of(result);
  }

 private:
  Wide call_for(std::uint32_t columns, std::uint32_t sharers) const {
    const std::uint32_t x_bytes = is_shifted_ ? Wide::rows * Wide::shifted_line : x_.layout().bytes();
    const std::uint32_t stage_bytes = x_bytes + y_.layout().bytes();
    const Storage x = storage(signature_, oriented_.x);
    return {
        .x_bytes = x_bytes,
        .stage_bytes = stage_bytes,
        .lines_apart = narrow_count(is_shifted_ ? x.stride / x.ld : 0),
        .order = kernels::BandedOrder::of(divide_up(oriented_.u, std::int64_t{Wide::rows} * sharers),
                                          divide_up(oriented_.v, columns), signature_.batch,
                                          band_rows / Wide::rows / sharers),
        .sharers = kernels::Divider::by(sharers),
        .stages = std::min(Wide::most_stages,
                           (most_shared_bytes - Wide::rows * kernels::finished_pitch(columns)) / stage_bytes),
        .chunks = narrow_count(blocks_of_k(signature_)),
        .x = x_.layout(),
        .y = y_.layout(),
        .product = product_of(oriented_)};
  }

  // Each map ends where its lines do, so TMA puts zeros after them.
  CUresult map_sets(Wide& call) const {
    const kernels::Product& product = call.product;
    const std::uint64_t lines = (product.batches - 1) * std::uint64_t{call.lines_apart} + product.u,
                        pitch = Wide::sets * product.x.i;
    CUresult result = CUDA_SUCCESS;
    for (std::uint32_t set = 0; set < Wide::sets && result == CUDA_SUCCESS; ++set) {
      const std::uint64_t first = product.x.at(set, 0, 0), shift = first % fast_alignment;
      const TiledTensor tensor{CU_TENSOR_MAP_DATA_TYPE_UINT16,
                               {shift / 2 + product.k, (lines - set + Wide::sets - 1) / Wide::sets, 1, 1},
                               {pitch, pitch, pitch},
                               {Wide::shifted_line / 2, Wide::rows / Wide::sets, 1, 1}};
      result = make_tensor_map(kernel_.driver(), tensor, first - shift, call.x_maps[set]);
    }
    return result;
  }

  const bool is_shifted_;
  const TmaInput x_, y_;
  const Wide call_;
  const Kernel kernel_;
};

class WideKind final : public Kind {
 public:
  constexpr WideKind()
      : Kind({.name = "Wide",
              .revision = 1,
              .method = Method::built_in,
              .parameters = table.parameters(),
              .adds_in_order = true}) {}

  std::string_view defect_of(const Plan::Values& values) const override {
    const Config config = table.config(values);
    if (config.columns < 64 * config.sharers) return "two sharers need 128 columns or more";
    return config.columns % 64 == 0 ? "" : "columns must be 64, 128, 192 or 256";
  }

  std::optional<ComputeType> arithmetic(const Signature& /*signature*/) const override {
    return ComputeType::f32;
  }

  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    if (!can_offer(tunable_image_wide_sm_90a, resources) || !suits(signature) ||
        std::min(signature.m, signature.n) <= 32)
      return {};
    const Oriented oriented = Oriented::across_lines(signature);
    if (has_aligned_lines(signature, Matrix::d) && has_aligned_lines(signature, oriented.x)) return {};
    std::vector<Offer> offers;
    for (const std::int64_t columns : {256, 192, 128, 64}) {
      // A narrow tile is for a product that has few of them, and a wide one mustn't be mostly empty.
      const std::int64_t tiles =
          divide_up(oriented.u, Wide::rows) * divide_up(oriented.v, 128) * signature.batch;
      if (columns >= oriented.v + 64 ||
          (columns == 64 && oriented.v > 64 && tiles > resources.multiprocessors))
        continue;
      for (const std::int64_t sharers : {2, 1}) {
        if (sharers == 1 || (oriented.u > Wide::rows && columns > 64))
          offers.push_back({table.plan(*this, {columns, sharers})});
      }
    }
    return offers;
  }

  Preparation prepare(const PreparationRequest& request) const override {
    if (request.rules.resources().capability != hopper || !suits(request.signature)) return {};
    const Config config = table.config(request.plan.values);
    return {std::make_shared<WideProduct>(request, config.columns, config.sharers), {}};
  }
};

}  // namespace

const Kind& wide_plans() {
  static constexpr WideKind kind;
  return kind;
}

}  // namespace tunable
