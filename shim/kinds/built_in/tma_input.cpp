#include "shim/kinds/built_in/tma_input.hpp"

#include <algorithm>

#include "shim/device/capture.hpp"

namespace tunable {
namespace {

using kernels::TmaLayout;

std::int64_t block_k(const Signature& signature) {
  return TmaLayout::line_bytes / bytes_of(signature.a.type);
}

constexpr std::int64_t most_extent = INT32_MAX / 4;

bool fits_a_map(const Storage& held) {
  return held.ld >= held.width && std::max(held.width, held.lines) <= most_extent &&
         std::max(held.ld, held.stride) < 16 * gib;
}

// TMA rounds to TF32, where the tensor cores would truncate.
CUtensorMapDataType map_type(std::int64_t element_bytes) {
  if (element_bytes == 4) return CU_TENSOR_MAP_DATA_TYPE_TFLOAT32;
  return element_bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_UINT8;
}

}  // namespace

bool has_aligned_lines(const Signature& signature, Matrix input) {
  const Storage held = storage(signature, input);
  const std::int64_t steps = (held.lines > 1 ? held.ld : 0) | held.stride;
  return alignment_class(operand(signature, input).alignment | steps * held.element_bytes) >= fast_alignment;
}

bool runs_along_k(const Signature& signature, Matrix input) {
  return storage(signature, input).along == Dimension::k;
}

bool suits_tma(const Signature& signature, Matrix input) {
  const DataType type = signature.a.type;
  const bool is_eight_bits = is_fp8(type) && (type == DataType::e4m3 || signature.b.type == DataType::e4m3);
  return fits_a_map(storage(signature, input)) && has_aligned_lines(signature, input) &&
         (bytes_of(type) == 2 || ((is_tf32(signature) || is_eight_bits) && runs_along_k(signature, input)));
}

bool suits_tma(const Signature& signature) {
  return suits_tma(signature, Matrix::a) && suits_tma(signature, Matrix::b);
}

// A batch is read as one run of lines, so it may have no gaps: they might not be mapped.
bool can_be_shifted(const Signature& signature, Matrix input) {
  const Storage held = storage(signature, input);
  return held.element_bytes == 2 && runs_along_k(signature, input) && fits_a_map(held) && held.lines >= 8 &&
         held.ld >= 8 && held.stride % held.ld == 0 &&
         held.stride / held.ld <= std::min(held.lines, most_extent / held.batches);
}

std::int64_t blocks_of_k(const Signature& signature) { return divide_up(signature.k, block_k(signature)); }

bool has_whole_blocks(const Signature& signature) { return signature.k % block_k(signature) == 0; }

std::int64_t most_blocks_in_a_stage(const Signature& signature) {
  const bool takes_rest = runs_along_k(signature, Matrix::a) && runs_along_k(signature, Matrix::b);
  return has_whole_blocks(signature) || takes_rest
             ? std::max<std::int64_t>(signature.k / block_k(signature), 1)
             : 1;
}

std::int64_t stages_of_k(const Signature& signature, std::int64_t depth) {
  return divide_up(signature.k / block_k(signature), depth) + (has_whole_blocks(signature) ? 0 : 1);
}

CUresult launch_early(const Kernel& kernel, const void* call, unsigned blocks, const Arguments& arguments) {
  const EarlyStart start(kernel.driver(), arguments.stream, arguments.may_start_early);
  return kernel.launch(call, blocks, arguments.stream, start.pays());
}

TmaInput::TmaInput(const Signature& signature, Matrix input, std::int64_t rows, std::int64_t depth,
                   bool is_shared) {
  const Storage held = storage(signature, input);
  const bool along_k = runs_along_k(signature, input), has_blocks = along_k && depth > 1;
  const std::uint32_t block = narrow_count(block_k(signature)), stage_k = narrow_count(depth) * block;
  const std::uint32_t box_rows = along_k ? narrow_count(is_shared ? rows / 2 : rows) : TmaLayout::slice_rows;
  const std::uint32_t box_bytes = narrow_count(depth) * box_rows * TmaLayout::line_bytes;
  const std::uint32_t whole = narrow_count(signature.k / block), rest = has_blocks ? signature.k % block : 0;
  layout_ = {.runs_along_k = along_k,
             .k_step = has_blocks ? 0 : stage_k,
             .block_step = has_blocks ? narrow_count(depth) : 0,
             .batch_step = held.stride != 0,
             .rest_k = rest != 0 ? block : 0,
             .rest_block = rest != 0 ? whole - 1 : 0,
             .boxes = narrow_count(divide_up(rows, box_rows)),
             .box_rows = box_rows,
             .box_bytes = box_bytes,
             .block_pitch = box_rows * TmaLayout::line_bytes,
             .slice_pitch = along_k ? TmaLayout::slice_bytes : box_bytes};

  // A dimension of size 1 still needs an aligned step.
  const std::uint64_t pitch = round_up(held.ld * held.element_bytes, fast_alignment);
  tensor_ = {
      .type = map_type(held.element_bytes),
      .sizes = {narrow_count(has_blocks ? block + rest : held.width), narrow_count(held.lines),
                has_blocks ? whole : 1, narrow_count(held.stride != 0 ? held.batches : 1)},
      .steps = {pitch, TmaLayout::line_bytes,
                held.stride != 0 ? static_cast<std::uint64_t>(held.stride * held.element_bytes) : pitch},
      .box = {block, along_k ? box_rows : stage_k, has_blocks ? narrow_count(depth) : 1, 1},
      .swizzle = CU_TENSOR_MAP_SWIZZLE_128B};
}

CUresult TmaInput::map(const Driver& driver, std::uint64_t address, CUtensorMap& map) const {
  return make_tensor_map(driver, tensor_, address, map);
}

}  // namespace tunable
