#include <sys/stat.h>

#include <csignal>

#include "test/preload/support/stored.hpp"

namespace tunable::test {

TEST_CASE("with no variable set the shim tunes and remembers and says so once") {
  Workplace place;
  place.environment.clear();
  Host host(place);
  CHECK(host.gemm(shape(0)).verdict() == "measured");
  CHECK(host.gemm(shape(1)).verdict() == "measured");
  const std::vector<std::string> printed = lines_of(host.finish().err);
  REQUIRE(printed.size() == 1);
  CHECK_CONTAINS(printed[0], place / results_file);
  CHECK(place.names() == std::vector<std::string>{results_file});
  check_stored(place, {0, 1});
}

TEST_CASE("winners outlive an abrupt end") {
  const int signal = GENERATE(0, SIGTERM, SIGKILL);
  const Workplace place;
  Host host(place);
  for (int i = 0; i < 3; ++i) host.gemm(shape(i));
  host.expect_to_die();
  if (signal == 0) host.tell("exit_at_once");
  if (signal != 0) host.process().signal(signal);
  CHECK(host.finish().signal == signal);
  check_stored(place, {0, 1, 2});
}

TEST_CASE("a torn last line costs only itself") {
  const Workplace place;
  {
    Host host(place);
    for (int i = 0; i < 4; ++i) host.gemm(shape(i));
  }
  const std::string whole = place.read(results_file);
  place.write(results_file, whole.substr(0, whole.rfind(" stages=")));
  Host host(place);
  host.gemm(shape(4));
  CHECK(host.warnings().size() == 1);
  check_stored(place, {0, 1, 2, 4});
  CHECK(Host(place, {{"TUNABLE_TUNING", "0"}}).gemm(shape(3)).reason == "tuning_off");
}

TEST_CASE("a full disk costs one warning and spoils no row") {
  const Workplace place;
  Host host(place);
  for (int i = 0; i < 3; ++i) host.gemm(shape(i));
  host.ask("limit_file_size " + std::to_string(place.read(results_file).size() + 20));
  for (const int i : {3, 4, 3}) CHECK(host.gemm(shape(i)).reason == "winner");
  REQUIRE(host.warnings().size() == 1);
  CHECK_CONTAINS(host.warnings()[0], results_file);
  CHECK(host.api("write_file") == 0);
  check_stored(place, {0, 1, 2});

  host.ask("limit_file_size -1");
  host.gemm(shape(5));
  check_stored(place, {0, 1, 2, 5});
}

TEST_CASE("a read-only folder costs one warning and its winners still apply") {
  const Workplace place;
  const bool has_file = GENERATE(false, true);
  if (has_file) Host(place).gemm(shape(0));
  chmod((place / results_file).c_str(), 0444);
  chmod(place.path().c_str(), 0555);
  Host host(place);
  host.ask("drop_privileges");
  for (int i = 0; i < 3; ++i) CHECK(host.gemm(shape(i)).reason == "winner");
  CHECK(host.attempts() == (has_file ? 2 : 3));
  REQUIRE(host.warnings().size() == 1);
  CHECK_CONTAINS(host.warnings()[0], place.path());
  CHECK(place.rows().size() == (has_file ? 1 : 0));
}

TEST_CASE("a file for another version of the library is refused and kept while new winners persist") {
  const Workplace place;
  Host(place).gemm(shape(0));
  const std::string before = place.read(results_file);
  const Environment newer{{"FAKE_LT_VERSION_13", "130200"}};
  Host host(place, newer);
  host.gemm(shape(0));
  host.gemm(shape(1));
  CHECK(host.attempts() == 2);
  REQUIRE(host.warnings().size() == 1);
  CHECK_CONTAINS(host.warnings()[0], "130100");
  CHECK_CONTAINS(host.warnings()[0], "130200");
  CHECK(host.api("write_file") == 1);
  host.finish();
  CHECK(place.read(results_file) == before);
  check_stored(place, {0, 1}, newer);
  check_stored(place, {0});
}

TEST_CASE("another tool's file is left alone") {
  const Workplace place;
  const std::string foreign =
      "Validator,PT_VERSION,2.11.0\nGemmTunableOp_float_NT,nt_25088_4096_64,Default,0.3\n";
  place.write(results_file, foreign);
  Host host(place);
  host.gemm(shape(0));
  CHECK(host.warnings().size() == 1);
  CHECK(place.read(results_file) == foreign);
  check_stored(place, {0});
}

TEST_CASE("the results file stays where it was when the application changes folder") {
  const Workplace place;
  place.write("elsewhere/keep", "");
  Host host(place);
  host.gemm(shape(0));
  host.ask("chdir elsewhere");
  host.gemm(shape(1));
  CHECK(place.rows().size() == 2);
}

TEST_CASE("file names take the process id and the rank") {
  const Workplace place;
  Host host(place, {{"TUNABLE_TUNING_FILE", "r%r.p%i.d%d.csv"}, {"RANK", "5"}});
  host.gemm(aligned);
  CHECK(place.names() == std::vector<std::string>{"r5.p" + std::to_string(host.process().pid()) + ".d0.csv"});
}

}  // namespace tunable::test
