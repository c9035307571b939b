// These kernels define the order of addition. Each sum takes k from first to last: 32 bytes of it in each
// `mma.sync` for fp16, bf16 and TF32, and one term in each fused multiply-add for fp32 and fp64. Inputs go
// through registers and shared memory element by element, so their layouts and alignments don't matter.
#include "shim/kernels/output_tile.cuh"
#include "shim/kernels/ptx/warp.cuh"
#include "shim/kinds/built_in/in_order/arguments.hpp"

namespace tunable::kernels {

enum class Arithmetic { fp16, bf16, tf32, fp32, fp64 };

// To the nearest, and to even from a tie, as TMA does it.
TUNABLE_DEVICE float rounded_to_tf32(float value) {
  const std::uint32_t bits = __float_as_uint(value);
  return __uint_as_float((isnan(value) ? 0x7fffffff : bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffU);
}

template <Arithmetic How, typename Element, int Side>
struct InOrderKernel {
  static constexpr int slab_k = Side == 64 ? 32 : sizeof(Element) == 8 ? 128 : 256;
  static constexpr int step_k = 32 / sizeof(Element), piece = 16 / sizeof(Element);
  static constexpr int loads = Side * slab_k / InOrder::threads;
  // A warp has 16 rows and this many eights of columns. Only two warps multiply in a small tile.
  static constexpr int fragments = Side / 16, warps_u = Side / 16;
  using Slab = Element[Side][slab_k + piece];
  using Sums = SumOf<Element>[4 * fragments];

  // A thread's share of an input's slabs. Neighbouring threads load neighbouring elements.
  struct Loader {
    TUNABLE_DEVICE Loader(const Strided& input, std::uint32_t first, std::uint32_t end, std::uint32_t batch)
        : along_k(input.j == sizeof(Element)),
          row(along_k ? threadIdx.x / slab_k : threadIdx.x % Side),
          k(along_k ? threadIdx.x % slab_k : threadIdx.x / Side),
          rows(min(end - first, Side)),
          address(input.at(first + row, k, batch)),
          step(row_step() * input.i + k_step() * input.j),
          slab_step(slab_k * input.j) {}

    TUNABLE_DEVICE int row_step() const { return along_k ? InOrder::threads / slab_k : 0; }
    TUNABLE_DEVICE int k_step() const { return along_k ? 0 : InOrder::threads / Side; }

    // The next slab, with zeros past its `terms`.
    TUNABLE_DEVICE void load(int terms) {
      UNROLLED(i, loads)
        values[i] =
            load_global<Element>(address + i * step, row + i * row_step() < rows && k + i * k_step() < terms);
      address += slab_step;
    }

    TUNABLE_DEVICE void store(Slab& slab) {
      UNROLLED(i, loads) {
        if constexpr (How == Arithmetic::tf32) values[i] = rounded_to_tf32(values[i]);
        slab[row + i * row_step()][k + i * k_step()] = values[i];
      }
    }

    const bool along_k;
    const int row, k, rows;
    std::uint64_t address;
    const std::int64_t step, slab_step;
    Element values[loads];
  };

  // The 32 bytes of k from `k`, for the warp whose part of the tile starts at `corner`.
  static TUNABLE_DEVICE void add_step(Sums& sums, const Slab& x, const Slab& y, Position corner, int k) {
    const std::uint32_t upper = corner.u + fragment_row(), lower = upper + 8;
    if constexpr (How <= Arithmetic::tf32) {
      const auto word = [&](const Slab& slab, std::uint32_t row, int half) {
        return reinterpret_cast<const std::uint32_t*>(&slab[row][k])[fragment_pair() + 4 * half];
      };
      const uint4 left{word(x, upper, 0), word(x, lower, 0), word(x, upper, 1), word(x, lower, 1)};
      UNROLLED(j, fragments) {
        const std::uint32_t column = corner.v + 8 * j + fragment_row();
        mma_sync<Element>(&sums[4 * j], left, {word(y, column, 0), word(y, column, 1)});
      }
    } else {
      struct alignas(16) Piece {
        Element terms[piece];
      };
      UNROLLED(half, 2) {
        const auto piece_of = [&](const Slab& slab, std::uint32_t row) {
          return reinterpret_cast<const Piece*>(&slab[row][k])[half];
        };
        UNROLLED(i, 4 * fragments) {
          const Position place = InFragments<>{}(i);
          const Piece left = piece_of(x, upper + place.u),
                      right = piece_of(y, corner.v + 2 * fragment_pair() + place.v);
          UNROLLED(term, piece) sums[i] = fma(left.terms[term], right.terms[term], sums[i]);
        }
      }
    }
  }

  static TUNABLE_DEVICE void compute(const Product& product, TileIndex tile, Slab& x_slab, Slab& y_slab) {
    const std::uint32_t warp = warp_number();
    const Position corner{warp % warps_u * 16, warp / warps_u * 8 * fragments};
    Loader x(product.x, tile.u, product.u, tile.batch), y(product.y, tile.v, product.v, tile.batch);
    const auto terms_from = [&](std::int64_t k) {
      return static_cast<int>(min(product.k - k, std::int64_t{slab_k}));
    };
    Sums sums = {};
    x.load(terms_from(0)), y.load(terms_from(0));
#pragma unroll 1
    for (std::int64_t k = 0; k < product.k; k += slab_k) {
      __syncthreads();
      x.store(x_slab), y.store(y_slab);
      __syncthreads();
      x.load(terms_from(k + slab_k)), y.load(terms_from(k + slab_k));
      const int terms = corner.v < Side ? terms_from(k) : 0;
#pragma unroll 2
      for (int within = 0; within < terms; within += step_k) add_step(sums, x_slab, y_slab, corner, within);
    }
    if (corner.v >= Side) return;
    const OutputTile<> output{{tile.u + corner.u + fragment_row(), tile.v + corner.v + 2 * fragment_pair()},
                              {product.u, product.v},
                              tile.batch};
    with_output_type<Element>(product, [&]<typename Output>(Output /*type*/) TUNABLE_INLINE {
      output.finish<Output>(Epilogue<SumOf<Element>>(product), sums);
      output.store<Output>(product.d, sums);
    });
  }

  static TUNABLE_DEVICE void run(const InOrder& call) {
    __shared__ __align__(16) Slab slabs[2];
#pragma unroll 1
    for (std::uint32_t number = blockIdx.x; number < call.tiles; number += gridDim.x) {
      const TileIndex tile = call.order.tile(number).in_elements(Side, Side);
      Product product = call.product;
      const auto follow_pointer = [&](Strided& matrices) TUNABLE_INLINE {
        if (product.has_pointer_arrays && matrices.address != 0)
          matrices = {load_global<std::uint64_t>(matrices.at(0, 0, tile.batch)), matrices.i, matrices.j};
      };
      follow_pointer(product.x), follow_pointer(product.y), follow_pointer(product.c),
          follow_pointer(product.d);
      compute(product, tile, slabs[0], slabs[1]);
    }
  }
};

#define ROW(arithmetic, Element, side)                                           \
  TUNABLE_KERNEL(in_order_##arithmetic##_##side, InOrder, InOrder::threads, 2) { \
    InOrderKernel<Arithmetic::arithmetic, Element, side>::run(call);             \
  }
TUNABLE_IN_ORDER_KERNELS(ROW)

}  // namespace tunable::kernels
