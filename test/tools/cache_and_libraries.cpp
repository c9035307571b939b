// `tunable cache`, the commands that must do without the cache, and the cuBLAS that `tune` takes.
#include <unistd.h>

#include "test/tools/workbench.hpp"

using namespace tunable::test;

namespace {

const std::string product = "gemm m=64 n=32 k=48";
const std::string signature = "Gemm_bf16_TN,m=64 n=32 k=48";
const std::string recording = "tunableop_untuned0.csv";
const std::string notes = "." + recording + ".cublas";

struct Machine : Workbench {
  Machine() {
    environment = {
        {"HOME", *this / "home"}, {"TUNABLE_SEARCH", "heuristic"}, {"TUNABLE_SHAPE_BUDGET_MS", "0"}};
  }

  // Under the shim. `libraries` comes before the fakes' own folder.
  std::string job(const Words& arguments, const Environment& variables,
                  const std::string& libraries = "") const {
    Command host = command({});
    host.arguments = arguments;
    host.preload = {shim_library()};
    host.library_path.insert(host.library_path.begin(), libraries);
    for (const auto& [name, value] : variables) host.environment[name] = value;
    const Finished finished = run(host);
    INFO(finished.describe());
    REQUIRE(finished.status == 0);
    return finished.out;
  }

  void gemm(const Environment& variables, const std::string& libraries = "") const {
    job({built("test/bin/gemm_host"), product}, variables, libraries);
  }

  // `tune`, where the loader finds the driver but not the job's cuBLAS.
  Finished tune_elsewhere(Words arguments) const {
    arguments.insert(arguments.begin(), {"tune", recording, "-o", "r.csv", "--quiet"});
    Command tune = command(arguments);
    tune.library_path = {*this / "driver"};
    return run(tune);
  }
};

const Environment record{{"TUNABLE_TUNING", "0"}, {"TUNABLE_RECORD_UNTUNED", "1"}};

// A job that brings its own cuBLAS, of a version that no real one has.
struct Recorded : Machine {
  Recorded() {
    environment["FAKE_LT_VERSION_13"] = "139900";
    const std::string fakes = "'" + built("test/fakes") + "'";
    const std::string copy = "mkdir driver wheel; ln -s " + fakes + "/libcuda.so.1 driver; cp " + fakes;
    REQUIRE(shell(copy + "/libcublas*.so.13 wheel").status == 0);
    gemm(record, "wheel");
  }
};

}  // namespace

TEST_CASE("tune --pending measures the size classes that a run left, for the next run") {
  const Machine machine;
  const auto run_sizes = [&](const std::string& file) {
    Words commands{built("test/bin/gemm_host")};
    for (const char* n : {"2", "3", "4", "5", "200"}) commands.push_back(product + " n=" + n);
    machine.job(commands, {{"TUNABLE_FILENAME", file}});
    return lines_with(machine.read(file), "untried=1").size();
  };
  REQUIRE(run_sizes("first.csv") == 1);
  CHECK_CONTAINS(machine.succeeds({"tune", "--pending"}).err, "1 measured, 0 failed");
  CHECK_CONTAINS(machine.succeeds({"tune", "--pending"}).err, "0 measured, 0 failed");
  CHECK(run_sizes("second.csv") == 0);
  CHECK(lines_with(machine.read("second.csv"), " n=256 ").size() == 1);
  CHECK(machine.tunable({"tune", "--pending", "first.csv"}).status == 2);
  CHECK(machine.tunable({"tune"}).status == 2);

  // Classes come through the tools that rewrite files.
  machine.succeeds({"merge", "second.csv", "-o", "merged.csv"});
  CHECK(lines_with(machine.read("merged.csv"), "class=n").size() ==
        lines_with(machine.read("second.csv"), "class=n").size());
}

TEST_CASE("cache shows each platform and clears only its own files") {
  const Machine machine;
  CHECK_CONTAINS(machine.succeeds({"cache"}).out, machine / "home/.cache/tunableshim is empty");
  CHECK(machine.names().empty());
  machine.gemm({{"TUNABLE_FILENAME", "a.csv"}});
  machine.gemm({{"TUNABLE_FILENAME", "b.csv"}, {"FAKE_GPU_NAME", "Fake A100"}});
  machine.write("home/.cache/tunableshim/00/x-lt1.00000000.cached.csv", "damaged");
  const std::string shown = machine.succeeds({"cache", "show"}).out;
  for (const char* part : {"3 files of at most 8,192", "Fake A100", "Fake H100", "1 file can't be used"})
    CHECK_CONTAINS(shown, part);

  REQUIRE(machine.shell("cd home/.cache/tunableshim; for f in . *; do cp ~/../a.csv $f; done").status == 0);
  const auto files = [&] { return lines_of(machine.shell("find home -type f").out).size(); };
  const std::size_t before = files();
  CHECK_CONTAINS(machine.succeeds({"cache", "clear"}).out, "Removed 3 files");
  CHECK(files() == before - 3);
  CHECK_CONTAINS(machine.succeeds({"cache"}).out, "is empty");
  CHECK(machine.tunable({"cache", "clean"}).status == 2);
}

TEST_CASE("cache says when there is none or it is no folder") {
  Machine machine;
  machine.environment["TUNABLE_CACHE_DIR"] = "";
  CHECK_CONTAINS(machine.succeeds({"cache", "clear"}).out, "There is no cache");
  machine.write("file", "mine");
  machine.environment["TUNABLE_CACHE_DIR"] = "file";
  CHECK_CONTAINS(machine.fails({"cache", "clear"}), "isn't a folder");
  CHECK(machine.read("file") == "mine");
}

TEST_CASE("doctor says that the cache isn't used without a results file") {
  Machine machine;
  for (const char* name : {"", "/dev/null"}) {
    machine.environment["TUNABLE_FILENAME"] = name;
    CHECK_CONTAINS(machine.succeeds({"doctor"}).out, "isn't used without a results file");
  }
}

TEST_CASE("tune and bench measure afresh whatever the cache and the results path hold") {
  Machine machine;
  machine.gemm({{"TUNABLE_FILENAME", "shipped/r.csv"}});
  machine.environment["TUNABLE_RESULTS_PATH"] = "shipped";
  const std::string doctor = machine.succeeds({"doctor"}).out;
  CHECK_CONTAINS(doctor, machine / "shipped/r.csv has 1 winner");
  CHECK_CONTAINS(doctor, machine / "home/.cache/tunableshim");

  const auto cached = [&] { return machine.shell("find home -type f -printf '%p %T@\\n'").out; };
  const std::string before = cached();
  CHECK_CONTAINS(machine.succeeds({"tune", signature, "-o", "~/../new/r.csv"}).err, "1 tuned");
  CHECK(machine.has("new/r.csv"));
  CHECK_CONTAINS(machine.succeeds({"bench", signature, "--no-peers", "--measure-ms", "1", "--verbose"}).err,
                 "measuring " + signature);
  CHECK(cached() == before);
}

TEST_CASE("tune serves each version of cuBLAS that a job was recorded with") {
  Machine machine;
  const Words job{built("test/loader/loader_host"), "two_majors", "12"};
  machine.job(job, record, built("test/loader"));
  const std::string said = machine.succeeds({"tune", recording}).err;
  CHECK_CONTAINS(said, "cuBLASLt: 120901");
  CHECK_CONTAINS(said, "cuBLASLt: 130100");
  CHECK(machine.job(job, {{"TUNABLE_REQUIRE_TUNED", "1"}}, built("test/loader")) == "right=7\n");

  // A new recording doesn't inherit the libraries of a deleted one.
  REQUIRE(unlink((machine / recording).c_str()) == 0);
  machine.gemm(record);
  machine.gemm(record);
  CHECK(lines_of(machine.read(notes)).size() == 1);

  machine.write("copy.csv", machine.read(recording));
  CHECK_CONTAINS(machine.succeeds({"tune", "copy.csv"}).err, "no input says which cuBLAS");
}

TEST_CASE("tune announces and loads the job's own cuBLAS") {
  const Recorded machine;
  const Finished tuned = machine.tune_elsewhere({});
  INFO(tuned.describe());
  CHECK(tuned.status == 0);
  CHECK_CONTAINS(tuned.err, "loading " + machine / "wheel/libcublasLt.so.13");
  machine.gemm({{"TUNABLE_FILENAME", "r.csv"}, {"TUNABLE_REQUIRE_TUNED", "1"}}, "wheel");
  CHECK_CONTAINS(machine.read("r.csv"), "CUBLASLT_VERSION,139900");
}

TEST_CASE("tune loads no library that it can't trust and says what to do") {
  Recorded machine;
  const auto [change, cause] = GENERATE(table<std::string, std::string>({
      {"cp -p wheel/libcublasLt.so.13 x; mv x wheel/libcublasLt.so.13", "isn't the very file"},
      {"mv wheel moved", "isn't on this machine"},
      {"sed -i s/libcublasLt/libcublas/ " + notes, "its place is unknown"},
      {"chown 4242 " + notes, "another user made the recording"},
  }));
  if (change.starts_with("chown") && geteuid() != 0) return;
  REQUIRE(machine.shell(change).status == 0);
  machine.environment["FAKE_LT_VERSION_13"] = "139800";
  const std::string said = machine.succeeds({"tune", recording, "--quiet"}).err;
  CHECK_CONTAINS(said, "can't tune for cuBLASLt 139900");
  CHECK_CONTAINS(said, cause);
  CHECK(!contains(said, "loading"));

  machine.environment["FAKE_LT_VERSION_13"] = "139900";
  const Finished named = machine.tune_elsewhere({"--cublas", machine.has("wheel") ? "wheel" : "moved"});
  CHECK(named.err == std::string());
  CHECK_CONTAINS(machine.read("r.csv"), "CUBLASLT_VERSION,139900");
}

TEST_CASE("tune refuses a --cublas that is none") {
  const Machine machine;
  machine.write("text", "no library");
  for (const std::string& named : Words{".", "text", "missing", built("test/fakes/libcuda.so.1")}) {
    const Finished refused = machine.tunable({"tune", signature, "--cublas", named});
    CHECK(refused.status == 2);
    CHECK_CONTAINS(refused.err, "--cublas: ");
  }
  CHECK(machine.names() == Words{"text"});
}
