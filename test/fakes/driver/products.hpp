// Stand-ins for the kernels that need a GPU's own instructions. They compute the call that a launch
// describes, so they test all that leads up to it, and nothing of the kernel's source.
#pragma once

#include "shim/kinds/built_in/buffered/arguments.hpp"
#include "shim/kinds/built_in/direct/kernel.hpp"
#include "shim/kinds/built_in/emulated/arguments.hpp"
#include "shim/kinds/built_in/gathered/arguments.hpp"
#include "shim/kinds/built_in/gram/arguments.hpp"
#include "shim/kinds/built_in/in_order/arguments.hpp"
#include "shim/kinds/built_in/precise/arguments.hpp"
#include "shim/kinds/built_in/skinny/arguments.hpp"
#include "shim/kinds/built_in/streamed/arguments.hpp"
#include "shim/kinds/built_in/wide/arguments.hpp"

namespace tunable::kernels {

struct EmulatedSplit : Emulated {};

void run_reference(const Buffered& call, unsigned blocks);
void run_reference(const Skinny& call, unsigned blocks);
void run_reference(const Streamed& call, unsigned blocks);
void run_reference(const Wide& call, unsigned blocks);
void run_reference(const Gram& call, unsigned blocks);
void run_reference(const Gathered& call, unsigned blocks);
void run_reference(const InOrder& call, unsigned blocks);
void run_reference(const Precise& call, unsigned blocks);
void run_reference(const Emulated& call, unsigned blocks);
void run_reference(const EmulatedSplit& call, unsigned blocks);

// Direct's own source. It adds the lanes in the order that a GPU does.
template <typename Element, int TileU, int TileV>
void run_reference(const DirectKernel<Element, TileU, TileV>& kernel, unsigned /*blocks*/) {
  using Kernel = DirectKernel<Element, TileU, TileV>;
  const Direct& call = kernel.arguments;
  const std::uint32_t lanes = 1U << call.lane_bits;
  for (std::uint32_t number = 0; number < call.items; ++number) {
    const typename Kernel::Item item = Kernel::item_of(call, number);
    typename Kernel::Tile tiles[block_size];
    for (std::uint32_t lane = 0; lane < lanes; ++lane) tiles[lane] = Kernel::accumulate(call, item, lane);
    for (std::uint32_t first = 0; first < lanes; first += 32) {
      for (std::uint32_t apart = (lanes < 32 ? lanes : 32) / 2; apart > 0; apart /= 2) {
        for (std::uint32_t lane = first; lane < first + apart; ++lane) tiles[lane].add(tiles[lane + apart]);
      }
      if (first > 0) tiles[0].add(tiles[first]);
    }
    Kernel::store(call, item, tiles[0]);
  }
}

}  // namespace tunable::kernels
