#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "shim/base/sizes.hpp"
#include "shim/plan/deny_list.hpp"
#include "shim/plan/winner.hpp"

namespace tunable {

enum class Numerics : std::uint8_t { same, bitwise, emulate, invariant };
enum class RequireTuned : std::uint8_t { no, warn, fail };

// The value of every option at one moment. The option table gives each its name and its description.
struct Settings {
  bool enabled = true;
  bool tuning = true;
  bool record_untuned = false;
  bool verbose = false;

  // Patterns, in which %d, %i, %h and %r are still to be replaced.
  std::string filename = "tunableshim_results.csv";
  std::string untuned_filename = "tunableop_untuned%d.csv";
  std::string override_file;
  std::vector<std::string> results_path;
  std::string cache_dir = "$XDG_CACHE_HOME/tunableshim";  // It is used only once it is absolute.
  std::string stats_file;
  std::string log_file;

  std::int64_t max_tuning_duration_ms = 30;
  std::int64_t max_tuning_samples = 100;
  std::int64_t shape_budget_ms = 2000;
  std::int64_t process_budget_ms = 120000;
  std::int64_t family_limit = 3;
  std::int64_t tuning_memory_limit = 4 * gib;
  std::int64_t rotating_buffer_size = 0;  // 0: the size of the L2 cache.
  std::int64_t min_free_memory = 512 * mib;

  Search search = Search::automatic;
  double tuning_share = 0.02;
  double min_gain = 0.02;
  std::optional<Numerics> numerics;  // Not set: bitwise where the application asks cuBLAS for determinism.
  std::int64_t max_workspace = 128 * mib;
  bool restage = true;
  bool kernels = true;
  std::int64_t scratch_limit = 512 * mib;
  bool scratch_limit_is_set = false;  // Otherwise plans that have run may pass it while the GPU has room.
  DenyList deny;
  RequireTuned require_tuned = RequireTuned::no;
  bool hook_dlsym = true;
  bool respect_algo = false;

  std::int64_t log_level = 0;
  std::int64_t log_mask = 0;
  bool enable_marker = false;

  std::int64_t solution_selection_method = 0;
  std::int64_t streamk_dynamic_grid = 3;
  std::int64_t streamk_fixed_grid = 0;  // 0: not set.
  std::int64_t streamk_max_cus = 0;     // 0: not set.

  bool workspace_config_is_set = false;  // cuBLAS's own CUBLAS_WORKSPACE_CONFIG.

  bool may_tune() const { return tuning && require_tuned == RequireTuned::no; }
  bool wants_invariance() const { return numerics == Numerics::invariant; }
  bool wants_same_bits(bool application_asks) const {
    return numerics ? numerics == Numerics::bitwise : workspace_config_is_set || application_asks;
  }
  bool operator==(const Settings&) const = default;
};

}  // namespace tunable
