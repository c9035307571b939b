#pragma once

#include <vector>

#include "shim/tuning/field.hpp"

namespace tunable {

// Times the leaders of `entrants` again, in turns, dropping those that fall behind. Returns all of
// `entrants`, best first; of two that tie, the one that takes less memory.
std::vector<Entrant*> race(Field& field, std::vector<Entrant*> entrants, double reserve_us);

// Times a plan against Default on fresh samples, so that the luck which made it the leader doesn't
// count. Leaves the medians in both entrants, and returns whether the plan wins.
bool duel(Field& field, Entrant& challenger);

}  // namespace tunable
