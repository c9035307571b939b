#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "shim/base/parsed.hpp"

namespace tunable {

// One named value of a plan, as results files, `DENY`, `--param` and the tuning log speak of it.
struct Parameter {
  std::string_view name;  // In lower case.
  std::int64_t least = 0, most = 0;
  bool is_optional = false;                 // Then 0 isn't written.
  std::span<const std::string_view> words;  // If there are any, the value is an index into them.
  bool shapes_results = false;              // A plan that is wrong with one value may be right with another.

  std::string show(std::int64_t value) const;
  Parsed<std::int64_t> parse(std::string_view text) const;
};

// "a, b or c".
std::string alternatives(std::span<const std::string_view> words);

}  // namespace tunable
