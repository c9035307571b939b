#pragma once

#include <fmt/core.h>

#include <string>

namespace tunable {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

// fmt::format, with fmt's header-only implementation compiled once instead of in every caller.
template <typename... Values>
std::string format(fmt::format_string<Values...> pattern, Values&&... values) {
  return format_arguments(pattern, fmt::make_format_args(values...));
}

}  // namespace tunable
