#pragma once

#include <cstdint>
#include <string_view>

namespace tunable {

// A running 64-bit hash, for telling whether two processes hold the same things. Not for secrets.
class Digest {
 public:
  Digest& add(std::uint64_t number) {
    value_ = (value_ ^ number) * 0x9e3779b97f4a7c15 + 1;
    value_ ^= value_ >> 29;
    return *this;
  }

  Digest& add(std::string_view text) {
    for (const char c : text) add(static_cast<unsigned char>(c));
    return add(text.size());
  }

  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0;
};

}  // namespace tunable
