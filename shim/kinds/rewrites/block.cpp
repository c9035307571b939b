#include "shim/kinds/rewrites/block.hpp"

namespace tunable {

Place& place_of(ProductStep& step, Matrix matrix) {
  constexpr Place ProductStep::*members[] = {&ProductStep::a, &ProductStep::b, &ProductStep::c,
                                             &ProductStep::d};
  return step.*members[static_cast<int>(matrix)];
}

BlockProduct product_in_place(const Signature& whole, const Block& block) {
  BlockProduct part{whole, {}};
  Signature& signature = part.signature;
  signature.gemv = signature.b_is_a = false;
  signature.m = block.m.size;
  signature.n = block.n.size;
  signature.batch = block.batch.size;

  const auto start = [&](Dimension dimension) {
    return dimension == Dimension::m ? block.m.start : dimension == Dimension::n ? block.n.start : 0;
  };
  for (const Matrix matrix : all_matrices) {
    const Storage held = storage(whole, matrix);
    const std::int64_t offset =
        (block.batch.start * held.stride + start(held.across) * held.ld + start(held.along)) *
        held.element_bytes;
    place_of(part.places, matrix) = {static_cast<Place::Base>(matrix), offset};
    Operand& layout = operand(signature, matrix);
    layout.alignment = alignment_class(layout.alignment | offset);
    if (signature.batch == 1) layout.stride = 0;
  }
  if (whole.beta == BetaClass::zero) {
    signature.c = signature.d;
    signature.in_place = true;
    part.places.c = part.places.d;
  }
  if (uses_bias(whole.epilogue)) {
    const std::int64_t offset =
        (block.batch.start * whole.bias_stride + block.m.start) * bytes_of(bias_type_of(whole));
    part.places.bias = {Place::bias, offset};
    signature.side_alignment[Side::bias] = alignment_class(whole.side_alignment[Side::bias] | offset);
    if (signature.batch == 1) signature.bias_stride = 0;
  }
  return part;
}

}  // namespace tunable
