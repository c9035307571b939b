// GPUs of other generations, as their attributes describe them, at default settings.
#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

struct Model {
  std::string name;
  int capability, multiprocessors, clock_mhz, bandwidth, fp64_ratio;

  Environment environment() const {
    return {{"FAKE_GPU_NAME", name},
            {"FAKE_COMPUTE_CAPABILITY", std::to_string(capability)},
            {"FAKE_SM_COUNT", std::to_string(multiprocessors)},
            {"FAKE_CLOCK_MHZ", std::to_string(clock_mhz)},
            {"FAKE_BANDWIDTH", std::to_string(bandwidth)},
            {"FAKE_FP64_RATIO", std::to_string(fp64_ratio)},
            {"FAKE_BUILT_IN_US", "3"}};
  }
};

const std::vector<Model> models{{"Fake T4", 75, 40, 1590, 320, 32},
                                {"Fake A100", 80, 108, 1410, 2039, 2},
                                {"Fake L4", 89, 58, 2040, 300, 64},
                                {"Fake B200", 100, 148, 1965, 7672, 2},
                                {"Fake RTX 5090", 120, 170, 2407, 1792, 64}};

}  // namespace

TEST_CASE("every GPU from Ampere on decodes with a kernel of ours, eagerly and in a graph") {
  const Workplace place;
  const Model model = GENERATE(from_range(models));
  INFO(model.name);
  Host host(place, model.environment());
  const std::string problem = "m=256 n=8 k=256 epilogue=bias";
  const std::string wanted = model.capability >= 80 ? "Streamed" : "Algorithm";
  CHECK(kind_of(host.gemm(problem).kernel) == wanted);
  host.ask("prepare job " + problem);
  host.ask("begin_capture main");
  CHECK(host.observe("launch job").reason == "winner");
  host.ask("end_capture main graph");
  host.ask("replay graph main");
  host.check("job");
  CHECK(host.warnings().empty());
}

TEST_CASE("no GPU is given a kernel that it lacks, or more shared memory than it has") {
  const Workplace place;
  const Model model = GENERATE(from_range(models));
  INFO(model.name);
  Host host(place, model.environment());
  for (const char* problem : {"m=201 n=150 k=64", "type=fp32 m=96 n=64 k=128", "type=fp64 m=30 n=30 k=4000",
                              "m=31 n=33 k=600 batch=9", "m=128 n=128 k=64 b_is_a=1"}) {
    CHECK(host.gemm(problem).reason == "winner");
  }
  CHECK((host.count("kernels.tunable_buffered_bf16_16x16") > 0) == (model.capability >= 80));
  CHECK(host.count("misuses") == 0);
}

TEST_CASE("a product is searched only where Default is above that GPU's own floor") {
  // It moves 12.6 MB, and takes 14 us on any of them.
  const std::string problem = "m=3072 n=1 k=2048";
  const Workplace place;
  const Model model = GENERATE(from_range(models));
  INFO(model.name);
  Environment environment = model.environment();
  environment.insert({{"FAKE_ARITHMETIC", "0"}, {"FAKE_RULES", "all:time=0.1"}});
  Host host(place, environment);
  host.ask("prepare job " + problem);
  host.ask("launch job");
  CHECK((host.count("configurations") == 1 && host.count("kernels.tunable_check") == 0) ==
        (model.bandwidth < 400));
}

TEST_CASE("a GPU whose attributes give no clocks is still tuned") {
  const Workplace place;
  CHECK(Host(place, {{"FAKE_BANDWIDTH", "0"}, {"FAKE_CLOCK_MHZ", "0"}}).gemm(aligned).reason == "winner");
}

TEST_CASE("a Hopper whose fp64 is slow is offered no plan that needs it") {
  const Workplace place;
  const std::string single = "type=fp32 m=96 n=64 k=128";
  const bool is_slow = GENERATE(false, true);
  Host host(place, {{"FAKE_FP64_RATIO", is_slow ? "64" : "2"},
                    {"FAKE_BUILT_IN_US", "3"},
                    {"TUNABLE_DENY", "kind=Buffered"}});
  const std::string kind = kind_of(host.gemm(single).kernel);
  CHECK((kind == "Precise" || kind == "Gathered") == !is_slow);
}

}  // namespace tunable::test
