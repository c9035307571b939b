#include "shim/kinds/rewrites/masked/kernel.hpp"

using namespace tunable::kernels;

TUNABLE_MASK_KERNELS(TUNABLE_DEFINE_KERNEL)
