#pragma once

#include "test/preload/support/testing.hpp"

namespace tunable::test {

// Checks that a new process finds a winner for each of these shapes without tuning.
inline void check_stored(const Workplace& place, const std::vector<int>& shapes,
                         Environment environment = {}) {
  environment["TUNABLE_TUNING"] = "0";
  Host reader(place, environment);
  for (const int index : shapes) {
    INFO(shape(index));
    CHECK(reader.gemm(shape(index)).verdict() == "measured");
  }
}

}  // namespace tunable::test
