// Where a thread's sums belong in D, and the loads and stores around the epilogue.
#pragma once

#include "shim/kernels/epilogue.hpp"
#include "shim/kernels/ptx/memory.cuh"

namespace tunable::kernels {

struct Position {
  std::uint32_t u, v;
};

// As tensor cores leave them: pairs along v, in two rows that lie `RowsApart` apart.
template <std::uint32_t RowsApart = 8>
struct InFragments {
  TUNABLE_DEVICE Position operator()(int i) const { return {i / 2 % 2 * RowsApart, i / 4 * 8U + i % 2}; }
};

// The same sums in the mirror image of their tile.
struct InMirroredFragments {
  TUNABLE_DEVICE Position operator()(int i) const { return {InFragments<>{}(i).v, InFragments<>{}(i).u}; }
};

// Sum i lies `offset(i)` past `first`. Those from `end` on aren't the thread's.
template <typename Offset = InFragments<>>
struct OutputTile {
  Position first, end;
  std::uint32_t batch;
  Offset offset;

  TUNABLE_DEVICE bool has(int i) const {
    return first.u + offset(i).u < end.u && first.v + offset(i).v < end.v;
  }
  TUNABLE_DEVICE std::uint64_t address(const Strided& all, int i) const {
    return all.at(first.u, first.v, batch) + offset(i).v * all.j + offset(i).u * all.i;
  }

  // The epilogue, with C read from its place.
  template <typename Output, bool Activates = true, typename Sum, int Count, typename AddBias>
  TUNABLE_DEVICE void finish(const Epilogue<Sum>& epilogue, Sum (&sums)[Count], AddBias add_bias,
                             bool is_plain = false) const {
    const auto add_c = [&](Sum beta) TUNABLE_INLINE {
      if (epilogue.reads_c()) add<Output>(sums, beta, epilogue.product.c);
    };
    epilogue.template apply<Activates>(sums, add_c, add_bias, is_plain);
  }

  // And the bias too, which has D's type.
  template <typename Output, typename Sum, int Count>
  TUNABLE_DEVICE void finish(const Epilogue<Sum>& epilogue, Sum (&sums)[Count]) const {
    finish<Output>(epilogue, sums, [&]() TUNABLE_INLINE {
      const Strided& bias = epilogue.product.bias;
      if (std::is_floating_point_v<Sum> && bias.address != 0) add<Output>(sums, Sum{1}, bias);
    });
  }

  template <typename Output, typename Sum, int Count>
  TUNABLE_DEVICE void store(const Strided& to, const Sum (&sums)[Count]) const {
    UNROLLED(i, Count) store_global(address(to, i), static_cast<Output>(sums[i]), has(i));
  }

  // To `partial` if k has several parts. Otherwise wider sums are rounded once, and finished like any others.
  template <typename Element, typename Sum, int Count>
  TUNABLE_DEVICE void write(const Product& product, const Strided& partial, const Sum (&sums)[Count]) const {
    if (partial.address != 0) return store<Sum>(partial, sums);
    SumOf<Element> values[Count];
    UNROLLED(i, Count) values[i] = static_cast<SumOf<Element>>(sums[i]);
    finish<Element>(Epilogue<SumOf<Element>>(product), values);
    store<Element>(product.d, values);
  }

 private:
  template <typename Output, typename Sum, int Count>
  TUNABLE_DEVICE void add(Sum (&sums)[Count], Sum factor, const Strided& addend) const {
    constexpr int at_a_time = Count < 16 ? Count : sizeof(Sum) > 8 ? 4 : 16;
    UNROLLED(pass, Count / at_a_time) {
      const int start = pass * at_a_time;
      Output values[at_a_time];
      UNROLLED(i, at_a_time) values[i] = load_global<Output>(address(addend, start + i), has(start + i));
      UNROLLED(i, at_a_time) sums[start + i] = sums[start + i] + factor * static_cast<Sum>(values[i]);
    }
  }
};

template <typename Element>
constexpr DataType type_of = std::is_same_v<Element, __half>          ? DataType::f16
                             : std::is_same_v<Element, __nv_bfloat16> ? DataType::bf16
                                                                      : DataType::f32;

// Calls `work` with a value of D's type: the inputs', fp32 for 16-bit ones, or any of three for fp8.
template <typename Input, typename Work>
TUNABLE_DEVICE void with_output_type(const Product& product, Work work) {
  if constexpr (sizeof(Input) == 1) {
    if (product.d_type == DataType::bf16) return work(__nv_bfloat16{});
    product.d_type == DataType::f16 ? work(__half{}) : work(float{});
  } else {
    sizeof(Input) == 2 && product.d_type == DataType::f32 ? work(SumOf<Input>{}) : work(Input{});
  }
}

// One output's bias and fp8 scales, which are loaded early so that they arrive during the mainloop.
struct SideInputs {
  template <bool HasScales>
  TUNABLE_DEVICE void load(const Product& product, Position place, std::uint32_t batch) {
    const auto scale_at = [](const Scale& scale, std::uint32_t row) {
      return HasScales && scale.address != 0 ? load_global<float>(scale.address + row * scale.step) : 1;
    };
    if (product.bias.address != 0) {
      const std::uint64_t address = product.bias.at(place.u, place.v, batch);
      bias_bits = product.bias_type == DataType::f32 ? load_global<std::uint32_t>(address)
                                                     : load_global<std::uint16_t>(address);
    }
    x_scale = scale_at(product.x_scale, place.u);
    y_scale = scale_at(product.y_scale, place.v);
  }

  TUNABLE_DEVICE float bias(DataType type) const {
    if (type == DataType::f16) return __half2float(__ushort_as_half(bias_bits));
    return __uint_as_float(type == DataType::bf16 ? bias_bits << 16 : bias_bits);
  }

  std::uint32_t bias_bits = 0;
  float x_scale = 1, y_scale = 1;
};

}  // namespace tunable::kernels
