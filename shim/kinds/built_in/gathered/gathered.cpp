// Hopper kernels for products with few outputs, small or deep, in any layout and alignment. They spare a
// misaligned product its copies. fp32 and TF32 are multiplied in fp64.
#include <algorithm>

#include "shim/base/format.hpp"
#include "shim/kinds/built_in/divided_product.hpp"
#include "shim/kinds/built_in/gathered/arguments.hpp"
#include "shim/plan/parameter_table.hpp"

namespace tunable {

extern "C" const Image tunable_image_gathered_sm_90a;

namespace {

using kernels::Gathered;

constexpr std::int64_t most_parts = 1024;

struct Config {
  std::int64_t rows, columns;  // Of a tile. Its rows lie along D's lines.
  std::int64_t parts;          // Of k.
};
constexpr auto table = table_of<Config>({{&Config::rows, {"rows", 16, 32}},
                                         {&Config::columns, {"columns", 16, 32}},
                                         {&Config::parts, {"parts", 1, most_parts}}});

#define ROW(type, Element, rows, columns) {#type, rows, columns},
constexpr TileInstance instances[] = {TUNABLE_GATHERED_KERNELS(ROW)};
#undef ROW

bool has_halves(const Signature& signature) { return bytes_of(signature.a.type) == 2; }
Partials partials_of(const Signature& signature) {
  return has_halves(signature) ? Partials::in_sum_type : Partials::in_fp64;
}

bool suits(const Signature& signature, const Resources& resources) {
  return resources.capability == hopper && (has_halves(signature) || resources.has_fast_fp64) &&
         allows_more_precision(signature) && !signature.pointer_array &&
         is_within({.activations = true}, signature) && signature.k <= INT32_MAX / 2;
}

struct Tiling {
  Tiling(const Signature& whole, const Config& config)
      : signature(whole),
        oriented(Oriented::along_lines(whole)),
        rows(config.rows),
        columns(config.columns),
        part_k(round_up(divide_up(whole.k, config.parts), 16)),
        parts(divide_up(whole.k, part_k)),
        tiles_u(divide_up(oriented.u, rows)),
        tiles_v(divide_up(oriented.v, columns)) {}

  bool fits_the_kernel() const {
    return std::ranges::count(instances, TileInstance{info(signature.a.type).name, rows, columns}) > 0 &&
           tiles_u * tiles_v <= INT32_MAX / 2 / signature.batch / parts &&
           (parts == 1 || DirectLaunch::can_add(signature, parts));
  }
  std::int64_t blocks() const { return tiles_u * tiles_v * signature.batch * parts; }
  std::int64_t staging() const { return partial_bytes(signature, parts, partials_of(signature)); }

  const Signature& signature;
  Oriented oriented;
  std::int64_t rows, columns, part_k, parts, tiles_u, tiles_v;
};

Gathered call_for(const Tiling& tiling) {
  return {.product = product_of(tiling.oriented),
          .order = {kernels::Divider::by(tiling.tiles_v), kernels::Divider::by(tiling.tiles_u)},
          .batches = kernels::Divider::by(tiling.signature.batch),
          .part_k = narrow_count(tiling.part_k),
          .partial = partial_strides(tiling.signature, partials_of(tiling.signature))};
}

// An H100's SM takes about as long for an element of any size.
double rough_us(const Tiling& tiling, int multiprocessors) {
  constexpr double elements_per_us = 20e3;
  const double block_us =
      1 + static_cast<double>((tiling.rows + tiling.columns) * tiling.part_k) / elements_per_us;
  return 1 + static_cast<double>(divide_up(tiling.blocks(), multiprocessors)) * block_us +
         (tiling.parts == 1 ? 0 : 2.5);
}

class GatheredKind final : public Kind {
 public:
  constexpr GatheredKind() : Kind({"Gathered", 1, Method::built_in, table.parameters()}) {}

  std::string_view defect_of(const Plan::Values& values) const override {
    const Config config = table.config(values);
    return config.rows % 16 == 0 && config.columns % 16 == 0 ? "" : "rows and columns must be 16 or 32";
  }

  std::optional<ComputeType> arithmetic(const Signature& signature) const override {
    return has_halves(signature) ? ComputeType::f32 : ComputeType::f64;
  }

  // Each tile with k whole, and in as many parts as fill the GPU. Of those, the few that look fastest.
  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    constexpr std::int64_t least_size = 5, least_k = 32, most_waves = 2;
    constexpr std::size_t most_offers = 3;
    if (!can_offer(tunable_image_gathered_sm_90a, resources) || !suits(signature, resources) ||
        std::min(signature.m, signature.n) < least_size || signature.k < least_k)
      return {};
    std::vector<Offer> offers;
    for (const TileInstance& instance : instances) {
      const Tiling whole(signature, {instance.rows, instance.columns, 1});
      if (instance.type != info(signature.a.type).name || !whole.fits_the_kernel() ||
          whole.blocks() > most_waves * resources.multiprocessors)
        continue;
      const auto offer = [&](const Tiling& tiling) {
        offers.push_back({table.plan(*this, {tiling.rows, tiling.columns, tiling.parts}),
                          0.6 * rough_us(tiling, resources.multiprocessors)});
      };
      offer(whole);
      const Tiling divided(
          signature, {instance.rows, instance.columns,
                      std::clamp<std::int64_t>(resources.multiprocessors / whole.blocks(), 1, most_parts)});
      if (divided.parts > 1 && divided.fits_the_kernel() && divided.staging() <= resources.staging)
        offer(divided);
    }
    std::ranges::stable_sort(offers, {}, &Offer::least_us);
    if (offers.size() > most_offers) offers.erase(offers.begin() + most_offers, offers.end());
    return offers;
  }

  Preparation prepare(const PreparationRequest& request) const override {
    if (!suits(request.signature, request.rules.resources())) return {};
    const Tiling tiling(request.signature, table.config(request.plan.values));
    if (!tiling.fits_the_kernel()) return {};
    const Gathered call = call_for(tiling);
    const int line_bytes =
        Gathered::line_bytes(static_cast<int>(tiling.rows), static_cast<int>(call.partial.i));
    const Kernel kernel = request.site.gpu.kernel(
        tunable_image_gathered_sm_90a,
        format("tunable_gathered_{}_{}x{}", info(request.signature.a.type).name, tiling.rows, tiling.columns)
            .c_str(),
        {Gathered::threads, narrow_count(Gathered::warps * tiling.columns * line_bytes)});
    return {std::make_shared<DividedProduct<Gathered>>(request, call, kernel, tiling.blocks(), tiling.parts,
                                                       partials_of(request.signature)),
            {}};
  }
};

}  // namespace

const Kind& gathered_plans() {
  static constexpr GatheredKind kind;
  return kind;
}

}  // namespace tunable
