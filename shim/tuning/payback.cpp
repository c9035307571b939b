#include "shim/tuning/payback.hpp"

#include <algorithm>
#include <cmath>

namespace tunable {
namespace {

// The floor itself is known no better than this.
constexpr double least_worthwhile_share = 0.04;
constexpr int fewest_guesses = 8, most_guesses = 24, guesses_a_doubling = 16;
// No realignment or algorithm of the library's has been seen to gain as much where another kind of plan does.
constexpr double decisive_gain = 16;

}  // namespace

bool is_near_the_floor(const Headroom& headroom) {
  return headroom.time_us - headroom.floor_us < least_worthwhile_share * headroom.time_us;
}

int quick_guesses(const Headroom& headroom) {
  if (is_near_the_floor(headroom)) return 0;
  const double doublings = headroom.floor_us > 0 ? std::log2(headroom.time_us / headroom.floor_us) : 0.5;
  return static_cast<int>(std::min<double>(fewest_guesses + guesses_a_doubling * doublings, most_guesses));
}

bool leaves_little(const Headroom& leader, double default_us) {
  return is_near_the_floor(leader) || decisive_gain * leader.time_us <= default_us;
}

}  // namespace tunable
