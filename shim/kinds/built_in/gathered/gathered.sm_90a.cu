// Each thread loads its fragments from memory element by element, so layout and alignment don't matter, and
// nothing waits for a barrier until the warps add up their sums.
#include "shim/kernels/output_tile.cuh"
#include "shim/kernels/ptx/sync.cuh"
#include "shim/kernels/ptx/warp.cuh"
#include "shim/kinds/built_in/gathered/arguments.hpp"

namespace tunable::kernels {

// A thread's rows of an input. Those past the edge repeat the last.
template <typename Element, int Rows>
struct Source {
  static constexpr int eighths = Rows / 8, terms = Gathered::step_k(sizeof(Element)) / 4;
  using Values = Element[eighths][terms];

  TUNABLE_DEVICE Source(const Strided& input, std::uint32_t first, std::uint32_t end, std::uint32_t batch)
      : k_step(input.j) {
    UNROLLED(i, eighths) rows[i] = input.at(min(first + 8 * i + fragment_row(), end - 1), 0, batch);
  }

  // Every fourth term from `k`, with zeros from `end` on. Both inputs' fragments are in this order.
  TUNABLE_DEVICE void load(Values& values, std::uint32_t k, std::uint32_t end) const {
    UNROLLED(term, terms) {
      const std::uint32_t at = k + 4 * term;
      UNROLLED(i, eighths) values[i][term] = load_global<Element>(rows[i] + at * k_step, at < end);
    }
  }

  std::uint64_t rows[eighths];
  std::int64_t k_step;
};

// Sixteen rows of X times eight of Y.
template <typename Element>
TUNABLE_DEVICE void multiply(float* sums, const Element* upper, const Element* lower, const Element* y) {
  const auto pair = [](const Element* two) {
    return same_bits<std::uint16_t>(two[0]) | std::uint32_t{same_bits<std::uint16_t>(two[1])} << 16;
  };
  mma_sync<Element>(sums, {pair(upper), pair(lower), pair(upper + 2), pair(lower + 2)},
                    {pair(y), pair(y + 2)});
}
template <typename Element>
TUNABLE_DEVICE void multiply(double* sums, const Element* upper, const Element* lower, const Element* y) {
  mma_sync({sums[0], sums[1], sums[2], sums[3]}, {upper[0], lower[0], upper[1], lower[1]}, {y[0], y[1]});
}

template <typename Element, int Rows, int Columns>
TUNABLE_DEVICE void run(const Gathered& call) {
  using Sum = std::conditional_t<sizeof(Element) == 2, float, double>;
  constexpr std::uint32_t step_k = Gathered::step_k(sizeof(Element)), round_k = Gathered::warps * step_k;
  constexpr int rounds_at_a_time = Rows * Columns <= 256 ? 4 : 2;
  constexpr std::uint32_t pitch = Gathered::line_bytes(Rows, sizeof(Sum)), warp_bytes = Columns * pitch;
  extern __shared__ __align__(16) char memory[];
  const Product& product = call.product;
  const TileIndex tile = call.order.tile(blockIdx.x).in_elements(Rows, Columns);
  std::uint32_t part = tile.batch;
  const std::uint32_t batch = call.batches.take_from(part), warp = warp_number(),
                      shared = shared_address(memory);
  const std::uint32_t first_k = part * call.part_k,
                      end_k = min(first_k + call.part_k, static_cast<std::uint32_t>(product.k));
  const Source<Element, Rows> x(product.x, tile.u, product.u, batch);
  const Source<Element, Columns> y(product.y, tile.v, product.v, batch);
  grid_dependency_sync();

  Sum sums[Rows / 16][Columns / 2] = {};
#pragma unroll 1
  for (std::uint32_t k = first_k + warp * step_k; k < end_k; k += rounds_at_a_time * round_k) {
    typename decltype(x)::Values left[rounds_at_a_time];
    typename decltype(y)::Values right[rounds_at_a_time];
    UNROLLED(round, rounds_at_a_time) {
      if (round > 0 && k + round * round_k >= end_k) break;
      x.load(left[round], k + round * round_k + fragment_pair(), end_k);
      y.load(right[round], k + round * round_k + fragment_pair(), end_k);
    }
    UNROLLED(round, rounds_at_a_time) {
      if (round > 0 && k + round * round_k >= end_k) break;
      UNROLLED(i, Rows / 16) {
        UNROLLED(j, Columns / 8)
          multiply(&sums[i][4 * j], left[round][2 * i], left[round][2 * i + 1], right[round][j]);
      }
    }
  }

  const std::uint32_t own =
      shared + warp * warp_bytes + 2 * fragment_pair() * pitch + fragment_row() * sizeof(Sum);
  UNROLLED(i, Rows / 16) {
    UNROLLED(j, Columns / 2) {
      const Position place = InFragments<>{}(j);
      store_shared(own + place.v * pitch + (16 * i + place.u) * sizeof(Sum), sums[i][j]);
    }
  }
  __syncthreads();

  constexpr int count = (Rows * Columns + Gathered::threads - 1) / Gathered::threads;
  const Position place{threadIdx.x % Rows, threadIdx.x / Rows};
  if (place.v >= Columns) return;
  const auto offset = [](int i) { return Position{0, i * Gathered::threads / Rows}; };
  const OutputTile<decltype(offset)> output{
      {tile.u + place.u, tile.v + place.v}, {product.u, product.v}, tile.batch, offset};
  Sum totals[count] = {};
  UNROLLED(i, count) {
    const std::uint32_t first = shared + (place.v + offset(i).v) * pitch + place.u * sizeof(Sum);
    UNROLLED(other, Gathered::warps) totals[i] += load_shared<Sum>(first + other * warp_bytes);
  }
  output.template write<Element>(product, call.partial, totals);
}

#define ROW(type, Element, rows, columns)                                                \
  TUNABLE_KERNEL(gathered_##type##_##rows##x##columns, Gathered, Gathered::threads, 1) { \
    run<Element, rows, columns>(call);                                                   \
  }
TUNABLE_GATHERED_KERNELS(ROW)

}  // namespace tunable::kernels
