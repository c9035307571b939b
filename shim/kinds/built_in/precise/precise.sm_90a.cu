// The first two warpgroups widen the inputs in registers, and multiply them on the fp64 tensor cores. The
// third copies the inputs with `cp.async`, which unlike TMA takes any alignment.
#include "shim/kernels/mainloop_sm90.cuh"
#include "shim/kernels/output_tile.cuh"
#include "shim/kernels/ptx/warp.cuh"
#include "shim/kinds/built_in/precise/slabs.cuh"

namespace tunable::kernels {

constexpr std::uint32_t consumers = 8;
constexpr std::uint32_t lead =
    3;  // The slabs by which the first warpgroup runs ahead. Every tile has more stages.

// Sixteen rows of X times eight of Y.
template <typename Element, typename Sum>
TUNABLE_DEVICE void multiply(Sum* sums, Terms<Element> upper, Terms<Element> lower, Terms<Element> y) {
  if constexpr (std::is_floating_point_v<Element>) {
    mma_sync({sums[0], sums[1], sums[2], sums[3]}, {upper.first, lower.first, upper.fifth, lower.fifth},
             {y.first, y.fifth});
  } else {
    using Part = double Sum::*;
    const auto add = [&](Part to, Part of_x, Part of_y, double sign) TUNABLE_INLINE {
      mma_sync({sums[0].*to, sums[1].*to, sums[2].*to, sums[3].*to},
               {upper.first.*of_x, lower.first.*of_x, upper.fifth.*of_x, lower.fifth.*of_x},
               {sign * y.first.*of_y, sign * y.fifth.*of_y});
    };
    add(&Sum::real, &Sum::real, &Sum::real, 1);
    add(&Sum::imaginary, &Sum::real, &Sum::imaginary, 1);
    add(&Sum::real, &Sum::imaginary, &Sum::imaginary, -1);
    add(&Sum::imaginary, &Sum::imaginary, &Sum::real, 1);
  }
}

template <typename Element, int Rows, int Columns>
struct PreciseKernel {
  static constexpr int slab_k = Precise::slab_bytes / sizeof(Element);
  // A warp's share is as square as can be, which leaves it the fewest values to widen.
  static constexpr int warps_u = Rows > Columns &&Rows % 64 == 0 ? 4 : 2, warps_v = consumers / warps_u;
  static constexpr int strips = Rows / warps_u / 16, fragments = Columns / warps_v / 8;
  using Sums = InFp64<Element>[strips][4 * fragments];

  struct Item {
    TileIndex tile;  // In elements. Its batch counts the parts too.
    std::uint32_t batch, first_slab, end_slab;
    std::uint32_t signal_at = ~0U;  // The slab after which the second warpgroup may start.
  };

  template <typename Work>
  static TUNABLE_DEVICE void for_each_item(const Precise& call, Work work) {
#pragma unroll 1
    for (std::uint32_t number = blockIdx.x; number < call.order.count; number += gridDim.x) {
      const TileIndex tile = call.triangle.folded(call.order.tile(number)).in_elements(Rows, Columns);
      std::uint32_t part = tile.batch;
      const std::uint32_t batch = call.batches.take_from(part), first = part * call.part_slabs;
      work(Item{tile, batch, first, min(first + call.part_slabs, call.slabs)});
    }
  }

  static TUNABLE_DEVICE int terms_in(const Precise& call, std::uint32_t slab) {
    return min(slab_k, static_cast<int>(call.product.k) - static_cast<int>(slab) * slab_k);
  }

  static TUNABLE_DEVICE void produce(const Precise& call, Pipeline& pipeline, const Item& item) {
    const Product& product = call.product;
    const int rows = min(Rows, product.u - item.tile.u), columns = min(Columns, product.v - item.tile.v);
    pipeline.produce_by_cp_async(
        item.first_slab, item.end_slab, [&](std::uint32_t stage, std::uint32_t slab) TUNABLE_INLINE {
          const int terms = terms_in(call, slab);
          copy_slab<sizeof(Element), Rows>(call.x, product.x, stage,
                                           product.x.at(item.tile.u, slab * slab_k, item.batch), rows, terms);
          copy_slab<sizeof(Element), Columns>(call.y, product.y, stage + call.x.steps.bytes,
                                              product.y.at(item.tile.v, slab * slab_k, item.batch), columns,
                                              terms);
        });
  }

  // With the layouts known, a thread's values lie at constant offsets from two addresses.
  template <bool XRunsAlongK, bool YRunsAlongK>
  static TUNABLE_DEVICE void add_slabs(const Precise& call, Pipeline& pipeline, const Item& item,
                                       Position corner, Sums& sums) {
    constexpr auto of_x = Precise::Steps::of(XRunsAlongK, Rows, sizeof(Element)),
                   of_y = Precise::Steps::of(YRunsAlongK, Columns, sizeof(Element));
    const std::uint32_t x = (corner.u + fragment_row()) * of_x.row + fragment_pair() * of_x.k,
                        y = of_x.bytes + (corner.v + fragment_row()) * of_y.row + fragment_pair() * of_y.k;
    mainloop_in_registers(pipeline, item.first_slab, item.end_slab,
                          [&](std::uint32_t stage, std::uint32_t slab) TUNABLE_INLINE {
                            const auto add_eight_terms = [&](int k) TUNABLE_INLINE {
                              const auto rows_of_x = [&](int eighth) {
                                return Terms<Element>::at(stage + x + k * of_x.k + 8 * eighth * of_x.row,
                                                          of_x.k, call.product.conjugates_x);
                              };
                              Terms<Element> right[fragments];
                              UNROLLED(j, fragments) {
                                right[j] = Terms<Element>::at(stage + y + k * of_y.k + 8 * j * of_y.row,
                                                              of_y.k, call.product.conjugates_y);
                              }
                              UNROLLED(i, strips) {
                                const Terms<Element> upper = rows_of_x(2 * i), lower = rows_of_x(2 * i + 1);
                                UNROLLED(j, fragments) multiply(&sums[i][4 * j], upper, lower, right[j]);
                              }
                            };
                            if (const int terms = terms_in(call, slab); terms == slab_k) {
                              UNROLLED(step, slab_k / 8) add_eight_terms(8 * step);
                            } else {
#pragma unroll 1
                              for (int k = 0; k < terms; k += 8) add_eight_terms(k);
                            }
                            if (slab == item.signal_at) named_barrier_arrive(1, 32 * consumers);
                          });
  }

  static TUNABLE_DEVICE void consume(const Precise& call, Pipeline& pipeline, const Item& item,
                                     Position corner) {
    Sums sums = {};
    if (call.x.runs_along_k) {
      call.y.runs_along_k ? add_slabs<true, true>(call, pipeline, item, corner, sums)
                          : add_slabs<true, false>(call, pipeline, item, corner, sums);
    } else {
      call.y.runs_along_k ? add_slabs<false, true>(call, pipeline, item, corner, sums)
                          : add_slabs<false, false>(call, pipeline, item, corner, sums);
    }

    const Position end{call.product.u, call.product.v};
    const std::uint32_t u = item.tile.u + corner.u + fragment_row(),
                        v = item.tile.v + corner.v + 2 * fragment_pair();
    UNROLLED(i, strips) {
      OutputTile<>{{u + 16 * i, v}, end, item.tile.batch}.write<Element>(call.product, call.partial, sums[i]);
    }
    if (call.triangle.side == 0 || item.tile.u == item.tile.v) return;
    if constexpr (Rows == Columns) {
      UNROLLED(i, strips) {
        OutputTile<InMirroredFragments>{{v, u + 16 * i}, end, item.tile.batch}.write<Element>(
            call.product, call.partial, sums[i]);
      }
    }
  }

  static TUNABLE_DEVICE void run(const Precise& call) {
    extern __shared__ __align__(128) char memory[];
    __shared__ std::uint64_t barriers[2 * Precise::most_stages];
    const std::uint32_t warp = warp_number();
    Pipeline pipeline(barriers, call.stages, shared_address(memory), call.x.steps.bytes + call.y.steps.bytes);
    if (warp == consumers) pipeline.init(producers, 32 * consumers);
    __syncthreads();
    grid_dependency_sync();

    if (warp >= consumers) {
      setmaxnreg_decrease<72>();
      for_each_item(call, [&](const Item& item) TUNABLE_INLINE { produce(call, pipeline, item); });
      // A thread mustn't end before its copies have.
      cp_async_commit();
      cp_async_wait<0>();
    } else {
      setmaxnreg_increase<216>();
      const Position corner{warp % warps_u * 16 * strips, warp / warps_u * 8 * fragments};
      // The second warpgroup starts a few slabs late, so that either multiplies while the other stores its
      // sums.
      bool staggers = blockIdx.x + gridDim.x < call.order.count;
      for_each_item(call, [&](Item item) TUNABLE_INLINE {
        if (staggers && warp >= consumers / 2) named_barrier_sync(1, 32 * consumers);
        if (staggers && warp < consumers / 2) item.signal_at = min(item.first_slab + lead, item.end_slab) - 1;
        staggers = false;
        consume(call, pipeline, item, corner);
      });
    }
  }
};

#define ROW(type, Element, rows, columns)                                             \
  TUNABLE_KERNEL(precise_##type##_##rows##x##columns, Precise, Precise::threads, 1) { \
    PreciseKernel<Element, rows, columns>::run(call);                                 \
  }
TUNABLE_PRECISE_KERNELS(ROW)

}  // namespace tunable::kernels
