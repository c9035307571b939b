#pragma once

// What nearly every test of the preloaded library uses.

#include <set>
#include <string>
#include <vector>

#include "test/preload/runner/check_contains.hpp"
#include "test/preload/runner/text.hpp"
#include "test/preload/support/host.hpp"

namespace tunable::test {

// On the fakes an algorithm wins the first, a composite plan the second and split-K the third.
inline const std::string aligned = "m=64 n=32 k=48";
inline const std::string ragged = "m=61 n=32 k=48";
inline const std::string deep = "m=16 n=8 k=2048";

// Suits any problem whose m is ragged.
inline const std::string padded_plan = "Restaged m=pad n=keep k=keep";

// Aligned problems that differ in m.
inline std::string shape(int index) { return "m=" + std::to_string(8 * (index + 1)) + " n=16 k=32"; }

inline std::string kind_of(const std::string& plan) { return plan.substr(0, plan.find(' ')); }

inline bool is_composite(const std::string& plan) {
  return kind_of(plan) == "Restaged" || kind_of(plan) == "Interleaved";
}

}  // namespace tunable::test
