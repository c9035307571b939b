// These may start while the kernel before is running.
#include "shim/kinds/built_in/streamed/kernel.cuh"
