#pragma once

#include <complex>
#include <cstdint>

// Elements of any cudaDataType. They share no code with the shim's kernels, which they are there to check.
namespace tunable::fake {

using Number = std::complex<double>;

int size_of(int type);  // 0 for a type that the fakes lack.
bool is_complex(int type);
bool is_fp8(int type);

Number load(int type, const void* array, std::int64_t index = 0);
void store(int type, void* array, std::int64_t index, Number value);  // Rounds to nearest, ties to even.
Number rounded(int type, Number value);
double rounded_to_tf32(double value);

}  // namespace tunable::fake
