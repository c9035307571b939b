#pragma once

#include "shim/kernels/thread.hpp"

namespace tunable::kernels {

// Divides numbers below 2^31 by a fixed divisor with one multiplication.
struct Divider {
  std::uint32_t divisor = 1, multiplier = 1, shift = 0;

  static Divider by(std::uint32_t divisor) {
    std::uint32_t shift = 0;
    while ((std::uint64_t{1} << shift) < divisor) ++shift;
    const std::uint64_t excess = (std::uint64_t{1} << shift) - divisor;
    return {divisor, static_cast<std::uint32_t>((excess << 32) / divisor + 1), shift};
  }
  TUNABLE_ANYWHERE std::uint32_t quotient(std::uint32_t value) const {
    return (static_cast<std::uint32_t>(std::uint64_t{value} * multiplier >> 32) + value) >> shift;
  }
  // Returns the remainder, and leaves the quotient in `value`.
  TUNABLE_ANYWHERE std::uint32_t take_from(std::uint32_t& value) const {
    const std::uint32_t whole = value;
    value = quotient(whole);
    return whole - value * divisor;
  }
};

}  // namespace tunable::kernels
