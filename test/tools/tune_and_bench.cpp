#include <csignal>
#include <map>
#include <nlohmann/json.hpp>

#include "test/tools/workbench.hpp"

using namespace tunable::test;

namespace {

const Words problems{"Gemm_bf16_TN,m=64 n=32 k=48",
                     "Gemm_bf16_TN,m=61 n=32 k=48",
                     "Gemm_bf16_TN,m=16 n=8 k=2048",
                     "Gemm_fp16_NN,m=32 n=8 k=64",
                     "Gemm_fp32_NT,m=24 n=16 k=32 batch=2",
                     "Gemm_fp64_NN,m=8 n=8 k=8",
                     "Gemm_bf16_TN,m=64 n=8 k=64 epilogue=bias"};

struct Shop : Workbench {
  Shop() {
    environment["TUNABLE_SHAPE_BUDGET_MS"] = "0";  // So that the machine's load decides nothing.
    write("untuned.csv", untuned(problems));
  }

  // The plan of each signature, which must have one row.
  std::map<std::string, std::string> winners(const std::string& name) const {
    std::map<std::string, std::string> plans;
    for (const std::string& row : lines_with(read(name), "Gemm_")) {
      const Words cells = split(row, ',');
      CHECK(plans.emplace(cells.at(0) + "," + cells.at(1), cells.at(2)).second);
    }
    return plans;
  }

  Finished preloaded(const std::string& gemm, Environment variables) const {
    Command host = command({});
    host.arguments = {built("test/bin/gemm_host"), gemm, "api get_stats"};
    host.preload = {shim_library()};
    host.environment.merge(variables);
    return run(host);
  }

  nlohmann::json candidates() const {
    return nlohmann::json::parse(read("log.json"))["problems"][0]["candidates"];
  }
};

}  // namespace

TEST_CASE("what is recorded and tuned offline is hit by the next run") {
  const Shop shop;
  const std::string gemm = std::string("gemm op=NT m=512 n=256 k=384 ld=512") + GENERATE("", " entry=GemmEx");
  REQUIRE(shop.preloaded(gemm, {{"TUNABLE_TUNING", "0"}, {"TUNABLE_RECORD_UNTUNED", "1"}}).status == 0);
  const std::string key = "Gemm_bf16_NT,m=512 n=256 k=384 lda=512 ldb=512 ldc=512 ldd=512";
  CHECK(shop.read("tunableop_untuned0.csv") == key + "\n");
  shop.succeeds({"tune", "tunableop_untuned0.csv", "-o", "r.csv", "--search", "heuristic"});
  CHECK(shop.winners("r.csv").count(key) == 1);

  const Finished deployed =
      shop.preloaded(gemm, {{"TUNABLE_FILENAME", "r.csv"}, {"TUNABLE_REQUIRE_TUNED", "1"}});
  INFO(deployed.describe());
  CHECK(deployed.err.empty());
  const auto stats = nlohmann::json::parse(lines_of(deployed.out).back())["value"];
  CHECK(stats["calls"] == 1);
  CHECK(stats["reasons"]["winner"] == 1);
}

TEST_CASE("four ranks under mpirun tune each problem once and agree with one process") {
  if (!is_installed("mpirun")) return;
  const Shop shop;
  shop.succeeds({"tune", "untuned.csv", "-o", "alone.csv"});
  const Finished ranks = shop.shell(
      "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_plm_rsh_agent=false "
      "OMPI_MCA_rmaps_base_oversubscribe=1 mpirun -np 4 \"$0\" tune untuned.csv -o shared.csv");
  INFO(ranks.describe());
  REQUIRE(ranks.status == 0);
  CHECK(lines_with(ranks.err, "one of 4 under mpirun").size() == 4);
  CHECK(shop.winners("shared.csv").size() == problems.size());
  CHECK(shop.winners("shared.csv") == shop.winners("alone.csv"));
}

TEST_CASE("identical GPUs share the problems and another kind tunes them all") {
  Shop shop;
  shop.environment["FAKE_DEVICES"] = "3";
  shop.environment["FAKE_SM_COUNT"] = "132,132,66";
  CHECK_CONTAINS(shop.succeeds({"tune", "untuned.csv", "-o", "r.csv", "--search", "heuristic"}).err,
                 "14 tuned");
  CHECK(shop.winners("r.csv").size() == problems.size());
  CHECK(shop.names().size() == 3);
}

TEST_CASE("an interrupted run goes on from where it stopped") {
  Shop shop;
  const Words arguments{"tune", "untuned.csv", "-o", "r.csv", "--search", "heuristic"};
  Command stalling = shop.command(arguments);
  stalling.environment["FAKE_RULES"] = "other&m=8:load_ms=200000";  // The smallest problem comes last.
  stalling.arguments.insert(stalling.arguments.begin(), {"sh", "-c", "exec \"$@\" 2>&1", "sh"});
  Process first(stalling);
  for (std::size_t told = 0; told < problems.size() - 1;)
    told += contains(first.read_line().value(), " us") ? 1 : 0;
  first.signal(SIGTERM);
  CHECK(first.wait().status == 128 + SIGTERM);

  CHECK_CONTAINS(shop.succeeds(arguments).err, "1 tuned (1 with a plan that beats Default), 6 already tuned");
  CHECK(shop.winners("r.csv").size() == problems.size());
}

TEST_CASE("a candidate that kills the context is left out and logged") {
  Shop shop;
  shop.environment["FAKE_RULES"] = "id=66&custom=1:crash";
  CHECK_CONTAINS(shop.succeeds({"tune", problems[0], "-o", "r.csv", "--log", "log.json"}).err, "crashed");
  CHECK_CONTAINS(shop.winners("r.csv").begin()->second, "custom=0");
  CHECK(shop.candidates().back()["failure"] == "crashed");
}

TEST_CASE("tune --param narrows the space that the log shows") {
  const Shop shop;
  shop.succeeds(
      {"tune", problems[2], "-o", "r.csv", "--log", "log.json", "--param", "splitk=2,3", "--param", "id=66"});
  const nlohmann::json candidates = shop.candidates();
  REQUIRE(candidates.size() > 2);
  CHECK(candidates[0]["kernel"] == "Default");
  for (std::size_t i = 1; i < candidates.size(); ++i) {
    CHECK(candidates[i]["config"]["id"] == 66);
    CHECK(candidates[i]["config"]["splitk"].get<int>() / 2 == 1);
    CHECK(candidates[i]["workspace"] > 0);
    CHECK(!candidates[i]["times_ms"].empty());
  }
  CHECK_CONTAINS(shop.tunable({"tune", problems[2], "--param", "tiles=1"}).err, "tiles");
}

TEST_CASE("tune --retune keeps the better winner and moves a file to another library") {
  Shop shop;
  shop.succeeds({"tune", problems[0], "-o", "r.csv"});
  const auto wide = shop.winners("r.csv");
  shop.succeeds({"tune", "r.csv", "-o", "r.csv", "--retune", "--search", "heuristic"});
  CHECK(shop.winners("r.csv") == wide);

  shop.environment["FAKE_LT_VERSION_13"] = "130200";
  shop.succeeds({"tune", "r.csv", "-o", "new.csv", "--retune", "--search", "heuristic"});
  CHECK_CONTAINS(shop.read("new.csv"), "130200");
  CHECK(shop.winners("new.csv") == wide);
}

TEST_CASE("a line of the bench mask runs as printed and says that its times are simulated") {
  const Shop shop;
  const std::string log =
      shop.preloaded("gemm m=61", {{"TUNABLE_TUNING", "0"}, {"TUNABLE_LOG_MASK", "32"}}).err;
  Command line = shop.command({});
  line.arguments.insert(line.arguments.begin(), {"sh", "-c",
                                                 "PATH=${0%/*}:$PATH; " + lines_of(log).at(0) +
                                                     " --measure-ms 1 --no-eager --json out.json"});
  line.preload = {"libm.so.6"};  // Any preload brings a sanitizer's runtime, which must come before the shim.
  const Finished bench = run(line);
  INFO(bench.describe());
  REQUIRE(bench.status == 0);
  CHECK_CONTAINS(bench.out, "simulated");
  CHECK_CONTAINS(bench.out, "Restaged");
  CHECK(nlohmann::json::parse(shop.read("out.json"))["suites"][0]["rows"][0]["speedup"] > 1.5);
  CHECK(!shop.has("tunableshim_results.csv"));
}
