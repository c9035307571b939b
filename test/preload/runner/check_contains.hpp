#pragma once

#include <string>

#include "test/catch.hpp"
#include "test/preload/runner/text.hpp"

// Shows the text when it fails.
#define CHECK_CONTAINS(text, part)                  \
  [&](const std::string& searched) {                \
    INFO(searched);                                 \
    CHECK(tunable::test::contains(searched, part)); \
  }(text)
