#include "shim/kernels/mainloop_sm80.cuh"
#include "shim/kinds/built_in/buffered/boxes.cuh"
#include "shim/kinds/built_in/buffered/tiles.cuh"

namespace tunable::kernels {

// Every thread needs all of this for each step. So one warp works it out for 32 steps at a time.
struct alignas(16) Step {
  Runs x, y, d;
  std::uint16_t rows, columns, matrices, depth;  // Of the part of the box that lies inside the product.
  std::uint32_t is_last, part;
  std::uint32_t u, v, batch;
};
constexpr std::uint32_t known_steps = 64;

// The last part of k may end with steps that have no depth.
TUNABLE_DEVICE Step step_of(const Buffered& call, std::uint32_t number) {
  const Product& product = call.product;
  const std::uint32_t within = call.steps.take_from(number);
  std::uint32_t part = blockIdx.x + number * gridDim.x;
  const std::uint32_t u = call.boxes_u.take_from(part) * call.rows,
                      v = call.boxes_v.take_from(part) * call.columns;
  const std::uint32_t batch = call.boxes_in_batch.take_from(part) * call.matrices;
  const auto all_k = static_cast<std::uint32_t>(product.k);
  const std::uint32_t k = min(part * call.part_k + within * call.depth, all_k);
  const std::uint16_t rows = min(call.rows, product.u - u), columns = min(call.columns, product.v - v);
  const std::uint16_t matrices = min(call.matrices, product.batches - batch),
                      depth = min(call.depth, all_k - k);
  const Runs x = runs_of(call.x, product.x.at(u, k, batch), rows, depth, matrices),
             y = runs_of(call.y, product.y.at(v, k, batch), columns, depth, matrices),
             d = runs_of(call.d, product.d.at(u, v, batch), rows, columns, matrices);
  return {x, y, d, rows, columns, matrices, depth, within + 1 == call.steps.divisor, part, u, v, batch};
}

// The first group of warps gets the sums of them all, added in order.
template <typename Sum, int Count>
TUNABLE_DEVICE void add_groups(Sum (&sums)[Count], std::uint32_t exchange, std::uint32_t group_bits) {
  constexpr int at_a_time = Count < Buffered::sums_exchanged ? Count : Buffered::sums_exchanged;
  const auto place = [&](int i, std::uint32_t thread) {
    return exchange + (i * block_size + thread) * sizeof(Sum);
  };
  const std::uint32_t threads = block_size >> group_bits;
#pragma unroll
  for (int first = 0; first < Count; first += at_a_time) {
    UNROLLED(i, at_a_time) store_shared(place(i, threadIdx.x), sums[first + i]);
    __syncthreads();
#pragma unroll 1
    for (std::uint32_t other = threads; threadIdx.x < threads && other < block_size; other += threads) {
      UNROLLED(i, at_a_time)
        sums[first + i] = sums[first + i] + load_shared<Sum>(place(i, threadIdx.x + other));
    }
    __syncthreads();
  }
}

// Puts a tile's results into D's box, or its sums among the parts. D's lines run along u.
template <typename Output, typename Tile>
TUNABLE_DEVICE void deliver(const Buffered& call, const Step& step, const Tile& tile,
                            const Epilogue<typename Tile::Sum>& epilogue, bool is_plain,
                            typename Tile::Sum (&sums)[Tile::count], std::uint32_t matrix,
                            std::uint32_t box) {
  using Sum = typename Tile::Sum;
  const Product& product = call.product;
  using Places = OutputTile<decltype(tile.offsets())>;
  const Places local{tile.first(), {step.rows, step.columns}, matrix, tile.offsets()};
  if (is_plain) {
    epilogue.scale(sums);
  } else {
    const Places places{{step.u + local.first.u, step.v + local.first.v},
                        {step.u + step.rows, step.v + step.columns},
                        step.batch + matrix,
                        tile.offsets()};
    if (call.parts > 1) {
      const Strided part{call.partial + partial_index(product, 0, 0, places.batch, step.part) * sizeof(Sum),
                         sizeof(Sum), std::int64_t{product.u} * std::int64_t{sizeof(Sum)}};
      UNROLLED(i, Tile::count) store_global(places.address(part, i), sums[i], local.has(i));
      return;
    }
    places.template finish<Output>(epilogue, sums);
  }
  const std::uint32_t corner =
      box + matrix * call.d.batch + local.first.v * call.d.j + local.first.u * sizeof(Output);
  UNROLLED(i, Tile::count) {
    const Position offset = local.offset(i);
    store_shared(corner + offset.v * call.d.j + offset.u * sizeof(Output), static_cast<Output>(sums[i]),
                 local.has(i));
  }
}

template <typename Element, typename Tile>
TUNABLE_DEVICE void run(const Buffered& call) {
  using Sum = typename Tile::Sum;
  extern __shared__ __align__(16) char shared[];
  __shared__ Step steps[known_steps];
  const Product& product = call.product;
  const std::uint32_t memory = shared_address(shared);
  const std::uint32_t group_threads = block_size >> call.group_bits,
                      group = threadIdx.x >> (8 - call.group_bits);
  const std::uint32_t owner = (threadIdx.x & (group_threads - 1)) >> Tile::owner_bits(call);
  const Epilogue<Sum> epilogue(product, call.scales_x || call.scales_y);
  const bool is_plain = epilogue.is_plain() && product.bias.address == 0 && call.parts == 1;
  const std::uint32_t count = (call.items - blockIdx.x + gridDim.x - 1) / gridDim.x * call.steps.divisor;

  const auto foresee = [&](std::uint32_t number) {
    if (number % 32 == 0 && threadIdx.x < 32)
      steps[(number + threadIdx.x) % known_steps] = step_of(call, number + threadIdx.x);
  };
  const auto load = [&](std::uint32_t number, std::uint32_t stage) TUNABLE_INLINE {
    const Runs x = steps[number % known_steps].x, y = steps[number % known_steps].y;
    load_box(call.x, product.x, x, stage);
    load_box(call.y, product.y, y, stage);
  };
  Sum sums[Tile::count] = {};
  const auto multiply = [&](std::uint32_t number, std::uint32_t stage) TUNABLE_INLINE {
    const Step step = steps[number % known_steps];
    const std::uint32_t x = step.x.start(call.x, stage), y = step.y.start(call.y, stage);
    // All threads go round together, so that they are all there to add up a shared k.
#pragma unroll 1
    for (std::uint32_t first = 0; first < call.tiles; first += group_threads >> Tile::owner_bits(call)) {
      std::uint32_t matrix = first + owner;
      const std::uint32_t fast = call.tiles_fast.take_from(matrix), slow = call.tiles_slow.take_from(matrix);
      const Tile tile(call, call.v_is_fast ? Position{slow, fast} : Position{fast, slow});
      const bool is_inside = matrix < step.matrices;
      if (is_inside)
        tile.multiply(sums, {x + matrix * call.x.batch, y + matrix * call.y.batch, step.depth}, group);
      if (!step.is_last) continue;
      const bool has_sums = tile.conclude(sums);
      if (call.group_bits > 0) add_groups(sums, memory + call.exchange, call.group_bits);
      if (is_inside && has_sums && group == 0) {
        const std::uint32_t box = step.d.start(call.d, memory);
        with_output_type<Element>(product, [&]<typename Output>(Output /*type*/) TUNABLE_INLINE {
          deliver<Output>(call, step, tile, epilogue, is_plain, sums, matrix, box);
        });
      }
      UNROLLED(i, Tile::count) sums[i] = {};
    }
    if (step.is_last && call.parts == 1) {
      __syncthreads();
      write_box<BitsOf<Element>>(call.d, product.d, step.d, memory);
    }
  };
  mainloop_sm80(memory, call.stages, call.stage_bytes, count, foresee, load, multiply);
}

#define ROW(type, Element, u, v)                                                                         \
  TUNABLE_KERNEL(buffered_##type##_##u##x##v, Buffered, block_size, Buffered::blocks_on_an_sm) {         \
    run<Element, std::conditional_t<u >= 16, WarpTile<Element, u, v>, ThreadTile<Element, u, v>>>(call); \
  }
TUNABLE_BUFFERED_KERNELS(ROW)

}  // namespace tunable::kernels
