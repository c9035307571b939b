// The shim answers a repeated query of cuBLASLt's heuristic itself.
#include "test/preload/support/testing.hpp"

namespace tunable::test {

TEST_CASE("every query of the heuristic gets the library's own answer") {
  if (lacks_gpu()) return;
  const Workplace place;
  Host host(place, {{"TUNABLE_TUNING", "0"}}), library(place, {{"LD_PRELOAD", ""}});
  host.gemm(aligned);
  std::set<std::string> answers;
  for (int pass = 0; pass < 2; ++pass) {
    for (const char* sizes : {"m=768 n=512 k=768 ", "m=64 n=8 k=8192 "}) {
      for (const char* difference : {"",
                                     "m=61",
                                     "n=24",
                                     "k=24",
                                     "batch=3",
                                     "op=NT",
                                     "lda=8196",
                                     "type=fp32",
                                     "type=fp32 compute=tf32",
                                     "out=fp32",
                                     "offset_a=4",
                                     "offset_b=4",
                                     "offset_d=4",
                                     "c=apart ldc=770",
                                     "epilogue=relu",
                                     "epilogue=bias",
                                     "epilogue=bias offset_bias=2",
                                     "epilogue=bias offset_bias=16",
                                     "sm_target=48",
                                     "offered=0",
                                     "suggestion=2",
                                     "type_a=int8",
                                     "reductions=0",
                                     "reductions=2",
                                     "implementations=1"}) {
        const std::string problem = std::string(sizes) + difference;
        INFO(problem);
        const std::string answer = library.ask("prepare job " + problem)["suggested"].text();
        CHECK(host.ask("prepare job " + problem)["suggested"].text() == answer);
        answers.insert(answer);
      }
    }
  }
  CHECK(answers.size() >= 10);
}

}  // namespace tunable::test
