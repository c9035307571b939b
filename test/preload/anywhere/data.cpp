#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

// Returns the shim's first call, having compared it and the next with one that the shim stayed out of.
Product compare_with_plain_call(Host& host, const std::string& problem) {
  INFO(problem);
  host.api("disable");
  const Product plain = host.observe("gemm " + problem);
  host.api("enable 1");
  Product first = host.observe("gemm " + problem);
  for (const Product& product : {first, host.observe("gemm " + problem)}) {
    INFO(product.reason << ", " << product.kernel);
    CHECK(product.status == plain.status);
    CHECK(product.fault == plain.fault);
    // Kernels may approximate GELU differently.
    if (!contains(problem, "gelu")) CHECK(product.bits == plain.bits);
  }
  return first;
}

void check_tuning_call_has_plain_effect(const std::vector<std::string>& problems) {
  const SearchingPlace place;
  Host host(place);
  for (const std::string& problem : problems) {
    INFO(problem);
    const Product first = compare_with_plain_call(host, problem);
    // Which combinations exist depends on the GPU and the version; refusing them alike is right too.
    if (!on_fakes() && first.status != 0) {
      WARN("cuBLAS refuses " << problem);
      continue;
    }
    CHECK(first.fault == std::string());
    CHECK(host.settle(problem).verdict() == "measured");
  }
}

}  // namespace

TEST_CASE("a tuning call accumulates into C exactly once") {
  if (lacks_gpu()) return;
  check_tuning_call_has_plain_effect({aligned + " beta=1", ragged + " beta=1",
                                      ragged + " beta=2 alpha=-1 c=apart",
                                      "m=64 n=31 k=45 op=NT beta=1 entry=GemmEx"});
}

TEST_CASE("a tuning call writes side outputs as one plain call does") {
  if (lacks_gpu()) return;
  std::vector<std::string> problems{"type=e4m3 out=e4m3 scales=scalar amax=1",
                                    "op=NT epilogue=bgrad_a",
                                    "op=NT epilogue=bgrad_b",
                                    ragged + " epilogue=relu_bias",
                                    ragged + " epilogue=gelu_bias",
                                    "batch=2 epilogue=bias own_biases=1"};
  for (const std::string epilogue :
       {"relu", "bias", "relu_bias", "gelu", "gelu_bias", "relu_aux", "relu_aux_bias", "gelu_aux",
        "gelu_aux_bias", "drelu", "drelu_bgrad", "dgelu", "dgelu_bgrad"}) {
    problems.push_back("type=fp16 m=128 epilogue=" + epilogue);
  }
  check_tuning_call_has_plain_effect(problems);
}

TEST_CASE("scalars on the device are honoured by the tuning call and the plan") {
  if (lacks_gpu()) return;
  std::vector<std::string> problems{ragged + " pointer_mode=device alpha=2 beta=-1",
                                    ragged + " pointer_mode=device entry=GemmEx type=fp16 alpha=-1 beta=0"};
  for (const std::string mode : {"device", "device_vector", "alpha_vector_beta_host"}) {
    problems.push_back("type=fp32 alpha=2 beta=-1 pointer_mode=" + mode);
  }
  problems.emplace_back("type=fp32 alpha=2 pointer_mode=alpha_vector_beta_zero");
  check_tuning_call_has_plain_effect(problems);
}

TEST_CASE("empty and invalid calls get the library's own answer and leave no winner") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place);
  for (const std::string entry : {"entry=LtMatmul suggestion=-1 beta=2", "entry=GemmEx beta=2"}) {
    for (const char* empty : {" m=0", " n=0", " k=0", " alpha=0"}) {
      INFO(entry << empty);
      CHECK(compare_with_plain_call(host, entry + empty).reason == "nothing_to_multiply");
    }
    const std::string own = contains(entry, "Lt") ? "null_alpha" : "bad_operation";
    for (const std::string& mistake : std::vector<std::string>{"short_lda", "wrong_k", "bad_types", own}) {
      if (mistake == "null_alpha" && !on_fakes()) continue;  // The real library crashes on it.
      INFO(entry << " " << mistake);
      const std::string problem = "mistake=" + mistake + " ";
      const Product refused = compare_with_plain_call(host, problem + entry);
      // cuBLASLt takes overlapping lines.
      if (mistake != "short_lda" || !contains(entry, "Lt")) CHECK(refused.status != 0);
    }
  }
  CHECK(place.rows().empty());
  CHECK(host.settle(aligned).verdict() == "measured");
}

TEST_CASE("a mistake is refused even when the same sizes have a winner") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place);
  host.force(ragged, padded_plan);
  REQUIRE(host.gemm(ragged).reason == "winner");
  for (const char* mistake : {" mistake=null_alpha", " mistake=wrong_k", " mistake=short_lda entry=GemmEx"}) {
    if (contains(mistake, "null_alpha") && !on_fakes()) continue;
    CHECK(compare_with_plain_call(host, ragged + mistake).status != 0);
  }
}

TEST_CASE(
    "layouts that contradict each other get the library's own status whatever is stored for their sizes") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place, {{"TUNABLE_TUNING", "0"}});
  const auto check_mistakes = [&](const std::string& problem, const std::string& reason) {
    for (const char* mistake : {"wrong_b", "wrong_c", "wrong_batch", "planar"}) {
      INFO(problem << ", " << reason << ", " << mistake);
      const std::string mistaken = "gemm " + problem + " mistake=" + mistake;
      host.api("disable");
      const Product plain = host.observe(mistaken);
      host.api("enable 1");
      // Directly after a right call, while its decision is in force.
      CHECK(host.observe("gemm " + problem).reason == reason);
      const Product steered = host.observe(mistaken);
      CHECK(plain.status != 0);
      CHECK(steered.status == plain.status);
      CHECK(steered.bits == plain.bits);
    }
  };
  check_mistakes(ragged, "tuning_off");
  host.set("require_tuned", "1");
  check_mistakes(ragged, "required");
  host.set("require_tuned", "0");
  for (const std::string& problem : {ragged, ragged + " batch=2"}) {
    host.force(problem, padded_plan);
    check_mistakes(problem, "winner");
  }

  host.set("restage", "0");
  host.set("solution_selection_method", "2");  // So that an algorithm wins on any GPU.
  host.set("shape_budget_ms", "0");
  host.api("tuning_enable 1");
  const std::string problem = "type=fp32 m=61 n=32 k=2048";
  const Product tuned = host.settle(problem);
  REQUIRE(tuned.reason == "winner");
  REQUIRE(kind_of(tuned.kernel) == "Algorithm");
  check_mistakes(problem, "winner");

  host.set("restage", "1");
  host.set("solution_selection_method", "0");
  std::string file = host.file_with(problem, tuned.kernel);
  file.insert(file.size() - 1, ",0,0,0," + padded_plan + ",,guided");
  place.write("with_fallback.csv", file);
  host.set("tuning_override_file", "with_fallback.csv");
  REQUIRE(host.gemm(problem).kernel == tuned.kernel);
  check_mistakes(problem, "winner");
}

TEST_CASE("a product of ones is exactly k although some split-K kernels drop terms") {
  if (lacks_gpu()) return;
  SearchingPlace place;
  if (!on_fakes()) place.environment["TUNABLE_SHAPE_BUDGET_MS"] = "1000";
  Host host(place, {{"FAKE_RULES", "id=66&splitk>=12:time=0.3,drop_k"}, {"TUNABLE_LOG_LEVEL", "1"}});
  for (const std::string size : {on_fakes() ? "m=24 n=8 k=3080" : "m=768 n=8 k=3080",
                                 on_fakes() ? "m=16 n=16 k=4104" : "m=4096 n=16 k=4104"}) {
    CHECK(host.settle(size + " type=fp16 out=fp32 op=NN data=ones workspace=32MiB").verdict() == "measured");
  }
  if (on_fakes()) CHECK_CONTAINS(host.finish().err, "rejected");
}

}  // namespace tunable::test
