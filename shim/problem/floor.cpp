#include "shim/problem/floor.hpp"

#include <algorithm>

#include "shim/problem/geometry.hpp"

namespace tunable {
namespace {

// A multiprocessor's multiply-adds in a cycle.
struct Rates {
  double half, single, twice;
};

// Each is the most that any GPU of the generation does, and one to come is taken for the fastest so far. A
// floor that is too low only costs a search.
Rates rates_of(const Platform& platform) {
  const int capability = platform.capability;
  const auto usual = [&]() -> Rates {
    if (capability == 80) return {1024, 64, 64};
    if (capability == 87) return {1024, 128, 2};
    if (capability == 90) return {2048, 128, 128};
    if (capability < 90 || capability / 10 == 12) return {512, capability < 80 ? 64.0 : 128.0, 2};
    return {4096, 128, 64};
  };
  Rates rates = usual();
  if (const int ratio = platform.clocks.fp64_ratio; ratio > 0)
    rates.twice = std::max(rates.single / ratio, has_fast_fp64(platform) ? rates.twice : 0);
  return rates;
}

bool are_known(const Clocks& clocks) { return clocks.core_mhz > 0 && clocks.bandwidth > 0; }

Peaks peaks_at(const Clocks& clocks, const Platform& platform) {
  const Rates rates = rates_of(platform);
  const double scale = 2e-6 * clocks.core_mhz * platform.multiprocessors;
  return {static_cast<double>(clocks.bandwidth), scale * rates.half, scale * rates.single,
          scale * rates.twice};
}

double tflops_for(const Signature& signature, const Peaks& peaks) {
  const DataType type = signature.a.type;
  if (bytes_of(type) == 1) return 2 * peaks.half;
  if (type == DataType::f64 || type == DataType::c64) return peaks.twice;
  if (signature.emulate) return std::max(peaks.single, peaks.half / 6);  // Six products of pieces.
  if (signature.compute == ComputeType::tf32) return peaks.half / 2;
  const bool is_single =
      bytes_of(type) > 2 && info(signature.compute).input_digits == info(DataType::f32).digits;
  return is_single ? peaks.single : peaks.half;
}

double moving_ms(const Signature& signature, const Peaks& peaks) {
  return bytes_moved(signature) / (peaks.bandwidth * 1e6);
}

}  // namespace

bool uses_tensor_rates(const Signature& signature) {
  return bytes_of(signature.a.type) < 4 || info(signature.compute).input_digits < info(DataType::f32).digits;
}

double arithmetic_rate(const Signature& signature, const Platform& platform) {
  const Rates rates = rates_of(platform);
  const double real_products = is_complex(signature.a.type) ? 4 : 1;
  if (!uses_tensor_rates(signature))
    return (info(signature.compute).accumulator == DataType::f64 ? rates.twice : rates.single) /
           real_products;
  const double speed = signature.compute == ComputeType::tf32 ? 0.5 : bytes_of(signature.a.type) == 1 ? 2 : 1;
  return speed * rates.half / real_products;
}

bool has_fast_fp64(const Platform& platform) { return platform.clocks.fp64_ratio <= 4; }

std::optional<Peaks> peaks_of(const Platform& platform) {
  if (!are_known(platform.clocks)) return std::nullopt;
  return peaks_at(platform.clocks, platform);
}

double floor_ms(const Signature& signature, const Peaks& peaks) {
  const double tflops = tflops_for(signature, peaks);
  return std::max(moving_ms(signature, peaks),
                  tflops > 0 ? operations(signature) / (signature.b_is_a ? 2 : 1) / (tflops * 1e9) : 0);
}

bool is_bound_by_memory(const Signature& signature, const Peaks& peaks) {
  return moving_ms(signature, peaks) >= floor_ms(signature, peaks);
}

double practical_floor_us(const Signature& signature, const Platform& platform) {
  // These fit the winners of an H100. From that generation on, power limits what large tensor cores keep up.
  constexpr double launch_us = 2.5, memory_share = 0.96, reached_share = 0.9, powered_share = 0.765;
  constexpr Clocks of_the_fastest{3000, 8000};
  const Peaks peaks = peaks_at(are_known(platform.clocks) ? platform.clocks : of_the_fastest, platform);
  const double tensor_share = rates_of(platform).half >= 2048 ? powered_share : memory_share;
  const Peaks reached{memory_share * peaks.bandwidth, tensor_share * peaks.half, reached_share * peaks.single,
                      reached_share * peaks.twice};
  return launch_us + 1000 * floor_ms(signature, reached);
}

}  // namespace tunable
