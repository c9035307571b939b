#include "shim/options/log_settings.hpp"

#include <csignal>

#include "test/catch.hpp"
#include "test/unit/support/scratch.hpp"

using namespace tunable;
using namespace tunable::testing;

namespace {

unsigned channels(int level, int mask, bool verbose) {
  Settings settings;
  settings.log_level = level;
  settings.log_mask = mask;
  settings.verbose = verbose;
  log::configure(settings);
  return log::open_channels.exchange(0);
}

}  // namespace

TEST_CASE("a level includes those below it and beats the mask") {
  CHECK(channels(0, 0, false) == 0);
  CHECK(channels(0, 96, false) == 96);
  CHECK(channels(3, 96, false) == 7);
  CHECK(channels(5, 0, false) == 31);
  CHECK(channels(0, 32, true) == 32 + 8 + 4 + 1);
}

TEST_CASE("each process logs to its own file, with bench lines bare") {
  const Scratch scratch;
  Settings settings;
  settings.log_mask = 8 + 32;
  settings.log_file = scratch.path("log.%i");
  log::configure(settings);
  const pid_t child = start_child([] {
    log::write(log::Channel::info, "{} {{}}", 1.5);
    log::write(log::Channel::trace, "closed");
    log::write(log::Channel::bench, "tunable bench");
    return true;
  });
  REQUIRE(status_of(child) == 0);
  CHECK(read_text(scratch.path(format("log.{}", child))) ==
        format("tunableshim[{}] info: 1.5 {{}}\ntunable bench\n", child));
  CHECK(!std::filesystem::exists(scratch.path(format("log.{}", getpid()))));
}

TEST_CASE("warnings come once each, up to a cap") {
  const Scratch scratch;
  REQUIRE(status_of(start_child([] {
            for (int i = 0; i < 500; ++i) log::warn_once(format("topic {}", i / 2), format("text {}", i));
            return true;
          })) == 0);
  CHECK(scratch.logged().starts_with("tunableshim: text 0\ntunableshim: text 2\n"));
  CHECK(scratch.logged().ends_with("tunableshim: further warnings are not shown\n"));
  CHECK(count_lines(scratch.logged()) <= 41);
}

TEST_CASE("logging to a closed pipe neither kills the process nor changes errno") {
  CHECK(status_of(start_child([] {
          int ends[2];
          if (pipe(ends) != 0 || dup2(ends[1], STDERR_FILENO) < 0 || close(ends[0]) != 0) return false;
          signal(SIGPIPE, SIG_DFL);
          log::configure({});
          errno = EDOM;
          log::write_line(log::Channel::error, "anyone there?");
          return errno == EDOM;
        })) == 0);
}

TEST_CASE("a log file that can't be written gives way to stderr, with one complaint") {
  const Scratch scratch;
  REQUIRE(status_of(start_child([&] {
            if (freopen(scratch.path("stderr").c_str(), "w", stderr) == nullptr) return false;
            Settings settings;
            settings.log_file = scratch.path("stderr/log");
            log::configure(settings);
            for (const char* text : {"one", "two"}) log::write_line(log::Channel::bench, text);
            return true;
          })) == 0);
  CHECK(read_text(scratch.path("stderr")) ==
        format("tunableshim: can't write TUNABLE_LOG_FILE {}: Not a directory; logging here instead\n"
               "one\ntwo\n",
               scratch.path("stderr/log")));
}
