#include "shim/tuning/rules.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <string>

#include "shim/base/format.hpp"
#include "shim/plan/block_shapes.hpp"
#include "shim/problem/floor.hpp"

namespace tunable {
namespace {

// Stored times are rounded; a winner that just made the margin must still make it when loaded.
constexpr double rounding_slack = 0.002;

// What one block of the kernel that adds up split-K's partial sums covers.
constexpr BlockShape reduction_tile{32, 16};
// Some kernels round their grid up to groups of tiles, of at most this many.
constexpr int widest_group = 8;

// A bit for each kind whose kernels the driver has refused.
std::atomic<std::uint32_t>& kinds_without_image(int capability) {
  static constinit std::array<std::atomic<std::uint32_t>, 256> by_capability{};
  static_assert(most_kinds <= 32);
  return by_capability[capability % by_capability.size()];
}

// Whether probes can tell if a library's kernel gives an invariant product's bits. They can't see an
// epilogue's last bit behind a 16-bit output, and need enough terms and outputs to show an order.
bool can_be_proven(const Signature& product) {
  constexpr std::int64_t enough = 64;
  return product.invariance == Invariance::plain && !has(product.epilogue, EpiloguePart::gelu) &&
         !is_fp8(product.a.type) && product.k >= enough && product.m * product.n * product.batch >= enough;
}

std::uint32_t restriction_of(const Settings& settings) {
  if (settings.deny.empty() && settings.solution_selection_method != 2 &&
      settings.streamk_dynamic_grid != 0 && settings.streamk_fixed_grid == 0 &&
      settings.streamk_max_cus == 0) {
    return 0;
  }
  const std::string text =
      format("{}|{}|{}|{}|{}", settings.deny.text(), settings.solution_selection_method,
             settings.streamk_dynamic_grid, settings.streamk_fixed_grid, settings.streamk_max_cus);
  return stored_digest(text);
}

}  // namespace

Rules::Rules(const Settings& settings, const Signature& signature, const Platform& platform)
    : settings_(settings),
      signature_(signature),
      has_sm_target_(signature.sm_target > 0 && signature.sm_target < platform.multiprocessors),
      has_fast_fp64_(has_fast_fp64(platform)),
      capability_(platform.capability),
      multiprocessors_(has_sm_target_ ? signature.sm_target : platform.multiprocessors),
      restriction_(restriction_of(settings)) {}

// cuBLASLt takes the SM count target as a hint to its heuristic. Only persistent kernels size their grids by
// it; the others launch a block for each tile.
bool Rules::keeps_to_sm_target(const Algorithm& algorithm, const Signature& product) const {
  if (!has_sm_target_ || (algorithm.id == Algorithm::persistent_family && !algorithm.divides_k()))
    return true;
  const BlockShape tile = tile_shape(algorithm.tile), cluster = cluster_shape(algorithm.cluster);
  if (tile.m == 0 || algorithm.splitk < 0) return false;
  const auto along = [](std::int64_t size, int tile_size, int cluster_size) {
    const std::int64_t tiles = round_up(divide_up(size, tile_size), std::max(cluster_size, 1));
    return static_cast<double>(tiles > 2 ? round_up(tiles, widest_group) : tiles);
  };
  const auto blocks = [&](std::int64_t m, std::int64_t n) {
    return along(m, tile.m, cluster.m) * along(n, tile.n, cluster.n);
  };
  // Some kernels compute the transposed product.
  double most =
      std::max(blocks(product.m, product.n), blocks(product.n, product.m)) * std::max(algorithm.splitk, 1);
  if (algorithm.divides_k()) {
    most = std::max(most, static_cast<double>(divide_up(product.m, reduction_tile.m) *
                                              divide_up(product.n, reduction_tile.n)));
  }
  return most * static_cast<double>(product.batch) <= multiprocessors_;
}

bool Rules::allows(const Algorithm& algorithm, const Signature& product) const {
  if (settings_.deny.denies(algorithm) || !keeps_to_sm_target(algorithm, product)) return false;
  if (is_invariant(product) && !can_be_proven(product)) return false;
  if (!algorithm.divides_k())
    return algorithm.reduction == 0 || algorithm.reduction == reduction_in_compute_type;
  // A bitwise signature admits the application's own split and no other; the tuner sees to that.
  if (wants_whole_sums(signature_) && !signature_.bitwise) return false;
  return algorithm.reduction == reduction_in_compute_type &&
         (signature_.reductions & reduction_in_compute_type) != 0;
}

bool Rules::allows_as_main(const Algorithm& algorithm, const Signature& product) const {
  if (fixes_splits() && (algorithm.splitk == 0 ? 1 : algorithm.splitk) != fixed_split(algorithm, product)) {
    return false;
  }
  return allows(algorithm, product);
}

bool Rules::allows_kind(const Kind& kind) const {
  if (signature_.pointer_array && !kind.traits.takes_pointer_arrays) return false;
  if (is_invariant(signature_) && kind.traits.method == Method::built_in && !kind.traits.adds_in_order)
    return false;
  if ((kind.traits.emulates && !signature_.emulate) || (kind.is_composite() && !settings_.restage))
    return false;
  if (kind.traits.method != Method::built_in && !kind.traits.feeds_built_in_kernels &&
      !kind.traits.mends_rejected_plans)
    return true;
  // Whoever dictates the bits, the implementation or the split counts is speaking of the library's kernels.
  return settings_.kernels && !signature_.bitwise && signature_.implementations == any_implementation &&
         !fixes_splits();
}

bool Rules::has_candidates(const Kind& kind) const {
  return allows_kind(kind) && kind.writes_as(signature_) &&
         (&kind == kinds()[algorithm_kind] || !kind.candidates(signature_, resources()).empty());
}

bool Rules::allows_needs(const Needs& needs) const {
  const bool may_divide_k = !wants_whole_sums(signature_) && !signature_.bitwise && !fixes_splits() &&
                            (signature_.reductions & reduction_in_compute_type) != 0;
  return needs.workspace <= settings_.max_workspace && (may_divide_k || !needs.divides_k);
}

std::int32_t Rules::fixed_split(const Algorithm& algorithm, const Signature& product) const {
  const BlockShape tile = tile_shape(algorithm.tile);
  if (tile.m == 0) return 1;
  const double blocks = static_cast<double>(divide_up(product.m, tile.m) * divide_up(product.n, tile.n)) *
                        static_cast<double>(product.batch);
  const std::int64_t grid =
      settings_.streamk_fixed_grid > 0 ? settings_.streamk_fixed_grid : multiprocessors_;
  const auto most = static_cast<double>(std::min<std::int64_t>(product.k, INT16_MAX));
  return static_cast<std::int32_t>(std::clamp(static_cast<double>(grid) / blocks, 1.0, most));
}

// XLA, which is known by its null C, captures each product into graphs of its own, one for each set of
// addresses, and keeps them. Each holds scratch, so many must fit.
std::int64_t Rules::most_scratch() const {
  return settings_.scratch_limit / (signature_.c.alignment == 0 ? 8 : 1);
}

bool Rules::overrules_default() const {
  return wants_divided_k() ||
         (settings_.streamk_max_cus > 0 && signature_.sm_target == settings_.streamk_max_cus);
}

void Rules::note_lack_of_image(const Kind& kind) const {
  kinds_without_image(capability_) |= 1U << id_of(kind);
}

Breadth Rules::breadth() const {
  Breadth breadth{
      settings_.search,
      settings_.restage,
      settings_.max_workspace,
      settings_.scratch_limit,
      Breadth::unhurried,
      std::max(Breadth::usual_gain_permille, static_cast<std::int32_t>(1000 * settings_.min_gain)),
      std::min(Breadth::usual_trial_memory, settings_.tuning_memory_limit)};
  for (const Kind* kind : kinds()) {
    if ((kinds_without_image(capability_) >> id_of(*kind) & 1) != 0) {
      if (kind->traits.revision == 0) breadth.restaging = false;
    } else if (kind->traits.revision > 0 && has_candidates(*kind)) {
      breadth.revisions[id_of(*kind)] = kind->traits.revision;
    }
  }
  breadth.checks = Breadth::on_one_stream;
  return breadth;
}

bool Rules::accepts(const Winner& winner) const {
  if (winner.restriction == restriction_) return true;
  if (winner.plan.is_default()) return !overrules_default();
  return !wants_divided_k() || winner.plan.divides_k();
}

bool Rules::gains_enough(const Winner& winner) const {
  return overrules_default() ||
         static_cast<double>(winner.gain_permille()) >= 1000 * (settings_.min_gain - rounding_slack);
}

bool Rules::could_improve(const Winner& winner) const {
  const Breadth today = breadth();
  const Breadth& then = winner.breadth;
  const std::int64_t budget = settings_.shape_budget_ms == 0 ? Breadth::unhurried : settings_.shape_budget_ms;
  const bool has_new_kind = !std::ranges::equal(then.revisions, today.revisions, std::greater_equal());
  const bool lacks_checks = !winner.plan.is_default() && then.checks < today.checks;
  return winner.varying || lacks_checks || has_new_kind || then.search < today.search ||
         (today.restaging && !then.restaging) || then.max_workspace < today.max_workspace ||
         then.scratch_limit < today.scratch_limit || then.min_gain_permille > today.min_gain_permille ||
         then.trial_memory < today.trial_memory || then.budget_ms < budget ||
         (winner.restriction != 0 && winner.restriction != restriction_);
}

}  // namespace tunable
