// Plain multiply-adds, straight from the operands. A CPU can run all but the sum over lanes.
#pragma once

#include "shim/kernels/epilogue.hpp"
#include "shim/kinds/built_in/direct/arguments.hpp"

namespace tunable::kernels {

template <typename Element, int TileU, int TileV>
struct DirectKernel {
  static constexpr bool adds_parts = TileU == 0;
  using Result = SumOf<Element>;
  using Sum = std::conditional_t<adds_parts && TileV == 1, InFp64<Element>, Result>;
  static constexpr int rows = adds_parts ? 1 : TileU, columns = adds_parts ? 1 : TileV;

  struct Item {
    std::uint32_t u, v, batch, part;
  };
  struct Tile {
    Sum sums[rows][columns];

    TUNABLE_ANYWHERE void add(const Tile& other) {
      for (int i = 0; i < rows; ++i) {
        for (int j = 0; j < columns; ++j) sums[i][j] = sums[i][j] + other.sums[i][j];
      }
    }
  };

  static TUNABLE_ANYWHERE Item item_of(const Direct& call, std::uint32_t number) {
    const std::uint32_t line = call.tiles_u.quotient(number), matrix = call.tiles_v.quotient(line);
    const std::uint32_t part = call.batches.quotient(matrix);
    return {number - line * call.tiles_u.divisor, (line - matrix * call.tiles_v.divisor) * columns,
            matrix - part * call.batches.divisor, part};
  }

  // One lane's share of an item's sums. A tile's rows lie far apart, so that neighbouring threads' are
  // adjacent.
  static TUNABLE_ANYWHERE Tile accumulate(const Direct& call, const Item& item, std::uint32_t lane) {
    Tile tile{};
    const std::uint32_t lanes = 1U << call.lane_bits;
    if constexpr (adds_parts) {
#ifdef __CUDA_ARCH__
#pragma unroll 8
#endif
      for (std::uint32_t part = lane; part < call.parts; part += lanes)
        tile.sums[0][0] =
            tile.sums[0][0] + *pointer<Sum>(partial_at(call, {item.u, item.v, item.batch, part}));
    } else {
      const std::int64_t start = item.part * call.part_k, first = start + lane;
      const std::int64_t end = start + call.part_k < call.product.k ? start + call.part_k : call.product.k;
      // Rows and columns past the edge repeat the last one, and are never stored.
      const Strided whole_x = matrix(call, call.product.x, item),
                    whole_y = matrix(call, call.product.y, item);
      std::uint64_t x[rows], y[columns];
      for (int i = 0; i < rows; ++i)
        x[i] = whole_x.at(least(item.u + i * call.tiles_u.divisor, call.product.u - 1), first, 0);
      for (int j = 0; j < columns; ++j) y[j] = whole_y.at(least(item.v + j, call.product.v - 1), first, 0);
      const auto steps = static_cast<int>((end - first + lanes - 1) >> call.lane_bits);
      const std::int64_t x_step = call.product.x.j * lanes, y_step = call.product.y.j * lanes;
#ifdef __CUDA_ARCH__
#pragma unroll(rows * sizeof(Sum) > 16 ? 2 : 4)
#endif
      for (int step = 0; step < steps; ++step) {
        Sum left[rows];
        for (int i = 0; i < rows; ++i) left[i] = input(x[i] + step * x_step, call.product.conjugates_x);
        for (int j = 0; j < columns; ++j) {
          const Sum right = input(y[j] + step * y_step, call.product.conjugates_y);
          for (int i = 0; i < rows; ++i) tile.sums[i][j] = tile.sums[i][j] + left[i] * right;
        }
      }
    }
    return tile;
  }

  static TUNABLE_ANYWHERE void store(const Direct& call, const Item& item, const Tile& tile) {
    const Epilogue<Result> epilogue(call.product);
    const bool reads_c = epilogue.reads_c();
    const Strided d = matrix(call, call.product.d, item),
                  c = reads_c ? matrix(call, call.product.c, item) : Strided{};
    const Strided bias{call.product.bias.at(0, 0, item.batch), call.product.bias.i, call.product.bias.j};
    for (int j = 0; j < columns; ++j) {
      for (int i = 0; i < rows; ++i) {
        const std::uint32_t u = item.u + i * call.tiles_u.divisor, v = item.v + j;
        if (u >= call.product.u || v >= call.product.v) continue;
        if (!adds_parts && call.parts > 1) {
          *pointer<Sum>(partial_at(call, {u, v, item.batch, item.part})) = tile.sums[i][j];
          continue;
        }
        Result result[] = {static_cast<Result>(tile.sums[i][j])};
        const auto add_c = [&](Result beta) {
          if (reads_c) result[0] = result[0] + beta * input(c.at(u, v, 0), false);
        };
        epilogue.template apply<false>(result, add_c, [&] {
          if (call.product.bias.address != 0) result[0] = result[0] + input(bias.at(u, v, 0), false);
        });
        *pointer<Element>(d.at(u, v, 0)) = static_cast<Element>(result[0]);
      }
    }
  }

  Direct arguments;

 private:
  static TUNABLE_ANYWHERE Strided matrix(const Direct& call, const Strided& all, const Item& item) {
    const std::uint64_t address = all.address + item.batch * all.batch;
    return {call.product.has_pointer_arrays ? *pointer<std::uint64_t>(address) : address, all.i, all.j};
  }

  static TUNABLE_ANYWHERE std::uint32_t least(std::uint32_t x, std::uint32_t y) { return x < y ? x : y; }

  template <typename Value>
  static TUNABLE_ANYWHERE Value* pointer(std::uint64_t address) {
#ifdef __CUDA_ARCH__
    return static_cast<Value*>(__cvta_global_to_generic(address));
#else
    return reinterpret_cast<Value*>(address);
#endif
  }

  static TUNABLE_ANYWHERE Result input(std::uint64_t address, bool conjugates) {
    return conjugate_if(static_cast<Result>(*pointer<Element>(address)), conjugates);
  }

  static TUNABLE_ANYWHERE std::uint64_t partial_at(const Direct& call, const Item& at) {
    return call.partial + partial_index(call.product, at.u, at.v, at.batch, at.part) * sizeof(Sum);
  }
};

}  // namespace tunable::kernels
