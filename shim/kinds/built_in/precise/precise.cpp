// Products on Hopper's fp64 tensor cores. In fp32 and complex64 they are faster than plain multiply-adds, and
// more accurate, since each sum is rounded once. Where B is A, one triangle's tiles are computed and stored
// twice, which also pays in fp64.
#include <algorithm>

#include "shim/base/format.hpp"
#include "shim/kinds/built_in/divided_product.hpp"
#include "shim/kinds/built_in/precise/arguments.hpp"
#include "shim/plan/parameter_table.hpp"

namespace tunable {

extern "C" const Image tunable_image_precise_sm_90a;

namespace {

using kernels::Precise;

constexpr std::int64_t most_shared_bytes = 200 << 10, band_rows = 1536, most_parts = 1024;

struct Config {
  std::int64_t rows, columns;  // Of a tile. Its rows lie along D's lines.
  std::int64_t parts;          // Of k.
};
constexpr auto table = table_of<Config>({{&Config::rows, {"rows", 32, 128}},
                                         {&Config::columns, {"columns", 32, 128}},
                                         {&Config::parts, {"parts", 1, most_parts}}});

#define ROW(type, Element, rows, columns) {#type, rows, columns},
constexpr TileInstance instances[] = {TUNABLE_PRECISE_KERNELS(ROW)};
#undef ROW

bool suits(const Signature& signature, const Resources& resources) {
  return resources.capability == hopper && resources.has_fast_fp64 && allows_more_precision(signature) &&
         is_within({.activations = true}, signature) && signature.k <= INT32_MAX / 2;
}

struct Tiling {
  Tiling(const Signature& whole, const Config& config)
      : signature(whole),
        oriented(Oriented::along_lines(whole)),
        rows(config.rows),
        columns(config.columns),
        element(bytes_of(whole.a.type)),
        slabs(divide_up(whole.k * element, Precise::slab_bytes)),
        part_slabs(divide_up(slabs, config.parts)),
        parts(divide_up(slabs, part_slabs)),
        tiles_u(divide_up(oriented.u, rows)),
        tiles_v(divide_up(oriented.v, columns)) {
    if (!whole.b_is_a || rows != columns) return;
    triangle.side = narrow_count(tiles_u);
    tiles_u = triangle.unfolded_u(), tiles_v = triangle.unfolded_v();
  }

  bool fits_the_kernel() const {
    return std::ranges::count(instances, TileInstance{info(signature.a.type).name, rows, columns}) > 0 &&
           tiles_u * tiles_v <= INT32_MAX / 2 / signature.batch / parts &&
           (parts == 1 || DirectLaunch::can_add(signature, parts));
  }
  std::int64_t items() const { return tiles_u * tiles_v * signature.batch * parts; }
  std::int64_t staging() const { return partial_bytes(signature, parts, Partials::in_fp64); }

  Precise::Input input(Matrix matrix, std::int64_t count) const {
    const Storage held = storage(signature, matrix);
    const std::int64_t starts = operand(signature, matrix).alignment | (held.ld | held.stride) * element | 16;
    const std::uint32_t unit = narrow_count(starts & -starts);
    const bool along_k = held.along == Dimension::k;
    return {Precise::Steps::of(along_k, narrow_count(count), narrow_count(element)), along_k, unit};
  }

  const Signature& signature;
  Oriented oriented;
  std::int64_t rows, columns, element, slabs, part_slabs, parts, tiles_u, tiles_v;
  kernels::Triangle triangle;
};

Precise call_for(const Tiling& tiling) {
  const Oriented& oriented = tiling.oriented;
  const Precise::Input x = tiling.input(oriented.x, tiling.rows),
                       y = tiling.input(oriented.y, tiling.columns);
  return {.product = product_of(oriented),
          .x = x,
          .y = y,
          .order = kernels::BandedOrder::of(tiling.tiles_u, tiling.tiles_v,
                                            tiling.signature.batch * tiling.parts, band_rows / tiling.rows),
          .triangle = tiling.triangle,
          .batches = kernels::Divider::by(tiling.signature.batch),
          .stages = std::min<std::uint32_t>(Precise::most_stages,
                                            most_shared_bytes / (x.steps.bytes + y.steps.bytes)),
          .slabs = narrow_count(tiling.slabs),
          .part_slabs = narrow_count(tiling.part_slabs),
          .partial = partial_strides(tiling.signature, Partials::in_fp64)};
}

// What an H100's SM does in a microsecond.
constexpr double multiply_adds_per_us = 250e3, loaded_bytes_per_us = 40e3, stored_bytes_per_us = 30e3;

double rough_us(const Tiling& tiling, int multiprocessors) {
  const auto outputs = static_cast<double>(tiling.rows * tiling.columns),
             sides = static_cast<double>(tiling.rows + tiling.columns),
             element = static_cast<double>(tiling.element);
  // Loading and widening a value costs about as much as four multiply-adds.
  const double per_term = (outputs + 4 * sides) * (is_complex(tiling.signature.a.type) ? 4 : 1);
  const double slab_us =
      Precise::slab_bytes * std::max(per_term / element / multiply_adds_per_us, sides / loaded_bytes_per_us);
  const double item_us =
      static_cast<double>(tiling.part_slabs) * slab_us + outputs * element / stored_bytes_per_us;
  const double adding_us = tiling.parts == 1 ? 0 : 3 + static_cast<double>(tiling.staging()) / 1.5e6;
  return 3 + static_cast<double>(divide_up(tiling.items(), multiprocessors)) * item_us + adding_us;
}

// The number of parts that looks best for a tile. Several fill the GPU once, or up to a few times.
std::optional<std::pair<double, Config>> best_division(const Signature& signature, const Resources& resources,
                                                       const TileInstance& instance, bool divides) {
  std::optional<std::pair<double, Config>> best;
  const std::int64_t tiles = Tiling(signature, {instance.rows, instance.columns, 1}).items();
  for (std::int64_t waves = 1; waves <= (divides ? 16 : 1); ++waves) {
    const std::int64_t wanted = divides ? waves * resources.multiprocessors / tiles : 1;
    const Tiling tiling(signature,
                        {instance.rows, instance.columns, std::clamp<std::int64_t>(wanted, 1, most_parts)});
    if (!tiling.fits_the_kernel() || tiling.staging() > resources.staging) continue;
    const double time_us = rough_us(tiling, resources.multiprocessors);
    if (!best || time_us < best->first) best = {time_us, {tiling.rows, tiling.columns, tiling.parts}};
  }
  return best;
}

class PreciseKind final : public Kind {
 public:
  constexpr PreciseKind() : Kind({"Precise", 1, Method::built_in, table.parameters()}) {}

  std::optional<ComputeType> arithmetic(const Signature& /*signature*/) const override {
    return ComputeType::f64;
  }

  // The few that look fastest, and the best that doesn't divide k, for a caller who forbids that.
  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    constexpr std::int64_t least_size = 8;
    constexpr std::size_t most_offers = 5;
    if (!can_offer(tunable_image_precise_sm_90a, resources) || !suits(signature, resources) ||
        std::min({signature.m, signature.n, signature.k}) < least_size ||
        signature.compute == ComputeType::tf32 || (signature.a.type == DataType::f64 && !signature.b_is_a))
      return {};
    std::vector<Offer> offers;
    for (const bool divides : {true, false}) {
      std::vector<std::pair<double, Config>> found;
      for (const TileInstance& instance : instances) {
        if (instance.type != info(signature.a.type).name) continue;
        if (const auto best = best_division(signature, resources, instance, divides)) found.push_back(*best);
      }
      std::ranges::stable_sort(found, {}, &std::pair<double, Config>::first);
      found.resize(std::min(found.size(), divides ? most_offers : 1));
      for (const auto& [time_us, config] : found) {
        const Plan plan = table.plan(*this, config);
        if (std::ranges::count(offers, plan, &Offer::plan) == 0) offers.push_back({plan, 0.7 * time_us});
      }
    }
    return offers;
  }

  Preparation prepare(const PreparationRequest& request) const override {
    if (!suits(request.signature, request.rules.resources())) return {};
    const Tiling tiling(request.signature, table.config(request.plan.values));
    if (!tiling.fits_the_kernel()) return {};
    const Precise call = call_for(tiling);
    const Kernel kernel = request.site.gpu.kernel(
        tunable_image_precise_sm_90a,
        format("tunable_precise_{}_{}x{}", info(request.signature.a.type).name, tiling.rows, tiling.columns)
            .c_str(),
        {Precise::threads, call.stages * (call.x.steps.bytes + call.y.steps.bytes)});
    const auto blocks = std::min<std::int64_t>(tiling.items(), request.rules.resources().multiprocessors);
    return {std::make_shared<DividedProduct<Precise>>(request, call, kernel, blocks, tiling.parts,
                                                      Partials::in_fp64),
            {}};
  }
};

}  // namespace

const Kind& precise_plans() {
  static constexpr PreciseKind kind;
  return kind;
}

}  // namespace tunable
