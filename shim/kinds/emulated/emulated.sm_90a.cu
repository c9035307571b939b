// The first two warpgroups each split 64 rows of X in their registers, and multiply them. One does the first
// while the other does the second. The third warpgroup brings Y's pieces into shared memory.
//
// Of the nine products of pieces, the three that are left out come to at most 2^-24 of |x y|. Tensor cores
// truncate when they add, so they get one slab at a time, smallest products first, and the slabs are added
// with rounding.
#include "shim/kernels/wgmma.cuh"
#include "shim/kinds/emulated/results.cuh"

using namespace tunable;
using namespace tunable::kernels;

namespace {

constexpr std::uint32_t multipliers = 8, strip_rows = 16;
// Left to themselves the warpgroups multiply at the same time, and then the tensor cores wait for both. So
// they take turns, at this barrier and the next.
constexpr int first_turn = 2;
constexpr int sum_count = Emulated::side / 2;

// A block's share of the tiles and of k.
struct Share {
  __device__ __forceinline__ explicit Share(const Emulated& call) : first_tile(blockIdx.x) {
    part = call.parts.take_from(first_tile);
    tile_step = call.parts.quotient(gridDim.x);
    first_slab = call.parts.quotient(call.slabs.divisor * part);
    end_slab = call.parts.quotient(call.slabs.divisor * (part + 1));
  }

  // Calls `work(tile number, slab)` for each.
  template <typename Work>
  __device__ __forceinline__ void for_each_slab(const Emulated& call, Work work) const {
#pragma unroll 1
    for (std::uint32_t number = first_tile; number < call.order.count; number += tile_step) {
#pragma unroll 1
      for (std::uint32_t slab = first_slab; slab < end_slab; ++slab) work(number, slab);
    }
  }

  // `row` is the strip's, within a tile.
  template <bool IsComplex, bool IsY>
  __device__ __forceinline__ void move_to_tile(const Emulated& call, Strip<IsComplex, IsY>& strip,
                                               std::uint32_t row, std::uint32_t number) const {
    const TileOrder::Tile tile = call.order.tile(number);
    strip.move_to((IsY ? tile.v : tile.u) * Emulated::side + row, tile.batch);
  }

  // Starts on the slab after this one, which may be another tile's.
  template <bool IsComplex, bool IsY>
  __device__ __forceinline__ void load_next(const Emulated& call, Strip<IsComplex, IsY>& strip,
                                            std::uint32_t row, std::uint32_t number,
                                            std::uint32_t slab) const {
    if (++slab == end_slab) {
      slab = first_slab;
      if (number + tile_step < call.order.count) move_to_tile(call, strip, row, number + tile_step);
    }
    strip.load(slab);
  }

  std::uint32_t first_tile, tile_step, part, first_slab, end_slab;
};

template <bool IsComplex>
__device__ __forceinline__ void split_y(const Emulated& call, const Share& share, Ring ring,
                                        std::uint32_t memory) {
  const std::uint32_t row = (warp_number() - multipliers) * 2 * strip_rows;
  Strip<IsComplex, true> strips[] = {Strip<IsComplex, true>(call), Strip<IsComplex, true>(call)};
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    share.move_to_tile(call, strips[i], row + i * strip_rows, share.first_tile);
    strips[i].load(share.first_slab);
  }
  share.for_each_slab(call, [&](std::uint32_t number, std::uint32_t slab) {
    ring.wait_until_empty();
#pragma unroll
    for (int i = 0; i < 2; ++i)
      strips[i].store(memory + ring.stage() * Emulated::slab_bytes, row + i * strip_rows);
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    ring.full().arrive();
    ring.advance();
#pragma unroll
    for (int i = 0; i < 2; ++i) share.load_next(call, strips[i], row + i * strip_rows, number, slab);
  });
}

__device__ __forceinline__ void fetch_y(const Emulated& call, const Share& share, Ring ring,
                                        std::uint32_t memory) {
  share.for_each_slab(call, [&](std::uint32_t number, std::uint32_t slab) {
    const TileOrder::Tile tile = call.order.tile(number);
    const std::uint32_t strip = (call.product.y.batch != 0 ? tile.batch : 0) * call.tiles_v.divisor + tile.v;
    ring.wait_until_empty();
    ring.full().arrive_expecting(Emulated::slab_bytes);
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
            memory + ring.stage() * Emulated::slab_bytes),
        "l"(call.split_y + std::uint64_t{strip * call.slabs.divisor + slab} * Emulated::slab_bytes),
        "n"(Emulated::slab_bytes), "r"(ring.full().address)
        : "memory");
    ring.advance();
  });
}

// Each warp's rows have an owner in the cluster, which adds the parts in order. Returns whether that is this
// block. A block that shares k has one tile, so the ring is free.
__device__ __forceinline__ bool add_parts(float (&sums)[sum_count], const Emulated& call, const Share& share,
                                          std::uint32_t memory) {
  const std::uint32_t own = memory + threadIdx.x * sizeof(float4), apart = 32 * multipliers * sizeof(float4);
  meet(1, 32 * multipliers);
#pragma unroll
  for (int i = 0; i < sum_count; i += 4)
    in_shared_memory<float4>(own + i / 4 * apart) = {sums[i], sums[i + 1], sums[i + 2], sums[i + 3]};
  meet_cluster();
  std::uint32_t warp = warp_number();
  const bool is_owner = call.parts.take_from(warp) == share.part;
#pragma unroll
  for (float& sum : sums) sum = 0;
#pragma unroll 1
  for (std::uint32_t part = 0; is_owner && part < call.parts.divisor; ++part) {
#pragma unroll
    for (int i = 0; i < sum_count; i += 4) {
      float4 other;
      asm volatile("ld.shared::cluster.v4.f32 {%0, %1, %2, %3}, [%4];"
                   : "=f"(other.x), "=f"(other.y), "=f"(other.z), "=f"(other.w)
                   : "r"(in_block(part, own) + i / 4 * apart));
      sums[i] += other.x, sums[i + 1] += other.y, sums[i + 2] += other.z, sums[i + 3] += other.w;
    }
  }
  meet_cluster();
  return is_owner;
}

template <typename Element>
__device__ __forceinline__ void multiply(const Emulated& call, const Share& share, Ring ring,
                                         std::uint32_t memory) {
  using X = Strip<Results<Element>::is_complex, false>;
  const std::uint32_t row = warp_number() * strip_rows, group = row / (4 * strip_rows);
  if (group == 1) let_pass(first_turn, 32 * multipliers);
  X strip(call);
  share.move_to_tile(call, strip, row, share.first_tile);
  strip.load(share.first_slab);
#pragma unroll 1
  for (std::uint32_t number = share.first_tile; number < call.order.count; number += share.tile_step) {
    float sums[sum_count] = {};
#pragma unroll 1
    for (std::uint32_t slab = share.first_slab; slab < share.end_slab; ++slab, ring.advance()) {
      typename X::Pieces x;
      strip.split(x);
      share.load_next(call, strip, row, number, slab);
      const std::uint64_t y = layout_at<64>(memory + ring.stage() * Emulated::slab_bytes);
      float slab_sums[sum_count];
      ring.wait_until_full();
      meet(first_turn + group, 32 * multipliers);
      begin_products();
#pragma unroll
      for (int order = Emulated::pieces - 1; order >= 0; --order) {
#pragma unroll
        for (int piece = 0; piece <= order; ++piece) {
          const uint4 top = x[piece][0], bottom = x[piece][1];
          const std::uint64_t partner = y + (order - piece) * Emulated::piece_bytes / 16;
          start_product<Inputs::bf16, Emulated::side, false>(slab_sums, {top.x, bottom.x, top.y, bottom.y},
                                                             partner,
                                                             order < Emulated::pieces - 1 || piece > 0);
          start_product<Inputs::bf16, Emulated::side, false>(slab_sums, {top.z, bottom.z, top.w, bottom.w},
                                                             partner + 2, true);
        }
      }
      commit_products();
      // The second warpgroup has nobody to wake after its last slab.
      if (group == 0 || slab + 1 < share.end_slab || number + share.tile_step < call.order.count)
        let_pass(first_turn + 1 - group, 32 * multipliers);
      await_products(slab_sums);
      if (threadIdx.x % 32 == 0) ring.empty().arrive();
#pragma unroll
      for (int i = 0; i < sum_count; ++i) sums[i] += slab_sums[i];
    }
    if (call.parts.divisor > 1 && !add_parts(sums, call, share, memory)) return;
    const TileOrder::Tile tile = call.order.tile(number);
    Results<Element>(call.product, {tile.u * Emulated::side + row, tile.v * Emulated::side}, tile.batch)
        .write(sums);
  }
}

template <typename Element>
__device__ __forceinline__ void run(const Emulated& call) {
  extern __shared__ __align__(1024) char shared[];
  __shared__ std::uint64_t barriers[2 * Emulated::stages];
  const std::uint32_t warp = warp_number(), memory = shared_address(shared);
  const Share share(call);
  const Ring ring(barriers, Emulated::stages);
  if (warp == 0) {
    ring.set_up(call.split_y != 0 ? 1 : Emulated::splitting_threads, multipliers);
    Barrier::publish();
  }
  __syncthreads();
  follow_previous_kernel();
  if (warp >= multipliers) {
    keep_only<88>();
    if (call.split_y == 0) {
      split_y<Results<Element>::is_complex>(call, share, ring, memory);
    } else if (warp == multipliers && is_elected()) {
      fetch_y(call, share, ring, memory);
    }
    __syncwarp();
    if (call.parts.divisor > 1) meet_cluster(), meet_cluster();
  } else {
    take_up_to<208>();
    multiply<Element>(call, share, ring, memory);
  }
}

// A block makes one slab at a time.
template <bool IsComplex>
__device__ __forceinline__ void split_beforehand(const Emulated& call) {
  __shared__ __align__(1024) uint4 slab[Emulated::slab_bytes / sizeof(uint4)];
  const std::uint32_t row = warp_number() * strip_rows;
  follow_previous_kernel();
  for (std::uint32_t number = blockIdx.x; number < call.split_slabs; number += gridDim.x) {
    std::uint32_t batch = number;
    const std::uint32_t along_k = call.slabs.take_from(batch), tile = call.tiles_v.take_from(batch);
    Strip<IsComplex, true> strip(call);
    strip.move_to(tile * Emulated::side + row, batch);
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

}  // namespace

#define ROW(type, Element)                                                   \
  extern "C" __global__ void __launch_bounds__(Emulated::threads, 1)         \
      tunable_emulated_##type(const __grid_constant__ Emulated call) {       \
    run<Element>(call);                                                      \
  }                                                                          \
  extern "C" __global__ void __launch_bounds__(block_size)                   \
      tunable_emulated_split_##type(const __grid_constant__ Emulated call) { \
    split_beforehand<Results<Element>::is_complex>(call);                    \
  }
TUNABLE_EMULATED_KERNELS(ROW)
