// The per-user cache, and the read-only results of RESULTS_PATH.
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <list>
#include <random>

#include "test/preload/support/stored.hpp"

namespace tunable::test {
namespace {

const Environment other_gpu{{"FAKE_GPU_NAME", "Fake A100"}, {"FAKE_SM_COUNT", "108"}};

// A working directory of the user whose home is `home`.
struct Project : Workplace {
  explicit Project(const Folder& home) {
    environment["HOME"] = home.path();
    environment["TUNABLE_SEARCH"] = "heuristic";
  }
};

std::string shell(const Folder& folder, const std::string& script) {
  const Finished finished = run({.arguments = {"sh", "-ec", script}, .folder = folder.path()});
  INFO(finished.describe());
  REQUIRE(finished.status == 0);
  return finished.out;
}

// With each file's time and checksum.
std::string listing(const Folder& folder) {
  return shell(folder, "find . -type f -printf '%T@ ' -exec cksum {} \\; | sort");
}

// Of a run in a new folder.
std::int64_t tunings(const Folder& home, const Environment& environment = {},
                     const std::string& problem = aligned) {
  const Project project(home);
  Host host(project, environment);
  host.gemm(problem);
  CHECK(host.warnings().empty());
  return host.attempts();
}

Environment with(Environment environment, const std::string& name, const std::string& value) {
  environment[name] = value;
  return environment;
}

}  // namespace

TEST_CASE("cache: a second folder tunes nothing and still gets a complete results file") {
  const Folder home;
  const Project first(home), second(home);
  const auto job = [](Host& host) {
    std::string bits;
    for (const std::string& problem : {aligned, ragged, deep, std::string("m=8 n=8 k=8 type=c32")})
      bits += host.gemm(problem).bits;
    return bits;
  };
  Host tuner(first), taker(second);
  const std::string bits = job(tuner);
  REQUIRE(tuner.attempts() == 4);
  CHECK(home.has(".cache/tunableshim"));
  CHECK(job(taker) == bits);
  CHECK(taker.count("timed_gemms") == 0);
  CHECK(taker.api("get_results 0") == 4);
  CHECK(taker.finish().err.empty());
  CHECK(second.read(results_file) == first.read(results_file));

  Host again(second);
  job(again);
  CHECK(second.read(results_file) == first.read(results_file));
}

TEST_CASE("cache: a missing folder for all of the user's caches is made private") {
  const Folder home;
  const auto [variable, value, made] = GENERATE(
      table<std::string, std::string, std::string>({{"TMPDIR", "", ".cache"},
                                                    {"XDG_CACHE_HOME", "a/caches/", "a/caches"},
                                                    {"TUNABLE_FILENAME", ".cache/r.csv", ".cache"}}));
  REQUIRE(tunings(home, {{variable, home / value}}) == 1);
  CHECK(shell(home, "stat -c %a " + made) == "700\n");
}

TEST_CASE("cache: sixteen processes that share it and are killed at random lose nothing") {
  constexpr int each = 4;
  const Folder home;
  std::list<Project> projects;
  std::list<Host> hosts;
  for (int i = 0; i < 16; ++i) hosts.emplace_back(projects.emplace_back(home));
  // Neighbours have half of their shapes in common, so they also race for the same entries.
  int first_shape = 0;
  for (Host& host : hosts) {
    for (int i = 0; i < each; ++i) host.tell("gemm " + shape(first_shape + i));
    first_shape += each / 2;
  }
  std::mt19937 random(16);
  std::set<int> reported;
  first_shape = 0;
  for (Host& host : hosts) {
    host.expect_to_die();
    for (unsigned answers = random() % each; answers > 0; --answers) host.answer();
    usleep(random() % 5000);
    host.process().signal(SIGKILL);
    const Finished& end = host.finish();
    CHECK(lines_of(end.err).size() == lines_with(end.err, "tunableshim: tuning ").size());
    const int returned = static_cast<int>(lines_with(end.out, "\"fault\":\"\"").size());
    for (int i = 0; i < returned; ++i) reported.insert(first_shape + i);
    first_shape += each / 2;
  }
  REQUIRE(reported.size() >= 12);
  const Project last(home);
  Host reader(last);
  for (const int index : reported) reader.gemm(shape(index));
  CHECK(reader.attempts() == 0);
  CHECK(last.rows().size() == reported.size());
}

TEST_CASE("cache: with tuning off or without a results file it is neither read nor written") {
  const Folder home;
  REQUIRE(tunings(home) == 1);
  const std::string before = listing(home);
  const Project project(home);
  {
    Host off(project, {{"TUNABLE_TUNING", "0"}, {"TUNABLE_RECORD_UNTUNED", "1"}});
    const Product product = off.gemm(aligned);
    CHECK(product.reason == "tuning_off");
    CHECK(project.read(untuned_file) == product.signature + "\n");
    CHECK(off.api("get_results 0") == 0);
  }
  CHECK(Host(project, {{"TUNABLE_REQUIRE_TUNED", "1"}}).observe("gemm " + aligned).reason == "required");
  CHECK(!project.has(results_file));
  CHECK(tunings(home, {{"TUNABLE_FILENAME", ""}}) == 1);
  CHECK(tunings(home, {{"TUNABLE_CACHE_DIR", ""}}) == 1);
  CHECK(listing(home) == before);
}

TEST_CASE("cache: it serves only a run that would have searched the same way or less") {
  const Folder home;
  const Environment guided{{"TUNABLE_SEARCH", "guided"}};
  REQUIRE(tunings(home, {}, ragged) == 1);
  CHECK(tunings(home, {{"TUNABLE_FAMILY_LIMIT", "3"}, {"TUNABLE_MIN_GAIN", "2%"}}, ragged) == 0);
  for (const Environment& other : std::vector<Environment>{guided,
                                                           other_gpu,
                                                           {{"FAKE_LT_VERSION_13", "130200"}},
                                                           {{"TUNABLE_RESTAGE", "0"}},
                                                           {{"TUNABLE_DENY", "id=66"}},
                                                           {{"TUNABLE_NUMERICS", "bitwise"}},
                                                           {{"TUNABLE_SCRATCH_LIMIT", "0"}},
                                                           {{"TUNABLE_ROTATING_BUFFER_SIZE", "1"}}}) {
    INFO(other.begin()->first);
    CHECK(tunings(home, other, ragged) == 1);
    CHECK(tunings(home, other, ragged) == 0);
  }
  CHECK(tunings(home, guided, deep) == 1);
  CHECK(tunings(home, {}, deep) == 0);
}

TEST_CASE("cache: a winner that this program may not run is tuned again without a warning") {
  const Folder home;
  const std::string relu = aligned + " epilogue=relu";
  const Environment hides_nan{{"FAKE_RULES", "other:hide_nan"}};
  REQUIRE(tunings(home, {}, relu) == 1);
  CHECK(tunings(home, hides_nan, relu) == 1);
  CHECK(tunings(home, hides_nan, relu) == 0);
}

TEST_CASE("cache: it comes after the results file unless that would be tuned again") {
  const Folder home;
  const Environment guided{{"TUNABLE_SEARCH", "guided"}};
  const Project narrow(home), wide(home);
  const std::string suggested = Host(narrow).gemm(deep).kernel;
  const std::string best = Host(wide, guided).gemm(deep).kernel;
  REQUIRE(best != suggested);
  CHECK(Host(narrow).gemm(deep).kernel == suggested);
  Host deeper(narrow, guided);
  CHECK(deeper.gemm(deep).kernel == best);
  CHECK(deeper.attempts() == 0);
  CHECK(narrow.rows().size() == 2);
}

TEST_CASE("cache: a damaged entry is tuned again and replaced without a warning") {
  const Folder home;
  REQUIRE(tunings(home) == 1);
  for (const std::string damage :
       {"sed -i s/custom=1/custom=0/ $f", "truncate -s -30 $f", ": >$f", "head -c 99999 /dev/zero >$f",
        "rm $f; mkfifo $f", "echo mine >target; ln -sf $PWD/target $f"}) {
    INFO(damage);
    shell(home, "f=$(echo .cache/tunableshim/*/*.csv); " + damage);
    CHECK(tunings(home) == 1);
    CHECK(tunings(home) == 0);
  }
  CHECK(home.read("target") == "mine\n");
}

TEST_CASE("cache: a read-only working directory tunes once and warns once") {
  const Folder home;
  const Project project(home);
  chmod(project.path().c_str(), 0555);
  for (const std::int64_t attempts : {2, 0}) {
    Host host(project);
    host.ask("drop_privileges");
    for (int i = 0; i < 2; ++i) CHECK(host.gemm(shape(i)).reason == "winner");
    CHECK(host.attempts() == attempts);
    REQUIRE(host.warnings().size() == (attempts > 0 ? 1 : 0));
    if (attempts > 0) CHECK_CONTAINS(host.warnings()[0], "kept only in the cache");
  }
}

TEST_CASE("cache: a home that can't be written costs one warning even with a read-only working directory") {
  const Folder home;
  const Project project(home);
  const bool can_keep_results = GENERATE(true, false);
  if (GENERATE(true, false)) home.write(".cache", "no folder");
  chmod(home.path().c_str(), 0555);
  if (!can_keep_results) chmod(project.path().c_str(), 0555);
  Host host(project);
  host.ask("drop_privileges");
  for (int i = 0; i < 2; ++i) CHECK(host.gemm(shape(i)).reason == "winner");
  REQUIRE(host.warnings().size() == 1);
  CHECK_CONTAINS(host.warnings()[0], can_keep_results ? "TUNABLE_CACHE_DIR" : "last only for this run");
  CHECK(project.rows().size() == (can_keep_results ? 2 : 0));
}

TEST_CASE("cache: its place follows CACHE_DIR and XDG_CACHE_HOME and HOME") {
  const Folder home;
  const auto [variable, value, place] = GENERATE(table<std::string, std::string, std::string>({
      {"TUNABLE_CACHE_DIR", "~/a/b", "a/b"},
      {"XDG_CACHE_HOME", "/100%d", "100%d/tunableshim"},
      {"XDG_CACHE_HOME", "relative", ".cache/tunableshim"},
      {"HOME", "/missing", "missing/.cache/tunableshim"},
  }));
  CHECK(tunings(home, {{variable, value.starts_with('/') ? home.path() + value : value}}) == 1);
  CHECK(lines_with(listing(home), " ./" + place + "/").size() == 1);
}

TEST_CASE("cache: without a home there is none and nothing is said") {
  const Workplace place;
  Host host(place, {{"HOME", ""}});
  host.gemm(aligned);
  CHECK(host.warnings().empty());
  CHECK(place.names() == std::vector<std::string>{results_file});
}

TEST_CASE("cache: another user's home is left alone unless it is named") {
  const Folder home;
  if (geteuid() != 0 || chown(home.path().c_str(), 4242, -1) != 0) {
    std::puts("skipped: privileges: chown needs root");
    return;
  }
  const Project project(home);
  Host host(project);
  host.gemm(aligned);
  REQUIRE(host.warnings().size() == 1);
  CHECK_CONTAINS(host.warnings()[0], "the folder belongs to another user");
  CHECK(home.names().empty());
  CHECK(tunings(home, {{"TUNABLE_CACHE_DIR", "~/.cache/tunableshim"}}) == 1);
  CHECK(home.has(".cache/tunableshim"));
}

TEST_CASE("every output starts at ~ and gets its missing folders") {
  const Folder home;
  const Project project(home);
  {
    Host host(project, {{"TUNABLE_FILENAME", "~/a/b/results.csv"},
                        {"TUNABLE_UNTUNED_FILENAME", "~/c/untuned.csv"},
                        {"TUNABLE_STATS_FILE", "~/d/stats.json"},
                        {"TUNABLE_LOG_FILE", "~/e/log"},
                        {"TUNABLE_RECORD_UNTUNED", "1"}});
    host.gemm(aligned);
    host.api("tuning_disable");
    host.gemm(ragged);
    CHECK(host.finish().err.empty());
  }
  for (const char* name : {"a/b/results.csv", "c/untuned.csv", "d/stats.json", "e/log"}) {
    INFO(name);
    CHECK(home.has(name));
  }
  CHECK(project.names().empty());
  Host reader(project, {{"TUNABLE_TUNING", "0"}, {"TUNABLE_TUNING_OVERRIDE_FILE", "~/a/b/results.csv"}});
  CHECK(reader.gemm(aligned).reason == "winner");
}

TEST_CASE("results path: one value serves two platforms and is never written") {
  const Folder home, shipped;
  const Project project(home);
  const auto ship = [&](const Environment& platform, const std::string& name) {
    const Workplace maker;
    return Host(maker, with(platform, "TUNABLE_FILENAME", shipped / name)).gemm(deep).kernel;
  };
  // The second file is the first one's sibling.
  const std::string here = ship({}, "r.csv");
  const std::string there = ship(with(other_gpu, "FAKE_RULES", "splitk>1:time=50"), "r.csv");
  REQUIRE(here != there);
  shipped.write("shapes.csv", "m,n,k\n8,8,8\n");
  const std::string before = listing(shipped);

  const Environment path{
      {"TUNABLE_RESULTS_PATH", GENERATE(true, false) ? shipped.path() : ":" + shipped / "r.csv" + ":"}};
  for (const std::string require : {"0", "1"}) {
    for (const bool is_here : {true, false}) {
      Environment environment = with(path, "TUNABLE_REQUIRE_TUNED", require);
      if (!is_here) environment.insert(other_gpu.begin(), other_gpu.end());
      Host host(project, environment);
      CHECK(host.gemm(deep).kernel == (is_here ? here : there));
      CHECK(host.api("get_results 0") == 1);
      CHECK(host.finish().err.empty());
    }
  }
  CHECK(project.names().empty());
  CHECK(home.names().empty());
  CHECK(listing(shipped) == before);
}

TEST_CASE("results path: the order is override file then results file then each place") {
  const Workplace place;
  Host host(place, {{"TUNABLE_TUNING", "0"}, {"TUNABLE_FILENAME", ""}});
  const std::string plans[] = {"Restaged m=pad n=keep k=keep", "Default", "Restaged m=peel n=keep k=keep"};
  for (int i = 0; i < 3; ++i) place.write(std::to_string(i) + ".csv", host.file_with(ragged, plans[i]));
  host.set("results_path", "0.csv:1.csv");
  CHECK(host.gemm(ragged).kernel == plans[0]);
  const std::string digest = host.stats()["plans_digest"].text();
  host.set("results_path", "1.csv:0.csv");
  CHECK(host.gemm(ragged).kernel == plans[1]);
  CHECK(host.stats()["plans_digest"].text() != digest);
  host.set("filename", "2.csv");
  CHECK(host.gemm(ragged).kernel == plans[2]);
  CHECK(host.api("write_file") == 1);
  CHECK(place.rows("2.csv").size() == 1);
  host.set("tuning_override_file", "0.csv");
  CHECK(host.gemm(ragged).kernel == plans[0]);
}

TEST_CASE("results path: places that are missing or damaged or for another platform cost one warning") {
  const Workplace place;
  Host(place, {{"TUNABLE_FILENAME", "shipped/good.csv"}}).gemm(aligned);
  place.write("shipped/torn.csv", place.read("shipped/good.csv") + "Gemm_bf16_TN,m=\n");
  place.write("notes.txt", "no results\n");
  const Environment off{{"TUNABLE_TUNING", "0"}};
  Host host(place, with(off, "TUNABLE_RESULTS_PATH", "mistyped:notes.txt:shipped"));
  CHECK(host.gemm(aligned).reason == "winner");
  REQUIRE(host.warnings().size() == 1);
  CHECK_CONTAINS(host.warnings()[0], place / "mistyped");

  Host newer(place, with(with(off, "TUNABLE_RESULTS_PATH", "shipped"), "FAKE_LT_VERSION_13", "130200"));
  CHECK(newer.gemm(aligned).reason == "tuning_off");
  REQUIRE(newer.warnings().size() == 1);
  CHECK_CONTAINS(newer.warnings()[0], "no winners for Fake H100 with 132 SMs and cuBLASLt 130200");
}

}  // namespace tunable::test
