// What stands in for Default where results must be invariant.
#pragma once

#include "shim/kinds/executable.hpp"

namespace tunable {

// A built-in kernel that adds in order, and needs no scratch and no trial. Null if none takes the signature.
// The first call in a context loads every such kernel, so that later ones never wait for the GPU.
std::shared_ptr<const Executable> prepare_in_order(const Site& site, const Signature& signature,
                                                   const Rules& rules);

}  // namespace tunable
