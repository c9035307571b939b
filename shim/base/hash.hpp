#pragma once

#define XXH_INLINE_ALL  // Sizes are constants, so only the code for one remains; and there is nothing to
                        // link.
#include <xxhash.h>

#include <bit>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace tunable {

// A running XXH3 hash, cheap enough for the path of every call. Not for secrets, and never stored. Words
// cost less in one `add` than in several.
class Hash {
 public:
  template <typename... Words>
  requires(std::is_scalar_v<Words>&&...) Hash& add(Words... words) {
    const std::uint64_t all[] = {static_cast<std::uint64_t>(words)...};
    return add_bytes_of(all);
  }

  Hash& add(std::string_view text) {
    value_ = XXH3_64bits_withSeed(text.data(), text.size(), value_);
    return *this;
  }

  template <typename Value>
  [[gnu::flatten]] Hash& add_bytes_of(const Value& value) {
    value_ = XXH3_64bits_withSeed(&value, sizeof value, value_);
    return *this;
  }

  std::uint64_t value() const { return value_; }

  // In a table of `places`, which is a power of two.
  std::uint64_t place_among(std::uint64_t places) const { return value_ >> (std::countl_zero(places) + 1); }

 private:
  std::uint64_t value_ = 0;
};

// For a row's `restriction` and the cache's names and checksums. Their formats fix it as FNV-1a with the
// lowest bit set.
constexpr std::uint32_t stored_digest(std::string_view text) {
  std::uint32_t digest = 2166136261;
  for (const char letter : text) digest = (digest ^ static_cast<unsigned char>(letter)) * 16777619;
  return digest | 1;
}

}  // namespace tunable
