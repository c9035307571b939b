#include "shim/tuning/payback.hpp"

#include "test/catch.hpp"

using namespace tunable;

TEST_CASE("first sight tries nothing near the floor, and more the further away it is") {
  CHECK(quick_guesses({103, 100}) == 0);
  CHECK(quick_guesses({90, 100}) == 0);
  CHECK(quick_guesses({105, 100}) == 9);
  CHECK(quick_guesses({150, 100}) == 17);
  CHECK(quick_guesses({1e9, 100}) == 24);
  CHECK(quick_guesses({100, 0}) == 16);
}

TEST_CASE("a leader leaves little to gain at the floor, or far ahead of Default") {
  CHECK(leaves_little({103, 100}, 110));
  CHECK(leaves_little({300, 100}, 4800));
  CHECK_FALSE(leaves_little({300, 100}, 4700));
  CHECK_FALSE(leaves_little({105, 0}, 110));
}
