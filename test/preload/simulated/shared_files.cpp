#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <list>
#include <numeric>
#include <random>

#include "test/preload/support/stored.hpp"

namespace tunable::test {
namespace {

const Environment quick{{"TUNABLE_SEARCH", "heuristic"}};

// Each process tunes `each` shapes of its own, all at once; the first also rewrites the file after each.
std::list<Host> start_writers(const Workplace& place, int processes, int each) {
  std::list<Host> hosts;
  for (int i = 0; i < processes; ++i) hosts.emplace_back(place, quick);
  int index = 0;
  for (Host& host : hosts) {
    for (int i = 0; i < each; ++i) {
      host.tell("gemm " + shape(index++));
      if (&host == &hosts.front()) host.tell("api write_file");
    }
  }
  return hosts;
}

std::vector<int> up_to(int count) {
  std::vector<int> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

}  // namespace

TEST_CASE("eight processes leave the union of their winners under one header") {
  const Workplace place;
  start_writers(place, 8, 4);
  CHECK(lines_with(place.read(results_file), "Validator,GPU").size() == 1);
  CHECK(place.read(results_file).starts_with("Validator,"));
  check_stored(place, up_to(32));
}

TEST_CASE("processes killed at random lose no winner that they had reported") {
  const Workplace place;
  constexpr int each = 4;
  std::list<Host> hosts = start_writers(place, 32, each);
  std::mt19937 random(7);
  std::vector<int> reported;
  int first_shape = 0;
  for (Host& host : hosts) {
    host.expect_to_die();
    for (unsigned answers = random() % each; answers > 0; --answers) host.answer();
    usleep(random() % 5000);
    host.process().signal(SIGKILL);
    // A call that has returned has reported its winner.
    const std::size_t returned = lines_with(host.finish().out, "\"fault\":\"\"").size();
    for (std::size_t i = 0; i < returned; ++i) reported.push_back(first_shape + i);
    first_shape += each;
  }
  CHECK(reported.size() >= 32);
  check_stored(place, reported);
}

TEST_CASE("a process takes another's new winner instead of measuring") {
  const Workplace place;
  Host early(place), other(place);
  early.gemm(shape(0));
  const Product theirs = other.gemm(shape(1));
  CHECK(early.gemm(shape(1)).kernel == theirs.kernel);
  CHECK(early.attempts() == 1);
}

TEST_CASE("with tuning off the file is read once and not written") {
  const Workplace place;
  Host tuner(place), reader(place, {{"TUNABLE_TUNING", "0"}});
  tuner.gemm(shape(0));
  CHECK(reader.gemm(shape(0)).reason == "winner");
  tuner.gemm(shape(1));
  const std::string before = place.read(results_file);
  CHECK(reader.gemm(shape(1)).reason == "tuning_off");
  reader.finish();
  CHECK(place.read(results_file) == before);
}

TEST_CASE("a lock that is never released holds no call up for good and loses no winner") {
  const Workplace place;
  Host(place).gemm(shape(0));
  const int holder = open((place / results_file).c_str(), O_RDWR | O_CLOEXEC);
  REQUIRE(flock(holder, LOCK_EX) == 0);
  Host host(place);
  for (int i = 0; i < 3; ++i) CHECK(host.gemm(shape(i)).reason == "winner");
  CHECK(host.attempts() == 2);
  CHECK(place.rows().size() == 1);
  check_stored(place, up_to(3));
  close(holder);
}

TEST_CASE("without file locks each writer keeps a file of its own and readers merge them") {
  Workplace place;
  place.preload.push_back(built("test/plugins/libno_locks.so"));
  {
    Host first(place), second(place);
    first.gemm(shape(0));
    second.gemm(shape(1));
    first.gemm(shape(2));
    for (Host* host : {&first, &second}) {
      const std::string own = "-" + std::to_string(host->process().pid()) + ".csv";
      const std::vector<std::string> names = place.names();
      CHECK(std::count_if(names.begin(), names.end(),
                          [&](const auto& name) { return name.ends_with(own); }) == 1);
    }
  }
  check_stored(place, up_to(3));
  place.preload.pop_back();
  check_stored(place, up_to(3));
}

}  // namespace tunable::test
