// When to tune. Nothing in this folder does I/O, reads a clock or knows of CUDA.
#pragma once

#include <cstdint>

namespace tunable {

enum class Sight : std::uint8_t {
  early,     // Among the first few.
  start_up,  // It shows that sizes vary, or is the next of some that are being warmed up and captured.
  later,
  solver  // A factorisation made it, which makes each of its products once.
};

struct Situation {
  // What is stored for the signature itself.
  enum class Own : std::uint8_t {
    nothing,
    improvable,    // The settings allow a wider search.
    judged_alone,  // The process has since spread its products over streams.
    quick,
    final
  };
  Own own = Own::nothing;
  // Whether a plan could serve its class, and none has been chosen.
  bool class_is_open = false;

  Sight sight = Sight::early;
  bool is_captured = false;
  std::uint64_t calls = 1, calls_of_class = 1;
  // For one call. `gain_us` is what tuning has saved on the nearest measured size.
  double time_us = 0, gain_us = 0;

  bool has_a_slice = false;  // See `Account`.
};

struct Choice {
  static constexpr std::uint64_t never = UINT64_MAX;

  // Afterwards the call runs the best that is known: its own winner, its class's plan or Default.
  enum class Action : std::uint8_t {
    run,
    tune,    // The caller waits for the signature to be tuned,
    survey,  // or for its class and those around it.
    slice_of_class,
    slice_of_signature,
    slice_of_deeper_search
  };

  Action action = Action::run;
  std::uint64_t again_at = never;  // The number of the call that chooses anew.

  bool operator==(const Choice&) const = default;
};

Choice choose(const Situation& situation);

// Whether a plan that came late has been missed for longer than it takes to compare its bits with the
// first's.
bool is_worth_comparing(std::uint64_t calls, double time_us, double gain_us);

}  // namespace tunable
