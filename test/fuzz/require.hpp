#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

// libFuzzer saves the input that aborts.
inline void require(bool holds, std::string_view property) {
  if (holds) return;
  std::fprintf(stderr, "doesn't hold: %.*s\n", static_cast<int>(property.size()), property.data());
  std::abort();
}
