#pragma once

#include <string_view>

#include "tools/formats/problems.hpp"

// The op, params and kernel columns of other tools. Refusals throw UnusableRow.
namespace tunable {

Problem pytorch_problem(std::string_view op, std::string_view params, std::string_view kernel);
Problem tensorplay_problem(std::string_view op, std::string_view params, std::string_view kernel);

}  // namespace tunable
