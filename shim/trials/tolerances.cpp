#include "shim/trials/tolerances.hpp"

#include <algorithm>
#include <cmath>

#include "shim/trials/exact_probe.hpp"

namespace tunable {

double summation_noise(const Signature& signature) {
  const ComputeTypeInfo compute = info(signature.compute);
  const auto k = static_cast<double>(signature.k);
  // Tensor cores truncate where others round, so their errors don't cancel.
  const bool on_tensor_cores = info(signature.a.type).digits < 24 || compute.input_digits < 24;
  double noise = (on_tensor_cores ? std::max(64 * (std::sqrt(k) + 4), k / 2) : 16 * (std::sqrt(k) + 4)) *
                 power_of_two(-info(compute.accumulator).digits);
  if (compute.input_digits < std::min(info(signature.a.type).digits, 24))
    noise += power_of_two(4 - compute.input_digits);
  if (is_fp8(signature.a.type)) noise += signature.fast_accumulation ? 0x1p-3 : 0x1p-6;
  return noise;
}

double noise_on_the_diagonal(const Signature& signature) {
  return is_rank_update(signature) ? summation_noise(signature) : 0;
}

double noise_on_random_data(const Signature& signature) {
  if (is_integer(signature.d.type)) return is_integer(signature.scale_type) ? 0.5 : 1.5;
  const bool approximates =
      has(signature.epilogue, EpiloguePart::gelu) || has(signature.epilogue, EpiloguePart::dgelu);
  // Default may keep partial sums in the output type.
  const double relative =
      power_of_two(3 - result_digits(signature)) + summation_noise(signature) + (approximates ? 0x1p-8 : 0);
  return relative *
         ((is_integer(signature.a.type) ? 4 : 0.4) * std::sqrt(static_cast<double>(signature.k)) + 1);
}

}  // namespace tunable
