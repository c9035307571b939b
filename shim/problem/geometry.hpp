#pragma once

#include <cstdint>
#include <string_view>

#include "shim/problem/signature.hpp"

namespace tunable {

enum class Dimension : std::uint8_t { m, n, k };
enum class Matrix : std::uint8_t { a, b, c, d };

inline constexpr Dimension all_dimensions[] = {Dimension::m, Dimension::n, Dimension::k};
inline constexpr Matrix all_matrices[] = {Matrix::a, Matrix::b, Matrix::c, Matrix::d};

std::int64_t& size_of(Signature& signature, Dimension dimension);
std::int64_t size_of(const Signature& signature, Dimension dimension);
Operand& operand(Signature& signature, Matrix matrix);
const Operand& operand(const Signature& signature, Matrix matrix);

// A matrix as memory holds it, whatever its order and transposition: `lines` runs of `width`
// consecutive elements, `ld` apart, for each batch.
struct Storage {
  Dimension along;   // The dimension that runs along a line.
  Dimension across;  // The dimension that counts the lines.
  std::int64_t width, lines, batches, ld, stride;
  std::int64_t element_bytes;

  // From the first element to just past the last.
  std::int64_t span_bytes() const {
    return ((batches - 1) * stride + (lines - 1) * ld + width) * element_bytes;
  }
  // No two batches share an element.
  bool batches_are_disjoint() const;
};

Storage storage(const Signature& signature, Matrix matrix);

// The alignment class that holds for the start of every line.
std::uint8_t line_alignment(const Signature& signature, Matrix matrix);

// The type of the bias vector and of a GELU's auxiliary matrix, with cuBLASLt's defaults filled in.
DataType bias_type_of(const Signature& signature);
DataType aux_type_of(const Signature& signature);

// An aligned, column-major, in-place product with tight leading dimensions and strides, all of one type.
Signature tight_signature(DataType type, Transpose trans_a, Transpose trans_b, std::int64_t m, std::int64_t n,
                          std::int64_t k, std::int64_t batch = 1);

// Gives every matrix the smallest leading dimension and stride that its sizes allow.
void tighten(Signature& signature);

// The stride of the matrices that stand in for a pointer array's. Each starts at an aligned address, which
// cuBLAS demands for some sizes.
std::int64_t stand_in_stride(const Signature& signature, Matrix matrix);
// Gives a pointer array's operands their stand-ins' strides and alignments.
void lay_out_stand_ins(Signature& signature);

inline bool is_tf32(const Signature& signature) {
  return signature.a.type == DataType::f32 && signature.compute == ComputeType::tf32;
}

// Whether one call of the classic API can say the layouts, the scalars and the epilogue.
bool has_classic_layout(const Signature& signature);

// Whether D is symmetric if B is A, and large enough for that to matter.
bool could_be_symmetric(const Signature& signature);

// Whether NUMERICS=emulate makes a difference: the product is in plain fp32 or complex64, and not pedantic.
bool could_be_emulated(const Signature& signature);
// Emulation is tried only if m, n and k all reach this.
constexpr std::int64_t least_emulated_size = 32;

// Of a call with these scalars, if they are on the host.
Invariance invariance_of(const Signature& signature, double alpha, double beta);
// Gives a signature what NUMERICS=invariant means for it. Integer results are invariant as they are.
void make_invariant(Signature& signature, Invariance invariance);

// Why the shim can't work with this signature; empty if it can. Once it has passed, no size,
// span or offset derived from the signature overflows 64 bits.
std::string_view defect_of(const Signature& signature);

// The bytes from the first element to the last, of the operand that has the most.
std::int64_t largest_span(const Signature& signature);

// Whether some offset in the product doesn't fit 31 bits. Some of cuBLAS's kernels accept such a product and
// then fault, even those that its heuristic suggests.
inline bool is_huge(const Signature& signature) { return largest_span(signature) > INT32_MAX; }

// Whether NaN and Inf pass through a selection, a maximum or a saturating conversion. cuBLAS's kernels
// disagree on what comes out of those.
bool selects_among_values(const Signature& signature);

// Whether the call permits less precision than its types have. Default doesn't use that at every size.
bool permits_shortcuts(const Signature& signature);

// The least that the product moves and computes, for comparing a time with the hardware's floor.
double bytes_moved(const Signature& signature);
double operations(const Signature& signature);

// The elements by which a dimension must grow to keep every operand that has it aligned.
std::int64_t granule(const Signature& signature);

}  // namespace tunable
