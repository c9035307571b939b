#include "shim/kinds/rewrites/mended/kernel.hpp"

using namespace tunable::kernels;

TUNABLE_DEFINE_KERNEL(mend_c32, Mend<float>)
TUNABLE_DEFINE_KERNEL(mend_c64, Mend<double>)
