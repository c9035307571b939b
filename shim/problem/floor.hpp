// The least time that a GPU could take for a product.
#pragma once

#include <optional>

#include "shim/problem/platform.hpp"
#include "shim/problem/signature.hpp"

namespace tunable {

// False for plain fp32 and for fp64.
bool uses_tensor_rates(const Signature& signature);

// The most multiply-adds of the signature's type that one multiprocessor does in a cycle.
double arithmetic_rate(const Signature& signature, const Platform& platform);

// Whether fp64 runs at least a quarter as fast as fp32.
bool has_fast_fp64(const Platform& platform);

struct Peaks {
  double bandwidth = 0;  // GB/s.
  // Dense TFLOP/s; 0 where unknown.
  double half = 0, single = 0, twice = 0;
};

// At the highest clocks. Nothing unless the platform has those.
std::optional<Peaks> peaks_of(const Platform& platform);

// The time that moving the operands once, or doing the arithmetic, must take: whichever is longer.
double floor_ms(const Signature& signature, const Peaks& peaks);

// Whether it is the first.
bool is_bound_by_memory(const Signature& signature, const Peaks& peaks);

// About the least that a kernel really takes, with its launch.
double practical_floor_us(const Signature& signature, const Platform& platform);

}  // namespace tunable
