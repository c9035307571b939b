#include <thread>

#include "test/preload/support/testing.hpp"

namespace tunable::test {

// In these a call that waited for its stream would never return, and the host would be killed.

TEST_CASE("a new shape returns while its stream waits for the host") {
  if (lacks_gpu()) return;
  const SearchingPlace place;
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
  const SearchingPlace place;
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
  const SearchingPlace place;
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

TEST_CASE("the context's first load doesn't come in the middle of a job, beside a stream that waits") {
  if (lacks_gpu()) return;
  const Workplace place;
  const bool is_captured = GENERATE(false, true);
  place.write("pins.csv", Host(place).file_with(shape(0), "Default"));
  Host host(place, {{"FAKE_LOAD_WAITS", "1"}, {"TUNABLE_TUNING_OVERRIDE_FILE", "pins.csv"}});
  host.gemm_switched_off(aligned);
  host.ask("prepare first " + shape(0));
  if (is_captured) host.ask("begin_capture main");
  CHECK(host.observe("launch first").reason == "default_won");
  if (is_captured) host.ask("end_capture main graph");
  host.ask("prepare job " + aligned);
  host.ask("hold other");
  CHECK(host.observe("launch job").reason == "stream_busy");
  host.ask("release");
  host.check("job");
}

TEST_CASE("a stored plan that is first needed in a capture returns while another stream waits") {
  if (lacks_gpu()) return;
  const Workplace place;
  const std::string pins = Host(place).file_with(shape(0), "Default");
  place.write("pins.csv", Host(place).file_with(ragged, padded_plan) + lines_of(pins).back() + "\n");
  Host host(place, {{"FAKE_LOAD_WAITS", "1"}, {"TUNABLE_TUNING_OVERRIDE_FILE", "pins.csv"}});
  host.gemm_switched_off(ragged);
  host.gemm(shape(0));
  host.ask("prepare job " + ragged);
  host.ask("hold other");
  host.ask("begin_capture main");
  CHECK(host.observe("launch job").reason == "stream_busy");
  host.ask("release");
  host.ask("end_capture main graph");
  host.ask("replay graph main");
  host.check("job");
}

TEST_CASE("a call returns although another thread makes a stream wait in the middle of its tuning") {
  if (lacks_gpu()) return;
  Workplace place;
  place.environment["TUNABLE_SEARCH"] = "guided";
  Host host(place, {{"FAKE_LOAD_WAITS", "1"}, {"FAKE_RULES", "other&k=2048:load_ms=20"}});
  host.settle(aligned);
  host.gemm_switched_off(deep);
  host.ask("prepare job " + deep);
  host.ask("stream other");
  const std::int64_t attempts = host.attempts();
  host.ask("start tuner launch job");
  while (host.attempts() == attempts) continue;
  std::this_thread::sleep_for(std::chrono::milliseconds(15));
  host.ask("hold other");
  CHECK(host.ask("finish tuner")["status"].integer() == 0);
  CHECK(host.stats()["reasons"]["stream_busy"].integer() == 1);
  host.ask("release");
  host.check("job");
}

}  // namespace tunable::test
