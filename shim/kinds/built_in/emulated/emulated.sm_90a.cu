// The first two warpgroups each split 64 rows of X in their registers, and multiply them. One does the first
// while the other does the second. The third warpgroup brings Y's pieces into shared memory.
//
// Of the nine products of pieces, the three that are left out come to at most 2^-24 of |x y|. Tensor cores
// truncate when they add, so they get one slab at a time, smallest products first, and the slabs are added
// with rounding.
#include "shim/kernels/cluster_reduce.cuh"
#include "shim/kernels/mainloop_sm90.cuh"
#include "shim/kinds/built_in/emulated/results.cuh"

namespace tunable::kernels {

constexpr std::uint32_t consumers = Emulated::consumers, strip_rows = 16, sum_count = Emulated::side / 2;
// Left to themselves the warpgroups multiply at the same time, and then the tensor cores wait for both. So
// they take turns, at this barrier and the next.
constexpr int first_turn = 2;

// A block's share of the tiles and of k.
struct Share : Scheduler {
  TUNABLE_DEVICE explicit Share(const Emulated& call)
      : Scheduler(call.parts),
        first_slab(start_of_k(call.slabs.divisor)),
        end_slab(end_of_k(call.slabs.divisor)) {}

  // Starts on the slab after this one, which may be another tile's. `row` is the strip's, within a tile.
  TUNABLE_DEVICE void load_next(const Emulated& call, auto& strip, std::uint32_t row, std::uint32_t number,
                                std::uint32_t slab) const {
    if (++slab == end_slab) {
      slab = first_slab;
      if (number + tile_step < call.order.count) strip.move_to(call.order.tile(number + tile_step), row);
    }
    strip.load(slab);
  }

  const std::uint32_t first_slab, end_slab;
};

template <bool IsComplex>
TUNABLE_DEVICE void split_y(const Emulated& call, const Share& share, Pipeline pipeline) {
  const std::uint32_t row = (warp_number() - consumers) * 2 * strip_rows;
  Strip<IsComplex, true> strips[] = {Strip<IsComplex, true>(call), Strip<IsComplex, true>(call)};
  UNROLLED(i, 2) {
    strips[i].move_to(call.order.tile(share.first_tile), row + i * strip_rows);
    strips[i].load(share.first_slab);
  }
  share.for_each_tile(call.order.count, [&](std::uint32_t number) TUNABLE_INLINE {
#pragma unroll 1
    for (std::uint32_t slab = share.first_slab; slab < share.end_slab; ++slab) {
      pipeline.produce([&](std::uint32_t stage) TUNABLE_INLINE {
        UNROLLED(i, 2) strips[i].store(stage, row + i * strip_rows);
        fence_proxy_async();
      });
      UNROLLED(i, 2) share.load_next(call, strips[i], row + i * strip_rows, number, slab);
    }
  });
}

TUNABLE_DEVICE void load_split_y(const Emulated& call, const Share& share, Pipeline pipeline) {
  share.for_each_tile(call.order.count, [&](std::uint32_t number) {
    const TileIndex tile = call.order.tile(number);
    const std::uint32_t strip = (call.product.y.batch != 0 ? tile.batch : 0) * call.tiles_v.divisor + tile.v;
    const auto load = [&](std::uint32_t stage, std::uint32_t slab, Mbarrier full) {
      const std::uint64_t index = strip * call.slabs.divisor + slab;
      tma_load(stage, call.split_y + index * Emulated::slab_bytes, Emulated::slab_bytes, full);
    };
    pipeline.produce_by_tma(share.first_slab, share.end_slab, load);
  });
}

template <typename Element>
TUNABLE_DEVICE void multiply(const Emulated& call, const Share& share, Pipeline pipeline,
                             const ClusterReduction<sum_count>& reduction) {
  using X = Strip<Results<Element>::is_complex, false>;
  const std::uint32_t warp = warp_number(), row = warp * strip_rows, group = warp / 4;
  if (group == 1) named_barrier_arrive(first_turn, 32 * consumers);
  X strip(call);
  strip.move_to(call.order.tile(share.first_tile), row);
  strip.load(share.first_slab);
  share.for_each_tile(call.order.count, [&](std::uint32_t number) TUNABLE_INLINE {
    typename X::Pieces x;
    std::uint64_t y;
    bool is_last;
    const auto prepare = [&](std::uint32_t stage, std::uint32_t slab) TUNABLE_INLINE {
      strip.split(x);
      share.load_next(call, strip, row, number, slab);
      y = wgmma_descriptor<64>(stage);
      is_last = slab + 1 >= share.end_slab && number + share.tile_step >= call.order.count;
    };
    const auto issue = [&](float(&into)[sum_count], bool /*adds*/) TUNABLE_INLINE {
      named_barrier_sync(first_turn + group, 32 * consumers);
      wgmma_fence();
      UNROLLED(round, Emulated::pieces) {
        const int order = Emulated::pieces - 1 - round;
        UNROLLED(piece, order + 1) {
          const uint4 top = x[piece][0], bottom = x[piece][1];
          const uint4 first{top.x, bottom.x, top.y, bottom.y}, second{top.z, bottom.z, top.w, bottom.w};
          const std::uint64_t partner = y + (order - piece) * Emulated::piece_bytes / 16;
          wgmma<Inputs::bf16, Emulated::side, false>(into, first, partner, round + piece > 0);
          wgmma<Inputs::bf16, Emulated::side, false>(into, second, partner + 2, true);
        }
      }
      wgmma_commit();
      // The second warpgroup has nobody to wake after its last slab.
      if (group == 0 || !is_last) named_barrier_arrive(first_turn + 1 - group, 32 * consumers);
    };
    float sums[sum_count] = {};
    mainloop_sm90<Accumulation::promoted>(sums, pipeline, share.first_slab, share.end_slab, 1, prepare, issue,
                                          ReleaseByWarp{});
    std::uint32_t own_row = row;
    if (call.parts.divisor > 1) {
      // A block that shares k has one tile, so its stages are free to become the inbox.
      cluster_sync();
      reduction.send(warp, sums);
      if (warp >= reduction.slots()) return;
      reduction.wait();
      own_row = reduction.add(warp, sums) * strip_rows;
    }
    const TileIndex tile = call.order.tile(number).in_elements(Emulated::side, Emulated::side);
    Results<Element>(call.product, {tile.u + own_row, tile.v}, tile.batch).write(sums);
  });
}

template <typename Element>
TUNABLE_DEVICE void run(const Emulated& call) {
  extern __shared__ __align__(1024) char shared[];
  __shared__ std::uint64_t barriers[2 * Emulated::stages + 1];
  const std::uint32_t warp = warp_number(), memory = shared_address(shared);
  const Share share(call);
  const Pipeline pipeline(barriers, Emulated::stages, memory, Emulated::slab_bytes);
  const ClusterReduction<sum_count> reduction(share, barriers[2 * Emulated::stages], memory, consumers);
  if (warp == 0) {
    pipeline.init(call.split_y != 0 ? 1 : Emulated::splitting_threads, consumers);
    if (elect_one()) reduction.init();
    fence_mbarrier_init();
  }
  __syncthreads();
  grid_dependency_sync();
  if (warp >= consumers) {
    setmaxnreg_decrease<88>();
    if (call.split_y == 0) {
      split_y<Results<Element>::is_complex>(call, share, pipeline);
    } else if (warp == consumers && elect_one()) {
      load_split_y(call, share, pipeline);
    }
    __syncwarp();
    if (call.parts.divisor > 1) cluster_sync();
  } else {
    setmaxnreg_increase<208>();
    multiply<Element>(call, share, pipeline, reduction);
  }
}

// A block makes one slab at a time.
template <bool IsComplex>
TUNABLE_DEVICE void split_beforehand(const Emulated& call) {
  __shared__ __align__(1024) uint4 slab[Emulated::slab_bytes / sizeof(uint4)];
  const std::uint32_t row = warp_number() * strip_rows;
  grid_dependency_sync();
  for (std::uint32_t number = blockIdx.x; number < call.split_slabs; number += gridDim.x) {
    std::uint32_t batch = number;
    const std::uint32_t along_k = call.slabs.take_from(batch), tile = call.tiles_v.take_from(batch);
    Strip<IsComplex, true> strip(call);
    strip.move_to({0, tile, batch}, row);
    strip.load(along_k);
    strip.store(shared_address(slab), row);
    __syncthreads();
    const std::uint64_t to = call.split_y + std::uint64_t{number} * Emulated::slab_bytes;
#pragma unroll
    for (std::uint32_t i = 0; i < sizeof slab / sizeof(uint4); i += block_size)
      store_global(to + (i + threadIdx.x) * sizeof(uint4), slab[i + threadIdx.x]);
    __syncthreads();
  }
}

#define ROW(type, Element)                                                                \
  TUNABLE_KERNEL(emulated_##type, Emulated, Emulated::threads, 1) { run<Element>(call); } \
  TUNABLE_KERNEL(emulated_split_##type, Emulated, block_size) {                           \
    split_beforehand<Results<Element>::is_complex>(call);                                 \
  }
TUNABLE_EMULATED_KERNELS(ROW)

}  // namespace tunable::kernels
