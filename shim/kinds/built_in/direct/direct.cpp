// Built-in kernels for thin products, which fill too little of the library's tiles: batches of tiny matrices,
// tall products with a tiny m and k, long dot products, small Gram matrices, and products with a few rows or
// columns.
#include <algorithm>
#include <bit>

#include "shim/kinds/built_in/direct/launch.hpp"
#include "shim/plan/parameter_table.hpp"

namespace tunable {
namespace {

constexpr std::string_view tile_names[] = {"1x1", "1x4", "4x4"};
constexpr std::int64_t tile_rows[] = {1, 1, 4}, tile_columns[] = {1, 4, 4};
constexpr std::int64_t most_lanes = kernels::block_size, most_parts = DirectLaunch::most_parts,
                       most_items = DirectLaunch::most_items;
constexpr std::int64_t busy_threads = 1024;  // Enough to keep the memory busy, for each SM.

struct Config {
  std::int64_t tile;   // The outputs of one thread.
  std::int64_t lanes;  // The threads that share a sum.
  std::int64_t parts;  // Of k, which a second launch adds.
};
constexpr auto table = table_of<Config>({{&Config::tile, {.name = "outputs", .words = tile_names}},
                                         {&Config::lanes, {"lanes", 1, most_lanes}},
                                         {&Config::parts, {"parts", 1, most_parts}}});

// How a plan divides a signature's work.
struct Division {
  Division(const Signature& signature, const Config& config)
      : u(storage(signature, Matrix::d).width),
        v(storage(signature, Matrix::d).lines),
        tiles_u(divide_up(u, tile_rows[config.tile])),
        tiles_v(divide_up(v, tile_columns[config.tile])),
        tiles(tiles_u * tiles_v * signature.batch),
        lanes(config.lanes),
        part_k(round_up(divide_up(signature.k, config.parts), lanes)),
        parts(divide_up(signature.k, part_k)),
        outputs(u * v * signature.batch) {}

  bool fits_the_kernel() const { return outputs <= most_items / parts && part_k <= most_items; }

  std::int64_t u, v, tiles_u, tiles_v, tiles, lanes, part_k, parts, outputs;
};

class DirectProduct final : public Executable {
 public:
  DirectProduct(const PreparationRequest& request, const Division& division)
      : Executable(request.signature),
        multiply_(DirectLaunch::multiplying(
            request, {tile_names[table.config(request.plan.values).tile], division.tiles_u, division.tiles_v,
                      division.lanes, division.part_k, division.parts})) {
    needs_.has_huge_product = false;  // The kernels' offsets have 64 bits.
    needs_.staging = partial_bytes(request.signature, division.parts);
    needs_.divides_k = division.lanes > 1 || division.parts > 1;
    needs_.blocks = multiply_.blocks();
    if (division.parts == 1) return;
    add_parts_.emplace(DirectLaunch::adding(request, division.parts));
    needs_.launches = 2;
    needs_.blocks = std::max(multiply_.blocks(), add_parts_->blocks());
  }

  // Only the last launch writes to D, so a refusal leaves it as it was.
  Launch run(cublasLtHandle_t /*handle*/, const Arguments& arguments,
             const DescriptorSet* /*callers*/) const override {
    const Launch first = multiply_.run(arguments);
    return first.result == Launch::queued && add_parts_ ? add_parts_->run(arguments) : first;
  }

 private:
  const DirectLaunch multiply_;
  std::optional<DirectLaunch> add_parts_;
};

// Tensor cores serve a 16-bit product well unless two of its sizes are small.
bool is_thin(const Signature& signature) {
  const auto [narrow, wide] = std::minmax(signature.m, signature.n);
  if (narrow <= 32 && signature.k <= 32) return true;
  return bytes_of(signature.a.type) == 2 ? wide <= 16 : narrow <= 16;
}

class DirectKind final : public Kind {
 public:
  constexpr DirectKind() : Kind({"Direct", 2, Method::built_in, table.parameters(), true}) {}

  std::string_view defect_of(const Plan::Values& values) const override {
    return std::has_single_bit(static_cast<std::uint64_t>(table.config(values).lanes))
               ? ""
               : "lanes must be a power of two";
  }

  std::optional<ComputeType> arithmetic(const Signature& signature) const override {
    return plain_arithmetic(signature);
  }

  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    if (!suits_direct_kernels(signature) || !is_thin(signature)) return {};
    std::vector<Offer> offers;
    for (const std::int64_t tile : {2, 1, 0}) {
      for (const std::int64_t lanes : {1, 4, 32, 256}) {
        const Division whole(signature, {tile, lanes, 1});
        // A whole block is for a sum that would otherwise need a second launch.
        if (lanes > 32 && whole.tiles * 32 >= busy_threads * resources.multiprocessors) continue;
        if (2 * whole.u <= tile_rows[tile] || 2 * whole.v <= tile_columns[tile] ||
            signature.k < 2 * (lanes - 1))
          continue;
        const std::int64_t wanted = divide_up(busy_threads * resources.multiprocessors, whole.tiles * lanes);
        const std::int64_t parts =
            std::clamp<std::int64_t>(std::min(wanted, signature.k / (8 * lanes)), 1, most_parts);
        offer(signature, resources, {tile, lanes, parts}, offers);
        // Without parts it needs no scratch, but takes up to as many times as long.
        if (parts > 1 && (parts <= 16 || lanes == most_lanes))
          offer(signature, resources, {tile, lanes, 1}, offers);
      }
    }
    return offers;
  }

  std::vector<Offer> variations(const Signature& signature, const Plan& best,
                                std::int64_t /*callers_workspace*/) const override {
    const auto [tile, lanes, parts] = table.config(best.values);
    std::vector<Offer> offers;
    for (const Config& config : {Config{tile, lanes * 2, parts},
                                 {tile, lanes / 2, parts},
                                 {tile, lanes, parts / 2},
                                 {tile, lanes, parts > 1 ? parts * 2 : 0}}) {
      if (config.lanes >= 1 && config.lanes <= std::min(most_lanes, signature.k) && config.parts >= 1 &&
          config.parts <= most_parts)
        offers.push_back({table.plan(*this, config)});
    }
    return offers;
  }

  Preparation prepare(const PreparationRequest& request) const override {
    if (!suits_direct_kernels(request.signature)) return {};
    const Division division(request.signature, table.config(request.plan.values));
    if (!division.fits_the_kernel()) return {};
    return {std::make_shared<DirectProduct>(request, division), {}};
  }

 private:
  void offer(const Signature& signature, const Resources& resources, const Config& config,
             std::vector<Offer>& offers) const {
    const Division division(signature, config);
    if (!division.fits_the_kernel() || partial_bytes(signature, division.parts) > resources.staging) return;
    // An SM loads at most 32 elements a cycle, at under 2 GHz, and one thread waits about 30 ns for each
    // step.
    const auto steps = static_cast<double>(divide_up(division.part_k, division.lanes));
    const double loads = static_cast<double>(division.tiles) * static_cast<double>(signature.k) *
                         static_cast<double>(tile_rows[config.tile] + tile_columns[config.tile]);
    offers.push_back(
        {table.plan(*this, config), std::max(loads / (64000.0 * resources.multiprocessors), 0.03 * steps)});
  }
};

}  // namespace

const Kind& direct_plans() {
  static constexpr DirectKind kind;
  return kind;
}

}  // namespace tunable
