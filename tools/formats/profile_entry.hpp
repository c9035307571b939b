// A call as "{ name: value, ... }", which ROCm's profiles and PyTorch's BLAS_PARAMS hold. Refusals throw
// UnusableRow.
#pragma once

#include <string_view>

#include "tools/formats/importer.hpp"
#include "tools/formats/named_arguments.hpp"

namespace tunable {

// From the text after the opening brace, which the result borrows.
NamedArguments read_profile_entry(std::string_view text, Tally& tally);

// Takes the quotes off the value. An unknown name is noted, and a second value refused.
void set_argument(NamedArguments& arguments, std::string_view name, std::string_view value, Tally& tally);

std::string_view unquoted(std::string_view text);

}  // namespace tunable
