#include "test/preload/support/stored.hpp"

namespace tunable::test {

TEST_CASE("switched off every call reaches cuBLAS as it was made") {
  Workplace place;
  const std::string problem =
      deep + " out=fp32 data=random stream=null" + GENERATE(" entry=GemmEx", " suggestion=1");
  Host host(place, {{"TUNABLE_ENABLED", "off"}});
  CHECK(host.api("is_enabled") == 0);
  const Product off = host.gemm(problem);
  CHECK(off.reason == "disabled");
  CHECK(host.count("gemms") == 1);
  CHECK(place.names().empty());

  host.api("enable 1");
  CHECK(host.gemm(problem).bits != off.bits);
  host.api("enable 0");
  CHECK(host.gemm(problem).bits == off.bits);
  host.finish();

  place.preload.clear();
  const Product plain = Host(place).gemm(problem);
  CHECK(off.bits == plain.bits);
  const auto up_to_addresses = [](const std::string& launch) {
    return launch.substr(0, launch.find(" stream="));
  };
  CHECK(up_to_addresses(off.launch) == up_to_addresses(plain.launch));
}

TEST_CASE("with tuning off known winners apply and each miss is recorded once") {
  const Workplace place;
  Host host(place);
  CHECK(host.api("is_interposed") == 1);
  host.gemm(aligned);
  host.api("tuning_disable");
  const Product unrecorded = host.gemm(ragged);
  CHECK(unrecorded.reason == "tuning_off");
  CHECK(!place.has(untuned_file));

  host.api("record_untuned_enable 1");
  CHECK(host.gemm(aligned).reason == "winner");
  host.gemm(ragged);
  host.gemm(ragged + " entry=GemmEx");
  const Product second = host.gemm(deep);
  host.api("record_untuned_disable");
  host.gemm(shape(0));
  Host(place, {{"TUNABLE_TUNING", "0"}, {"TUNABLE_RECORD_UNTUNED", "yes"}}).gemm(deep);
  CHECK(lines_of(place.read(untuned_file)) ==
        std::vector<std::string>{unrecorded.signature, second.signature});

  host.api("tuning_enable 1");
  CHECK(host.gemm(ragged).reason == "winner");
}

TEST_CASE("calls override variables and refuse bad values") {
  const SearchingPlace place;
  Host host(place, {{"TUNABLE_MAX_TUNING_SAMPLES", "7"}, {"TUNABLE_MAX_TUNING_DURATION_MS", "9"}});
  for (const auto& [limit, given] :
       std::map<std::string, int>{{"max_tuning_samples", 7}, {"max_tuning_duration", 9}}) {
    CHECK(host.api("get_" + limit) == given);
    CHECK(host.api("set_" + limit + " 0") == 1);
    const Json refused = host.ask("api set_" + limit + " -1");
    CHECK(refused["value"].integer() == 0);
    CHECK_CONTAINS(refused["last_error"].text(), "-1");
    CHECK(host.api("get_" + limit) == 0);
  }
  CHECK(host.api("set_option search fastest") == 0);
  CHECK(host.ask("api get_option search")["value"].text() == "guided");
  CHECK(host.count("inits") == 0);
  CHECK(host.gemm(aligned).reason == "winner");
}

TEST_CASE("a bad or unknown variable gets one warning and the default holds") {
  const Workplace place;
  Host host(place, {{"TUNABLE_TUNING", "maybe"}, {"TUNABLE_VERBOS", "1"}});
  CHECK(host.gemm(aligned).reason == "winner");
  host.gemm(ragged);
  CHECK(host.warnings().size() == 2);
  CHECK(lines_with(host.finish().err, "TUNABLE_VERBOSE").size() == 1);
  CHECK(lines_with(host.finish().err, "maybe").size() == 1);
}

TEST_CASE("a new file name is read at the next call and an empty one stops saving") {
  const Workplace place;
  Host(place, {{"TUNABLE_FILENAME", "kept.csv"}}).gemm(shape(0));
  Host host(place);
  CHECK(host.ask("api get_filename")["value"].text().empty());
  host.api("set_filename \"\" 0");
  CHECK(host.gemm(shape(1)).reason == "winner");
  CHECK(place.names() == std::vector<std::string>{"kept.csv"});
  host.api("tuning_disable");
  CHECK(host.gemm(shape(0)).reason == "tuning_off");
  host.api("set_filename kept.csv 0");
  CHECK(host.gemm(shape(0)).reason == "winner");
  CHECK(host.api("write_file") == 1);
  CHECK(place.rows("kept.csv").size() == 2);
}

TEST_CASE("read_file merges a file under the winners measured here") {
  const Workplace place;
  Host other(place, {{"TUNABLE_FILENAME", "other.csv"}, {"FAKE_RULES", "id=21:time=0.01"}});
  const Product theirs = other.gemm(shape(0));
  other.gemm(shape(1));
  Host(place, {{"TUNABLE_FILENAME", "foreign.csv"}, {"FAKE_SM_COUNT", "66"}}).gemm(shape(2));

  Host host(place);
  const Product ours = host.gemm(shape(0));
  REQUIRE(ours.kernel != theirs.kernel);
  host.api("tuning_disable");
  CHECK(host.gemm(shape(1)).reason == "tuning_off");
  CHECK(host.api("read_file other.csv") == 1);
  CHECK(host.gemm(shape(0)).kernel == ours.kernel);
  CHECK(host.gemm(shape(1)).reason == "winner");
  CHECK(host.api("read_file NULL") == 1);
  for (const auto& [file, cause] : Environment{{"missing.csv", "missing.csv"}, {"foreign.csv", "66"}}) {
    const Json refused = host.ask("api read_file " + file);
    CHECK(refused["value"].integer() == 0);
    CHECK_CONTAINS(refused["last_error"].text(), cause);
  }
  CHECK(host.gemm(shape(2)).reason == "tuning_off");
}

TEST_CASE("before the first call a file can be read but not written") {
  const Workplace place;
  const bool is_foreign = GENERATE(false, true);
  Host(place, {{"TUNABLE_FILENAME", "early.csv"}, {"FAKE_SM_COUNT", is_foreign ? "66" : "132"}})
      .gemm(aligned);
  Host host(place, {{"TUNABLE_TUNING", "0"}});
  CHECK(host.api("read_file early.csv") == 1);
  const Json refused = host.ask("api write_file");
  CHECK(refused["value"].integer() == 0);
  CHECK(!refused["last_error"].text().empty());
  CHECK(!place.has(results_file));
  CHECK(host.gemm(aligned).reason == (is_foreign ? "tuning_off" : "winner"));
  CHECK(host.warnings().size() == (is_foreign ? 1 : 0));
}

TEST_CASE("write_file recreates the file with what others appended") {
  const Workplace place;
  Host host(place);
  host.gemm(shape(0));
  REQUIRE(std::remove((place / results_file).c_str()) == 0);
  Host(place).gemm(shape(1));
  CHECK(host.api("write_file") == 1);
  CHECK(place.rows().size() == 2);
  check_stored(place, {0, 1});
}

TEST_CASE("results and statistics describe the winners") {
  const Workplace place;
  Host host(place, {{"TUNABLE_STATS_FILE", "stats.json"}});
  CHECK(host.api("get_results 0") == 0);
  const Product tuned = host.gemm(aligned);
  const Json result = host.ask("api get_results 4")["results"].items().at(0);
  CHECK(result["op"].text() + "," + result["params"].text() == tuned.signature);
  CHECK(result["kernel"].text() == tuned.kernel);
  CHECK(result["time_ms"].real() == Approx(field(tuned.launch, "us") / 1000.0).margin(0.003));
  CHECK(place.rows().at(0).starts_with(tuned.signature + "," + tuned.kernel + ","));

  host.gemm(aligned + " repeat=4");
  host.gemm(ragged);
  const Json capped = host.ask("api get_results 1");
  CHECK(capped["value"].integer() == 2);
  CHECK(capped["results"].items().size() == 1);

  host.finish();
  const Json stats(place.read("stats.json"));
  CHECK(stats["calls"].integer() == 6);
  CHECK(stats["outcomes"]["tuned"].integer() == 6);
  CHECK(stats["tuning"]["signatures"].integer() == 2);
  const Json most_called = stats["signatures"].items().at(0);
  CHECK(most_called["calls"].integer() == 5);
  CHECK(most_called["tuned_ms"].real() < most_called["default_ms"].real());
}

}  // namespace tunable::test
