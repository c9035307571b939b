// Files and links that somebody else has put into the working directory.
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "test/preload/support/stored.hpp"

namespace tunable::test {
namespace {

constexpr uid_t stranger = 4242;
const std::string sibling = "tunableshim_results.fake-h100-cc90-sm132-lt130100.csv";
const std::string private_file = replaced(sibling, ".csv", ".node-7.csv");

bool give_away(const std::string& path) {
  if (geteuid() != stranger && lchown(path.c_str(), stranger, -1) == 0) return true;
  std::puts("skipped: privileges: chown needs root");
  return false;
}

}  // namespace

TEST_CASE("another user's file under a default name is neither read nor written") {
  const Workplace place;
  const std::string name = GENERATE(std::string(results_file), sibling, private_file);
  Host(place, {{"TUNABLE_FILENAME", name}}).gemm(shape(0));
  if (!give_away(place / name)) return;
  const std::string before = place.read(name);
  Host host(place);
  CHECK(host.api("read_file NULL") == 0);
  host.gemm(shape(0));
  host.gemm(shape(1));
  CHECK(host.attempts() == 2);
  CHECK(host.api("write_file") == 1);
  REQUIRE(host.warnings().size() == 1);
  CHECK_CONTAINS(host.warnings()[0], name + " is left alone: the file belongs to another user (uid 4242)");
  CHECK(place.read(name) == before);
  check_stored(place, {0, 1});
}

TEST_CASE("winners persist although other users have both the results file and its sibling") {
  const Workplace place;
  for (const std::string& name : {std::string(results_file), sibling}) {
    place.write(name, "");
    if (!give_away(place / name)) return;
  }
  Host host(place);
  host.gemm(shape(0));
  CHECK(host.api("write_file") == 1);
  CHECK(place.read(results_file).empty());
  CHECK(place.read(sibling).empty());
  CHECK(lines_with(place.read(host.stats()["results_file"].text().substr(place.path().size() + 1)), "Gemm_")
            .size() == 1);
  check_stored(place, {0});
}

TEST_CASE("nothing is written through another user's link") {
  const Workplace place;
  const bool is_untuned = GENERATE(false, true), target_exists = GENERATE(false, true);
  const std::string name = is_untuned ? untuned_file : results_file;
  if (target_exists) place.write("target", "");
  REQUIRE(symlink("target", (place / name).c_str()) == 0);
  if (!give_away(place / name)) return;
  Host host(place, {{"TUNABLE_TUNING", is_untuned ? "0" : "1"}, {"TUNABLE_RECORD_UNTUNED", "1"}});
  const Product product = host.gemm(aligned);
  REQUIRE(host.warnings().size() == 1);
  CHECK_CONTAINS(host.warnings()[0], "the link belongs to another user");
  CHECK(host.api("write_file") == 1);
  CHECK(place.has("target") == target_exists);
  if (target_exists) CHECK(place.read("target").empty());
  const std::string instead =
      is_untuned ? "tunableop_untuned0.uid" + std::to_string(geteuid()) + ".csv" : sibling;
  CHECK_CONTAINS(place.read(instead), product.signature);
}

TEST_CASE("another user's file is used once it is named or linked to") {
  const Workplace place;
  Host(place).gemm(shape(0));
  if (!give_away(place / results_file)) return;
  Environment environment;
  SECTION("by the variable") { environment["TUNABLE_FILENAME"] = results_file; }
  SECTION("by a link of the user's own") {
    REQUIRE(std::rename((place / results_file).c_str(), (place / "theirs.csv").c_str()) == 0);
    REQUIRE(symlink("theirs.csv", (place / results_file).c_str()) == 0);
  }
  Host host(place, environment);
  host.gemm(shape(0));
  host.gemm(shape(1));
  CHECK(host.attempts() == 1);
  CHECK(host.warnings().empty());
  CHECK(place.rows().size() == 2);
}

TEST_CASE("set_filename names a file that was left alone") {
  const Workplace place;
  Host(place).gemm(shape(0));
  if (!give_away(place / results_file)) return;
  Host host(place, {{"TUNABLE_TUNING", "0"}});
  CHECK(host.gemm(shape(0)).reason == "tuning_off");
  host.api("set_filename " + std::string(results_file) + " 0");
  CHECK(host.gemm(shape(0)).reason == "winner");
}

TEST_CASE("where the filesystem gives a user's files another owner, they are still that user's") {
  Workplace place;
  const Folder home;
  if (!give_away(place.path()) || !give_away(home.path())) return;
  REQUIRE(chmod(place.path().c_str(), 0777) == 0);
  REQUIRE(chown(home.path().c_str(), 65534, -1) == 0);
  place.preload.push_back(built("test/plugins/libroot_squash.so"));
  place.environment["HOME"] = home.path();
  const auto tunings = [&](int index, const Environment& environment = {}) {
    Host host(place, environment);
    host.gemm(shape(index));
    CHECK(host.warnings().empty());
    return host.attempts();
  };
  CHECK(tunings(0) == 1);
  CHECK(tunings(1) == 1);
  CHECK(place.rows().size() == 2);
  check_stored(place, {0, 1});
  for (const int index : {2, 3}) tunings(index, {{"TUNABLE_TUNING", "0"}, {"TUNABLE_RECORD_UNTUNED", "1"}});
  CHECK(lines_of(place.read(untuned_file)).size() == 2);
  CHECK(tunings(1, {{"TUNABLE_FILENAME", "from the cache.csv"}}) == 0);
  for (const std::string& name : place.names()) CHECK(!name.ends_with(".tmp"));

  give_away(place / results_file);
  Host host(place);
  host.gemm(shape(4));
  CHECK_CONTAINS(host.warnings().at(0), "belongs to another user (uid 4242)");
  CHECK(place.rows(sibling).size() == 1);
}

}  // namespace tunable::test
