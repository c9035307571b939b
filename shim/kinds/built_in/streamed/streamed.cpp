// Kernels for decoding on any GPU from Ampere on. On Hopper they serve the smallest products, where setting
// up TMA would take a good part of the time.
#include <algorithm>
#include <cmath>

#include "shim/base/format.hpp"
#include "shim/device/capture.hpp"
#include "shim/kinds/built_in/streamed/arguments.hpp"
#include "shim/kinds/built_in/tma_input.hpp"
#include "shim/plan/parameter_table.hpp"

namespace tunable {

extern "C" const Image tunable_image_streamed, tunable_image_streamed_sm_90a;

namespace {

using kernels::Divider, kernels::Streamed;

struct Config {
  std::int64_t rows_of, rows, columns;  // A tile.
  std::int64_t warps, loads;  // The warps that share k, and the loads that each has in flight for a row.
};
constexpr auto table = table_of<Config>({{&Config::rows_of, rows_of_parameter},
                                         {&Config::rows, {"rows", 1, 16}},
                                         {&Config::columns, {"columns", 8, 16}},
                                         {&Config::warps, {"warps", 2, Streamed::most_warps}},
                                         {&Config::loads, {"loads", 2, 8}}});

std::int64_t row_bytes(const Signature& signature) { return signature.k * bytes_of(signature.a.type); }

bool suits(const Signature& signature, const Resources& resources) {
  const bool is_e4m3 = signature.a.type == DataType::e4m3 && signature.b.type == DataType::e4m3;
  return resources.capability >= ampere && (bytes_of(signature.a.type) == 2 || is_e4m3) &&
         is_within({.activations = true, .wide_output = true, .fp8 = true}, signature) &&
         suits_tma(signature) && runs_along_k(signature, Matrix::a) && runs_along_k(signature, Matrix::b) &&
         row_bytes(signature) % fast_alignment == 0;
}

std::int64_t kernel_rows(std::int64_t rows, std::int64_t columns) {
  return rows <= 8 && columns == 8 ? 8 : 16;
}

std::int64_t most_loads(std::int64_t rows, std::int64_t columns) {
  return kernel_rows(rows, columns) == 8 ? 8 : 4;
}

// Each output has a thread.
std::int64_t fewest_warps(std::int64_t rows, std::int64_t columns) {
  return kernel_rows(rows, columns) * columns / 32;
}

// No SM loads more than about 150 KB in a microsecond.
double least_us(const Oriented& oriented, std::int64_t rows, std::int64_t columns,
                const Resources& resources) {
  const auto blocks = static_cast<double>(divide_up(oriented.u, rows) * divide_up(oriented.v, columns)) *
                      static_cast<double>(oriented.signature.batch);
  return std::ceil(blocks / resources.multiprocessors) *
         static_cast<double>((rows + std::min(columns, oriented.v)) * row_bytes(oriented.signature)) / 150e3;
}

class StreamedProduct final : public BuiltInProduct {
 public:
  StreamedProduct(Gpu& gpu, const Image& image, const Oriented& oriented, const Config& config)
      : BuiltInProduct(oriented),
        kernel_(gpu.kernel(image,
                           format("tunable_streamed_{}_{}x{}_{}", info(signature_.a.type).name,
                                  kernel_rows(config.rows, config.columns), config.columns, config.loads)
                               .c_str(),
                           {.threads = narrow_count(32 * config.warps)})),
        call_{{Divider::by(divide_up(oriented.v, config.columns)),
               Divider::by(divide_up(oriented.u, config.rows))},
              narrow_count(config.rows),
              narrow_count(std::min(prefetched_bytes / oriented.u / signature_.batch, row_bytes(signature_))),
              product_of(oriented)} {
    needs_.blocks =
        std::int64_t{call_.order.tiles_u.divisor} * call_.order.tiles_v.divisor * signature_.batch;
    needs_.divides_k = true;
    needs_.starts_early = &image == &tunable_image_streamed_sm_90a;
  }

  Launch run(cublasLtHandle_t /*handle*/, const Arguments& arguments,
             const DescriptorSet* /*callers*/) const override {
    Streamed call = call_;
    bind(oriented_, arguments, call.product);
    const EarlyStart start(kernel_.driver(), arguments.stream,
                           arguments.may_start_early && needs_.starts_early);
    if (!start.pays()) call.ahead = 0;  // The loads themselves follow at once.
    return launch_of(kernel_.launch(&call, needs_.blocks, arguments.stream, start.pays()));
  }

 private:
  const Kernel kernel_;
  const Streamed call_;
};

class StreamedKind final : public Kind {
 public:
  constexpr StreamedKind() : Kind({"Streamed", 2, Method::built_in, table.parameters()}) {}

  std::string_view defect_of(const Plan::Values& values) const override {
    const Config config = table.config(values);
    if (config.columns % 8 != 0) return "columns must be 8 or 16";
    if (config.loads % 2 != 0 || config.loads > most_loads(config.rows, config.columns))
      return "loads must be 2 or 4, or for the smallest tile 6 or 8";
    return config.warps < fewest_warps(config.rows, config.columns) ? "the tile needs more warps" : "";
  }

  std::optional<ComputeType> arithmetic(const Signature& /*signature*/) const override {
    return ComputeType::f32;
  }

  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    const Oriented oriented(signature, signature.m >= signature.n ? Matrix::a : Matrix::b);
    if (!suits(signature, resources) || oriented.v > 64 || row_bytes(signature) < 256) return {};
    std::vector<Offer> offers;
    const std::int64_t columns = oriented.v <= 8 ? 8 : 16, tiles_v = divide_up(oriented.v, columns);
    // The rows that give every SM as many blocks.
    const std::int64_t turns = divide_up(divide_up(oriented.u, 16) * tiles_v, resources.multiprocessors);
    const std::int64_t even =
        divide_up(oriented.u, std::max<std::int64_t>(turns * resources.multiprocessors / tiles_v, 1));
    for (const std::int64_t rows :
         {std::int64_t{16}, std::int64_t{8}, std::clamp<std::int64_t>(even, 4, 16)}) {
      for (const auto& [most_warps, loads] : {std::pair(16, 2), {16, 4}, {8, 4}, {16, 6}, {16, 8}}) {
        // More loads are only for a k that they cover in fewer passes.
        if (loads > most_loads(rows, columns) ||
            (loads > 4 && row_bytes(signature) <= most_warps * Streamed::load_bytes * (loads - 2)))
          continue;
        const std::int64_t pieces = divide_up(row_bytes(signature), Streamed::load_bytes * loads);
        const std::int64_t warps =
            std::max(divide_up(pieces, divide_up(pieces, most_warps)), fewest_warps(rows, columns));
        const Plan plan = table.plan(*this, {static_cast<int>(oriented.x), rows, columns, warps, loads});
        if (std::ranges::count(offers, plan, &Offer::plan) == 0)
          offers.push_back({plan, least_us(oriented, rows, columns, resources)});
      }
    }
    return offers;
  }

  Preparation prepare(const PreparationRequest& request) const override {
    const Signature& signature = request.signature;
    const Resources resources = request.rules.resources();
    if (!suits(signature, resources) || signature.m * signature.n > INT32_MAX / signature.batch) return {};
    const Config config = table.config(request.plan.values);
    const Oriented oriented(signature, static_cast<Matrix>(config.rows_of));
    const Image& image = can_offer(tunable_image_streamed_sm_90a, resources) ? tunable_image_streamed_sm_90a
                                                                             : tunable_image_streamed;
    return {std::make_shared<StreamedProduct>(request.site.gpu, image, oriented, config), {}};
  }
};

}  // namespace

const Kind& streamed_plans() {
  static constexpr StreamedKind kind;
  return kind;
}

}  // namespace tunable
