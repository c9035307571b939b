#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "shim/base/hash.hpp"
#include "shim/base/sizes.hpp"
#include "shim/problem/data_type.hpp"
#include "shim/problem/uplo.hpp"

namespace tunable {

// The values of these five are those of the matching cuBLAS enums.
enum class Order : std::uint8_t { column, row };
enum class Transpose : std::uint8_t { none, transposed, conjugated };
enum class PointerMode : std::uint8_t {
  host,
  device,
  device_vector,
  alpha_vector_beta_zero,
  alpha_vector_beta_host
};
enum class ScaleMode : std::uint8_t { scalar, vec16_ue4m3, vec32_ue8m0, outer_vector, vec128, block128x128 };
enum class Epilogue : std::uint16_t {
  none = 1,
  relu = 2,
  bias = 4,
  relu_bias = 6,
  gelu = 32,
  gelu_bias = 36,
  relu_aux = 130,
  relu_aux_bias = 134,
  drelu = 136,
  drelu_bgrad = 152,
  gelu_aux = 160,
  gelu_aux_bias = 164,
  dgelu = 192,
  dgelu_bgrad = 208,
  bgrad_a = 256,
  bgrad_b = 512,
};

// The bits that an Epilogue is made of.
enum class EpiloguePart : std::uint16_t {
  relu = 2,
  bias = 4,
  drelu = 8,
  bgrad = 16,
  gelu = 32,
  dgelu = 64,
  aux = 128,
  bgrad_a = 256,
  bgrad_b = 512,
};

constexpr bool has(Epilogue epilogue, EpiloguePart part) {
  return (static_cast<unsigned>(epilogue) & static_cast<unsigned>(part)) != 0;
}
constexpr bool writes_bias(Epilogue epilogue) {
  return has(epilogue, EpiloguePart::bgrad) || has(epilogue, EpiloguePart::bgrad_a) ||
         has(epilogue, EpiloguePart::bgrad_b);
}
constexpr bool uses_bias(Epilogue epilogue) {
  return has(epilogue, EpiloguePart::bias) || writes_bias(epilogue);
}

// Under NUMERICS=invariant. A plain call's scalars leave its epilogue one rounding, which every kernel does
// alike. With others, kernels may differ in which products they fuse, by less than a probe can show.
enum class Invariance : std::uint8_t { none, plain, scaled };

enum class BetaClass : std::uint8_t { zero, nonzero, unreadable };

// The pointers that a matmul descriptor carries. `Side::bias` and so on index arrays of `Side::count`.
struct Side {
  enum Index : std::uint8_t {
    bias,
    aux,
    a_scale,
    b_scale,
    c_scale,
    d_scale,
    aux_scale,
    amax_d,
    aux_amax,
    count
  };
};

// Bits of cublasLtReductionScheme_t.
constexpr std::uint8_t reduction_in_compute_type = 2;
constexpr std::uint8_t any_reduction = 7;
constexpr std::uint64_t any_implementation = ~std::uint64_t{0};

// A caller with less workspace than this is taken to be starving cuBLAS on purpose.
constexpr std::int64_t starved_below = mib;

struct Operand {
  std::int64_t ld = 0;      // Elements.
  std::int64_t stride = 0;  // Elements between batches; 0 when there is one batch.
  DataType type = DataType::unset;
  Order order = Order::column;
  std::uint8_t alignment = fast_alignment;  // Class of the pointer; 0 for a null C.
  std::array<std::uint8_t, 5> padding{};

  bool operator==(const Operand&) const = default;
};

// What decides the bits of the application's own call. All zero unless the signature is bitwise.
struct DefaultStyle {
  std::int64_t workspace = 0;  // Bytes; -1 for the pool of a classic handle.
  std::int16_t id = 0;         // The algorithm that it names; -1 for none, -2 for a classic call.
  std::int16_t splitk = 0;
  std::int32_t reduction = 0;

  bool operator==(const DefaultStyle&) const = default;
};
constexpr std::int16_t own_call_unnamed = -1;
constexpr std::int16_t own_call_classic = -2;

// Everything that decides which plans are valid, allowed or fast for D = op(A) op(B), with D m x n.
// It has no hidden padding, so it is hashed and compared as bytes. A field that has no effect on a
// call (a stride without batches, a bias type without a bias) keeps its default.
struct Signature {
  std::int64_t m = 0, n = 0, k = 0, batch = 1;
  Operand a, b, c, d;
  std::int64_t bias_stride = 0, aux_ld = 0, aux_stride = 0, alpha_stride = 0;
  std::uint64_t implementations = any_implementation;  // The application's numerical implementation mask.
  DefaultStyle own;
  std::int32_t sm_target = 0;
  Epilogue epilogue = Epilogue::none;
  ComputeType compute = ComputeType::f32;
  DataType scale_type = DataType::f32;
  Transpose trans_a = Transpose::none, trans_b = Transpose::none;
  PointerMode pointer_mode = PointerMode::host;
  BetaClass beta = BetaClass::zero;
  DataType bias_type = DataType::unset, aux_type = DataType::unset;
  std::uint8_t reductions = any_reduction;  // The application's reduction mask.
  bool in_place = true;                     // C == D.
  bool fast_accumulation = false;
  bool starved = false;
  bool bitwise = false;
  std::array<std::uint8_t, Side::count> side_alignment{};  // 0: not set. At most 4 for one number.
  std::array<ScaleMode, Side::count> scale_mode{};         // Of the five scales.
  // Each operand is an array of pointers on the device. The strides and alignments are then those of the
  // trials' stand-ins: a plan may count on no more than an element's alignment.
  bool pointer_array = false;
  bool gemv = false;     // The call is a GEMV, so n is 1 and Default is another kernel than a GEMM's.
  bool b_is_a = false;   // They are one matrix, and `could_be_symmetric` holds.
  bool emulate = false;  // NUMERICS is `emulate`, and `could_be_emulated` holds.
  // With a triangle, B is A at any size. A conjugated operand then makes it a HERK, whose scalars are real.
  Uplo uplo = Uplo::full;
  Invariance invariance = Invariance::none;
  std::array<std::uint8_t, 5> padding{};

  bool operator==(const Signature& other) const { return std::memcmp(this, &other, sizeof other) == 0; }
};
static_assert(std::has_unique_object_representations_v<Signature>);

// Not stable between versions: never store it.
inline std::uint64_t hash(const Signature& signature) { return Hash().add_bytes_of(signature).value(); }

struct SignatureHash {
  std::size_t operator()(const Signature& signature) const { return hash(signature); }
};

// Whether the call is a SYRK or a HERK.
constexpr bool is_rank_update(const Signature& signature) { return signature.uplo != Uplo::full; }
constexpr bool is_herk(const Signature& signature) {
  return is_rank_update(signature) &&
         (signature.trans_a == Transpose::conjugated || signature.trans_b == Transpose::conjugated);
}

// Whether the call is none of those, nor a pointer-array batch or a GEMV.
constexpr bool is_strided_gemm(const Signature& signature) {
  return !signature.pointer_array && !signature.gemv && !is_rank_update(signature);
}

constexpr bool is_invariant(const Signature& signature) { return signature.invariance != Invariance::none; }

// Solvers make these in thousands of sizes, each of which they use once.
constexpr bool is_single_gemv(const Signature& signature) { return signature.gemv && signature.batch == 1; }

// A caller who gives little workspace may mean to keep each sum in one piece, for the sake of its bits.
// Integer sums that can't overflow have the same bits in any order.
constexpr bool wants_whole_sums(const Signature& signature) {
  constexpr std::int64_t longest_exact_k = INT32_MAX / (128 * 128);
  return is_invariant(signature) ||
         (signature.starved && !(signature.d.type == DataType::i32 && signature.k <= longest_exact_k));
}

// Whether plans may have more workspace than the caller gave.
constexpr bool may_lend_workspace(const Signature& signature) {
  return !wants_whole_sums(signature) && !signature.bitwise;
}

// The largest alignment class that a side pointer is told apart by: one float needs no more than 4.
constexpr std::uint8_t side_alignment_cap(const Signature& signature, int side) {
  const bool is_array = side <= Side::aux || signature.scale_mode[side] != ScaleMode::scalar;
  return is_array ? fast_alignment : sizeof(float);
}

// How far from a fully aligned address a stand-in for a side pointer lies. Some versions of cuBLASLt refuse a
// scale that isn't fully aligned, whatever the algorithm.
constexpr std::int64_t side_misalignment(const Signature& signature, int side) {
  return signature.side_alignment[side] % side_alignment_cap(signature, side);
}

}  // namespace tunable
