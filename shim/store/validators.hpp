#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shim/base/parsed.hpp"
#include "shim/plan/winner.hpp"
#include "shim/problem/platform.hpp"

namespace tunable {

// A `Validator,<key>,<value>` line.
struct Validator {
  std::string key;
  std::string value;

  bool operator==(const Validator&) const = default;
};

// The one by which our files are told from other tools'.
constexpr std::string_view format_key = "TUNABLESHIM_FORMAT";
constexpr int format_version = 1;
// The value of a second format line, which every file gets. A reader that knows only the first four kinds of
// plan would delete other rows when it rewrites a file, but leaves alone a file that has this line.
constexpr std::string_view format_with_kinds = "1+kinds";

std::vector<Validator> validators_of(const Platform& platform);

// A line for each of those.
std::string validators_text(const Platform& platform);

// The lines that begin a results file: those, and the `kinds_line`.
std::string header_text(const Platform& platform);

// Fails if the file is another tool's or a later format, or if one is missing, unreadable or given two
// values. Unknown keys are ignored.
Parsed<Platform> platform_of(const std::vector<Validator>& validators);

// Such as "CUBLASLT_VERSION is 120900 in the file but 130100 here". Empty if they are equal.
std::string difference(const Platform& file, const Platform& here, std::string_view where = "here");

// For file names: "nvidia-h100-80gb-hbm3-cc90-sm132-lt130100".
std::string platform_tag(const Platform& platform);

std::string kinds_line();
bool is_kinds_line(const Validator& validator);

}  // namespace tunable
