// The benchmark, from arguments to exit status.
#pragma once

#include <string>
#include <vector>

#include "tools/formats/problems.hpp"

namespace tunable::bench {

struct BenchArguments {
  std::vector<std::string> inputs, rows;
  Assumptions assumptions;
  bool no_peers = false, no_autotune = false, no_eager = false, paired = false;
  double measure_ms = 300;
  double gigabytes_a_second = 0, tflops = 0;  // 0: from the device's attributes.
  bool host_overhead = false;
  int changing_shapes = 0;
  bool ascending = false;
  std::string json;
  bool results_are_named = false;
};

// `tunable bench`. Starts the program again with the shim preloaded, from the same `words`.
// Returns the exit status, or throws with the cause.
int run_bench(const BenchArguments& arguments, char** words);

}  // namespace tunable::bench
