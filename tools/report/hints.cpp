#include "tools/report/hints.hpp"

#include <algorithm>

#include "shim/base/file_pattern.hpp"
#include "shim/base/format.hpp"
#include "shim/problem/geometry.hpp"
#include "tools/process/shell_words.hpp"

namespace tunable::report {
namespace {

// No kernel reaches the peak rates, and the best come to about 1.2 times the floor.
constexpr double near_the_floor = 1.5;
// A kernel takes a few microseconds to start and to end, whatever it computes.
constexpr double short_product_ms = 0.010;

// The multiple that a dimension needs, in elements; 1 if it runs along no line that is out of step.
std::int64_t multiple_needed(const Signature& signature, Dimension dimension) {
  std::int64_t multiple = 1;
  for (const Matrix matrix : {Matrix::a, Matrix::b, Matrix::d}) {
    const Storage held = storage(signature, matrix);
    if (held.along == dimension && held.lines > 1)
      multiple = std::max(multiple, fast_alignment / held.element_bytes);
  }
  return multiple;
}

void add_alignment_hints(const Winner& winner, std::vector<std::string>& hints) {
  const Signature& signature = winner.signature;
  const std::string_view gain = winner.plan.kind().traits.method == Method::realignment
                                    ? "need no restaging"
                                    : "suit cuBLAS's fast kernels";
  for (const Dimension dimension : all_dimensions) {
    const std::int64_t size = size_of(signature, dimension), multiple = multiple_needed(signature, dimension);
    // Nobody can pad a size that comes with the data.
    if (size % multiple == 0 || winner.varying.value_or(Sizes{}).has(static_cast<Size>(dimension))) continue;
    hints.push_back(format("{} = {} is ragged: {} would {}", "mnk"[static_cast<int>(dimension)], size,
                           round_up(size, multiple), gain));
  }
  for (const Matrix matrix : {Matrix::a, Matrix::b, Matrix::d}) {
    const Storage held = storage(signature, matrix);
    const std::int64_t multiple = fast_alignment / held.element_bytes;
    const char lower = "abcd"[static_cast<int>(matrix)], upper = "ABCD"[static_cast<int>(matrix)];
    if (held.width % multiple == 0 && held.ld % multiple != 0) {
      hints.push_back(format("ld{} = {} breaks alignment: {} would {}", lower, held.ld,
                             round_up(held.ld, multiple), gain));
    }
    if (held.ld % multiple == 0 && held.stride % multiple != 0) {
      hints.push_back(format("{}'s batch stride of {} breaks alignment: {} would {}", upper, held.stride,
                             round_up(held.stride, multiple), gain));
    }
    if (const int alignment = operand(signature, matrix).alignment; alignment < fast_alignment) {
      hints.push_back(format("{}'s address is a multiple of only {} bytes: {} would {}", upper, alignment,
                             fast_alignment, gain));
    }
  }
}

bool is_near_the_floor(const Winner& winner, const Peaks& peaks) {
  return winner.time_ms <= near_the_floor * floor_ms(winner.signature, peaks);
}

// For a product with nothing else to remark on. Empty if there is nothing to do about it.
std::string hint_from_floor(const Winner& winner, const Peaks& peaks) {
  if (is_near_the_floor(winner, peaks)) {
    if (bytes_of(winner.signature.a.type) == 1) return "";
    return is_bound_by_memory(winner.signature, peaks)
               ? "near the floor that memory sets: use a narrower type, or more columns in each call"
               : "near the floor that arithmetic sets: only a narrower type can gain much";
  }
  return floor_ms(winner.signature, peaks) < short_product_ms
             ? "too small to keep the GPU busy: join such products into one, or into a batch"
             : "";
}

}  // namespace

// Fitted to an H100: six products of pieces at two thirds of the tensor cores' peak, on whole tiles, and the
// ends.
double saved_by_emulation_ms(const Winner& winner, const Platform& platform,
                             const std::optional<Peaks>& peaks) {
  constexpr double ends_ms = 0.018, share_of_peak = 0.665 / 6, least_gain = 1.2;
  Signature tiled = winner.signature;
  if (platform.capability != 90 || !peaks || tiled.emulate || !could_be_emulated(tiled) ||
      std::min({tiled.m, tiled.n, tiled.k}) < least_emulated_size)
    return 0;
  tiled.m = round_up(tiled.m, 128), tiled.n = round_up(tiled.n, 128), tiled.k = round_up(tiled.k, 32);
  const double memory_ms = bytes_moved(tiled) / (peaks->bandwidth * 1e6);
  const double emulated_ms =
      ends_ms + std::max(operations(tiled) / (share_of_peak * peaks->half * 1e9) + memory_ms / 4, memory_ms);
  return winner.time_ms > least_gain * emulated_ms ? winner.time_ms - emulated_ms : 0;
}

std::vector<std::string> hints_for(const Winner& winner, const Platform& platform,
                                   const std::optional<Peaks>& peaks, const std::string& file) {
  const Signature& signature = winner.signature;
  std::vector<std::string> hints;
  if (winner.is_pending()) return hints;
  const bool is_near = peaks && winner.time_ms > 0 && is_near_the_floor(winner, *peaks);
  // A built-in kernel that is near the floor has taken the misalignment in its stride.
  if (!is_near || winner.plan.kind().traits.method != Method::built_in) add_alignment_hints(winner, hints);
  if (!hints.empty() && !winner.breadth.restaging && winner.time_ms > 0) {
    hints.emplace_back("restaging wasn't tried: tune again with TUNABLE_RESTAGE=1");
  }
  if (signature.bitwise) {
    hints.emplace_back(
        "only plans that give the default's bits were allowed: TUNABLE_NUMERICS=same allows more");
  }
  // cuBLAS has no TF32 before Ampere, and uses none for a GEMV.
  if (signature.a.type == DataType::f32 && signature.compute == ComputeType::f32 && !signature.emulate &&
      platform.capability >= 80 && !signature.gemv && !(peaks && is_bound_by_memory(signature, *peaks))) {
    hints.emplace_back("fp32 is slow beside TF32, which would do if 10-bit inputs are precise enough");
  }
  if (winner.breadth.budget_ms != Breadth::unhurried && winner.time_ms > 0 && winner.default_ms > 0) {
    hints.emplace_back("the search ran out of time: a higher TUNABLE_SHAPE_BUDGET_MS may find more");
  }
  if (winner.time_ms <= 0) return hints;
  if (winner.breadth.search < Search::guided && !is_near && !file.empty()) {
    const std::string path = path_argument(file);
    hints.push_back("few plans were timed; to search further: " +
                    shell_command({"tunable", "tune", path, "-o", literal_pattern(path)}));
  }
  if (hints.empty() && peaks) hints.push_back(hint_from_floor(winner, *peaks));
  std::erase(hints, "");
  return hints;
}

}  // namespace tunable::report
