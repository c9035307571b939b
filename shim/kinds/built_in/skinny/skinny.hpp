#pragma once

#include "shim/kinds/executable.hpp"

namespace tunable {

// The one that looks fastest of those that keep k whole, for a product of any size.
std::optional<Plan> unsplit_skinny_plan(const Signature& signature, const Resources& resources);

// If the GPU can run them. Throws as `Gpu::kernel` does.
void load_skinny_kernels(Gpu& gpu, const Resources& resources);

}  // namespace tunable
