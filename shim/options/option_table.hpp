#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "shim/options/option_types.hpp"
#include "shim/options/settings.hpp"

namespace tunable {

// One row gives an option its variable, its flag, its name in the API, its help and its reference entry.
// The default is the member's, in Settings.
struct Option {
  std::string_view name;  // As `tunable_set_option` takes it.
  OptionType type;
  std::string_view group;
  std::string_view help;
  std::string_view alias = {};

  std::string variable() const;  // "TUNABLE_MIN_GAIN"
  std::string flag() const;      // "--min-gain"

  // Whether it can change what tuning tries or chooses.
  bool steers_tuning() const { return group == "Search" || group == "Plans" || group == "Memory"; }

  // Returns what is wrong, such as "'x' isn't 0 or 2", and then changes nothing. Empty on success.
  std::string assign(Settings& settings, std::string_view text) const;
};

// clang-format off
inline constexpr Option option_table[] = {
    {"enabled", option::boolean<&Settings::enabled>, "Switches",
     "The master switch. Off, every call reaches cuBLAS as the application made it."},
    {"tuning", option::boolean<&Settings::tuning>, "Switches",
     "Measure signatures that have no winner. Known winners apply either way."},
    {"record_untuned", option::boolean<&Settings::record_untuned>, "Switches",
     "Append each signature that runs without a winner to the untuned file, once."},
    {"require_tuned", option::require_tuned, "Switches",
     "Turn tuning off, and report each supported GEMM without a winner once (warn), or also fail it with "
     "CUBLAS_STATUS_NOT_SUPPORTED (1)."},
    {"hook_dlsym", option::boolean<&Settings::hook_dlsym>, "Switches",
     "Reach applications that look cuBLAS up with dlsym."},
    {"respect_algo", option::boolean<&Settings::respect_algo>, "Switches",
     "Leave cuBLASLt calls that name an algorithm alone."},

    {"filename", option::path<&Settings::filename>, "Files",
     "The results file, which identical GPUs share. Empty: winners aren't kept.", "tuning_file"},
    {"untuned_filename", option::path<&Settings::untuned_filename>, "Files",
     "Where RECORD_UNTUNED lists signatures."},
    {"tuning_override_file", option::path<&Settings::override_file>, "Files",
     "Read-only results that beat all others. A Default row pins its signature to the application's own call."},
    {"results_path", option::results_path, "Files",
     "Read-only results for any mix of platforms: files or folders, separated by colons. They come after the "
     "results file."},
    {"cache_dir", option::path<&Settings::cache_dir>, "Files",
     "This user's winners for every platform and working directory, which stand in for tuning. Without "
     "XDG_CACHE_HOME the default is ~/.cache/tunableshim. Empty: no cache."},
    {"stats_file", option::path<&Settings::stats_file>, "Files",
     "Where each process writes its statistics as JSON. Put %i in the name if there are several."},

    {"search", option::search, "Search",
     "Which candidates are timed: the library's suggestions; a few, and more as that pays; those of a guided "
     "search; or all of them."},
    {"tuning_share", option::fraction<&Settings::tuning_share>, "Search",
     "The most of the wall time for measuring after start-up: sizes past FAMILY_LIMIT, and deeper searches under SEARCH=auto."},
    {"min_gain", option::fraction<&Settings::min_gain>, "Search",
     "What a plan must gain to replace the application's own call."},
    {"max_tuning_duration_ms", option::integer<&Settings::max_tuning_duration_ms>, "Search",
     "Time for one candidate. 0: no limit."},
    {"max_tuning_samples", option::integer<&Settings::max_tuning_samples>, "Search",
     "Samples for one candidate. 0: no limit.", "max_tuning_iterations"},
    {"rotating_buffer_size", option::size<&Settings::rotating_buffer_size>, "Search",
     "The cache that trials push their operands out of. 0: the GPU's L2. 1 times them warm."},
    {"shape_budget_ms", option::integer<&Settings::shape_budget_ms>, "Search",
     "All tuning time for one signature. 0: no limit."},
    {"process_budget_ms", option::integer<&Settings::process_budget_ms>, "Search",
     "All tuning time for the process. 0: no limit."},
    {"family_limit", option::integer<&Settings::family_limit>, "Search",
     "How many signatures that differ in n, the batch or their layout are tuned at first sight; three times as many "
     "that differ in m or k, as a model's layers do. 0: all."},

    {"numerics", option::numerics, "Plans",
     "same: precision no lower than the application asked for. bitwise: only plans that give the default's "
     "bits, which is also what holds if this isn't set and the application asks cuBLAS for determinism. "
     "emulate: as same, and fp32 and complex64 may run on tensor cores, from pieces that hold each value exactly. "
     "invariant: a row's results don't depend on the batch, the layout, the tuning or the run."},
    {"restage", option::boolean<&Settings::restage>, "Plans",
     "Allow plans that rearrange a product, such as a misaligned one."},
    {"kernels", option::boolean<&Settings::kernels>, "Plans", "Allow plans that compute the product with built-in kernels."},
    {"deny", option::deny_list, "Plans",
     "Plans never to run, by their kind or parameters, such as id=66&splitk>1,kind=Restaged."},
    {"solution_selection_method", option::either<&Settings::solution_selection_method, 0, 2>, "Plans",
     "2: only candidates that divide K among blocks (split-K, stream-K), where any is valid."},
    {"streamk_dynamic_grid", option::either<&Settings::streamk_dynamic_grid, 0, 3>, "Plans",
     "3: search the split count. 0: use the split that fills every usable SM."},
    {"streamk_fixed_grid", option::integer<&Settings::streamk_fixed_grid>, "Plans",
     "Use the largest split whose grid has at most this many blocks. 0: not set."},
    {"streamk_max_cus", option::integer<&Settings::streamk_max_cus>, "Plans",
     "Tune and run with this SM count target, or the caller's if lower. 0: not set."},

    {"tuning_user_max_workspace", option::size<&Settings::max_workspace>, "Memory",
     "The most cuBLASLt workspace that a plan may use."},
    {"scratch_limit", option::scratch_limit, "Memory",
     "The most device memory kept for plans, on each device. 0: only the caller's workspace. Unless it is set, "
     "plans that have already run may take more while the GPU has memory free."},
    {"tuning_memory_limit", option::size<&Settings::tuning_memory_limit>, "Memory",
     "The most device memory that trials may borrow."},
    {"min_free_memory", option::size<&Settings::min_free_memory>, "Memory",
     "The device memory that trials and plans must leave free."},

    {"verbose", option::boolean<&Settings::verbose>, "Logging",
     "Log state changes, measurements and file activity."},
    {"log_level", option::integer<&Settings::log_level, 5>, "Logging",
     "1 errors, 2 each launch, 3 hints, 4 info, 5 API calls; each includes those before it. Above 0 it "
     "replaces LOG_MASK."},
    {"log_mask", option::integer<&Settings::log_mask, 255>, "Logging",
     "A sum of 1 errors, 2 each launch, 4 hints, 8 info, 16 API calls, 32 a runnable bench command for each "
     "signature, 64 a YAML profile of call counts at exit, 128 the same with plans and times."},
    {"log_file", option::path<&Settings::log_file>, "Logging",
     "Where the log and the warnings go: a file, stdout, or stderr if empty."},
    {"enable_marker", option::boolean<&Settings::enable_marker>, "Logging",
     "Put NVTX ranges around tuning and each GEMM, named by signature and plan."},
};
// clang-format on
constexpr std::size_t option_count = std::size(option_table);

// By name or alias, in either case, with or without the prefix. The error suggests the nearest name.
Parsed<const Option*> find_option(std::string_view name);

inline std::size_t index_of(const Option& option) { return &option - option_table; }

}  // namespace tunable
