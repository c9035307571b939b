#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <csignal>
#include <random>
#include <set>
#include <thread>

#include "test/catch.hpp"
#include "test/unit/store/samples.hpp"

using namespace tunable;
using namespace tunable::testing;

namespace {

bool locks_are_unsupported = false;

std::set<std::int64_t> sizes_known(const Settings& settings) {
  Archive archive;
  archive.refresh(settings, h100());
  std::set<std::int64_t> sizes;
  for (const Winner& winner : archive.winners()) sizes.insert(winner.signature.n);
  return sizes;
}

}  // namespace

// Stands in for libc's throughout this program.
extern "C" int flock(int descriptor, int operation) noexcept {
  if (!locks_are_unsupported) return static_cast<int>(syscall(SYS_flock, descriptor, operation));
  errno = ENOLCK;
  return -1;
}

TEST_CASE_METHOD(StoreFixture, "writers and a rewriter leave the union under one header") {
  locks_are_unsupported = GENERATE(false, true);
  std::vector<pid_t> children;
  children.reserve(8);
  for (int rank = 0; rank < 8; ++rank) {
    children.push_back(start_child([&] {
      Archive archive;
      for (int i = 1; i <= 25; ++i) {
        archive.add(settings, device, winner_for(100 * rank + i));
        if (rank == 0 && i % 5 == 0) archive.write_file(settings);
      }
      return true;
    }));
  }
  for (const pid_t child : children) CHECK(status_of(child) == 0);
  CHECK(sizes_known(settings).size() == 200);
  CHECK(logged().empty());
  if (locks_are_unsupported) CHECK(companion_files(results, device.platform).size() == 8);
  const std::string text = read_text(results);
  CHECK(text.starts_with(header_text(device.platform)));
  CHECK(text.rfind("Validator,GPU") == text.find("Validator,GPU"));
  locks_are_unsupported = false;
}

TEST_CASE_METHOD(StoreFixture, "writers killed at random lose no winner that they had reported") {
  int reports[2];
  REQUIRE(pipe(reports) == 0);
  std::vector<pid_t> children;
  children.reserve(32);
  for (int rank = 0; rank < 32; ++rank) {
    children.push_back(start_child([&] {
      Archive archive;
      for (std::int64_t n = 1000 * rank + 1; n <= 1000 * rank + 40; ++n) {
        archive.add(settings, device, winner_for(n));
        if (write(reports[1], &n, sizeof n) != sizeof n) return false;
        if (n % 13 == 0) archive.write_file(settings);
      }
      return true;
    }));
  }
  close(reports[1]);
  std::mt19937 engine(5);
  std::shuffle(children.begin(), children.end(), engine);
  std::set<std::int64_t> reported;
  std::size_t killed = 0;
  for (std::int64_t n = 0; read(reports[0], &n, sizeof n) == sizeof n;) {
    reported.insert(n);
    if (killed < children.size() && engine() % 8 == 0) kill(children[killed++], SIGKILL);
  }
  close(reports[0]);
  for (const pid_t child : children) status_of(child);
  REQUIRE(killed > 8);
  CHECK(std::ranges::includes(sizes_known(settings), reported));
}

TEST_CASE_METHOD(StoreFixture, "threads share one archive") {
  Archive archive;
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      for (int i = 1; i <= 20; ++i) {
        archive.add(settings, device, winner_for(100 * thread + i));
        archive.record_untuned(settings, device, winner_for(i).signature);
        archive.refresh(settings, device);
        if (i == 10) archive.write_file(settings);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(sizes_known(settings).size() == 80);
  CHECK(count_lines(read_text(path("untuned0.csv"))) == 20);
}

TEST_CASE_METHOD(StoreFixture, "a lock that is never released stops neither reading nor keeping winners") {
  write_results(results, device.platform, {winner_for(1)});
  const OpenFile holder(results, O_RDONLY);
  REQUIRE(flock(holder.descriptor(), LOCK_EX) == 0);
  Archive archive;
  for (const int n : {2, 3}) archive.add(settings, device, winner_for(n));
  CHECK(read_results(results).winners.size() == 1);
  CHECK(sizes_known(settings) == std::set<std::int64_t>{1, 2, 3});
  CHECK_THROWS_WITH(archive.write_file(settings),
                    "can't write " + results + ": another process keeps it locked");
  flock(holder.descriptor(), LOCK_UN);
  archive.add(settings, device, winner_for(4));
  CHECK(read_results(results).winners.size() == 2);
}

TEST_CASE_METHOD(StoreFixture, "a file torn at any byte keeps its whole rows and takes the next") {
  const std::string text = results_text(device.platform, {winner_for(1), winner_for(2)});
  const std::size_t first_row_ends = results_text(device.platform, {winner_for(1)}).size();
  // In a child, because the warnings of so many damaged files are remembered.
  CHECK(status_of(start_child([&] {
          for (std::size_t length = 0; length <= text.size(); ++length) {
            write_text(results, text.substr(0, length));
            Archive().add(settings, device, winner_for(3));
            const ResultsFile file = read_results(results);
            if (!platform_of(file.validators) || file.winners.empty() ||
                file.winners.back() != winner_for(3) ||
                (length >= first_row_ends && file.winners.front() != winner_for(1))) {
              return false;
            }
          }
          return true;
        })) == 0);
}

TEST_CASE_METHOD(StoreFixture, "a full disk costs one warning, and leaves the file whole") {
  const std::string before = results_text(device.platform, {winner_for(1), winner_for(2), winner_for(3)});
  write_text(results, before);
  CHECK(status_of(start_child([&] {
          const rlimit limit{before.size() + 20, before.size() + 20};
          if (setrlimit(RLIMIT_FSIZE, &limit) != 0) return false;
          Archive archive;
          for (const int n : {4, 5}) archive.add(settings, device, winner_for(n));
          try {
            archive.write_file(settings);
            return false;
          } catch (const std::runtime_error&) {
            return archive.winners().size() == 5;
          }
        })) == 0);
  CHECK(read_text(results) == before);
  CHECK(logged().starts_with("tunableshim: can't write " + results + ": File too large; "));
  CHECK(count_lines(logged()) == 1);
  CHECK(std::distance(std::filesystem::directory_iterator(path("")), {}) == 2);
}

TEST_CASE_METHOD(StoreFixture, "a place that can't be written costs one warning, and winners still apply") {
  namespace fs = std::filesystem;
  fs::create_directory(path("folder"));
  fs::permissions(path("folder"), fs::perms(0555));
  REQUIRE(mkfifo(path("pipe").c_str(), 0666) == 0);
  write_text(path("log"), "");
  fs::permissions(path("log"), fs::perms(0666));
  fs::permissions(path(""), fs::perms(0755));
  settings.filename = path(GENERATE("folder/results.csv", "missing/results.csv", "folder", "pipe"));
  CHECK(status_of(start_child([&] {
          constexpr uid_t nobody = 65534;  // Permissions don't bind root.
          if (geteuid() == 0 && setuid(nobody) != 0) return false;
          Archive archive;
          for (const int n : {1, 2}) archive.add(settings, device, winner_for(n));
          return archive.winners().size() == 2;
        })) == 0);
  CHECK(contains(logged(), settings.filename));
  CHECK(count_lines(logged()) == 1);
}
