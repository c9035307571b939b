#include "shim/policy/choose.hpp"

#include <random>

#include "shim/policy/account.hpp"
#include "test/catch.hpp"

using namespace tunable;
using enum Choice::Action;
using enum Situation::Own;
using enum Sight;

TEST_CASE("what to do, as a table") {
  constexpr std::uint64_t never = Choice::never;
  // A product of 100 us pays for its class in 8,000 calls, for a quick pass in 20,000 and for a search in
  // 550,000.
  struct Row {
    const char* name;
    Situation situation;
    Choice choice;
  };
  const Row rows[] = {
      {"a new layer", {}, {tune, 2}},
      {"a row from a narrower search", {.own = improvable}, {tune, 2}},
      {"a new layer in a capture", {.is_captured = true}, {run, 2}},
      {"a winner", {.own = final, .has_a_slice = true}, {run, never}},
      {"sizes are seen to vary", {.sight = start_up}, {survey, 2}},
      {"the same in a capture", {.sight = start_up, .is_captured = true}, {run, 2}},
      {"the same with a winner", {.own = final, .sight = start_up}, {run, never}},
      {"a new size of a known class", {.sight = later, .has_a_slice = true}, {run, 20000}},
      {"a new size of an unknown class",
       {.class_is_open = true, .sight = later, .has_a_slice = true},
       {run, 64}},
      {"a class with too little at stake",
       {.class_is_open = true, .sight = later, .calls = 64, .calls_of_class = 7999, .has_a_slice = true},
       {run, 128}},
      {"a class that has earned it",
       {.class_is_open = true, .sight = later, .calls_of_class = 8000, .has_a_slice = true},
       {slice_of_class, 17}},
      {"a class whose neighbours gained much",
       {.class_is_open = true, .sight = later, .calls_of_class = 100, .gain_us = 400, .has_a_slice = true},
       {slice_of_class, 17}},
      {"the account is spent", {.class_is_open = true, .sight = later, .calls_of_class = 8000}, {run, 17}},
      {"no slice in a capture",
       {.class_is_open = true,
        .sight = later,
        .is_captured = true,
        .calls_of_class = 8000,
        .has_a_slice = true},
       {run, 17}},
      {"a much used size",
       {.sight = later, .calls = 25600, .has_a_slice = true},
       {slice_of_signature, 25716}},
      {"a solver's product", {.sight = solver, .has_a_slice = true}, {run, 20000}},
      {"one that recurs",
       {.sight = solver, .calls = 25600, .has_a_slice = true},
       {slice_of_signature, 25716}},
      {"products are now spread over streams",
       {.own = judged_alone, .calls = 9, .has_a_slice = true},
       {slice_of_signature, 25}},
      {"a quick winner", {.own = quick, .has_a_slice = true}, {run, 550000}},
      {"a much used one",
       {.own = quick, .calls = 2560000, .has_a_slice = true},
       {slice_of_deeper_search, 2570016}},
  };
  for (Row row : rows) {
    INFO(row.name);
    row.situation.time_us = 100;
    const Choice choice = choose(row.situation);
    CHECK(choice.action == row.choice.action);
    CHECK(choice.again_at == row.choice.again_at);
  }
}

TEST_CASE("however eagerly slices are taken, they stay within the share, and a quiet time saves none up") {
  std::mt19937 random(1);
  Account account;
  double now_ms = 1e6, spent_ms = 0, last_ms = 0;
  while (now_ms < 2e6) {
    now_ms += static_cast<double>(random() % 20);
    if (!account.has_a_slice(now_ms, 0.02)) continue;
    REQUIRE(spent_ms <= 0.02 * (now_ms - 1e6));
    last_ms = static_cast<double>(1 + random() % 30);
    spent_ms += last_ms;
    account.charge(last_ms, now_ms += last_ms, 0.02);
  }
  CHECK(spent_ms > 0.019e6);
  CHECK(!account.has_a_slice(1e9, 0));
}
