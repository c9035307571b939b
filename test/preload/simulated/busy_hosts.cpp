#include <csignal>

#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

// Returns once the host's thread `tuner` is in the middle of a tuning that takes long.
void start_slow_tuning(Host& host, const std::string& problem) {
  host.ask("prepare slow stream=slow " + problem);
  const std::int64_t before = host.count("timed_gemms");
  host.ask("fake_set RULES other&k=2048:load_ms=200");
  host.ask("start tuner launch slow");
  while (host.count("timed_gemms") == before) REQUIRE(host.ask("is_busy tuner")["value"].integer() == 1);
}

}  // namespace

TEST_CASE("a GPU that stays busy or short of memory gets a few attempts and then Default") {
  const auto [variable, value, reason] = GENERATE(table<std::string, std::string, std::string>(
      {{"FAKE_DISTURB", "0.5", "disturbed"}, {"FAKE_FREE_MIB", "64", "low_memory"}}));
  const SearchingPlace place;
  Host host(place, {{variable, value}});
  host.ask("prepare job " + aligned);
  CHECK(host.observe("launch job").reason == reason);
  for (int call = 0; call < 300; ++call) host.ask("launch job");
  CHECK(host.attempts() <= 4);

  const std::int64_t gemms = host.count("gemms"), driver_calls = host.count("driver_calls");
  CHECK(host.observe("launch job").reason == reason);
  CHECK(host.count("gemms") == gemms + 1);
  CHECK(host.count("driver_calls") <= driver_calls + 4);
  for (int i = 0; i < 30; ++i) host.gemm(shape(i));
  CHECK(host.attempts() < 20);
  host.check("job");
  CHECK(place.rows().empty());
}

TEST_CASE("a winner from a file doesn't wait for a stream that waits for the host") {
  const Workplace place;
  const std::string problem = GENERATE(aligned, ragged);
  Host(place).gemm(problem);
  Host host(place, {{"FAKE_LOAD_WAITS", "1"}});
  host.ask("prepare job " + problem);
  host.ask("hold main");
  CHECK(host.observe("launch job").status == 0);
  host.ask("release");
  host.check("job");
  // Only the aligned winner has Default's bits.
  CHECK(host.gemm(problem).reason == (problem == aligned ? "winner" : "late_winner"));
}

TEST_CASE("a thread that tunes blocks no other thread") {
  const Workplace place;
  Host host(place);
  host.gemm(aligned);
  host.ask("prepare known " + aligned);
  host.ask("prepare unknown " + ragged);
  host.ask("prepare same " + deep);
  start_slow_tuning(host, deep);
  CHECK(host.observe("launch known").reason == "winner");
  CHECK(host.observe("launch unknown").reason == "tuner_busy");
  CHECK(host.observe("launch same").reason == "tuner_busy");
  CHECK(host.ask("is_busy tuner")["value"].integer() == 1);

  host.ask("fake_set RULES");
  host.ask("finish tuner");
  for (const char* job : {"slow", "known", "unknown", "same"}) host.check(job);
  CHECK(host.gemm(ragged).reason == "late_winner");
  CHECK(host.gemm(deep).reason == "late_winner");
  CHECK(place.rows().size() == 3);
  CHECK(host.attempts() == 3);
}

TEST_CASE("a rank doesn't wait for another that is stopped while tuning the same shape") {
  const Workplace place;
  Host(place).gemm(aligned);
  Host stopped(place, {{"RANK", "0"}});
  start_slow_tuning(stopped, deep);
  stopped.process().signal(SIGSTOP);

  Host other(place, {{"RANK", "1"}});
  CHECK(other.gemm(aligned).reason == "winner");
  CHECK(other.gemm(deep).reason == "winner");
  stopped.process().signal(SIGCONT);
  stopped.ask("fake_set RULES");
  stopped.ask("finish tuner");
  stopped.check("slow");
}

TEST_CASE("many stored winners behind a blocked stream wait for it only once") {
  const SearchingPlace place;
  constexpr int shapes = 12;
  for (Host tuner(place, {{"TUNABLE_SEARCH", "heuristic"}}); place.rows().size() < shapes;) {
    REQUIRE(tuner.gemm(shape(static_cast<int>(place.rows().size()))).reason == "winner");
  }
  Host host(place, {{"TUNABLE_TUNING", "0"}});
  for (int i = 0; i < shapes; ++i) host.ask("prepare " + std::to_string(i) + " " + shape(i));
  host.ask("hold main");
  CHECK(host.observe("launch 0").reason == "stream_busy");
  // Counted rather than timed: polls are 50 us apart at the least, so a short wait has at most 40.
  const std::int64_t before = host.count("driver_calls");
  for (int i = 1; i < shapes; ++i) host.ask("launch " + std::to_string(i));
  CHECK(host.count("driver_calls") - before < 80 * shapes);
  host.ask("release");
  CHECK(host.gemm(shape(1)).reason == "winner");
}

TEST_CASE("no winner is stored while memory is too short to try a restaging") {
  const Workplace place;
  const std::string problem = "m=2045 n=1024 k=16 entry=GemmEx";
  // Up to the first amount that holds the trials' operands. The restaging would take 4 MiB more.
  for (int free_mib = 544;; free_mib += 2) {
    Host host(place, {{"FAKE_FREE_MIB", std::to_string(free_mib)}, {"FAKE_ARITHMETIC", "0"}});
    host.ask("prepare job " + problem);
    REQUIRE(host.observe("launch job").reason == "low_memory");
    if (host.count("timed_gemms") > 0) break;
  }
  CHECK(place.rows().empty());
}

TEST_CASE("a process that ends while another thread tunes ends with its own status") {
  const Workplace place;
  Host host(place, {{"FAKE_EXIT_MS", "600"}});
  start_slow_tuning(host, deep);
  host.expect_to_die();
  host.tell("exit 7");
  CHECK(host.finish().status == 7);
  CHECK(place.rows().empty());
}

TEST_CASE("tuning resumes after many waits for a busy GPU in a row") {
  const Workplace place;
  Host(place).gemm(aligned);
  Host host(place, {{"FAKE_LOAD_WAITS", "1"}, {"TUNABLE_SEARCH", "heuristic"}});
  host.gemm(deep);
  for (int round = 0; round < 14; ++round) {
    host.set("min_gain", round % 2 == 0 ? "0.01" : "0.02");  // So that the stored winner is wanted again.
    host.ask("prepare job " + aligned);
    host.ask("hold other");
    REQUIRE(host.observe("launch job").reason == "stream_busy");
    host.ask("release");
    host.ask("sync");
  }
  host.set("min_gain", "0.03");
  CHECK(host.gemm(aligned).reason == "winner");
  CHECK(host.gemm(ragged).reason == "winner");
}

}  // namespace tunable::test
