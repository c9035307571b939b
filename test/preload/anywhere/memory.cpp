#include "test/preload/support/testing.hpp"

namespace tunable::test {

TEST_CASE("with little memory free Default runs and nothing is stored", "[alone]") {
  if (lacks_gpu()) return;
  const SearchingPlace place(GpuLock::Kind::exclusive);
  Host host(place);
  const std::string staged = ragged + " entry=GemmEx";
  host.gemm_switched_off(aligned);  // cuBLAS needs memory of its own to load kernels.
  host.force(staged, padded_plan);
  host.ask("prepare untuned " + aligned);
  host.ask("prepare staged " + staged);

  host.ask("leave_free_mib 64");
  CHECK(host.observe("launch untuned").reason == "low_memory");
  CHECK(host.observe("launch staged").reason == "no_scratch");
  host.ask("sync");
  host.check("untuned");
  host.check("staged");
  CHECK(place.rows().empty());

  host.ask("give_back_memory");
  CHECK(host.settle(aligned).verdict() == "measured");
}

TEST_CASE("memory that tuning borrows comes back", "[alone]") {
  if (lacks_gpu()) return;
  const SearchingPlace place(GpuLock::Kind::exclusive);
  Host host(place, {{"TUNABLE_SEARCH", "heuristic"}, {"TUNABLE_SHAPE_BUDGET_MS", on_fakes() ? "0" : "10"}});
  host.gemm(aligned);
  const std::int64_t before = host.ask("free_memory")["value"].integer();
  for (int i = 0; i < 500; ++i) {
    host.gemm_unobserved("k=16 m=" + std::to_string(8 + i % 25 * 8) + " n=" + std::to_string(1 + i / 25));
  }
  // A GPU may put some off as disturbed, and keeps the kernels that were tried.
  CHECK(host.attempts() >= (on_fakes() ? 501 : 100));
  CHECK(before - host.ask("free_memory")["value"].integer() <= (on_fakes() ? 0 : 256 << 20));
  if (on_fakes()) CHECK(host.count("events") <= 64);
}

TEST_CASE("plans with scratch survive destroyed streams and a destroyed context") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
  Host host(place);
  const std::string problem = ragged + " entry=GemmEx";
  host.force(problem, padded_plan);
  for (int round = 0; round < 20; ++round) {
    CHECK(host.gemm(problem + " stream=brief").reason == "winner");
    host.ask("set_stream main");
    host.ask("destroy_stream brief");
  }
  for (const char* stream : {" stream=null", " stream=per_thread"}) {
    CHECK(host.gemm(problem + stream).reason == "winner");
    CHECK(host.observe("on other gemm " + problem + stream).fault == std::string());
  }
  host.ask("end_thread other");
  CHECK(host.settle(aligned).verdict() == "measured");

  host.ask("reset_device");
  CHECK(host.gemm(problem).reason == "winner");
  CHECK(host.settle(shape(0)).verdict() == "measured");
}

TEST_CASE("a plan leaves the caller's workspace alone, which other streams may be using") {
  if (lacks_gpu()) return;
  const Workplace place;
  Host host(place);
  const std::string problem = ragged + " workspace=4MiB";
  host.force(problem, padded_plan);
  host.ask("prepare job " + problem);
  CHECK(host.observe("launch job").reason == "winner");
  CHECK(host.ask("check job")["used_workspace"].integer() == 0);
  host.set("scratch_limit", "0");
  CHECK(host.observe("launch job").reason == "winner");
  CHECK(host.ask("check job")["used_workspace"].integer() == 1);
}

}  // namespace tunable::test
