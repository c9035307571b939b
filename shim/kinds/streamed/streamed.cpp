// Hopper kernels for the smallest products of decoding, where setting up the copy engine would take a
// good part of the time.
#include <algorithm>
#include <cmath>

#include "shim/base/format.hpp"
#include "shim/device/capture.hpp"
#include "shim/kinds/feeder.hpp"
#include "shim/kinds/streamed/arguments.hpp"

namespace tunable {

extern "C" const Image tunable_image_streamed_sm_90a;

namespace {

using kernels::Divider, kernels::Streamed;

// A tile's rows and columns, the warps that share k, and the loads that each has in flight for a row.
constexpr Parameter parameters[] = {rows_of_parameter,
                                    {"rows", 1, 16},
                                    {"columns", 8, 16},
                                    {"warps", 2, Streamed::most_warps},
                                    {"loads", 2, 8}};

std::int64_t row_bytes(const Signature& signature) { return signature.k * bytes_of(signature.a.type); }

bool suits(const Signature& signature) {
  const bool is_e4m3 = signature.a.type == DataType::e4m3 && signature.b.type == DataType::e4m3;
  return (bytes_of(signature.a.type) == 2 || is_e4m3) &&
         is_within({.activations = true, .wide_output = true, .fp8 = true}, signature) &&
         can_be_fed(signature) && runs_along_k(signature, Matrix::a) && runs_along_k(signature, Matrix::b) &&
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
  StreamedProduct(Gpu& gpu, const Oriented& oriented, const Plan::Values& values)
      : BuiltInProduct(oriented),
        kernel_(gpu.kernel(tunable_image_streamed_sm_90a,
                           format("tunable_streamed_{}_{}x{}_{}", info(signature_.a.type).name,
                                  kernel_rows(values[1], values[2]), values[2], values[4])
                               .c_str(),
                           {.threads = narrow_count(32 * values[3])})),
        call_{Divider::by(divide_up(oriented.v, values[2])), Divider::by(divide_up(oriented.u, values[1])),
              narrow_count(values[1]),
              narrow_count(std::min(prefetched_bytes / oriented.u / signature_.batch, row_bytes(signature_))),
              product_of(oriented)} {
    needs_.blocks = std::int64_t{call_.tiles_u.divisor} * call_.tiles_v.divisor * signature_.batch;
    needs_.divides_k = true;
  }

  Launch run(cublasLtHandle_t /*handle*/, const Arguments& arguments,
             const DescriptorSet* /*callers*/) const override {
    Streamed call = call_;
    bind(oriented_, arguments, call.product);
    const EarlyStart start(kernel_.driver(), arguments.stream, arguments.may_start_early);
    if (!start.pays()) call.ahead = 0;  // The loads themselves follow at once.
    return launch_of(kernel_.launch(&call, needs_.blocks, arguments.stream, start.pays()));
  }

 private:
  const Kernel kernel_;
  const Streamed call_;
};

class StreamedKind final : public Kind {
 public:
  constexpr StreamedKind() : Kind({"Streamed", 2, Method::built_in, parameters}) {}

  std::string_view defect_of(const Plan::Values& values) const override {
    if (values[2] % 8 != 0) return "columns must be 8 or 16";
    if (values[4] % 2 != 0 || values[4] > most_loads(values[1], values[2]))
      return "loads must be 2 or 4, or for the smallest tile 6 or 8";
    return values[3] < fewest_warps(values[1], values[2]) ? "the tile needs more warps" : "";
  }

  std::optional<ComputeType> arithmetic(const Signature& /*signature*/) const override {
    return ComputeType::f32;
  }

  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    const Oriented oriented(signature, signature.m >= signature.n ? Matrix::a : Matrix::b);
    if (!can_offer(tunable_image_streamed_sm_90a, resources) || !suits(signature) || oriented.v > 64 ||
        row_bytes(signature) < 256)
      return {};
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
        const Plan plan = Plan::of(*this, {static_cast<int>(oriented.x), rows, columns, warps, loads});
        if (std::ranges::count(offers, plan, &Offer::plan) == 0)
          offers.push_back({plan, least_us(oriented, rows, columns, resources)});
      }
    }
    return offers;
  }

  Preparation prepare(const PreparationRequest& request) const override {
    const Signature& signature = request.signature;
    if (request.rules.resources().capability != hopper || !suits(signature) ||
        signature.m * signature.n > INT32_MAX / signature.batch) {
      return {};
    }
    const Oriented oriented(signature, static_cast<Matrix>(request.plan.values[0]));
    return {std::make_shared<StreamedProduct>(request.site.gpu, oriented, request.plan.values), {}};
  }
};

}  // namespace

const Kind& streamed_plans() {
  static constexpr StreamedKind kind;
  return kind;
}

}  // namespace tunable
