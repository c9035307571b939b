#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace tunable {

// A hash for the path of every call, at two instructions a word. Only its top bits are well mixed. Two lists
// that differ in one word never collide.
class Fingerprint {
 public:
  template <typename... Words>
  void add(Words... words) {
    ((value_ = (value_ + static_cast<std::uint64_t>(words)) * 0x9e3779b97f4a7c15), ...);
  }

  template <typename Value>
  void add_bytes_of(const Value& value) {
    static_assert(sizeof value % sizeof value_ == 0);
#pragma GCC unroll 64
    for (std::size_t offset = 0; offset < sizeof value; offset += sizeof value_) {
      std::uint64_t word = 0;
      std::memcpy(&word, reinterpret_cast<const char*>(&value) + offset, sizeof word);
      add(word);
    }
  }

  std::uint64_t value() const { return value_; }

  // In a table of `places`, which is a power of two.
  std::uint64_t place_among(std::uint64_t places) const { return value_ >> (std::countl_zero(places) + 1); }

 private:
  std::uint64_t value_ = 1;
};

}  // namespace tunable
