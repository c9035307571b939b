#include "shim/problem/size_class.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "shim/base/text.hpp"
#include "shim/problem/geometry.hpp"
#include "shim/problem/signature_text.hpp"

namespace tunable {
namespace {

constexpr std::string_view size_names[] = {"m", "n", "k", "batch"}, no_size = "layout";

bool is_dense(const Storage& held) { return held.ld == held.width; }
bool is_packed(const Storage& held) { return held.stride == held.ld * held.lines; }

// All that a layout does to a product's speed.
std::uint64_t texture_of(const Signature& signature) {
  Hash texture;
  for (const Matrix matrix : all_matrices) {
    const Storage held = storage(signature, matrix);
    texture.add(line_alignment(signature, matrix), alignment_class(held.width * held.element_bytes),
                is_dense(held), held.ld == 0, held.batches == 1 || is_packed(held), held.stride == 0,
                held.stride < held.ld);
  }
  for (const std::int64_t stride :
       {signature.bias_stride, signature.aux_ld, signature.aux_stride, signature.alpha_stride})
    texture.add(alignment_class(stride), stride == 0);
  return texture.value();
}

// A distance that was more than enough stays as it is, or grows and keeps its alignment.
std::int64_t with_room_for(std::int64_t distance, std::int64_t needed) {
  return distance == 0 || distance > needed ? distance
                                            : distance + round_up(needed + 1 - distance, fast_alignment);
}

// Gives the layouts of `model` to a signature that has other sizes. Nothing if it can't have them.
std::optional<Signature> laid_out_like(const Signature& model, Signature other) {
  for (const Matrix matrix : all_matrices) {
    const Storage was = storage(model, matrix), now = storage(other, matrix);
    Operand& layout = operand(other, matrix);
    if (was.stride != 0 && was.stride < was.ld) {  // The batch lies side by side, as attention's heads do.
      layout.stride = was.stride == was.width ? now.width : with_room_for(was.stride, now.width);
      const bool is_full = was.ld == was.stride * was.batches;
      layout.ld = is_full ? layout.stride * now.batches : with_room_for(was.ld, layout.stride * now.batches);
    } else {
      layout.ld = is_dense(was) ? now.width : with_room_for(was.ld, now.width);
      layout.stride =
          is_packed(was) ? layout.ld * now.lines : with_room_for(was.stride, layout.ld * now.lines);
    }
  }
  if (other.pointer_array) lay_out_stand_ins(other);
  canonicalize(other);
  const bool is_like = defect_of(other).empty() && texture_of(other) == texture_of(model) &&
                       pattern_of(other, {Sizes::count - 1}) == pattern_of(model, {Sizes::count - 1});
  return is_like ? std::optional(other) : std::nullopt;
}

// Moves the sizes as close to `end` as the layouts allow. Alignments recur every 16 elements at the most.
template <typename End>
std::optional<Signature> moved_to(const Signature& member, Sizes moved, const End& end) {
  for (const bool keeps_remainders : {false, true}) {
    Signature other = member;
    for (const Size size : all_sizes) {
      if (!moved.has(size)) continue;
      const std::int64_t was = size_of(member, size), wanted = end(was);
      const SizeRange range = range_of(wanted);
      const std::int64_t inwards = wanted == range.last ? -1 : 1;
      std::int64_t& now = size_of(other, size) = wanted;
      while (keeps_remainders && alignment_class(now) != alignment_class(was)) now += inwards;
      if (now < range.first || now > range.last) return std::nullopt;
    }
    if (const std::optional<Signature> like = laid_out_like(member, other)) return like;
  }
  return std::nullopt;
}

}  // namespace

std::int64_t& size_of(Signature& signature, Size size) {
  return size == Size::batch ? signature.batch : size_of(signature, static_cast<Dimension>(size));
}

std::int64_t size_of(const Signature& signature, Size size) {
  return size == Size::batch ? signature.batch : size_of(signature, static_cast<Dimension>(size));
}

std::string to_text(Sizes sizes) {
  std::string text;
  for (const Size size : all_sizes) {
    if (sizes.has(size)) text.append("+").append(size_names[static_cast<int>(size)]);
  }
  return text.empty() ? std::string(no_size) : text.substr(1);
}

std::optional<Sizes> parse_sizes(std::string_view text) {
  for (std::uint8_t bits = 0; bits < Sizes::count; ++bits) {
    if (equal_ignoring_case(text, to_text(Sizes{bits}))) return Sizes{bits};
  }
  return std::nullopt;
}

SizeRange range_of(std::int64_t size) {
  constexpr std::int64_t least_halved = 16;
  const auto last = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(size)));
  const std::int64_t middle = last / 4 * 3;
  if (last <= least_halved) return {last / 2 + 1, last};
  return size <= middle ? SizeRange{last / 2 + 1, middle} : SizeRange{middle + 1, last};
}

Signature pattern_of(const Signature& signature, Sizes varying) {
  Signature pattern = signature;
  for (const Size size : all_sizes) {
    if (varying.has(size)) size_of(pattern, size) = 0;
  }
  for (const Matrix matrix : all_matrices) operand(pattern, matrix).ld = operand(pattern, matrix).stride = 0;
  pattern.bias_stride = pattern.aux_ld = pattern.aux_stride = pattern.alpha_stride = 0;
  return pattern;
}

std::uint64_t class_key(const Signature& signature, Sizes varying) {
  Hash key;
  key.add(hash(pattern_of(signature, varying)), texture_of(signature));
  for (const Size size : all_sizes) {
    if (varying.has(size)) key.add(range_of(size_of(signature, size)).last);
  }
  return key.value();
}

std::pair<Signature, Signature> ends_of_class(const Signature& member, Sizes varying) {
  return {moved_to(member, varying, [](std::int64_t size) { return range_of(size).first; }).value_or(member),
          moved_to(member, varying, [](std::int64_t size) { return range_of(size).last; }).value_or(member)};
}

std::vector<Signature> classes_around(const Signature& member, Size along, SizeRange sizes) {
  const std::int64_t own = size_of(member, along);
  std::vector<Signature> members{member};
  for (SizeRange range = range_of(sizes.first); range.first <= sizes.last; range = range_of(range.last + 1)) {
    if (range.last == range_of(own).last) continue;
    if (const auto other = moved_to(member, Sizes{}.with(along), [&](std::int64_t) { return range.last; }))
      members.push_back(*other);
  }
  std::ranges::stable_sort(members, {}, [&](const Signature& other) {
    return std::abs(std::log(static_cast<double>(size_of(other, along)) / static_cast<double>(own)));
  });
  return members;
}

}  // namespace tunable
