// Launches of the kernels that only trials use. Each throws CudaError if they can't be loaded.
#pragma once

#include <algorithm>

#include "shim/base/sizes.hpp"
#include "shim/device/gpu.hpp"
#include "shim/device/resources.hpp"
#include "shim/kernels/probes.hpp"

namespace tunable {

#define ROW(name, Arguments)                                                                   \
  inline CUresult launch_probe(Gpu& gpu, const kernels::Arguments& arguments, unsigned blocks, \
                               CUstream stream) {                                              \
    return gpu.kernel(tunable_image_probes, "tunable_" #name, {kernels::block_size})           \
        .launch(&arguments, blocks, stream);                                                   \
  }
TUNABLE_PROBE_KERNELS(ROW)
#undef ROW

// Launches spacers, on memory of their own.
class Spacers {
 public:
  Spacers(Gpu& gpu, CUstream stream)
      : driver_(gpu.driver()),
        stream_(stream),
        kernel_(gpu.kernel(tunable_image_probes, "tunable_spacer", {kernels::block_size})),
        memory_(driver_, gpu.trial_pool(), stream, kernels::Spacer::bytes) {}

  void launch() const {
    const kernels::Spacer spacer{memory_.address()};
    driver_.check(kernel_.launch(&spacer, kernels::Spacer::blocks, stream_), "launching a spacer");
  }

 private:
  const Driver& driver_;
  CUstream stream_;
  const Kernel kernel_;
  const DeviceMemory memory_;
};

// For the kernels whose threads stride over their items. These also throw if the launch fails.
template <typename Arguments>
void sweep_in_blocks(Gpu& gpu, const Arguments& arguments, std::int64_t wanted_blocks, CUstream stream) {
  const auto blocks = static_cast<unsigned>(std::clamp<std::int64_t>(wanted_blocks, 1, 1 << 16));
  gpu.driver().check(launch_probe(gpu, arguments, blocks, stream), "launching a kernel for a trial");
}

template <typename Arguments>
void sweep(Gpu& gpu, const Arguments& arguments, std::int64_t items, CUstream stream) {
  sweep_in_blocks(gpu, arguments, items / (4 * kernels::block_size), stream);
}

// For those that visit each element of a view: a thread for each hand.
template <typename Arguments>
void sweep(Gpu& gpu, const Arguments& arguments, const kernels::View& view, CUstream stream) {
  sweep_in_blocks(gpu, arguments, divide_up(view.hands(), kernels::block_size), stream);
}

}  // namespace tunable
