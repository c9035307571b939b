#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/bench/application.hpp"

namespace tunable::bench {

// What came of one call for each n from 1 to `count`, at m = k = 2048 in bf16.
struct ChangingShapes {
  struct Range {
    std::int64_t first, last;  // From a power of two to just below the next.
    int winners = 0;
  };

  int count = 0;
  bool ascending = false;
  double seconds = 0, tuning_seconds = 0;
  std::vector<Range> ranges;
  std::map<std::string, std::int64_t> reasons;
};

ChangingShapes measure_changing_shapes(const Application& application, int count, bool ascending);

}  // namespace tunable::bench
