#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <tuple>

namespace tunable {

// What a GPU's attributes say of its speed. 0 where they don't.
struct Clocks {
  int core_mhz = 0;
  int bandwidth = 0;   // GB/s.
  int fp64_ratio = 0;  // How many times slower fp64 is than fp32.
};

// What a winner is valid for.
struct Platform {
  std::string gpu;             // "NVIDIA H100 80GB HBM3"
  int capability = 0;          // 90 for 9.0
  int multiprocessors = 0;     // Those that this process may use.
  std::int64_t cublas_lt = 0;  // The version of the running library: 130100.
  Clocks clocks;               // No part of its identity, and in no results file.

  auto identity() const { return std::tie(gpu, capability, multiprocessors, cublas_lt); }
  auto operator<=>(const Platform& other) const { return identity() <=> other.identity(); }
  bool operator==(const Platform& other) const { return identity() == other.identity(); }
};

// A GPU, as this process numbers it.
struct Device {
  Platform platform;
  int ordinal = 0;
};

}  // namespace tunable
