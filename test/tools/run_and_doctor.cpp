#include <csignal>
#include <filesystem>

#include "test/tools/workbench.hpp"

using namespace tunable::test;

namespace {

std::string host() { return built("test/bin/gemm_host"); }

// A sanitized shim needs its runtime ahead of it, and `run` keeps what is preloaded.
struct Launcher : Workbench {
  Command launch(const Words& arguments, const Words& preload = {"libm.so.6"}) const {
    Command launched = command(arguments);
    launched.preload = preload;
    return launched;
  }
  Finished operator()(const Words& arguments) const { return run(launch(arguments)); }
};

}  // namespace

TEST_CASE("the command has a version and help for every subcommand") {
  const Workbench bench;
  CHECK(bench.succeeds({"--version"}).out == "tunable " TUNABLE_VERSION "\n");
  const std::string help = bench.succeeds({"--help"}).out;
  for (const char* name :
       {"run", "compare", "doctor", "tune", "bench", "import", "export", "merge", "diff", "report"}) {
    CHECK_CONTAINS(help, "\n  " + std::string(name) + " ");
  }
  CHECK_CONTAINS(bench.succeeds({"run", "--help"}).out, "--shape-budget-ms");
  for (const Words& mistake :
       {Words{}, Words{"improt"}, Words{"run"}, Words{"run", "--bogus", "--", "true"}}) {
    CHECK(bench.tunable(mistake).status == 2);
  }
}

TEST_CASE("the command needs no library but the C library's own") {
  const std::string needed = Workbench().shell("ldd \"$0\"").out;
  CHECK_CONTAINS(needed, "libc.so.6");
  for (const char* library : {"libcu", "protobuf", "fmt", "spdlog"}) CHECK(!contains(needed, library));
  CHECK((!contains(needed, "libstdc++") || contains(needed, "san.so") || contains(needed, "clang_rt.asan")));
}

TEST_CASE("run says whether every call was invariant") {
  const Launcher launcher;
  const auto verdict = [&](const std::string& product) {
    return launcher({"run", "--numerics", "invariant", "--", host(), "gemm type=int8", product}).err;
  };
  CHECK_CONTAINS(verdict("gemm type=fp32"), "every GEMM call that was reached was invariant");
  CHECK_CONTAINS(verdict("gemm type=c32 repeat=3"), "not invariant: the results of 3 GEMM calls");
}

TEST_CASE("a moved installation finds its library and its other program") {
  const Launcher launcher;
  launcher.write("a b/bin/tunable-gpu", "#!/bin/sh\necho \"$#:$*\"; exit 9\n");
  std::filesystem::permissions(launcher / "a b/bin/tunable-gpu", std::filesystem::perms::owner_all);
  std::filesystem::copy(built("bin/tunable"), launcher / "a b/bin");
  const auto moved = [&](const Words& arguments) {
    Command command = launcher.launch(arguments);
    command.arguments[0] = launcher / "a b/bin/tunable";
    return run(command);
  };
  CHECK(moved({"tune", "x y", "--help"}).out == "3:tune x y --help\n");
  CHECK(moved({"bench"}).status == 9);
  CHECK_CONTAINS(moved({"run", "true"}).err, "a b/lib/libtunableshim.so is missing");
  std::filesystem::create_directory(launcher / "a b/lib");
  std::filesystem::copy(shim_library(), launcher / "a b/lib");
  CHECK_CONTAINS(moved({"run", host(), "gemm"}).err, "reached 1 GEMM call");
}

TEST_CASE("run's flags become variables, and an existing preload stays first") {
  Launcher launcher;
  launcher.environment = {{"TUNABLE_MIN_GAIN", "0.5"}, {"TUNABLE_RESTAGE", "0"}};
  const std::string variables =
      launcher({"run", "--min-gain", "0.1", "--no-tuning", "--enabled", "off",
                "--filename=", "--require-tuned=warn", "--record-untuned", "--", "env"})
          .out;
  for (const char* line : {"MIN_GAIN=0.1\n", "RESTAGE=0\n", "TUNING=0\n", "ENABLED=off\n", "FILENAME=\n",
                           "REQUIRE_TUNED=warn\n", "RECORD_UNTUNED=1\n"}) {
    CHECK_CONTAINS(variables, "TUNABLE_" + std::string(line));
  }
  CHECK(lines_with(variables, "MIN_GAIN").size() == 1);
  CHECK(lines_with(variables, "LD_PRELOAD=")
            .at(0)
            .ends_with("libm.so.6:" + std::filesystem::canonical(shim_library()).string()));
  CHECK(launcher({"run", "echo", "--help", "--", "x"}).out == "--help -- x\n");

  const Finished refused = launcher({"run", "--search", "best", "--", "echo", "ran"});
  CHECK(refused.status == 2);
  CHECK(refused.out.empty());
  CHECK_CONTAINS(refused.err, "--search: 'best'");
}

TEST_CASE("run ends as its command did, and leaves nothing behind") {
  Launcher launcher;
  launcher.environment["TMPDIR"] = launcher.path();
  const Finished finished = launcher({"run", "--", "sh", "-c", "echo out; exit 42"});
  CHECK(finished.status == 42);
  CHECK(finished.out == "out\n");
  CHECK_CONTAINS(finished.err, "no GEMM call was reached");
  CHECK(launcher({"run", "--", "sh", "-c", "kill -KILL $$"}).signal == SIGKILL);
  CHECK(launcher({"run", "--", "./absent"}).status == 127);
  CHECK(launcher({"run", "--", "/"}).status == 126);
  CHECK(launcher({"run", "--quiet", "--", "true"}).err.empty());
  CHECK(launcher.names().empty());
}

TEST_CASE("run starts a script without a #! line, as a shell does") {
  const Launcher launcher;
  launcher.write("job", "echo \"$1\"; exit 3\n");
  std::filesystem::permissions(launcher / "job", std::filesystem::perms::owner_all);
  const Finished finished = launcher({"run", "-q", "--", "./job", "a b"});
  CHECK(finished.status == 3);
  CHECK(finished.out == "a b\n");
}

TEST_CASE("run passes signals on") {
  const Launcher launcher;
  const int number = GENERATE(SIGTERM, SIGINT, SIGUSR1);
  Command command = launcher.launch(
      {"run", "--", "sh", "-c",
       "trap 'exit 7' " + std::to_string(number) + "; echo ready; while :; do sleep 0.05; done"});
  command.arguments.insert(command.arguments.begin(),
                           {"env", "--default-signal"});  // The tests may run with some ignored.
  Process process(command);
  REQUIRE(process.read_line() == "ready");
  process.signal(number);
  CHECK(process.wait().status == 7);
}

TEST_CASE("run sums its processes, and report takes the sum") {
  const Launcher launcher;
  const Finished finished = launcher(
      {"run", "--filename", "r.csv", "--save-stats", "s.json", "--", "sh", "-c",
       "\"$0\" 'gemm repeat=3' && \"$0\" 'gemm repeat=5' 'gemm entry=GemmBatchedEx batch=2 repeat=2'",
       host()});
  REQUIRE(finished.status == 0);
  for (const char* part :
       {"reached 10 GEMM calls in 2 processes", "8  80.0%  tuned", "2  20.0%  passed through (pointer_array)",
        "tuning 1 signature took", "estimated GEMM time saved", "r.csv --stats s.json"}) {
    CHECK_CONTAINS(finished.err, part);
  }
  const std::string report = launcher.succeeds({"report", "r.csv", "--stats", "s.json"}).out;
  CHECK_CONTAINS(report, "reached 10 GEMM calls in 2 processes");
  CHECK_CONTAINS(lines_with(report, "bf16 TN 64x32x48").at(0), " 8 ");
}

TEST_CASE("run's summary leads with the net effect, and gives the distance from the floor") {
  Launcher launcher;
  const Words lines = lines_with(
      launcher({"run", "--filename=", "--save-stats", "s.json", "--", host(), "gemm m=61"}).err, "tunable: ");
  CHECK_CONTAINS(lines.at(1), "wall time");
  CHECK_CONTAINS(lines.at(4), "break-even");
  CHECK_CONTAINS(lines.at(lines.size() - 3), "x the floor");
  CHECK_CONTAINS(lines.at(lines.size() - 2), "m = 61 is ragged");
  // The saved statistics give the same figures, and need no results file.
  const std::string report = launcher.succeeds({"report", "--stats", "s.json"}).out;
  for (std::size_t i = 0; i < 5; ++i) CHECK("tunable: " + lines_of(report).at(2 + i) == lines.at(i));
  CHECK_CONTAINS(report, "bf16 TN 61x32x48  Restaged");
}

TEST_CASE("the commands that run suggests work as they are printed") {
  const Launcher launcher;
  const std::string results = "-it's $HOME.csv", untuned = "new\n`shapes` 0.csv";
  const auto follow = [&](const Finished& finished, const std::string& lead) {
    INFO(finished.describe());
    const std::string line = lines_with(finished.err, lead).at(0);
    Command shell = launcher.launch({});
    shell.arguments = {"bash", "-c", "PATH=$0:$PATH; exec " + line.substr(line.find(lead) + lead.size()),
                       built("bin")};
    return run(shell);
  };
  const Words flags{"run",
                    "--no-tuning",
                    "--filename=" + results,
                    "--untuned-filename=" + replaced(untuned, "0", "%d"),
                    "--save-stats",
                    "s 1.json",
                    "--",
                    host(),
                    "gemm m=61"};
  const Finished recorded = follow(launcher(flags), "record them: ");
  CHECK(launcher.has(untuned));
  CHECK(follow(recorded, "next: ").status == 0);
  const Finished tuned = launcher(flags);
  CHECK_CONTAINS(follow(tuned, "details: ").out, "100.0%  tuned");
  CHECK_CONTAINS(follow(tuned, "wall time saved: ").out, "100.0%  tuned");
}

TEST_CASE("run keeps the user's statistics files, and counts only the new ones") {
  const Launcher launcher;
  for (int again = 0; again < 2; ++again) {
    CHECK_CONTAINS(launcher({"run", "--no-tuning", "--stats-file", "s[%i].json", "--", host(), "gemm"}).err,
                   "reached 1 GEMM call in 1 process");
  }
  CHECK(launcher.names().size() == 2);
}

TEST_CASE("run says when nothing can be gained") {
  Launcher launcher;
  launcher.environment["FAKE_TIMES"] = "equal";
  CHECK_CONTAINS(launcher({"run", "--", host(), "gemm"}).err, "nothing can be gained");
}

TEST_CASE("imported signatures are the ones that the shim records") {
  const Launcher launcher;
  REQUIRE(launcher({"run", "--no-tuning", "--record-untuned", "--", host(), "gemm entry=GemmEx m=61",
                    "gemm entry=Sgemm type=fp32 op=NT math_mode=3",
                    "gemm entry=GemmStridedBatchedEx type=fp16 op=NN batch=3", "gemm entry=Dgemm type=fp64",
                    "gemm epilogue=bias", "gemm type=e4m3 out=bf16 scales=scalar c=apart",
                    "gemm type=int8 out=int32 workspace=0 suggestion=-1"})
              .status == 0);
  CHECK(launcher.imported("type,op,m,n,k,batch,bias\nbf16,TN,61,32,48\ntf32,NT,64,32,48\nfp16,NN,64,32,48,"
                          "3\nfp64,TN,64,32,48\n"
                          "bf16,TN,64,32,48,1,1\nfp8,TN,64,32,48\nint8,TN,64,32,48\n") ==
        launcher.read("tunableop_untuned0.csv"));
}

TEST_CASE("doctor shows the machine, the results file and where each setting came from") {
  Workbench bench;
  bench.environment = {{"TUNABLE_TUNING_FILE", "r.csv"}, {"TUNABLE_MIN_GIAN", "1"}};
  bench.write("r.csv", sample_results() + "torn\n");
  const std::string text = bench.succeeds({"doctor", "--search", "heuristic"}).out;
  CHECK(lines_with(text, "TUNABLE_SEARCH ").at(0).ends_with("flag --search"));
  CHECK(lines_with(text, "TUNABLE_FILENAME ").at(0).ends_with("environment (TUNABLE_TUNING_FILE)"));
  CHECK(lines_with(text, "TUNABLE_RESTAGE ").at(0).ends_with("default"));
  for (const char* part : {"TUNABLE_MIN_GIAN", "Fake H100 (compute capability 9.0, 132 SMs)", "130100 at ",
                           "has 3 winners", "no GPU here is of that kind", "r.csv:10: "}) {
    CHECK_CONTAINS(text, part);
  }
  bench.environment["FAKE_DEVICES"] = "0";
  CHECK_CONTAINS(bench.succeeds({"doctor"}).out, "none: the driver reports");
}

TEST_CASE("doctor explains whether a command is reached, and changes nothing") {
  const Launcher launcher;
  const Finished reached = launcher({"doctor", "--", host(), "gemm"});
  CHECK(reached.status == 0);
  CHECK_CONTAINS(reached.out, "reached 1 GEMM call");
  const auto [command, cause] = GENERATE(table<Words, std::string>({
      {{"true"}, "no process loaded cuBLAS"},
      {{host(), "libraries"}, "cuBLAS was loaded but no GEMM came through"},
      {{"sh", "-c", "LD_PRELOAD= \"$0\" gemm; true", host()}, "had lost LD_PRELOAD"},
      {{"env", "-u", "LD_PRELOAD", host(), "gemm"}, "had lost LD_PRELOAD"},
      {{"/sbin/ldconfig", "--version"}, "is linked statically"},
  }));
  Words arguments{"doctor", "--"};
  arguments.insert(arguments.end(), command.begin(), command.end());
  if (command[0] == "/sbin/ldconfig" && std::filesystem::exists("/sbin/ldconfig.real"))
    arguments[2] += ".real";  // Ubuntu's is a script.
  const Finished missed = launcher(arguments);
  CHECK(missed.status == 1);
  CHECK_CONTAINS(missed.out, cause);
  CHECK(launcher.names().empty());
}
