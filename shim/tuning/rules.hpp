#pragma once

#include <cstdint>

#include "shim/model/platform.hpp"
#include "shim/model/settings.hpp"
#include "shim/model/winner.hpp"

namespace tunable {

// What the settings and the application allow for one signature. The same rules bind the candidates of
// a search and the winners of a file.
class Rules {
 public:
  Rules(const Settings& settings, const Signature& signature, const Platform& platform);

  // For any product that a plan runs, the edges of a composite plan included.
  bool allows(const Algorithm& algorithm) const;

  // Also applies the settings that dictate split counts, which concern the main product only.
  bool allows_as_main(const Algorithm& algorithm, const Signature& product) const;

  bool allows(const Plan& plan, const Needs& needs) const;

  bool may_restage() const { return settings_.restage; }

  // Whether the settings dictate split counts, and the count that they give an algorithm.
  bool fixes_splits() const {
    return settings_.streamk_fixed_grid > 0 || settings_.streamk_dynamic_grid == 0;
  }
  std::int32_t fixed_split(const Algorithm& algorithm, const Signature& product) const;

  // Only plans that divide K are wanted, where there are any.
  bool wants_divided_k() const { return settings_.solution_selection_method == 2; }

  // The settings ask for something that Default doesn't do, so a plan replaces it even if slower.
  bool overrules_default() const;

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
  int multiprocessors_;
  std::uint32_t restriction_;
};

}  // namespace tunable
