#pragma once

#include <string_view>

#include "tools/formats/named_arguments.hpp"
#include "tools/formats/problems.hpp"

// The op, params and kernel columns of other tools. Refusals throw UnusableRow.
namespace tunable {

// `logged` are the row's BLAS_PARAMS, if it has any. They tell what its params leave out.
Problem pytorch_problem(std::string_view op, std::string_view params, std::string_view kernel,
                        const NamedArguments& logged);
Problem tensorplay_problem(std::string_view op, std::string_view params, std::string_view kernel);

}  // namespace tunable
