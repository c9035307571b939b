#include <algorithm>

#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

// What a run with three calls of one shape and one of another prints.
std::string log_of(Environment environment) {
  const Workplace place;
  environment.emplace("FAKE_RULES", "id=66&custom=1:time=0.3,quarter");  // For an error to log.
  Host host(place, environment);
  host.gemm(aligned + " repeat=3");
  host.gemm(ragged);
  host.api("is_enabled");
  return host.finish().err;
}

}  // namespace

TEST_CASE("each log level adds to the one below and beats the mask") {
  std::vector<std::size_t> lines;
  for (const char* level : {"0", "1", "2", "3", "4", "5"}) {
    lines.push_back(lines_of(log_of({{"TUNABLE_LOG_LEVEL", level}})).size());
  }
  CHECK(lines[0] == 1);
  CHECK(lines[1] > lines[0]);
  CHECK(lines[2] == lines[1] + 4);
  CHECK(lines[3] > lines[2]);
  CHECK(lines[4] > lines[3]);
  CHECK(lines[5] > lines[4]);
  CHECK(lines_of(log_of({{"TUNABLE_LOG_LEVEL", "1"}, {"TUNABLE_LOG_MASK", "255"}})).size() == lines[1]);
  CHECK(lines_of(log_of({{"TUNABLE_LOG_MASK", "2"}})).size() == 1 + 4);
}

TEST_CASE("the bench mask prints one command for each signature") {
  const std::vector<std::string> commands =
      lines_with(log_of({{"TUNABLE_LOG_MASK", "32"}}), "tunable bench ");
  REQUIRE(commands.size() == 2);
  CHECK(commands[0].starts_with("tunable bench "));
  CHECK_CONTAINS(commands[0], "Gemm_bf16_TN," + aligned);
  CHECK_CONTAINS(commands[1], "Gemm_bf16_TN," + ragged);
}

TEST_CASE("the profile masks print a record for each signature at exit") {
  const bool is_extended = GENERATE(false, true);
  const std::string log = log_of({{"TUNABLE_LOG_MASK", is_extended ? "128" : "64"}});
  const std::vector<std::string> records = lines_with(log, "Gemm_bf16_TN");
  REQUIRE(records.size() == 2);
  CHECK(records[0].starts_with("- {"));
  CHECK_CONTAINS(records[0], aligned);
  CHECK_CONTAINS(records[0], "call_count: 3");
  CHECK_CONTAINS(records[1], "call_count: 1");
  CHECK(contains(log, "id=66") == is_extended);
  CHECK(contains(log, "default_ms") == is_extended);
}

TEST_CASE("a log file named by process id takes everything off stderr") {
  const Workplace place;
  Host host(place, {{"TUNABLE_LOG_LEVEL", "4"}, {"TUNABLE_LOG_FILE", "log.%i.txt"}});
  const Product tuned = host.gemm(aligned);
  CHECK(host.finish().err.empty());
  CHECK_CONTAINS(place.read("log." + std::to_string(host.process().pid()) + ".txt"), tuned.kernel);
}

TEST_CASE("verbose tells of measurements and files until it is turned off") {
  const Workplace place;
  Host host(place);
  host.api("set_verbose 1");
  const Product told = host.gemm(aligned);
  host.api("set_verbose 0");
  host.gemm(deep);
  CHECK_CONTAINS(host.finish().err, told.kernel);
  CHECK(!contains(host.finish().err, deep));
}

TEST_CASE("markers are balanced NVTX ranges named by signature and plan") {
  const Environment::value_type tool{"NVTX_INJECTION64_PATH", built("test/plugins/librange_printer.so")};
  CHECK(lines_with(log_of({tool}), "nvtx").empty());

  const std::string log = log_of({tool, {"TUNABLE_ENABLE_MARKER", "1"}});
  INFO(log);
  const std::vector<std::string> ranges = lines_with(log, "nvtx push");
  CHECK(ranges.size() == 4 + 2);
  CHECK(lines_with(log, "nvtx pop").size() == ranges.size());
  CHECK(std::count_if(ranges.begin(), ranges.end(), [](const std::string& name) {
          return contains(name, aligned) && contains(name, "id=");
        }) == 3);
}

}  // namespace tunable::test
