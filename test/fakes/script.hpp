#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

// The settings and rules of README.md.
namespace tunable::fake {

// What a selector can ask about a launch.
struct Facts {
  std::int64_t id, tile, stages, cluster, custom, splitk, reduction, swizzle;
  std::int64_t m, n, k, batch, trans_a, device, major, is_default;
};

struct Effects {
  double time = 1, back_to_back = 1, side_by_side = 1;
  int wall_ms = 0, load_ms = 0;
  bool quarter = false, ignore_alpha = false, overrun = false, drop_k = false, write_padding = false;
  bool crash = false, refuse = false, gaussian = false, narrow_inputs = false, hide_nan = false;
  bool fault_if_huge = false, full_inputs = false, odd_last_row = false, odd_last_column = false;
};

class Rules {
 public:
  Rules() = default;
  explicit Rules(const std::string& text);  // Throws std::invalid_argument.

  Effects effects_on(const Facts& facts) const;

 private:
  struct Term {
    std::int64_t Facts::*fact;
    std::string comparison;
    std::int64_t value;
  };
  struct Effect {
    std::string name;
    double value;
  };
  struct Rule {
    std::vector<Term> terms;
    std::vector<Effect> effects;
  };
  static Term parse_term(const std::string& text);
  static void apply(const Effect& effect, Effects& effects);

  std::vector<Rule> rules_;
};

constexpr int max_devices = 16;

struct Script {
  int devices = 1;
  std::vector<std::string> gpu_name{"Fake H100"};
  std::vector<int> sm_count{132}, compute_capability{90};
  int context_sm_count = 0, driver_version = 13000, lt_version_12 = 120901, lt_version_13 = 130100;
  int green_streams = 0, cache_mib = 0, exit_ms = 0, refuses_images = 0, built_in_us = 1000;
  int free_mib = 81920, kernel_kib = 0, load_waits = 0, drift_period = 2000, seed = 1, arithmetic = 1;
  int launch_blocking = 0, launch_us = 2, clock_mhz = 1980, bandwidth = 3352, fp64_ratio = 2;
  bool equal_times = false;
  double noise = 0, drift = 0, disturb = 0, built_in_error = 0;
  Rules rules;
  std::string trace, report;

  int usable_sms(int device) const;
  int most_shared_bytes(int device) const;  // Of a block.
};

template <typename Value>
const Value& of_device(const std::vector<Value>& values, int device) {
  return values[device % values.size()];
}

std::shared_ptr<const Script> script();

std::vector<std::string> split(const std::string& text, char separator);
double parse_number(const std::string& text);  // Throws std::invalid_argument.

}  // namespace tunable::fake
