// Which buffered plans are worth timing.
#pragma once

#include <vector>

#include "shim/kinds/built_in/buffered/layout.hpp"

namespace tunable {

inline int resident_blocks(const Resources& resources) {
  return resources.multiprocessors * static_cast<int>(kernels::Buffered::blocks_on_an_sm);
}

// The most promising first. None for a product that the library's kernels serve well.
std::vector<BufferedConfig> promising_configs(const Signature& signature, const Resources& resources);

}  // namespace tunable
