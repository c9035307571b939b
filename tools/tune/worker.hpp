// What runs in a worker process.
#pragma once

#include "shim/base/parsed.hpp"
#include "shim/options/settings.hpp"
#include "tools/process/forked_process.hpp"
#include "tools/tune/search_space.hpp"

namespace tunable::offline {

// The life of a worker process: tunes on one GPU whatever it is sent. Throws when the context has died.
// `library` is the path or soname of a cuBLASLt, or empty for the newest that the loader finds.
void work(int ordinal, const std::string& library, const Settings& settings, const SearchSpace& space,
          Channel& channel);

// A process that has started CUDA can no longer fork workers. Throws std::runtime_error if there are none.
int count_gpus_in_a_child();

// The version that a worker would get from `library`.
Parsed<std::int64_t> cublas_version_in_a_child(const std::string& library);

// Loads a cuBLASLt and the cuBLAS beside it, for OfflineGpu to take. Returns its version, or throws with the
// cause.
std::int64_t load_cublas(const std::string& library);

}  // namespace tunable::offline
