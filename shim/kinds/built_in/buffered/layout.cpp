#include "shim/kinds/built_in/buffered/layout.hpp"

#include <algorithm>
#include <bit>

#include "shim/kinds/built_in/direct/launch.hpp"

namespace tunable {
namespace {

using kernels::Box, kernels::Buffered, kernels::Divider;

constexpr std::int64_t piece = 16;

// Two blocks fit an SM of the data-centre GPUs since Hopper, and one fits any other.
std::int64_t most_shared_bytes(const Resources& resources) {
  return (resources.capability / 10 == 9 || resources.capability / 10 == 10 ? 107 : 75) * kib;
}

// One index of a box.
struct Span {
  std::int64_t size;
  std::int64_t reach;  // How far its tiles read.
};

// The distance in shared memory between runs of `bytes` that lie `step` apart in their operand. An odd number
// of pieces spreads the runs over the banks.
std::int64_t pitch_for(std::int64_t bytes, std::int64_t step, bool is_aligned) {
  const std::int64_t pieces = divide_up(bytes + (is_aligned ? 0 : 2 * piece - 2), piece);
  return (pieces | 1) * piece + step % piece;
}

// Returns the bytes of room that the box takes.
std::int64_t lay_out(const Signature& signature, Matrix matrix, bool runs_along_i, Span i, Span j,
                     std::int64_t matrices, Box& box, BufferedLayout::Traffic& traffic) {
  const Storage held = storage(signature, matrix);
  const auto [width, lines] = runs_along_i ? std::pair(i, j) : std::pair(j, i);
  const std::int64_t element = held.element_bytes, line = (held.lines > 1 ? held.ld : held.width) * element;
  const std::int64_t stride = held.stride * element;
  if (stride == 0) matrices = 1;
  const auto is_whole_pieces = [](std::int64_t bytes) { return bytes % piece == 0; };
  const bool matrices_are_aligned = is_whole_pieces(operand(signature, matrix).alignment | stride);
  const bool starts_aligned = matrices_are_aligned &&
                              (width.size == held.width || is_whole_pieces(width.size * element)) &&
                              (lines.size == held.lines || is_whole_pieces(lines.size * line));
  // What lies between the runs of an input may be read. Runs stay apart if that keeps them out of one bank.
  const auto can_join = [&](std::int64_t bytes, std::int64_t step, bool minds_banks) {
    const bool is_close = step == bytes || (matrix != Matrix::d && step > bytes && step < bytes + piece);
    return is_close && !(minds_banks && starts_aligned && step % (2 * piece) == 0);
  };

  std::int64_t run = width.size * element;
  box.runs_along_i = runs_along_i;
  box.has_aligned_lines = starts_aligned && is_whole_pieces(line);
  box.joins_lines =
      held.lines == 1 || (width.size == held.width && can_join(run, line, matrices == 1 || line > 4 * piece));
  const std::int64_t shared_line = held.lines == 1   ? round_up(run, piece)
                                   : box.joins_lines ? line
                                                     : pitch_for(run, line, box.has_aligned_lines);
  const std::int64_t matrix_bytes = (lines.size - 1) * shared_line + run;
  if (box.joins_lines) run = matrix_bytes;
  box.joins_matrices = matrices > 1 && box.joins_lines && width.size == held.width &&
                       lines.size == held.lines && can_join(run, stride, true);
  const bool runs_are_aligned = box.joins_lines ? starts_aligned : box.has_aligned_lines;
  const std::int64_t shared_batch = matrices == 1        ? 0
                                    : box.joins_matrices ? stride
                                                         : pitch_for(matrix_bytes, stride, runs_are_aligned);
  if (box.joins_matrices) run += (matrices - 1) * stride;

  const std::int64_t room =
      round_up((matrices - 1) * shared_batch + (lines.reach - 1) * shared_line + width.reach * element,
               piece) +
      2 * piece;
  if (room > mib) return room;
  box.i = narrow_count(runs_along_i ? element : shared_line);
  box.j = narrow_count(runs_along_i ? shared_line : element);
  box.batch = narrow_count(shared_batch);
  box.run_step = box.joins_lines ? stride : line;
  box.run_pitch = narrow_count(box.joins_lines ? shared_batch : shared_line);
  const std::int64_t pieces = divide_up(run + (runs_are_aligned ? 0 : piece - 1), piece);
  box.threads_of_a_run = Divider::by(std::min<std::int64_t>(pieces, kernels::block_size));
  box.runs_at_a_time = kernels::block_size / box.threads_of_a_run.divisor;
  const std::int64_t runs = !box.joins_lines     ? lines.size
                            : box.joins_matrices ? 1
                                                 : matrices,
                     repeats = box.joins_lines ? 1 : matrices;
  traffic = {repeats * runs, pieces,
             repeats * divide_up(runs, box.runs_at_a_time) * divide_up(pieces, kernels::block_size)};
  return room;
}

}  // namespace

BufferedLayout::BufferedLayout(const Oriented& oriented, const BufferedConfig& wanted,
                               const Resources& resources)
    : config_{wanted.tile,
              std::min(wanted.rows, oriented.u),
              std::min(wanted.columns, oriented.v),
              std::min(wanted.matrices, oriented.signature.batch),
              std::min(wanted.depth, oriented.signature.k),
              wanted.parts} {
  const Signature& signature = oriented.signature;
  const std::int64_t part_k = round_up(divide_up(signature.k, config_.parts), config_.depth);
  config_.parts = divide_up(signature.k, part_k);
  const std::int64_t boxes_u = divide_up(oriented.u, config_.rows),
                     boxes_v = divide_up(oriented.v, config_.columns);
  const std::int64_t boxes_in_batch = divide_up(signature.batch, config_.matrices);
  if (boxes_u * boxes_v >
      DirectLaunch::most_items / boxes_in_batch / config_.parts / (part_k / config_.depth))
    return;
  if (config_.parts > 1 && !DirectLaunch::can_add(signature, config_.parts)) return;
  if (part_k > config_.depth && config_.tiles() > config_.owners()) return;
  boxes_ = boxes_u * boxes_v * boxes_in_batch;

  const Span rows{config_.rows, config_.tiles_u() * BufferedConfig::tile_rows[config_.tile]};
  const Span columns{config_.columns, config_.tiles_v() * BufferedConfig::tile_columns[config_.tile]};
  const Span depth{config_.depth, round_up(config_.depth, config_.uses_tensor_cores() ? 16 : 1)};
  const auto lay_out_input = [&](Matrix input, Span span, Box& box) {
    return lay_out(signature, input, storage(signature, input).along != Dimension::k, span, depth,
                   config_.matrices, box, traffic_[input == oriented.x ? 0 : 1]);
  };
  const std::int64_t x_bytes = lay_out_input(oriented.x, rows, call_.x);
  const std::int64_t stage_bytes = x_bytes + lay_out_input(oriented.y, columns, call_.y);
  const std::int64_t d_bytes =
      config_.parts > 1 ? 0
                        : lay_out(signature, Matrix::d, true, {config_.rows, config_.rows},
                                  {config_.columns, config_.columns}, config_.matrices, call_.d, traffic_[2]);
  share_k();
  const std::int64_t exchange_bytes =
      call_.group_bits == 0
          ? 0
          : Buffered::sums_exchanged * bytes_of(sum_type_of(signature)) * kernels::block_size;
  const std::int64_t stages =
      std::min<std::int64_t>((most_shared_bytes(resources) - d_bytes - exchange_bytes) / stage_bytes, 3);
  if (stages < 2) return;

  shared_bytes_ = stages * stage_bytes + d_bytes + exchange_bytes;
  call_.product = product_of(oriented);
  call_.y.offset = narrow_count(x_bytes);
  call_.d.offset = narrow_count(stages * stage_bytes);
  call_.exchange = narrow_count(stages * stage_bytes + d_bytes);
  call_.stages = narrow_count(stages);
  call_.stage_bytes = narrow_count(stage_bytes);
  call_.rows = narrow_count(config_.rows);
  call_.columns = narrow_count(config_.columns);
  call_.matrices = narrow_count(config_.matrices);
  call_.depth = narrow_count(config_.depth);
  call_.steps = Divider::by(part_k / config_.depth);
  call_.boxes_u = Divider::by(boxes_u);
  call_.boxes_v = Divider::by(boxes_v);
  call_.boxes_in_batch = Divider::by(boxes_in_batch);
  // A warp then reads few rows of either input.
  call_.v_is_fast = config_.tiles_v() < config_.tiles_u();
  call_.tiles_fast = Divider::by(std::min(config_.tiles_u(), config_.tiles_v()));
  call_.tiles_slow = Divider::by(std::max(config_.tiles_u(), config_.tiles_v()));
  call_.items = narrow_count(boxes_ * config_.parts);
  call_.tiles = narrow_count(config_.tiles());
  call_.part_k = narrow_count(part_k);
  call_.parts = narrow_count(config_.parts);
  is_sound_ = true;
}

// Owners that would have no tile take a share of k, as long as each gets a few steps of it.
void BufferedLayout::share_k() {
  const bool by_warps = config_.uses_tensor_cores();
  const std::int64_t sharers =
      std::min(config_.owners() / config_.tiles(), config_.depth / (by_warps ? 32 : 4));
  const int bits = std::bit_width(static_cast<std::uint64_t>(std::max<std::int64_t>(sharers, 1))) - 1;
  call_.group_bits = std::min(bits, 3);
  call_.lane_bits = bits - call_.group_bits;
}

}  // namespace tunable
