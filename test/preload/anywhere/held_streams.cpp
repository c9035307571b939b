#include "test/preload/support/testing.hpp"

namespace tunable::test {

// In these a call that waited for its stream would never return, and the host would be killed.

TEST_CASE("a new shape returns while its stream waits for the host") {
  if (lacks_gpu()) return;
  const Workplace place;
  Host host(place, {{"FAKE_LOAD_WAITS", "1"}});
  const std::string problem = aligned + " beta=1";
  host.gemm_switched_off(problem);  // Loading its own kernel can make cuBLAS wait too.
  host.ask("prepare job " + problem);
  host.ask("hold main");
  CHECK(host.ask("launch job")["status"].integer() == 0);
  CHECK(host.stats()["reasons"]["stream_busy"].integer() == 1);
  host.ask("release");
  host.check("job");
  CHECK(place.rows().empty());
  CHECK(host.settle(problem).verdict() == "measured");
}

TEST_CASE("a new shape returns while another stream waits for the host") {
  if (lacks_gpu()) return;
  const Workplace place;
  const std::string problem = aligned + " beta=1";
  if (GENERATE(false, true)) {
    Host earlier(place);
    place.write(results_file, earlier.file_with(problem, padded_plan));
  }
  Host host(place, {{"FAKE_LOAD_WAITS", "1"}});
  host.settle(shape(0));
  host.gemm_switched_off(problem);
  host.ask("prepare job " + problem);
  host.ask("hold other");
  for (int call = 0; call < 2; ++call) CHECK(host.observe("launch job").reason == "stream_busy");
  host.ask("release");
  host.ask("sync");
  for (int call = 3; call < 8; ++call) host.gemm(problem);  // The next attempt comes at the eighth.
  CHECK(host.settle(problem).verdict() == "measured");
}

TEST_CASE("a plan waits its turn on the caller's stream") {
  if (lacks_gpu()) return;
  const Workplace place;
  Host host(place);
  for (const std::string& problem : {ragged + " stream=held", ragged + " stream=held entry=GemmEx"}) {
    host.force(problem, padded_plan);
    host.gemm(problem);
    host.ask("prepare job " + problem);
    host.ask("hold held");
    host.ask("launch job");
    CHECK(host.ask("check_untouched job")["fault"].text() == std::string());
    host.ask("release");
    host.check("job");
  }
  CHECK(host.stats()["reasons"]["winner"].integer() >= 4);
}

}  // namespace tunable::test
