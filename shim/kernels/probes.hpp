#pragma once

#include "shim/kernels/checks.hpp"
#include "shim/kernels/patterns.hpp"
#include "shim/kernels/reference.hpp"

namespace tunable::kernels {

// Keeps the stream busy while the host queues a batch behind it. It ends by itself, so it can't deadlock.
struct Delay {
  std::int64_t nanoseconds;
};

TUNABLE_ANYWHERE void run([[maybe_unused]] const Delay& delay, [[maybe_unused]] Thread thread) {
#ifdef __CUDA_ARCH__
  // Counted in cycles, as if at 2 GHz: the global timer can be as coarse as a microsecond.
  const long long end = clock64() + 2 * delay.nanoseconds;
  while (thread.index() == 0 && clock64() < end) {
  }
#endif
}

// A small elementwise kernel, such as a model runs between two products.
struct Spacer {
  static constexpr unsigned blocks = 8, bytes = blocks * block_size * sizeof(std::uint64_t);

  std::uint64_t address;
};

TUNABLE_ANYWHERE void run(const Spacer& spacer, Thread thread) {
  const std::uint64_t own = spacer.address + thread.index() * sizeof(std::uint64_t);
  write(own, ~read<std::uint64_t>(own));
}

// ROW(name, Arguments): the kernels that only trials use.
#define TUNABLE_PROBE_KERNELS(ROW) \
  ROW(fill, Fill)                  \
  ROW(sprinkle, Sprinkle)          \
  ROW(check, Check)                \
  ROW(reference, Reference)        \
  ROW(accuracy, Accuracy)          \
  ROW(errors, Errors)              \
  ROW(compare, Compare)            \
  ROW(uniformity, Uniformity)      \
  ROW(scan, Scan)                  \
  ROW(delay, Delay)                \
  ROW(spacer, Spacer)

}  // namespace tunable::kernels
