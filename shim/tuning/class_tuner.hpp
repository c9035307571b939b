// Finds the one plan for all the sizes of a class.
#pragma once

#include "shim/tuning/sliced_trials.hpp"
#include "shim/tuning/tuner.hpp"

namespace tunable {

// Whether any plan but Default may run the signature without having been compared with Default on it. Which
// kernel Default is changes with the size, and with it the bits, whether it uses TF32 where it may, and what
// becomes of NaN and Inf in complex numbers and activations.
bool can_borrow(const Signature& signature);

// Tunes the class's largest member, and holds the winner to Default at the smallest too. `member` is any of
// them. The class's row comes last. Before it comes the largest member's, if its winner doesn't suit the
// class. Throws TuningAbandoned.
std::vector<Winner> tune_class(const Signature& member, Sizes varying, const TrialsOpener& open,
                               const Settings& settings, TuningRequest request);

}  // namespace tunable
