#pragma once

#include <vector>

#include "shim/tuning/field.hpp"

namespace tunable {

// Outside a graph, a run of short products takes as long as the host needs to queue them, however fast the
// GPU is. This compares a plan with Default by that measure.
class EagerComparison {
 public:
  // After the duel. Takes fresh samples, unless the GPU would keep the host waiting with either.
  EagerComparison(Field& field, Entrant& plan);

  bool plan_is_slower() const;

  // Whether the plan gains enough in eager calls, while a graph loses nothing.
  bool plan_wins() const;

  // For a plan that wins.
  double default_us() const;
  double plan_us() const;

 private:
  Field& field_;
  const Entrant& plan_;
  std::vector<double> own_, planned_;  // Microseconds a call, in pairs that were taken back to back.
};

}  // namespace tunable
