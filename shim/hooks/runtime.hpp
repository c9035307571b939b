#pragma once

#include "shim/dispatch/statistics.hpp"
#include "shim/model/options.hpp"
#include "shim/store/archive.hpp"

// The one object behind the hooks and the C API. The first of these calls makes it; it is never
// destroyed, since applications run GEMMs from their exit handlers.
namespace tunable::runtime {

// Whether it exists yet. Makes nothing.
bool has_started();

Options& options();
Archive& archive();

// Call after changing the options or reading a file: the next call of each signature decides afresh.
void reconsider();

Statistics statistics();

// Whether the loader routes cuBLAS calls through this copy of the library.
bool is_interposed();

}  // namespace tunable::runtime
