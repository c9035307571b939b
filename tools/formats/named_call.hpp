#pragma once

#include <optional>
#include <string_view>

#include "tools/formats/named_arguments.hpp"
#include "tools/formats/problems.hpp"

// The problem that named arguments describe. What they leave out is as PyTorch calls cuBLAS.
// Refusals throw UnusableRow.
namespace tunable {

// ROCm's benchmarks raise a leading dimension or an output's stride that is too small to the least valid one.
enum class SmallLayouts : std::uint8_t { refused, raised };

// Column-major, as BLAS takes them.
Problem blas_problem(const NamedArguments& arguments, const Assumptions& assumptions,
                     SmallLayouts small = SmallLayouts::refused);

// A linear layer, row-major: M tokens of K features, times weights of N x K.
Problem linear_problem(NamedArguments arguments, const Assumptions& assumptions);

// N, T or C, or a switch that says whether the matrix is transposed.
std::optional<Transpose> parse_transposition(std::string_view text);

}  // namespace tunable
