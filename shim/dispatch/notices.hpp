#pragma once

#include <functional>

#include <string>
#include <string_view>

#include "shim/options/settings.hpp"
#include "shim/plan/winner.hpp"
#include "shim/problem/outcome.hpp"

// What the user is told about decisions.
namespace tunable::notices {

void first_sight(const Signature& signature);
void tuning_starts(const std::string& results_path);
void captured_untuned();
void tuned(const Winner& winner);
// `why` follows "because".
void refused(const Winner& winner, std::string_view why);
// Names the first such call. The statistics count them all.
void not_invariant(const std::function<std::string()>& name);
void lacks_bitwise_winner(const Signature& signature);
void left_untuned(const Signature& signature, Reason reason, const Settings& settings);

}  // namespace tunable::notices
