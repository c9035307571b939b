// Size classes: the signatures that differ only in sizes that vary, within a range of each, and in leading
// dimensions and strides that leave every matrix as aligned and as dense.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "shim/problem/signature.hpp"

namespace tunable {

enum class Size : std::uint8_t { m, n, k, batch };
inline constexpr Size all_sizes[] = {Size::m, Size::n, Size::k, Size::batch};

std::int64_t& size_of(Signature& signature, Size size);
std::int64_t size_of(const Signature& signature, Size size);

// A set of sizes.
struct Sizes {
  static constexpr unsigned count = 1 << std::size(all_sizes);

  std::uint8_t bits = 0;

  constexpr bool has(Size size) const { return (bits >> static_cast<int>(size) & 1) != 0; }
  constexpr Sizes with(Size size) const {
    return {static_cast<std::uint8_t>(bits | 1 << static_cast<int>(size))};
  }
  bool operator==(const Sizes&) const = default;
};

// Such as "n+batch"; "layout" if it is empty.
std::string to_text(Sizes sizes);
std::optional<Sizes> parse_sizes(std::string_view text);

struct SizeRange {
  std::int64_t first, last;
};

// Ranges end where tiles do: at 1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 128 and so on. Stored rows count on that.
SizeRange range_of(std::int64_t size);

// The signature without the varying sizes and without any layout: what all of a layer's classes share.
Signature pattern_of(const Signature& signature, Sizes varying);

// Equal for the members of one class. Not for storing.
std::uint64_t class_key(const Signature& signature, Sizes varying);

// The smallest and the largest member of the signature's class.
std::pair<Signature, Signature> ends_of_class(const Signature& member, Sizes varying);

// A member of each class that differs from the signature's only in the range of `along`, within `sizes`.
// The nearest come first, and so its own.
std::vector<Signature> classes_around(const Signature& member, Size along, SizeRange sizes);

}  // namespace tunable
