// Threads, forks and the end of the process.
#include <algorithm>
#include <cstdio>

#include "test/catch.hpp"
#include "test/loader/stage.hpp"

using namespace tunable::test;

namespace {

// Blocks the thread that first launches the heuristic's third suggestion for the scenarios' `stalled`.
std::string stall(int milliseconds) { return "m=128&id=66&tile=17:load_ms=" + std::to_string(milliseconds); }

long rows_with(const std::vector<std::string>& signatures, const char* part) {
  return std::count_if(signatures.begin(), signatures.end(),
                       [&](const auto& row) { return contains(row, part); });
}

}  // namespace

TEST_CASE("Control calls don't start CUDA, so a child that is forked after them can") {
  const Stage stage;
  const Answers answers = stage.play("control_then_fork");
  CHECK(answers["driver_calls"] == "0");
  CHECK(answers["child"] == "1");
  CHECK(stage.signatures().size() == 1);
}

TEST_CASE("A fork while another thread tunes hangs nothing and writes nothing twice") {
#ifdef __SANITIZE_THREAD__
  return void(
      std::puts("skipped: the child starts a thread, which this sanitizer can't follow after a fork"));
#endif
  Stage stage;
  stage.environment["FAKE_RULES"] = stall(3000);
  stage.environment["TUNABLE_RESTAGE"] = "0";  // Or the first product would load the stalling kernel.
  CHECK(stage.play("fork_while_tuning").out == "was_tuning=1\nchild=1\nright=1\n");
  const auto signatures = stage.signatures();
  CHECK(rows_with(signatures, "m=35 ") == 1);
  CHECK(rows_with(signatures, "m=128 ") == 1);
  CHECK(rows_with(signatures, "m=96 ") == 1);  // The child's: the tuner that it never had doesn't block it.
}

TEST_CASE("A forked child allocates no scratch in its parent's context, whose lock may be held") {
  const Stage stage;
  const Answers answers = stage.play("fork_with_scratch");
  INFO(answers.describe());
  CHECK(answers["right"] == "1");
  CHECK(answers["child"] == "1");
  CHECK(stage.statistic("/reasons/winner") == 1);
  CHECK(number_in(answers["child_stats"], "/reasons/no_scratch") == 1);
}

TEST_CASE("GEMMs work from atexit and from a thread's destructors") {
  const Stage stage;
  CHECK(stage.play("at_exit").out == "right_at_thread_end=2\nright=2\nresults=3\n");
  CHECK(stage.signatures().size() == 3);
}

TEST_CASE("A thread that tunes blocks neither another thread's GEMMs nor its control calls") {
  Stage stage;
  REQUIRE(stage.play("one_product")["right"] == "1");
  stage.environment["FAKE_RULES"] = stall(120'000);
  const Answers answers = stage.play("beside_a_tuner");
  INFO(answers.describe());
  CHECK(answers["right"] == "4");
  CHECK(answers["still_tuning"] == "1");
  CHECK(number_in(answers["stats"], "/reasons/winner") == 2);
  CHECK(number_in(answers["stats"], "/reasons/tuner_busy") == 2);
}

TEST_CASE("Sixteen threads mix GEMMs, control calls and forks") {
  const Stage stage;
  const Answers answers = stage.play("crowd");
  INFO(answers.describe());
  CHECK(answers.number("wrong") == 0);
  CHECK(answers.number("children") > 16);
  CHECK(answers.number("failed_children") == 0);
  CHECK(stage.statistic("/calls") == answers.number("products"));
  CHECK(stage.statistic("/outcomes/tuned") > 0);
  CHECK(stage.statistic("/reasons/internal_error") == 0);
  CHECK_FALSE(stage.signatures().empty());
}
