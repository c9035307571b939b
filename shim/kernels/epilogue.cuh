// From sums to the elements of D.
#pragma once

#include "shim/kernels/global.cuh"

namespace tunable::kernels {

template <typename Element>
constexpr DataType type_of = std::is_same_v<Element, __half>          ? DataType::f16
                             : std::is_same_v<Element, __nv_bfloat16> ? DataType::bf16
                                                                      : DataType::f32;

// Calls `work` with a value of the real type, which has 16 or 32 bits.
template <typename Work>
__device__ __forceinline__ void with_type(DataType type, Work work) {
  if (type == DataType::bf16) return work(__nv_bfloat16{});
  if (type == DataType::f16) return work(__half{});
  work(float{});
}

// Reading such a real takes two steps, so that a thread can do other work while it arrives.
__device__ __forceinline__ std::uint32_t bits_at(std::uint64_t address, DataType type, bool is_wanted) {
  return type == DataType::f32 ? load_global<std::uint32_t>(address, is_wanted)
                               : load_global<std::uint16_t>(address, is_wanted);
}

__device__ __forceinline__ float real_of(std::uint32_t bits, DataType type) {
  if (type == DataType::f16) return __half2float(__ushort_as_half(bits));
  return __uint_as_float(type == DataType::bf16 ? bits << 16 : bits);
}

// cuBLAS's GELU is the approximation x (1 + tanh z) / 2, which equals x / (1 + exp(-2 z)).
template <int Count>
__device__ __forceinline__ void activate(Activation activation, float (&values)[Count]) {
  if (activation == Activation::relu) {
#pragma unroll
    for (int i = 0; i < Count; ++i) values[i] = values[i] < 0 ? 0 : values[i];
  } else if (activation == Activation::gelu) {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      const float x = values[i];
      values[i] = __fdividef(x, 1 + __expf(x * (-1.5957691216F - 0.0713548163F * x * x)));
    }
  }
}

struct Position {
  std::uint32_t u, v;
};

// Where a thread's sums belong: sum i lies `offset(i)` past `first`. Those from `end` on aren't the thread's.
template <typename Offset>
struct Places {
  Position first, end;
  std::uint32_t batch;
  Offset offset;

  __device__ __forceinline__ bool has(int i) const {
    return first.u + offset(i).u < end.u && first.v + offset(i).v < end.v;
  }
  __device__ __forceinline__ std::uint64_t address(const Strided& all, int i) const {
    return all.at(first.u, first.v, batch) + offset(i).v * all.j + offset(i).u * all.i;
  }
};

template <typename Offset>
__device__ __forceinline__ Places<Offset> places_of(Position first, Position end, std::uint32_t batch,
                                                    Offset offset) {
  return {first, end, batch, offset};
}

// As tensor cores leave them: pairs along v, in two rows that lie 8 apart.
struct InFragments {
  __device__ __forceinline__ Position operator()(int i) const { return {i / 2 % 2 * 8U, i / 4 * 8U + i % 2}; }
};

// Each step is a pass over all of a thread's sums, so that the steps that a call lacks cost one branch.
template <typename Sum>
class Finisher {
 public:
  __device__ __forceinline__ explicit Finisher(const Product& product, bool sums_are_scaled = false)
      : product_(product),
        sums_are_scaled_(sums_are_scaled),
        alpha_(scalar<Sum>(product.alpha, product.alpha_address)),
        beta_(scalar<Sum>(product.beta, product.beta_address)) {}

  // As in BLAS, a zero scalar keeps its operands' NaN out.
  __device__ __forceinline__ bool needs_sums() const { return !(alpha_ == Sum{}); }
  __device__ __forceinline__ bool reads_c() const { return product_.c.address != 0 && !(beta_ == Sum{}); }
  // Whether `finish` would do no more than add the bias, and `scale` a complex sum.
  __device__ __forceinline__ bool is_plain() const {
    return alpha_ == Sum{1} && !reads_c() && product_.activation == Activation::none;
  }

  // A complex 1 turns the other part of an Inf into NaN, as it does in cuBLAS.
  template <int Count>
  __device__ __forceinline__ void scale(Sum (&sums)[Count]) const {
    if (std::is_floating_point_v<Sum> ? alpha_ == Sum{1} : sums_are_scaled_ && needs_sums()) return;
#pragma unroll
    for (int i = 0; i < Count; ++i) sums[i] = needs_sums() ? alpha_ * sums[i] : Sum{};
  }

  template <typename Output, int Count, typename Where>
  __device__ __forceinline__ void add_c(Sum (&sums)[Count], const Where& places) const {
    if (reads_c()) add<Output>(sums, beta_, product_.c, places);
  }

  // All the steps, where the bias has D's type.
  template <typename Output, int Count, typename Where>
  __device__ __forceinline__ void finish(Sum (&sums)[Count], const Where& places) const {
    scale(sums);
    add_c<Output>(sums, places);
    if constexpr (std::is_floating_point_v<Sum>) {
      if (product_.bias.address != 0) add<Output>(sums, 1, product_.bias, places);
    }
    if constexpr (std::is_same_v<Sum, float>) activate(product_.activation, sums);
  }

 private:
  template <typename Output, int Count, typename Where>
  __device__ __forceinline__ void add(Sum (&sums)[Count], Sum factor, const Strided& addend,
                                      const Where& places) const {
    constexpr int at_a_time = Count < 16 ? Count : sizeof(Sum) > 8 ? 4 : 16;
#pragma unroll
    for (int first = 0; first < Count; first += at_a_time) {
      Output values[at_a_time];
#pragma unroll
      for (int i = 0; i < at_a_time; ++i)
        values[i] = load_global<Output>(places.address(addend, first + i), places.has(first + i));
#pragma unroll
      for (int i = 0; i < at_a_time; ++i)
        sums[first + i] = sums[first + i] + factor * static_cast<Sum>(values[i]);
    }
  }

  const Product& product_;
  const bool sums_are_scaled_;  // Only complex ones can be.
  const Sum alpha_, beta_;
};

}  // namespace tunable::kernels
