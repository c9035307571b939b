#pragma once

#include <cstdint>

// Each kernel is a struct of arguments with a `run(arguments, Thread)` that uses no shared memory and no
// barrier. So the same source also runs on a CPU, one thread after another, in the tests' fake driver.
#ifdef __CUDACC__
#define TUNABLE_ANYWHERE __host__ __device__ __forceinline__
#else
#define TUNABLE_ANYWHERE inline
#endif

namespace tunable::kernels {

constexpr unsigned block_size = 256;

// A thread's place in a one-dimensional grid of blocks of `block_size`.
struct Thread {
  std::uint32_t block;
  std::uint32_t thread;
  std::uint32_t blocks;

  TUNABLE_ANYWHERE std::int64_t index() const { return std::int64_t{block} * block_size + thread; }
  TUNABLE_ANYWHERE std::int64_t count() const { return std::int64_t{blocks} * block_size; }
};

}  // namespace tunable::kernels
