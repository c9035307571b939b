#include "shim/trials/buffers.hpp"

#include "shim/problem/geometry.hpp"

namespace tunable {
namespace {

using kernels::View;

View view_of(DataType type, std::int64_t width, std::int64_t lines, std::int64_t ld, std::int64_t batches,
             std::int64_t stride) {
  return {0,
          width,
          ld == 0 ? 1 : lines,
          stride == 0 ? 1 : batches,
          ld,
          stride,
          static_cast<std::int32_t>(bytes_of(type)),
          type};
}

View vector_of(DataType type, std::int64_t size, std::int64_t batches = 1, std::int64_t stride = 0) {
  return view_of(type, size, 1, 0, batches, stride);
}

BufferShape matrix_shape(const Signature& signature, Matrix matrix) {
  const Storage held = storage(signature, matrix);
  const Operand& layout = operand(signature, matrix);
  View view = view_of(layout.type, held.width, held.lines, held.ld, held.batches, held.stride);
  view.u_runs_along = held.along == (matrix == Matrix::b ? Dimension::n : Dimension::m);
  if (matrix == Matrix::d) view.uplo = signature.uplo;
  return {view, layout.alignment % fast_alignment, matrix == Matrix::d};
}

// Enough floats for the mode's layout, whose rows are padded to four.
View scale_view(const Signature& signature, int side) {
  const ScaleMode mode = signature.scale_mode[side];
  if (mode == ScaleMode::scalar) return vector_of(DataType::f32, 1);
  const std::int64_t outer = round_up(side == Side::a_scale ? signature.m : signature.n, 4);
  const std::int64_t inner = mode == ScaleMode::outer_vector ? 1 : round_up(divide_up(signature.k, 128), 4);
  return vector_of(DataType::f32, outer * inner * signature.batch);
}

bool aux_is_a_mask(const Signature& signature) { return aux_type_of(signature) == DataType::i8; }

BufferShape side_shape(const Signature& signature, int side) {
  const Epilogue epilogue = signature.epilogue;
  BufferShape shape{{}, side_misalignment(signature, side), side >= Side::amax_d};
  if (side == Side::bias) {
    const std::int64_t size = has(epilogue, EpiloguePart::bgrad_b) ? signature.n : signature.m;
    shape.view = vector_of(bias_type_of(signature), size, signature.batch, signature.bias_stride);
    shape.is_output = writes_bias(epilogue);
  } else if (side == Side::aux) {
    // A kernel may write a mask's line up to its leading dimension.
    const std::int64_t per_element = aux_is_a_mask(signature) ? 8 : 1;
    const std::int64_t ld = divide_up(signature.aux_ld, per_element);
    shape.view = view_of(aux_type_of(signature), per_element == 1 ? signature.m : ld, signature.n, ld,
                         signature.batch, divide_up(signature.aux_stride, per_element));
    shape.is_output = has(epilogue, EpiloguePart::relu) || has(epilogue, EpiloguePart::gelu);
  } else {
    shape.view = scale_view(signature, side);
  }
  return shape;
}

}  // namespace

BufferShapes buffer_shapes(const Signature& signature) {
  BufferShapes shapes;
  for (const Matrix matrix : all_matrices) {
    const bool is_absent = (matrix == Matrix::b && is_rank_update(signature)) ||
                           (matrix == Matrix::c && (signature.in_place || signature.c.alignment == 0));
    if (!is_absent) shapes[static_cast<int>(matrix)] = matrix_shape(signature, matrix);
  }
  const PointerMode mode = signature.pointer_mode;
  if (mode == PointerMode::device) {
    shapes[Role::alpha].view = shapes[Role::beta].view = vector_of(signature.scale_type, 1);
  } else if (mode != PointerMode::host) {
    shapes[Role::alpha].view =
        vector_of(signature.scale_type, signature.m, signature.batch, signature.alpha_stride);
    if (mode == PointerMode::device_vector) shapes[Role::beta] = shapes[Role::alpha];
  }
  for (int side = 0; side < Side::count; ++side) {
    if (signature.side_alignment[side] != 0) shapes[Role::of_side(side)] = side_shape(signature, side);
  }
  return shapes;
}

bool can_be_probed(const Signature& signature) {
  for (const BufferShape& shape : buffer_shapes(signature)) {
    const View& view = shape.view;
    const Storage held{Dimension::m, Dimension::n, view.width,  view.lines,
                       view.batches, view.ld,      view.stride, 1};
    if (!held.batches_are_disjoint()) return false;
    const bool is_shared_by_batches = view.batches < signature.batch && view.elements() > 1;
    if (shape.is_output && is_shared_by_batches) return false;
  }
  for (int side = Side::a_scale; side < Side::count; ++side) {
    const ScaleMode mode = signature.scale_mode[side];
    if (mode != ScaleMode::scalar && (side > Side::b_scale || mode < ScaleMode::outer_vector)) return false;
  }
  return !has(signature.epilogue, EpiloguePart::aux) || signature.d.order == Order::column;
}

}  // namespace tunable
