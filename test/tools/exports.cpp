#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "test/tools/workbench.hpp"

using namespace tunable::test;
using Json = nlohmann::json;

TEST_CASE("the JSON export has the platform and every column") {
  const Workbench bench;
  bench.write("r.csv", sample_results());
  const Json json = Json::parse(bench.succeeds({"export", "r.csv", "--format", "json"}).out);
  CHECK(json["platform"].dump() ==
        R"({"capability":90,"cublaslt":130100,"gpu":"NVIDIA H100 80GB HBM3","multiprocessors":132})");
  REQUIRE(json["results"].size() == 3);
  CHECK(json["results"][1]["waves"].dump() == "0.48");
  CHECK(json["results"][1]["workspace"].dump() == "1024");
  const Json& restaged = json["results"][2];
  CHECK(restaged["m"].dump() == "50257");
  CHECK(restaged["speedup"].dump() == "4.0");
  CHECK(restaged["kernel"].get<std::string>().starts_with("Restaged m=peel"));
  CHECK(restaged["fallback"].get<std::string>().starts_with("Algorithm id=66"));
  CHECK(
      restaged["limits"].dump() ==
      R"({"budget_ms":2000,"max_workspace":134217728,"restaging":true,"restriction":2748,"scratch_limit":67108864})");
}

TEST_CASE("each problem of a tuning log becomes a Kernel Tuner cache") {
  const Workbench bench;
  const std::string log = data_file("tuning_log.json");
  CHECK_CONTAINS(bench.fails({"export", log, "--format", "kernel-tuner"}), "name a folder");
  bench.succeeds({"export", log, "--format", "kernel-tuner", "-o", "caches"});
  CHECK(bench.names() == Words{"caches"});
  CHECK(bench.has("caches/Gemm_bf16_TN_64x8x4096.json"));

  const std::string text = bench.read("caches/___out.json");
  CHECK(text.ends_with("}\n}"));
  Json cache = Json::parse(text);
  CHECK(cache["problem_size"].dump() == "[4095,8,4096]");
  CHECK(cache["tune_params"]["splitk"].dump() == "[-1,1,16]");
  CHECK(cache["cache"]["Algorithm,66,10,35,4,1,1,0,0,0,none,none,none"]["time"].dump() == "0.0138");
  CHECK(cache["cache"]["Algorithm,66,10,35,4,1,16,0,0,0,none,none,none"]["time"].dump() ==
        R"("RuntimeFailedConfig")");
  CHECK(cache["cache"]["Algorithm,66,11,35,4,1,1,0,0,0,none,none,none"]["time"].dump() ==
        R"("InvalidConfig")");
}

TEST_CASE("the real Kernel Tuner replays an exported cache") {
  const char* chosen = std::getenv("KERNEL_TUNER_PYTHON");
  const std::string python = chosen != nullptr ? chosen : "python3";
  const Workbench bench;
  if (bench.shell("'" + python + "' -c 'import importlib.util as u; exit(not u.find_spec(\"kernel_tuner\"))'")
          .status != 0) {
    std::puts(
        "skipped: the kernel_tuner package isn't installed; KERNEL_TUNER_PYTHON may name a Python that has "
        "it");
    return;
  }
  bench.succeeds({"export", data_file("tuning_log.json"), "--format", "kernel-tuner", "-o", "caches"});
  const Finished finished = run({.arguments = {python, SOURCE_DIR "/test/tools/load_kernel_tuner_cache.py",
                                               bench / "caches/___out.json"}});
  INFO(finished.describe());
  CHECK(finished.status == 0);
  CHECK_CONTAINS(finished.out, R"({"entries": 5, "best": ["Restaged", 0.011]})");
}

TEST_CASE("export refuses the wrong kind of input, and writes nothing") {
  const Workbench bench;
  bench.write("r.csv", sample_results());
  bench.write("cut.json", data_text("tuning_log.json").substr(0, 900));
  CHECK_CONTAINS(bench.fails({"export", "r.csv", "--format", "kernel-tuner", "-o", "out"}),
                 "r.csv isn't a tuning log");
  CHECK_CONTAINS(bench.fails({"export", "cut.json", "--format", "xla-logs", "-o", "out"}),
                 "parse error at line 4");
  CHECK_CONTAINS(bench.fails({"export", data_file("pytorch_results.csv"), "--format", "xla", "-o", "out"}),
                 "none of our winners");
  CHECK(bench.tunable({"export", "r.csv", "--format", "yaml", "-o", "out"}).status == 2);
  CHECK(!bench.has("out"));
}
