#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "shim/model/plan.hpp"
#include "shim/model/signature.hpp"

namespace tunable {

// The composite plans worth timing, without their algorithms, those that copy least first. Each
// stages at most `room` bytes. Empty for a signature that is aligned already.
std::vector<Plan> compositions(const Signature& signature, std::int64_t room);

// The restaging cut into the fewest panels that stage at most `room` bytes.
std::optional<Plan> in_panels(const Signature& signature, const Restaging& edges, std::int64_t room);

}  // namespace tunable
