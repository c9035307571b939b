// Once a signature has run, nothing but a control call changes its bits.
#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

// Its winner splits k, and so has other bits than Default.
const std::string divided = deep + " out=fp32 data=random";
// Its winner is a restaging around another family than Default's.
const std::string restaged = "m=61 n=32 k=512 out=fp32 data=random entry=GemmEx";

}  // namespace

TEST_CASE("a winner with other bits that comes late is kept for the next run") {
  const Workplace place;
  Host host(place);
  const std::string& problem = divided;
  host.ask("prepare job " + problem);
  host.ask("begin_capture main");
  REQUIRE(host.observe("launch job").reason == "capturing");
  host.ask("end_capture main graph");
  host.ask("replay graph main");
  const Product first{.bits = host.ask("check job")["bits"].text()};
  const Product later = host.gemm(problem);
  CHECK(later.reason == "late_winner");
  CHECK(later.bits == first.bits);

  const Product next_run = Host(place).gemm(problem);
  CHECK(next_run.reason == "winner");
  CHECK(next_run.bits != first.bits);
  host.api("write_file");
  CHECK(host.gemm(problem).bits == first.bits);
  host.gemm_switched_off(problem);
  CHECK(host.gemm(problem).bits == next_run.bits);
}

TEST_CASE("a winner with the same bits takes over for the style of call that it was compared in") {
  const Workplace place;
  Host host(place);
  const std::string problem = aligned + " out=fp32 data=random";
  host.ask("prepare job " + problem);
  host.ask("hold main");
  REQUIRE(host.observe("launch job").reason == "stream_busy");
  host.ask("release");
  const std::string bits = host.ask("check job")["bits"].text();
  const Product later = host.gemm(problem);
  CHECK(later.reason == "winner");
  CHECK(later.bits == bits);
  const Product other_style = host.gemm(problem + " suggestion=3");
  CHECK(other_style.reason == "late_winner");
  CHECK(other_style.bits == host.gemm_switched_off(problem + " suggestion=3").bits);
}

TEST_CASE("no obstacle at the first call lets the bits change once it is gone") {
  const auto [obstacle, removal, reason] = GENERATE(table<std::string, std::string, std::string>(
      {{"hold main", "release", "stream_busy"},
       {"leave_free_mib 64", "give_back_memory", "low_memory"},
       {"fake_set DISTURB 0.5", "fake_set DISTURB 0", "disturbed"}}));
  const Workplace place;
  Host host(place);
  host.ask("prepare job " + divided);
  host.ask(obstacle);
  REQUIRE(host.observe("launch job").reason == reason);
  host.ask(removal);
  const std::string bits = host.ask("check job")["bits"].text();
  for (int call = 0; call < 10; ++call) CHECK(host.gemm(divided).bits == bits);
  CHECK(place.rows().size() == 1);
}

TEST_CASE("a class's plan is kept when the signature's own winner has other bits") {
  const Workplace place;
  Host host(place, {{"TUNABLE_FAMILY_LIMIT", "1"}, {"FAKE_RULES", "splitk>1:time=9"}});
  host.gemm(divided + " n=9");
  const std::string problem = divided + " n=10";
  const Product first = host.gemm(problem);
  REQUIRE(first.reason == "neighbour");
  const Product own = Host(place, {{"TUNABLE_FAMILY_LIMIT", "0"}}).gemm(problem);
  REQUIRE(own.bits != first.bits);
  host.api("write_file");
  CHECK(host.gemm(problem).bits == first.bits);
}

TEST_CASE("a plan that has run goes on when its scratch runs out") {
  const Workplace place;
  Host host(place);
  const Product first = host.gemm(restaged);
  REQUIRE(is_composite(first.kernel));
  host.ask("prepare held " + restaged);
  host.ask("prepare other stream=other handle=other " + restaged);
  host.ask("hold main");
  host.ask("launch held");
  host.ask("leave_free_mib 64");
  CHECK(host.observe("launch other").reason == "winner");
  CHECK(host.ask("check other")["bits"].text() == first.bits);
  host.ask("release");
  CHECK(host.warnings().size() == 1);
}

TEST_CASE("a signature whose first call found no scratch stays without") {
  const Workplace place;
  Host(place).gemm(restaged);
  Host host(place);
  host.ask("prepare job " + restaged);
  host.ask("leave_free_mib 64");
  REQUIRE(host.observe("launch job").reason == "no_scratch");
  const std::string bits = host.ask("check job")["bits"].text();
  host.ask("give_back_memory");
  host.api("write_file");
  CHECK(host.gemm(restaged).bits == bits);
}

TEST_CASE("identical GPUs of one process give a signature the same bits") {
  const Workplace place;
  Host host(place, {{"FAKE_DEVICES", "2"}});
  host.ask("prepare job " + divided);
  host.ask("hold main");
  REQUIRE(host.observe("launch job").reason == "stream_busy");
  host.ask("release");
  const std::string bits = host.ask("check job")["bits"].text();
  host.ask("device 1");
  CHECK(host.gemm(divided).bits == bits);
  CHECK(place.rows().size() == 1);
}

}  // namespace tunable::test
