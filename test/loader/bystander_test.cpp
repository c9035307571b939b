// Programs that make no GEMM, or that the shim doesn't steer.
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "test/catch.hpp"
#include "test/loader/stage.hpp"

using namespace tunable::test;

namespace {

constexpr bool is_sanitized = SANITIZED;

}  // namespace

TEST_CASE("A program without CUDA shows no trace of the shim") {
  if (is_sanitized) return void(std::puts("skipped: a sanitizer's runtime leaves traces of its own"));
  const char* python =
      "import os, sys\n"
      "maps = open('/proc/self/maps').read()\n"
      "print(len(os.listdir('/proc/self/task')), sorted(os.listdir('/proc/self/fd')))\n"
      "print([name in maps for name in ('libcuda', 'libcublas', 'libstdc++')])\n"
      "print([line for line in open('/proc/self/status') if line.startswith(('SigCgt', 'SigIgn'))])\n"
      "sys.exit(5)";
  using Arguments = std::vector<std::string>;
  const auto [arguments, status] =
      GENERATE_COPY(table<Arguments, int>({{{"true"}, 0},
                                           {{"false"}, 1},
                                           {{"sh", "-c", "echo a | cat; exit 3"}, 3},
                                           {{"python3", "-c", python}, 5}}));
  const Folder folder;
  // Every one of these would show, if it were read.
  const Environment loud{{"TUNABLE_LOG_LEVEL", "5"},
                         {"TUNABLE_LOG_FILE", "log"},
                         {"TUNABLE_STATS_FILE", "stats.json"},
                         {"TUNABLE_MISSPELT", "1"}};
  const Finished plain = run({arguments, folder.path(), loud});
  const Finished preloaded = run({arguments, folder.path(), loud, {shim_library()}});
  INFO(preloaded.describe());
  CHECK(plain.status == status);
  CHECK(preloaded.status == status);
  CHECK(preloaded.out == plain.out);
  CHECK(preloaded.err == plain.err);
  CHECK(folder.names().empty());
}

TEST_CASE("A probe for cuBLAS finds nothing in a process without it") {
  const Stage stage;
  CHECK(stage.play("probe").out == "loaded=0\n");
  CHECK(stage.folder.names().empty());
}

TEST_CASE("Only a preloaded copy says that it is interposed") {
  Stage stage;
  CHECK(stage.play("opened", shim_library())["interposed"] == "1");

  const std::string second_copy = stage.folder / "libsecond.so";
  std::filesystem::copy_file(shim_library(), second_copy);
  CHECK(stage.play("opened", second_copy)["interposed"] == "0");

  stage.preload.clear();
  CHECK(stage.play("opened", shim_library())["interposed"] == "0");
}

TEST_CASE("A set-uid program ignores the variables") {
  if (is_sanitized) return void(std::puts("skipped: sanitizers don't work in set-uid programs"));
  Stage stage;
  stage.preload.clear();  // The loader ignores LD_PRELOAD there, so the program opens the shim itself.
  stage.environment["TUNABLE_MAX_TUNING_SAMPLES"] = "7";
  const Folder programs;
  const std::string host = programs / "host", shim = programs / "libtunableshim.so";
  std::filesystem::copy_file(loader_file("loader_host"), host);
  std::filesystem::copy_file(shim_library(), shim);
  REQUIRE(stage.run_program({host, "opened", shim})["samples"] == "7");
  REQUIRE(unlink((stage.folder / "stats.json").c_str()) == 0);

  constexpr uid_t nobody = 65534;
  if (chown(host.c_str(), nobody, getgid()) != 0)
    return void(std::puts("skipped: privileges: chown needs root"));
  REQUIRE(chmod(host.c_str(), 04550) == 0);
  REQUIRE(chmod(shim.c_str(), 0550) == 0);
  REQUIRE(chmod(programs.path().c_str(), 0750) == 0);
  REQUIRE(chmod(stage.folder.path().c_str(), 0770) == 0);
  const Answers answers = stage.run_program({host, "opened", shim});
  INFO(answers.describe());
  if (answers["secure"] == "0") return void(std::puts("skipped: privileges: set-uid has no effect here"));
  CHECK(answers["samples"] == "100");
  CHECK(answers["filename"].empty());
  CHECK(stage.folder.names().empty());
}
