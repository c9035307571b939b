#pragma once

#include <cstdint>
#include <optional>

#include "shim/options/settings.hpp"
#include "shim/plan/winner.hpp"
#include "shim/problem/platform.hpp"

namespace tunable {

// What the settings and the application allow for one signature. The same rules bind the candidates of
// a search and the winners of a file.
class Rules {
 public:
  Rules(const Settings& settings, const Signature& signature, const Platform& platform);

  // For any product that a plan runs, the edges of a composite plan included.
  bool allows(const Algorithm& algorithm, const Signature& product) const;

  // Whether the algorithm is known to launch no more blocks than the SM count target.
  bool keeps_to_sm_target(const Algorithm& algorithm, const Signature& product) const;

  // The most blocks that any launch of a plan may have, if there is a target.
  std::optional<int> most_blocks() const {
    return has_sm_target_ ? std::optional(multiprocessors_) : std::nullopt;
  }

  // Also applies the settings that dictate split counts, which concern the main product only.
  bool allows_as_main(const Algorithm& algorithm, const Signature& product) const;

  bool allows_kind(const Kind& kind) const;
  bool has_candidates(const Kind& kind) const;  // That are allowed.
  bool allows_plan(const Plan& plan) const {
    return allows_kind(plan.kind()) && !settings_.deny.denies_plan(plan);
  }
  bool allows_needs(const Needs& needs) const;

  // For a plan that hasn't been verified for this very signature, and so for one that is to be tried: a fault
  // in a trial would end the application too.
  static bool allows_unverified(const Needs& needs) { return !needs.has_huge_product; }

  // The most scratch that a new plan may need, and the most of it for staging: a plan that took all would
  // leave none for a second stream or a graph.
  std::int64_t most_scratch() const;
  std::int64_t most_staging() const { return most_scratch() / 2; }

  Resources resources() const { return {capability_, multiprocessors_, most_staging(), has_fast_fp64_}; }

  // Whether the settings dictate split counts, and the count that they give an algorithm.
  bool fixes_splits() const {
    return settings_.streamk_fixed_grid > 0 || settings_.streamk_dynamic_grid == 0;
  }
  std::int32_t fixed_split(const Algorithm& algorithm, const Signature& product) const;

  // Only plans that divide K are wanted, where there are any.
  bool wants_divided_k() const { return settings_.solution_selection_method == 2; }

  // The settings ask for something that Default doesn't do, so a plan replaces it even if slower.
  bool overrules_default() const;

  // No search on this sort of GPU claims the kind from then on, so a host that can load it still tries it.
  void note_lack_of_image(const Kind& kind) const;
  Breadth breadth() const;
  std::uint32_t restriction() const { return restriction_; }

  // Whether the choice that a stored row made is one that today's settings could have made.
  bool accepts(const Winner& winner) const;

  // Whether a stored row gains enough to replace Default today.
  bool gains_enough(const Winner& winner) const;

  // Whether today's settings allow a wider search than the one behind a stored row.
  bool could_improve(const Winner& winner) const;

 private:
  const Settings& settings_;
  const Signature& signature_;
  bool has_sm_target_, has_fast_fp64_;
  int capability_, multiprocessors_;
  std::uint32_t restriction_;
};

}  // namespace tunable
