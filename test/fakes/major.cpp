#include "test/fakes/gemm.hpp"

const int tunable::fake::library_major = LIBRARY_MAJOR;
