#pragma once

#include <vector>

#include "shim/tuning/candidate_pool.hpp"

namespace tunable {

// Times the leaders of `plans` again, in turns, dropping those that fall behind. Returns all of
// `plans`, best first; of two that tie, the one that takes less memory.
std::vector<TimedCandidate*> race(CandidatePool& pool, std::vector<TimedCandidate*> plans, double reserve_us);

// Times a plan against Default on fresh samples, so that the luck which made it the leader doesn't
// count. Leaves the medians in both plans, and returns whether the plan wins.
bool duel(CandidatePool& pool, TimedCandidate& challenger);

// Whether a plan that has won its duel is no slower than Default back to back either, nor side by side if the
// process runs products so.
bool holds_in_company(CandidatePool& pool, TimedCandidate& plan);

}  // namespace tunable
