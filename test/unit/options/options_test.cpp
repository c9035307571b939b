#include "shim/options/options.hpp"

#include "shim/base/file_pattern.hpp"
#include "shim/options/environment.hpp"
#include "test/catch.hpp"
#include "test/unit/support/scratch.hpp"

using namespace tunable;
using namespace tunable::testing;

namespace {

Environment environment_of(std::vector<const char*> variables) {
  variables.push_back(nullptr);
  return read_environment(variables.data());
}

}  // namespace

TEST_CASE("variables set options, and say where each came from") {
  const Environment environment = environment_of(
      {"TUNABLE_TUNING=Off", "TUNABLE_SCRATCH_LIMIT=1GiB", "TUNABLE_TUNING_FILE=a.csv",
       "TUNABLE_SEARCH= Brute-Force ", "TUNABLE_MIN_GAIN=5%", "TUNABLE_REQUIRE_TUNED=warn",
       "TUNABLE_UNTUNED_FILENAME=", "TUNABLE_RESTAGE=", "CUBLAS_WORKSPACE_CONFIG=:16:8", "HOME=/"});
  Settings expected;
  expected.tuning = false;
  expected.scratch_limit = gib;
  expected.scratch_limit_is_set = true;
  expected.filename = "a.csv";
  expected.untuned_filename = "";
  expected.search = Search::brute_force;
  expected.min_gain = 0.05;
  expected.require_tuned = RequireTuned::warn;
  expected.workspace_config_is_set = true;
  CHECK(environment.settings == expected);
  CHECK(environment.warnings.empty());
  CHECK(environment.sources[index_of(**find_option("filename").value)] == "TUNABLE_TUNING_FILE");
  CHECK(environment.sources[index_of(**find_option("restage").value)].empty());
}

TEST_CASE("variables from a file with Windows line endings mean the same, with a warning for each path") {
  const Environment environment = environment_of({"TUNABLE_FILENAME=a.csv\r", "TUNABLE_CACHE_DIR=\r",
                                                  "TUNABLE_TUNING=0\r", "TUNABLE_RESULTS_PATH=a:b\r"});
  CHECK(environment.settings == environment_of({"TUNABLE_FILENAME=a.csv", "TUNABLE_CACHE_DIR=",
                                                "TUNABLE_TUNING=0", "TUNABLE_RESULTS_PATH=a:b"})
                                    .settings);
  REQUIRE(environment.warnings.size() == 2);
  CHECK(environment.warnings[0].starts_with("TUNABLE_FILENAME ends in a carriage return"));
}

TEST_CASE("a variable beats its alias in either order") {
  CHECK(environment_of({"TUNABLE_FILENAME=a", "TUNABLE_TUNING_FILE=b"}).settings.filename == "a");
  CHECK(environment_of({"TUNABLE_TUNING_FILE=b", "TUNABLE_FILENAME=a"}).settings.filename == "a");
}

TEST_CASE("a bad value or name gets one warning, and the default holds") {
  const Environment environment = environment_of({"TUNABLE_ENABLED=maybe", "TUNABLE_SHAPE_BUDGET_MS=-1",
                                                  "TUNABLE_TUNNING=0", "TUNABLE_MAX_WORKSPACE=1"});
  CHECK(environment.settings == Settings());
  CHECK(environment.warnings ==
        std::vector<std::string>{
            "TUNABLE_ENABLED is ignored: 'maybe' isn't 1/0, true/false, on/off or yes/no",
            "TUNABLE_SHAPE_BUDGET_MS is ignored: '-1' isn't a whole number from 0 to 2147483647",
            "'TUNABLE_TUNNING' isn't an option; the nearest is TUNABLE_TUNING",
            "'TUNABLE_MAX_WORKSPACE' isn't an option; the nearest is TUNABLE_TUNING_USER_MAX_WORKSPACE"});
}

TEST_CASE("each row of the table has a member to itself, and reads what it shows") {
  const Settings defaults;
  for (const Option& option : option_table) {
    INFO(option.name);
    Settings settings;
    for (const char* text : {"0", "1", "2", "heuristic", "bitwise", "id=1"}) {
      if (settings == defaults) option.assign(settings, text);
    }
    for (const Option& other : option_table) {
      CHECK((other.type.show(settings) != other.type.show(defaults)) == (&other == &option));
    }
    Settings copy;
    CHECK(option.assign(copy, option.type.show(settings)).empty());
    CHECK(copy == settings);
    option.type.reset(settings);
    CHECK(settings == defaults);
  }
}

TEST_CASE("snapshots stay valid, and a change back reuses one") {
  Options options;
  const Settings* before = &options.current();
  options.set("family_limit", "77");
  CHECK(options.current().family_limit == 77);
  CHECK(before->family_limit == 3);
  CHECK(options.source("family_limit") == "api");
  CHECK_THROWS_AS(options.set("family_limit", "many"), std::invalid_argument);
  CHECK_THROWS_AS(options.get("family"), std::invalid_argument);
  CHECK(options.get("family_limit") == "77");
  options.reset("family_limit");
  CHECK(&options.current() == before);
  CHECK(options.source("family_limit") == "default");
}

TEST_CASE("file names are made absolute once") {
  const Scratch scratch;
  const std::string folder = scratch.path("100%done");
  std::filesystem::create_directory(folder);
  const auto back = std::filesystem::current_path();
  std::filesystem::current_path(folder);
  Options options;
  options.set("filename", "./r%d.csv");
  options.set("log_file", "stdout");
  std::filesystem::current_path(back);
  options.set("tuning", "0");
  CHECK(expand_pattern(options.current().filename, 3) == std::filesystem::canonical(folder) / "r3.csv");
  CHECK(options.get("filename") == "./r%d.csv");
  CHECK(options.current().log_file == "stdout");
}

TEST_CASE("patterns take the device, process, host and rank") {
  CHECK(expand_pattern("%d_%i_%h_%%d_%x%", 2) ==
        "2_" + std::to_string(getpid()) + "_" + host_name() + "_%d_%x%");
  CHECK(status_of(start_child(
            [] { return setenv("RANK", "12", 1) == 0 && expand_pattern("r%r", 0) == "r12"; })) == 0);
  CHECK(with_device_ordinal("a.b/r.v2.csv") == "a.b/r.v2%d.csv");
  CHECK(with_device_ordinal("a.b/.results") == "a.b/.results%d");
  CHECK(with_device_ordinal("%d/r.csv") == "%d/r.csv");
  CHECK(with_device_ordinal("").empty());
}

TEST_CASE("a leading ~ is the home, and an error without one") {
  CHECK(status_of(start_child([] {
          setenv("HOME", "/home/100%d", 1);
          const bool expands = expand_pattern(absolute_pattern("~/r%d"), 1) == "/home/100%d/r1" &&
                               expand_pattern("~", 0) == "/home/100%d" && expand_pattern("~r/~", 0) == "~r/~";
          unsetenv("HOME");
          return expands && environment_of({"TUNABLE_FILENAME=~/r"}).warnings ==
                                std::vector<std::string>{
                                    "TUNABLE_FILENAME is ignored: '~/r' starts with ~, but HOME isn't set"};
        })) == 0);
}

TEST_CASE("a deny rule needs all of its conditions") {
  const DenyList list = *DenyList::parse(" ID == 66 & splitk>1 , id=24,tile<=2&stages!=0,").value;
  CHECK(list.text() == "id=66&splitk>1,id=24,tile<=2&stages!=0");
  CHECK(list.denies({.id = 66, .tile = 9, .splitk = 2}));
  CHECK(!list.denies({.id = 66, .tile = 9, .splitk = 1}));
  CHECK(list.denies({.id = 24, .tile = 9}));
  CHECK(list.denies({.id = 1, .tile = 2, .stages = 1}));
  CHECK(!list.denies({.id = 1, .tile = 3, .stages = 1}));
  CHECK(DenyList::parse("").value->empty());
  for (const char* bad : {"id", "id=", "id=x", "colour=1", "id=1&", "&id=1", "id=1;id=2", "id=4294967362"}) {
    CHECK(!DenyList::parse(bad));
  }
}
