#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tunable {

// What happened to one call.
enum class Outcome : std::uint8_t { tuned, default_won, untuned, passed_through, fell_back };

inline constexpr std::string_view outcome_names[] = {"tuned", "default_won", "untuned", "passed_through",
                                                     "fell_back"};

// ROW(reason, outcome, sentence): the one list behind the counters, the statistics and the reports.
// clang-format off
#define TUNABLE_REASONS(ROW) \
  ROW(winner, tuned, "ran the plan that won for this signature") \
  ROW(neighbour, tuned, "ran the plan of its size class") \
  ROW(default_won, default_won, "no plan beat the application's own call") \
  ROW(tuning_off, untuned, "no winner is known and tuning is off") \
  ROW(required, untuned, "no winner is known, so REQUIRE_TUNED failed the call") \
  ROW(capturing, untuned, "first seen while a graph was being captured") \
  ROW(tuner_busy, untuned, "another thread was tuning") \
  ROW(stream_busy, untuned, "a stream stayed busy, which loading a kernel would wait for") \
  ROW(disturbed, untuned, "other work on the GPU disturbed the timings") \
  ROW(instrumented, untuned, "launches are blocking or instrumented, so their times aren't the GPU's") \
  ROW(low_memory, untuned, "trials would pass TUNING_MEMORY_LIMIT or MIN_FREE_MEMORY") \
  ROW(budget_spent, untuned, "PROCESS_BUDGET_MS is spent") \
  ROW(family_limit, untuned, "one of many similar shapes, whose size class hasn't been measured") \
  ROW(solver_call, untuned, "made by a solver such as cuSOLVER, and not seen often enough to tune") \
  ROW(unverifiable, untuned, "no probe can check results for this layout or size") \
  ROW(untried, untuned, "SHAPE_BUDGET_MS ended before any plan could be compared with the application's own call") \
  ROW(late_winner, untuned, "the winner came after the first call, whose bits and graph nodes are kept; the next run uses it") \
  ROW(exiting, untuned, "another thread was ending the process") \
  ROW(no_kernel_image, untuned, "this GPU or driver can't load the built-in kernels that the plan or its trials need") \
  ROW(tuning_failed, untuned, "CUDA or cuBLAS reported an error during the trials") \
  ROW(disabled, passed_through, "the shim is switched off") \
  ROW(nothing_to_multiply, passed_through, "a size or alpha is zero") \
  ROW(invalid_arguments, passed_through, "the arguments are invalid or contradict each other") \
  ROW(unknown_type, passed_through, "a data or compute type that the shim doesn't handle") \
  ROW(unknown_layout, passed_through, "a tiled, planar, overlapping or backward layout, or a GEMV's output with gaps") \
  ROW(unknown_attribute, passed_through, "the descriptor sets something that the shim doesn't handle") \
  ROW(emulation, passed_through, "floating-point emulation was asked for") \
  ROW(pointer_array, passed_through, "a batch given as an array of pointers, for which there is no plan to try") \
  ROW(grouped, passed_through, "a grouped batch") \
  ROW(legacy_api, passed_through, "the legacy API, without a handle") \
  ROW(named_algorithm, passed_through, "the call names an algorithm that is to be respected") \
  ROW(unknown_library, passed_through, "the call goes to a library other than cuBLAS 12 or 13") \
  ROW(no_context, passed_through, "the stream isn't in the thread's CUDA context, or the driver is older than 12.0") \
  ROW(too_many_signatures, passed_through, "the table of signatures or handles is full") \
  ROW(not_invariant, fell_back, "NUMERICS=invariant has no kernel for this call, so its results may depend on the batch") \
  ROW(no_scratch, fell_back, "the plan's scratch memory couldn't be had") \
  ROW(plan_refused, fell_back, "the library or a rule refused the plan") \
  ROW(internal_error, fell_back, "the shim itself failed; LOG_LEVEL=1 shows how")
// clang-format on

enum class Reason : std::uint8_t {
#define ROW(reason, outcome, sentence) reason,
  TUNABLE_REASONS(ROW)
#undef ROW
};

struct ReasonInfo {
  Reason reason;
  std::string_view name;
  Outcome outcome;
  std::string_view sentence;
};

inline constexpr ReasonInfo reasons[] = {
#define ROW(reason, outcome, sentence) {Reason::reason, #reason, Outcome::outcome, sentence},
    TUNABLE_REASONS(ROW)
#undef ROW
};
constexpr std::size_t reason_count = std::size(reasons);

constexpr const ReasonInfo& info(Reason reason) { return reasons[static_cast<std::size_t>(reason)]; }

}  // namespace tunable
