// How much of a search a signature is worth under SEARCH=auto. Everything here works on plain numbers.
#pragma once

namespace tunable {

// A signature's best time so far, and the least that any plan could take; 0 if that isn't known.
struct Headroom {
  double time_us = 0, floor_us = 0;
};

bool is_near_the_floor(const Headroom& headroom);

// The algorithms to time at first sight, beyond the library's suggestions. 0: try no plan at all.
int quick_guesses(const Headroom& headroom);

// Whether the quick pass's leader leaves so little to gain that plans which run about as slowly as Default
// aren't worth their trials.
bool leaves_little(const Headroom& leader, double default_us);

}  // namespace tunable
