#pragma once

#include <string>

#include "shim/model/outcome.hpp"
#include "shim/model/settings.hpp"
#include "shim/model/winner.hpp"

// What the user is told about decisions.
namespace tunable::notices {

void first_sight(const Signature& signature);
void tuning_starts(const Signature& signature, const std::string& results_path);
void captured_untuned();
void tuned(const Winner& winner);
void left_untuned(const Signature& signature, Reason reason, const Settings& settings);

}  // namespace tunable::notices
