// Stand-ins for the kernels that need a GPU's own instructions. They compute the call that a launch
// describes, so they test all that leads up to it, and nothing of the kernel's source.
#pragma once

#include "shim/kinds/buffered/arguments.hpp"
#include "shim/kinds/emulated/arguments.hpp"
#include "shim/kinds/skinny/arguments.hpp"
#include "shim/kinds/streamed/arguments.hpp"
#include "shim/kinds/wide/arguments.hpp"

namespace tunable::kernels {

struct EmulatedSplit : Emulated {};

void run_reference(const Buffered& call, unsigned blocks);
void run_reference(const Skinny& call, unsigned blocks);
void run_reference(const Streamed& call, unsigned blocks);
void run_reference(const Wide& call, unsigned blocks);
void run_reference(const Emulated& call, unsigned blocks);
void run_reference(const EmulatedSplit& call, unsigned blocks);

}  // namespace tunable::kernels
