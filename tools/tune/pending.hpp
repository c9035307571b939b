// `tunable tune --pending`: the size classes that runs met and didn't measure.
#pragma once

#include "shim/store/user_cache.hpp"
#include "tools/tune/tune.hpp"

namespace tunable::offline {

// Measures those that are for this machine's GPUs, and puts their rows in the cache. Returns the exit status,
// or throws with the cause.
int tune_pending(const TuneArguments& arguments, const UserCache& cache);

}  // namespace tunable::offline
