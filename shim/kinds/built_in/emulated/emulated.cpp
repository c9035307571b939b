// fp32 and complex64 on Hopper's bf16 tensor cores, from pieces that hold each value exactly. Only
// NUMERICS=emulate admits it.
#include <algorithm>

#include "shim/base/format.hpp"
#include "shim/kinds/built_in/emulated/arguments.hpp"
#include "shim/kinds/built_in/tma_input.hpp"
#include "shim/plan/parameter_table.hpp"

namespace tunable {

extern "C" const Image tunable_image_emulated_sm_90a;

namespace {

using kernels::Divider, kernels::Emulated, kernels::RealInput;

constexpr std::int64_t band_tiles = 12;
constexpr std::int64_t most_panels = 256;

struct Config {
  std::int64_t rows_of;
  // Y is split by every block that needs it, or with a `panel` by launches of their own, which leave that
  // many of its tiles in scratch at a time.
  std::int64_t panel;
  std::int64_t parts;  // Of k, one for each block of a cluster.
};
constexpr auto table = table_of<Config>({{&Config::rows_of, rows_of_parameter},
                                         {&Config::panel, {"panel", 0, INT32_MAX}},
                                         {&Config::parts, {"parts", 1, kernels::largest_cluster}}});

bool suits(const Signature& signature, const Resources& resources) {
  return resources.capability == hopper && signature.emulate && is_within({.activations = true}, signature) &&
         signature.k <= INT32_MAX / 4;
}

struct Tiling {
  Tiling(const Signature& signature, const Config& config)
      : oriented(signature, static_cast<Matrix>(config.rows_of)),
        reals(is_complex(signature.a.type) ? 2 : 1),
        tiles_u(divide_up(oriented.u, Emulated::side)),
        tiles_v(divide_up(oriented.v * reals, Emulated::side)),
        slabs(divide_up(signature.k * reals, Emulated::slab_k)),
        parts(std::min(config.parts, slabs)),
        splits_beforehand(config.panel > 0),
        shares_y(operand(signature, oriented.y).stride == 0),
        panel_tiles(splits_beforehand ? std::min(config.panel, tiles_v) : tiles_v),
        panel_batches(splits_beforehand && !shares_y
                          ? std::clamp<std::int64_t>(config.panel / tiles_v, 1, signature.batch)
                          : signature.batch) {}

  bool fits_the_kernel() const {
    const std::int64_t most = INT32_MAX / kernels::largest_cluster / oriented.signature.batch;
    return tiles_u * tiles_v <= most && tiles_v * slabs <= most && panels() <= most_panels;
  }
  std::int64_t panels() const {
    return divide_up(tiles_v, panel_tiles) * divide_up(oriented.signature.batch, panel_batches);
  }
  std::int64_t tiles_of_y(std::int64_t tiles, std::int64_t batches) const {
    return tiles * (shares_y ? 1 : batches);
  }
  // The inbox of the cluster's reduction takes the place of the stages.
  std::int64_t shared_bytes() const {
    return std::max(std::int64_t{Emulated::stages} * Emulated::slab_bytes,
                    kernels::inbox_bytes(Emulated::consumers, Emulated::side / 2, parts));
  }
  std::int64_t tile_bytes() const { return slabs * Emulated::slab_bytes; }

  Oriented oriented;
  std::int64_t reals, tiles_u, tiles_v, slabs, parts;
  bool splits_beforehand, shares_y;
  std::int64_t panel_tiles, panel_batches;
};

RealInput real_input(const Signature& signature, Matrix input, const kernels::Strided& steps,
                     std::uint32_t rows) {
  using Access = RealInput::Access;
  const bool is_real = !is_complex(signature.a.type);
  RealInput real{steps.i, is_real ? 2 * steps.j : steps.j, is_real ? steps.j : 4, rows, Access::singles};
  const std::uint64_t starts = operand(signature, input).alignment | steps.batch;
  if (real.second == 4 && real.pair == 8 && (starts | real.row) % 16 == 0) {
    real.access = Access::fours;
  } else if (real.second == 4 && (starts | real.row | real.pair) % 8 == 0) {
    real.access = Access::pairs;
  } else if (real.row == 4 && rows % 2 == 0 && (starts | real.second) % 8 == 0) {
    real.access = Access::rows;
  }
  return real;
}

class EmulatedProduct final : public BuiltInProduct {
 public:
  EmulatedProduct(const PreparationRequest& request, const Tiling& tiling)
      : BuiltInProduct(tiling.oriented),
        multiply_(
            kernel(request, "",
                   {Emulated::threads, narrow_count(tiling.shared_bytes()), narrow_count(tiling.parts)})) {
    for (std::int64_t batch = 0; batch < signature_.batch; batch += tiling.panel_batches) {
      for (std::int64_t tile = 0; tile < tiling.tiles_v; tile += tiling.panel_tiles)
        add_panel(request.rules, tiling, tile, batch);
    }
    needs_.divides_k = tiling.parts > 1;
    needs_.starts_early = true;
    if (!tiling.splits_beforehand) return;
    needs_.staging = tiling.tiles_of_y(tiling.panel_tiles, tiling.panel_batches) * tiling.tile_bytes();
    needs_.launches = 2 * static_cast<int>(panels_.size());
    split_.emplace(kernel(request, "split_", {kernels::block_size}));
  }

  Launch run(cublasLtHandle_t /*handle*/, const Arguments& arguments,
             const DescriptorSet* /*callers*/) const override {
    for (const Panel& panel : panels_) {
      Emulated call = panel.call;
      kernels::Product& product = call.product;
      bind(oriented_, arguments, product);
      product.x.address += panel.batch * product.x.batch;
      product.y.address = product.y.at(panel.v, 0, panel.batch);
      for (kernels::Strided* output : {&product.d, &product.c, &product.bias}) {
        if (output->address != 0) output->address = output->at(0, panel.v, panel.batch);
      }
      call.split_y = split_ ? address_of(arguments.workspace) : 0;
      CUresult result = CUDA_SUCCESS;
      if (split_) result = launch_early(*split_, &call, panel.splitting_blocks, arguments);
      if (result == CUDA_SUCCESS) result = launch_early(multiply_, &call, panel.blocks, arguments);
      // Once part of C has been overwritten, the application's own call would add to it a second time.
      if (result != CUDA_SUCCESS)
        return {overwrites_input_ && &panel != panels_.data() ? Launch::queued : Launch::refused,
                CUBLAS_STATUS_EXECUTION_FAILED};
    }
    return {};
  }

 private:
  struct Panel {
    std::int64_t v, batch;  // Where it starts.
    unsigned blocks, splitting_blocks;
    Emulated call;
  };

  static Kernel kernel(const PreparationRequest& request, std::string_view job, const KernelShape& shape) {
    const std::string name = format("tunable_emulated_{}{}", job, info(request.signature.a.type).name);
    return request.site.gpu.kernel(tunable_image_emulated_sm_90a, name.c_str(), shape);
  }

  void add_panel(const Rules& rules, const Tiling& tiling, std::int64_t first_tile, std::int64_t batch) {
    const std::int64_t tiles_v = std::min(tiling.panel_tiles, tiling.tiles_v - first_tile),
                       tile_columns = Emulated::side / tiling.reals;
    kernels::Product product = product_of(oriented_);
    product.v = narrow_count(std::min(tiles_v * tile_columns, oriented_.v - first_tile * tile_columns));
    product.batches = narrow_count(std::min(tiling.panel_batches, signature_.batch - batch));
    const Emulated call{
        .product = product,
        .x = real_input(signature_, oriented_.x, product.x, product.u),
        .y = real_input(signature_, oriented_.y, product.y, product.v),
        .order = kernels::BandedOrder::of(tiling.tiles_u, tiles_v, product.batches, band_tiles),
        .parts = Divider::by(tiling.parts),
        .slabs = Divider::by(tiling.slabs),
        .tiles_v = Divider::by(tiles_v),
        .k = narrow_count(signature_.k * tiling.reals),
        .split_slabs = narrow_count(
            tiling.splits_beforehand ? tiling.tiles_of_y(tiles_v, product.batches) * tiling.slabs : 0)};
    const unsigned blocks = tiling.parts > 1
                                ? call.order.count * tiling.parts
                                : std::min<unsigned>(call.order.count, rules.resources().multiprocessors);
    const auto splitting_blocks =
        std::min<unsigned>(call.split_slabs, rules.most_blocks().value_or(INT32_MAX));
    panels_.push_back({first_tile * tile_columns, batch, blocks, splitting_blocks, call});
    needs_.blocks = std::max<std::int64_t>({needs_.blocks, blocks, splitting_blocks});
  }

  const Kernel multiply_;
  std::optional<Kernel> split_;
  std::vector<Panel> panels_;
};

// The tiles of Y in each of the fewest panels that fit. 0 if not even one does.
std::int64_t panel_for(const Tiling& tiling, std::int64_t staging) {
  const std::int64_t all = tiling.tiles_of_y(tiling.tiles_v, tiling.oriented.signature.batch),
                     most = staging / tiling.tile_bytes();
  return most > 0 ? divide_up(all, divide_up(all, most)) : 0;
}

// On an H100, a slab takes a microsecond and a tile's ends take about three. Large clusters leave some SMs
// unused.
double rough_us(const Tiling& tiling, int multiprocessors) {
  const std::int64_t usable =
      std::max<std::int64_t>(multiprocessors * (tiling.parts > 2 ? 10 : 11) / 11 / tiling.parts, 1);
  return static_cast<double>(tiling.panels() *
                             divide_up(tiling.tiles_u * tiling.panel_tiles * tiling.panel_batches, usable) *
                             (divide_up(tiling.slabs, tiling.parts) + (tiling.parts > 1 ? 5 : 2)));
}

class EmulatedKind final : public Kind {
 public:
  constexpr EmulatedKind()
      : Kind({.name = "Emulated",
              .revision = 1,
              .method = Method::built_in,
              .parameters = table.parameters(),
              .emulates = true}) {}

  std::optional<ComputeType> arithmetic(const Signature& /*signature*/) const override {
    return ComputeType::f32;
  }

  // Each way round and in each form, the two best numbers of parts.
  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    std::vector<Offer> offers;
    if (!can_offer(tunable_image_emulated_sm_90a, resources) || !suits(signature, resources) ||
        std::min({signature.m, signature.n, signature.k}) < least_emulated_size)
      return offers;
    for (const bool uses_scratch : {true, false}) {
      for (const std::int64_t input : {1, 0}) {
        const std::int64_t panel =
            uses_scratch ? panel_for(Tiling(signature, {input, 0, 1}), resources.staging) : 0;
        const Tiling whole(signature, {input, panel, 1});
        if (!whole.fits_the_kernel() || (uses_scratch && panel == 0)) continue;
        std::vector<std::pair<double, std::int64_t>> found;
        for (const std::int64_t parts : {1, 2, 3, 4, 6, 8}) {
          if (parts <= whole.slabs)
            found.emplace_back(rough_us(Tiling(signature, {input, panel, parts}), resources.multiprocessors),
                               parts);
        }
        std::ranges::sort(found);
        found.resize(found.size() > 1 && found[0].second + found[1].second > 3 ? 2 : 1);
        for (const auto& [time_us, parts] : found)
          offers.push_back({table.plan(*this, {input, panel, parts}), time_us / 2});
      }
    }
    return offers;
  }

  Preparation prepare(const PreparationRequest& request) const override {
    if (!suits(request.signature, request.rules.resources())) return {};
    const Tiling tiling(request.signature, table.config(request.plan.values));
    if (!tiling.fits_the_kernel()) return {};
    return {std::make_shared<EmulatedProduct>(request, tiling), {}};
  }
};

}  // namespace

const Kind& emulated_plans() {
  static constexpr EmulatedKind kind;
  return kind;
}

}  // namespace tunable
