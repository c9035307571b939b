// For the other GPUs, and for a Hopper whose own image is left out.
#include "shim/kinds/built_in/streamed/kernel.cuh"
