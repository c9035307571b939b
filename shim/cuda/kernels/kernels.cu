#include "shim/cuda/kernels/list.hpp"

using namespace tunable::kernels;

#define ROW(name, Arguments)                                        \
  extern "C" __global__ void __launch_bounds__(block_size)          \
      tunable_##name(const __grid_constant__ Arguments arguments) { \
    run(arguments, Thread{blockIdx.x, threadIdx.x, gridDim.x});     \
  }
TUNABLE_KERNELS(ROW)
