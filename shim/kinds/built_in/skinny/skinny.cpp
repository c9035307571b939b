// Hopper kernels for products with a few columns or rows, whose time goes to reading the other input. One
// launch fills the GPU, and a cluster shares a tile's k without any workspace.
#include "shim/kinds/built_in/skinny/skinny.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "shim/base/format.hpp"
#include "shim/kinds/built_in/skinny/arguments.hpp"
#include "shim/kinds/built_in/tma_input.hpp"
#include "shim/plan/parameter_table.hpp"

namespace tunable {

extern "C" const Image tunable_image_skinny_sm_90a;

namespace {

using kernels::Divider, kernels::TmaLayout, kernels::Skinny;

constexpr std::int64_t most_shared_bytes = 224 << 10, most_depth = 4;
constexpr std::size_t most_candidates = 10;

struct Config {
  std::int64_t rows_of, rows, columns;  // A tile.
  std::int64_t parts;                   // Of k, one for each block of a cluster.
  std::int64_t depth, stages;           // The blocks of k in a stage, and the stages of the pipeline.
};
constexpr auto table = table_of<Config>({{&Config::rows_of, rows_of_parameter},
                                         {&Config::rows, {"rows", 8, Skinny::most_rows}},
                                         {&Config::columns, {"columns", 8, Skinny::most_columns}},
                                         {&Config::parts, {"parts", 1, kernels::largest_cluster}},
                                         {&Config::depth, {"depth", 1, most_depth}},
                                         {&Config::stages, {"buffers", 1, Skinny::most_stages}}});

bool suits(const Signature& signature) {
  return is_within({.activations = true, .wide_output = true, .fp8 = true}, signature) &&
         suits_tma(signature);
}

// What a configuration comes to for a signature.
struct Tiling {
  Tiling(const Signature& signature, const Config& config)
      : oriented(signature, static_cast<Matrix>(config.rows_of)),
        rows(config.rows),
        columns(config.columns),
        depth(std::min(config.depth, most_blocks_in_a_stage(signature))),
        chunks(stages_of_k(signature, depth)),
        parts(std::min(config.parts, chunks)),
        stages(std::min(std::max<std::int64_t>(config.stages, 2), divide_up(chunks, parts))),
        tiles_u(divide_up(oriented.u, rows)),
        tiles_v(divide_up(oriented.v, columns)),
        warps(4 * divide_up(rows, TmaLayout::slice_rows)),
        x(signature, oriented.x, rows, depth),
        y(signature, oriented.y, columns, depth),
        stage_bytes(x.layout().bytes() + y.layout().bytes()) {}

  double blocks() const {
    return static_cast<double>(tiles_u * tiles_v) * static_cast<double>(oriented.signature.batch * parts);
  }
  std::int64_t shared_bytes() const {
    const std::int64_t overshoot = (16 * warps - rows) * TmaLayout::line_bytes;
    const std::int64_t inbox =
        parts > 1 ? kernels::inbox_bytes(divide_up(rows, 16) * columns / 8, 4, parts) : 0;
    return stages * stage_bytes + std::max(overshoot, inbox);
  }
  bool fits_the_kernel() const { return shared_bytes() <= most_shared_bytes && blocks() <= INT32_MAX; }

  Oriented oriented;
  std::int64_t rows, columns, depth, chunks, parts, stages, tiles_u, tiles_v, warps;
  TmaInput x, y;
  std::int64_t stage_bytes;
};

std::string kernel_name(const Tiling& tiling) {
  const DataType x = operand(tiling.oriented.signature, tiling.oriented.x).type;
  const DataType y = operand(tiling.oriented.signature, tiling.oriented.y).type;
  if (is_fp8(x)) return format("tunable_skinny_{}_{}_{}", info(x).name, info(y).name, tiling.columns);
  return format("tunable_skinny_{}_{}", x == DataType::f32 ? "tf32" : info(x).name, tiling.columns);
}

class SkinnyProduct final : public BuiltInProduct {
 public:
  SkinnyProduct(Gpu& gpu, const Tiling& tiling)
      : BuiltInProduct(tiling.oriented),
        x_(tiling.x),
        y_(tiling.y),
        kernel_(gpu.kernel(tunable_image_skinny_sm_90a, kernel_name(tiling).c_str(),
                           {narrow_count(32 * tiling.warps + 32), narrow_count(tiling.shared_bytes()),
                            narrow_count(tiling.parts)})) {
    needs_.blocks = static_cast<std::int64_t>(tiling.blocks());
    needs_.divides_k = tiling.parts > 1;
    needs_.starts_early = true;
    const std::int64_t bytes_a_k = oriented_.u * bytes_of(signature_.a.type);
    const std::int64_t ahead = prefetched_bytes / bytes_a_k / tiling.parts / signature_.batch;
    call_ = {.parts = Divider::by(tiling.parts),
             .order = {Divider::by(tiling.tiles_v), Divider::by(tiling.tiles_u)},
             .rows = narrow_count(tiling.rows),
             .depth = narrow_count(tiling.depth),
             .stages = narrow_count(tiling.stages),
             .stage_bytes = narrow_count(tiling.stage_bytes),
             .chunks = narrow_count(tiling.chunks),
             .ahead = narrow_count(std::min(ahead, signature_.k / tiling.parts)),
             .x = x_.layout(),
             .y = y_.layout(),
             .product = product_of(oriented_)};
  }

  Launch run(cublasLtHandle_t /*handle*/, const Arguments& arguments,
             const DescriptorSet* /*callers*/) const override {
    Skinny call = call_;
    bind(oriented_, arguments, call.product);
    return launch_with_maps(kernel_, call, x_, y_, needs_.blocks, arguments);
  }

 private:
  const TmaInput x_, y_;
  const Kernel kernel_;
  Skinny call_;
};

// The configuration with as many stages as are of use, if the tile leaves room for enough.
std::optional<Config> with_stages(const Signature& signature, Config config, int multiprocessors) {
  // The rest of a ragged k takes a whole stage, which only a long sum makes up for.
  const bool is_short =
      !has_whole_blocks(signature) && blocks_of_k(signature) < 6 * most_depth * config.parts;
  for (config.depth = is_short ? 1 : most_depth; config.depth >= 1; config.depth /= 2) {
    config.stages = Skinny::most_stages;
    const Tiling deepest(signature, config);
    // Where blocks take turns on an SM, two of them hide each other's ends.
    const std::int64_t room = deepest.blocks() > multiprocessors ? 100 << 10 : 168 << 10;
    config.depth = deepest.depth;
    config.stages = std::min(deepest.stages, room / deepest.stage_bytes);
    if (config.stages >= std::min<std::int64_t>(deepest.stages, config.depth > 1 ? 4 : 3) &&
        Tiling(signature, config).fits_the_kernel()) {
      return config;
    }
  }
  return std::nullopt;
}

// Fitted to an H100: the longer of reading the inputs once and the busiest SM's loading, plus the ends.
double rough_us(const Tiling& tiling, int multiprocessors) {
  constexpr double memory_bytes_a_us = 3.1e6, sm_bytes_a_us = 70e3, sm_rows_a_us = 2.5e3;
  // Clusters lie within a group of SMs, so the large ones leave a few unused.
  const double usable = multiprocessors * (tiling.parts > 2 ? 0.91 : 1);
  const double turns = std::ceil(tiling.blocks() / usable);
  const auto chunks = static_cast<double>(divide_up(tiling.chunks, tiling.parts));
  const double loading = static_cast<double>(tiling.stage_bytes) / sm_bytes_a_us;
  const std::int64_t warpgroups = tiling.warps / 4;
  const double multiplying =
      static_cast<double>(tiling.depth * warpgroups * (tiling.columns + 64)) / sm_rows_a_us;
  const double busy = turns * chunks * std::max(loading, multiplying);
  const double reading = bytes_moved(tiling.oriented.signature) / memory_bytes_a_us;
  return std::max(busy, reading) + 0.15 * std::min(busy, reading) + (tiling.parts > 1 ? 0.4 : 0) +
         0.01 * static_cast<double>(tiling.columns) / static_cast<double>(tiling.parts) * turns;
}

// With their rough times, the fastest first.
std::vector<std::pair<double, Plan>> ranked_plans(const Kind& kind, const Signature& signature,
                                                  const Resources& resources) {
  if (!can_offer(tunable_image_skinny_sm_90a, resources) || !suits(signature)) return {};
  const Oriented oriented(signature, signature.m >= signature.n ? Matrix::a : Matrix::b);
  std::vector<std::pair<double, Plan>> found;
  const auto widest =
      std::clamp<std::int64_t>(std::bit_ceil<std::uint64_t>(oriented.v), 8, Skinny::most_columns);
  for (std::int64_t columns = widest; columns >= std::max<std::int64_t>(8, widest / 4); columns /= 2) {
    for (const std::int64_t parts : {1, 2, 3, 4, 6, 8}) {
      if (parts > 1 && is_invariant(signature)) break;
      // The rows that give each SM one block.
      const std::int64_t tiles =
          resources.multiprocessors / parts / divide_up(oriented.v, columns) / signature.batch;
      const std::int64_t even = round_up(divide_up(oriented.u, std::max<std::int64_t>(tiles, 1)),
                                         runs_along_k(signature, oriented.x) ? 8 : TmaLayout::slice_rows);
      for (const std::int64_t rows : {even, std::int64_t{64}, std::int64_t{128}}) {
        if (rows > Skinny::most_rows) continue;
        const auto config = with_stages(
            signature,
            {.rows_of = static_cast<int>(oriented.x), .rows = rows, .columns = columns, .parts = parts},
            resources.multiprocessors);
        if (!config || Tiling(signature, *config).parts != parts) continue;
        found.emplace_back(rough_us(Tiling(signature, *config), resources.multiprocessors),
                           table.plan(kind, *config));
      }
    }
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

class SkinnyKind final : public Kind {
 public:
  constexpr SkinnyKind()
      : Kind({.name = "Skinny",
              .revision = 1,
              .method = Method::built_in,
              .parameters = table.parameters(),
              .adds_in_order = true}) {}

  std::string_view defect_of(const Plan::Values& values) const override {
    const Config config = table.config(values);
    if (config.rows % 8 != 0) return "rows must be a multiple of 8";
    return std::has_single_bit(static_cast<std::uint64_t>(config.columns)) ? ""
                                                                           : "columns must be a power of two";
  }

  std::optional<ComputeType> arithmetic(const Signature& signature) const override {
    return signature.a.type == DataType::f32 ? ComputeType::tf32 : ComputeType::f32;
  }

  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    if (std::min(signature.m, signature.n) > 4 * Skinny::most_columns) return {};
    std::vector<Offer> offers;
    for (const auto& [time_us, plan] : ranked_plans(*this, signature, resources)) {
      if (offers.size() < most_candidates) offers.push_back({plan, time_us / 3});
    }
    return offers;
  }

  Preparation prepare(const PreparationRequest& request) const override {
    if (request.rules.resources().capability != hopper || !suits(request.signature)) return {};
    const Tiling tiling(request.signature, table.config(request.plan.values));
    if (!tiling.fits_the_kernel()) return {};
    return {std::make_shared<SkinnyProduct>(request.site.gpu, tiling), {}};
  }
};

}  // namespace

const Kind& skinny_plans() {
  static constexpr SkinnyKind kind;
  return kind;
}

std::optional<Plan> unsplit_skinny_plan(const Signature& signature, const Resources& resources) {
  for (const auto& [time_us, plan] : ranked_plans(skinny_plans(), signature, resources)) {
    if (table.config(plan.values).parts == 1) return plan;
  }
  return std::nullopt;
}

void load_skinny_kernels(Gpu& gpu, const Resources& resources) {
  if (!can_offer(tunable_image_skinny_sm_90a, resources)) return;
#define ROW(inputs, columns) "tunable_skinny_" #inputs "_" #columns,
  for (const char* name : {TUNABLE_SKINNY_KERNELS(ROW)}) gpu.kernel(tunable_image_skinny_sm_90a, name, {});
#undef ROW
}

}  // namespace tunable
