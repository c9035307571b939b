#include "shim/dispatch/notices.hpp"

#include <atomic>

#include "shim/base/log.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/problem/geometry.hpp"
#include "shim/problem/signature_text.hpp"

namespace tunable::notices {
namespace {

using log::Channel;

// A job that lacks its whole file would otherwise print a line for each of thousands of signatures.
constexpr int most_missing_winners = 100;

void missing_winner(const Signature& signature) {
  static std::atomic<int> told{0};
  if (told > most_missing_winners) return;
  const std::string problem = ++told > most_missing_winners ? "further signatures" : to_text(signature);
  log::warn_once("required " + problem,
                 format("TUNABLE_REQUIRE_TUNED: there is no winner for {}. Record what is missing with "
                        "TUNABLE_RECORD_UNTUNED=1, and run `tunable tune` on that file.",
                        problem));
}

}  // namespace

void first_sight(const Signature& signature) {
  if (log::is_open(Channel::bench)) log::write(Channel::bench, "tunable bench '{}'", to_text(signature));
}

void tuning_starts(const std::string& results_path) {
  log::warn_once("tuning",
                 "tuning new matrix products, which makes their first calls slow; " +
                     (results_path.empty() ? "winners are not saved" : "winners go to " + results_path));
}

void captured_untuned() {
  log::warn_once(
      "capture",
      "an untuned matrix product was captured into a CUDA graph, which keeps it so. Run each size once "
      "just before capturing it, or tune offline with `tunable tune`.");
}

void tuned(const Winner& winner) {
  const std::string problem = to_text(winner.signature);
  log::write(Channel::info, "{}: {} takes {:.2f} us, and Default {:.2f} us", problem, to_text(winner.plan),
             1000 * winner.time_ms, 1000 * winner.default_ms);
  if (winner.plan.kind().traits.method == Method::realignment) {
    log::write(
        Channel::hint,
        "{} is misaligned: sizes, leading dimensions and offsets in multiples of {} would be faster still",
        problem, granule(winner.signature));
  }
}

void refused(const Winner& winner, std::string_view why) {
  const std::string row = format("{},{}", to_text(winner.signature), to_text(winner.plan));
  const std::string text = format("the stored winner {} is not used, because {}", row, why);
  log::warn_once("refused " + row, text + ". Tune its signature again, or delete the row.");
}

void not_invariant(const std::function<std::string()>& name) {
  static std::atomic<bool> has_told{false};
  if (has_told.exchange(true)) return;
  log::warn_once("not invariant",
                 format("TUNABLE_NUMERICS=invariant: the results of {} can't be made invariant. Such calls "
                        "count as not_invariant, and fail under TUNABLE_REQUIRE_TUNED=1.",
                        name()));
}

void lacks_bitwise_winner(const Signature& signature) {
  const std::string problem = to_text(signature);
  log::warn_once(
      "bitwise " + problem,
      format("the application asks for determinism, so the stored winner of {} is not used. Tune it "
             "again, or set TUNABLE_NUMERICS=same.",
             problem));
}

void left_untuned(const Signature& signature, Reason reason, const Settings& settings) {
  if (log::is_open(Channel::hint))
    log::write(Channel::hint, "{} is not tuned: {}", to_text(signature), info(reason).sentence);
  if (settings.require_tuned != RequireTuned::no &&
      (reason == Reason::required || reason == Reason::tuning_off)) {
    missing_winner(signature);
  } else if (reason == Reason::budget_spent) {
    log::warn_once("budget",
                   "new matrix products are no longer tuned, because TUNABLE_PROCESS_BUDGET_MS is spent. "
                   "Raise it, run again to go on, or tune offline with `tunable tune`.");
  } else if (reason == Reason::untried) {
    log::warn_once("untried",
                   format("no plan was tried for {}, which is too slow for TUNABLE_SHAPE_BUDGET_MS. "
                          "Raise that, and it is tuned again.",
                          to_text(signature)));
  } else if (reason == Reason::instrumented) {
    log::warn_once(
        "instrumented",
        "nothing is tuned while launches are blocking or instrumented, as under CUDA_LAUNCH_BLOCKING=1 "
        "or a sanitizer. Stored winners still run.");
  } else if (reason == Reason::capturing) {
    captured_untuned();
  }
}

}  // namespace tunable::notices
