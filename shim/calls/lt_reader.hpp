#pragma once

#include <cstring>
#include <optional>

#include "shim/cublas/arguments.hpp"
#include "shim/cublas/attribute_cache.hpp"
#include "shim/cublas/descriptors.hpp"
#include "shim/problem/outcome.hpp"

namespace tunable {

// A call's descriptors, each with what is remembered of its bytes, if anything is.
struct KnownDescriptors {
  template <typename Opaque>
  struct Known {
    Known(AttributeCache& cache, Opaque* given)
        : opaque(given), attributes(given != nullptr ? cache.find(given) : nullptr) {}

    Opaque* opaque;
    const KnownAttributes* attributes;
  };
  using Layout = Known<cublasLtMatrixLayoutOpaque_t>;

  KnownDescriptors(const Lt& library, const DescriptorSet& set)
      : lt(library),
        operation(*lt.known_descriptors, set.operation),
        a(*lt.known_layouts, set.a),
        b(*lt.known_layouts, set.b),
        d(*lt.known_layouts, set.d),
        c(set.c == set.d ? d : Layout(*lt.known_layouts, set.c)) {}

  const Lt& lt;
  Known<cublasLtMatmulDescOpaque_t> operation;
  Layout a, b, d, c;
};

// Of all that `read_descriptors` and `read_arguments` look at. Nothing for a call that has to be read to
// tell.
std::optional<Hash> fingerprint_of(const KnownDescriptors& descriptors, const Arguments& arguments);

// These three return why the call has to be passed through, or nothing if it is understood.

// Fills in what the descriptors say, and the side pointers of `arguments`. Both start with their defaults.
std::optional<Reason> read_descriptors(const KnownDescriptors& descriptors, Signature& signature,
                                       Arguments& arguments);

// The rest of the layouts: that their sizes and batch counts agree with the signature's, and none is planar.
std::optional<Reason> check_layouts(const KnownDescriptors& descriptors, const Signature& signature);

// Completes a signature, classic or Lt, with what the pointers and scalars say.
std::optional<Reason> read_arguments(const Arguments& arguments, Signature& signature);

// Fills in only m, n, k and the types of A and D. False if they can't be read.
bool read_sizes_and_types(const Lt& lt, const DescriptorSet& descriptors, Signature& signature);

// Of a scalar on the host.
bool is_zero_of_any_type(const void* scalar, DataType type);
inline bool is_zero(const void* scalar, DataType type) {
  if (type != DataType::f32) [[unlikely]]
    return is_zero_of_any_type(scalar, type);
  std::uint32_t bits = 0;
  std::memcpy(&bits, scalar, sizeof bits);
  return bits << 1 == 0;
}

// For both doors: a type or transposition as the signature holds it; false if the shim doesn't know it.
inline bool narrow(int value, DataType& type) {
  type = static_cast<DataType>(value);
  return value == static_cast<int>(type) && bytes_of(type) != 0;
}

inline std::optional<Reason> narrow(int value, ComputeType& type) {
  constexpr int emulated_fp32 = 78, emulated_fp64 = 79;
  if (value == emulated_fp32 || value == emulated_fp64) return Reason::emulation;
  type = static_cast<ComputeType>(value);
  if (value != static_cast<int>(type) || accumulator_of(type) == DataType::unset) return Reason::unknown_type;
  return std::nullopt;
}

inline bool narrow(int value, DataType of, Transpose& transpose) {
  transpose = value == CUBLAS_OP_C && !is_complex(of) ? Transpose::transposed : static_cast<Transpose>(value);
  return value >= CUBLAS_OP_N && value <= CUBLAS_OP_C;
}

}  // namespace tunable
