#include "shim/policy/choose.hpp"

#include <algorithm>
#include <cmath>

namespace tunable {
namespace {

using Action = Choice::Action;
using Own = Situation::Own;

// What a measurement costs, fitted to an H100: loading kernels, and running the product.
struct Cost {
  double fixed_us, runs;

  // A product is likely to be called as often again as it has been, so measuring is due once it would have
  // paid for itself already.
  double calls_to_pay(double time_us, double saving_us) const {
    return std::ceil((fixed_us + runs * time_us) / saving_us);
  }
};
constexpr Cost of_comparing{3e3, 8}, of_a_class{30e3, 100}, of_a_quick_pass{80e3, 200},
    of_a_search{500e3, 500};

// As shares of a call's time: what any untuned product may hope for, and what a search adds to a fair plan.
constexpr double least_hope = 0.05, last_gain = 0.01;

// A signature that waits for a slice asks often enough to get most of those that the account has.
std::uint64_t soon(std::uint64_t calls) { return calls + 16 + calls / 256; }

std::uint64_t as_call(double number) {
  return number < 1e18 ? static_cast<std::uint64_t>(number) : Choice::never;
}

}  // namespace

Choice choose(const Situation& it) {
  const bool lacks_winner = it.own <= Own::improvable;
  const bool tunes =
      it.sight == Sight::early && (lacks_winner || (it.own == Own::judged_alone && it.calls == 1));
  const bool surveys = it.sight == Sight::start_up && it.own == Own::nothing;
  if (it.is_captured && (tunes || surveys)) return {Action::run, it.calls + 1};
  if (tunes) return {Action::tune, it.calls + 1};
  if (surveys) return {Action::survey, it.calls + 1};
  if (it.own == Own::final) return {};

  const bool may_slice = it.has_a_slice && !it.is_captured;
  if (it.own == Own::judged_alone)
    return {may_slice ? Action::slice_of_signature : Action::run, soon(it.calls)};
  const double saving_us = std::max(it.gain_us, least_hope * it.time_us);
  if (it.own == Own::nothing && it.class_is_open) {
    // Other sizes of the class add to its calls, so no call of this one can be named at which it is due.
    if (static_cast<double>(it.calls_of_class) < of_a_class.calls_to_pay(it.time_us, saving_us))
      return {Action::run, std::max<std::uint64_t>(2 * it.calls, 64)};
    return {may_slice ? Action::slice_of_class : Action::run, soon(it.calls)};
  }

  const double due = lacks_winner ? of_a_quick_pass.calls_to_pay(it.time_us, saving_us)
                                  : of_a_search.calls_to_pay(it.time_us, last_gain * it.time_us);
  if (static_cast<double>(it.calls) < due) return {Action::run, as_call(due)};
  if (!may_slice) return {Action::run, soon(it.calls)};
  return {lacks_winner ? Action::slice_of_signature : Action::slice_of_deeper_search, soon(it.calls)};
}

bool is_worth_comparing(std::uint64_t calls, double time_us, double gain_us) {
  return gain_us > 0 && static_cast<double>(calls) >= of_comparing.calls_to_pay(time_us, gain_us);
}

}  // namespace tunable
