// Jobs whose sizes keep changing, at default settings.
#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

std::string with(const std::string& problem, const char* size, int value) {
  return problem + " " + size + "=" + std::to_string(value);
}

// Three sizes are tuned, and the fourth has the classes from 3 to twice the largest measured.
void start_up(Host& host, const std::string& layer, const char* size = "n") {
  for (const int value : {10, 20, 12, 14}) host.gemm(with(layer, size, value));
}

// Calls until the results file has one more row.
void call_until_measured(Host& host, const Workplace& place, const std::string& problem) {
  const std::size_t rows = place.rows().size();
  for (int round = 0; round < 400 && place.rows().size() == rows; ++round)
    host.gemm_unobserved(problem + " repeat=100");
  REQUIRE(place.rows().size() > rows);
}

}  // namespace

TEST_CASE("after start-up a new size runs its class's plan, with no trial and no file") {
  const Workplace place;
  const std::string layer = GENERATE(values<std::string>({aligned, ragged + " entry=GemmEx beta=1"}));
  Host host(place);
  start_up(host, layer);
  CHECK(host.attempts() == 4);
  const std::string file = place.read(results_file);
  const std::int64_t timed = host.count("timed_gemms");
  for (const int n : {3, 7, 9, 16, 17, 25, 33, 48}) {
    INFO(n);
    CHECK(host.gemm(with(layer, "n", n)).reason == "neighbour");
  }
  CHECK(host.count("timed_gemms") == timed);
  CHECK(place.read(results_file) == file);
  for (const int unlikely : {2, 49}) CHECK(host.gemm(with(layer, "n", unlikely)).reason == "family_limit");
}

TEST_CASE("batches and leading dimensions have classes too") {
  const Workplace place;
  Host host(place);
  start_up(host, "m=16 n=8 k=32", "batch");
  CHECK(host.gemm("m=16 n=8 k=32 batch=31").reason == "neighbour");
  for (const int ld : {56, 64, 72, 80}) host.gemm(with(aligned, "ldb", ld));
  CHECK(host.gemm(aligned + " ldb=4000").reason == "neighbour");
  CHECK(host.gemm(aligned + " ldb=57").reason == "family_limit");
}

TEST_CASE("a plan for a dense output isn't lent to a padded one") {
  const Workplace place;
  Host host(place);
  start_up(host, "m=23 k=16");
  CHECK(host.gemm("m=23 k=16 n=15").reason == "neighbour");
  CHECK(host.gemm("m=23 k=16 n=12 ldd=39").kernel == "Default");
}

TEST_CASE("a plan that loses at either end of a class isn't lent") {
  const Workplace place;
  Host host(place, {{"FAKE_RULES", "other&n=25:time=3;other&n=48:time=3"}});
  start_up(host, aligned);
  CHECK(host.gemm(aligned + " n=23").reason == "neighbour");
  CHECK(host.gemm(aligned + " n=31").reason == "default_won");
  CHECK(host.gemm(aligned + " n=34").reason == "default_won");
  CHECK(host.gemm(aligned + " n=48").reason == "default_won");
  CHECK(host.gemm(aligned + " n=32").reason == "winner");  // It won there.
  CHECK(host.attempts() == 4);
}

TEST_CASE("sizes that count down have no larger class measured") {
  const Workplace place;
  const bool counts_down = GENERATE(false, true);
  Host host(place);
  for (const int n : {64, 56, counts_down ? 48 : 40, counts_down ? 40 : 48}) host.gemm(with(aligned, "n", n));
  CHECK(host.gemm(aligned + " n=20").reason == "neighbour");
  CHECK(host.gemm(aligned + " n=80").reason == (counts_down ? "family_limit" : "neighbour"));
}

TEST_CASE("thousands of sizes take a few tunings and a row for each class") {
  const Workplace place;
  Host host(place, {{"TUNABLE_TUNING_SHARE", "0"}});
  for (int n = 1; n <= 2000; ++n) host.gemm_unobserved(with("m=1 k=2 entry=GemmEx", "n", n));
  CHECK(host.attempts() == 4);
  CHECK(place.rows().size() <= 3 + 19 * 4);

  host.ask("prepare job m=1 k=2 n=2001 entry=GemmEx");
  const std::int64_t gemms = host.count("gemms"), allocations = host.count("allocations");
  CHECK(host.observe("launch job").reason == "family_limit");
  CHECK(host.count("gemms") == gemms + 1);
  CHECK(host.count("allocations") == allocations);
}

TEST_CASE("a model's layers of many widths, and a new layer later on, are tuned at first sight") {
  const Workplace place;
  Host host(place);
  for (int layer = 0; layer < 7; ++layer) CHECK(host.gemm(shape(layer)).reason == "winner");
  for (const int n : {8, 24, 12}) {
    for (int layer = 0; layer < 7; ++layer) host.gemm(with(shape(layer), "n", n));
  }
  CHECK(host.gemm(shape(20) + " n=5").reason == "winner");
  CHECK(host.api("get_results 0") >= 3 * 7 + 1);
}

TEST_CASE("tuning stops when shapes shrink together and never come back") {
  const Workplace place;
  const int more_rows = GENERATE(0, 7);
  Host host(place);
  for (int size = 200; size > 0; size -= 2) {
    host.gemm_unobserved(with(
        with("entry=Dgemm type=fp64 op=NN ld=208 k=2 alpha=-1 beta=1", "m", size + more_rows), "n", size));
  }
  CHECK(host.attempts() >= 1);
  CHECK(host.attempts() <= (more_rows == 0 ? 11 : 20));
  CHECK(host.gemm(aligned).reason == "winner");
}

TEST_CASE("an algorithm is never carried to another k") {
  const Workplace place;
  Host host(place, {{"TUNABLE_FAMILY_LIMIT", "1"}});
  const std::string layer = GENERATE(values<std::string>({deep, deep + " m=13"}));
  for (const int k : {2064, 2080, 2096})
    REQUIRE(contains(host.gemm(with(layer, "k", k)).kernel, "reduction=2"));
  for (int k = 2112; k < 2200; k += 16) {
    const Product later = host.gemm(with(layer, "k", k));
    CHECK(!contains(later.kernel, "id="));
    CHECK(field(later.launch, "splitk") == 1);
    CHECK(is_composite(later.kernel) == (layer != deep));
  }
}

TEST_CASE("products whose NaN, bits or precision depend on Default's kernel borrow nothing") {
  const Workplace place;
  const auto [layer, numerics] =
      GENERATE(table<std::string, std::string>({{aligned + " type=c32", "same"},
                                                {ragged + " epilogue=relu_bias", "same"},
                                                {aligned + " type=fp32 compute=tf32", "same"},
                                                {aligned, "bitwise"}}));
  Host host(place, {{"TUNABLE_NUMERICS", numerics}, {"TUNABLE_FAMILY_LIMIT", "1"}});
  start_up(host, layer);
  CHECK(host.gemm(layer + " n=13").reason == "family_limit");
  CHECK(host.attempts() == 3);
}

TEST_CASE("the next run, in a new folder, starts with the classes and measures those that were left") {
  const Workplace first, second;
  const Environment cache{{"TUNABLE_CACHE_DIR", first / "cache"}};
  {
    Host host(first, cache);
    start_up(host, aligned);
    CHECK(host.gemm(aligned + " n=200").reason == "family_limit");
  }
  Host host(second, cache);
  start_up(host, aligned);
  CHECK(host.stats()["tuning"]["signatures"].integer() == 1);
  CHECK(host.gemm(aligned + " n=30").reason == "neighbour");
  CHECK(host.gemm(aligned + " n=250").reason == "neighbour");
  CHECK(host.attempts() == 1);
}

TEST_CASE("only the first size of an unmeasured class looks in the cache") {
  const Workplace first, second;
  const Environment cache{{"TUNABLE_CACHE_DIR", first / "cache"}};
  for (const int n : {200, 210}) Host(first, cache).gemm(with(aligned, "n", n));
  Host host(second, cache);
  start_up(host, aligned);
  CHECK(host.gemm(aligned + " n=200").reason == "winner");
  CHECK(host.gemm(aligned + " n=220").reason == "family_limit");
  CHECK(host.gemm(aligned + " n=210").reason == "family_limit");
}

TEST_CASE("a run's results file serves all the sizes that it met under REQUIRE_TUNED") {
  const Workplace place;
  std::vector<Product> ran;
  const std::vector<int> sizes{10, 20, 12, 14, 30, 200};
  {
    Host host(place);
    for (const int n : sizes) ran.push_back(host.gemm(with(ragged, "n", n)));
  }
  Host strict(place, {{"TUNABLE_REQUIRE_TUNED", "1"}, {"TUNABLE_RECORD_UNTUNED", "1"}});
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const Product shipped = strict.gemm(with(ragged, "n", sizes[i]));
    CHECK(shipped.reason == ran[i].reason);
    CHECK(shipped.kernel == ran[i].kernel);
  }
  CHECK(strict.observe("gemm " + ragged + " n=300").reason == "required");
  CHECK(lines_of(place.read(untuned_file)).size() == 4);
}

TEST_CASE("a signature's own winner beats its class's") {
  const Workplace place;
  const Product own = Host(place, {{"TUNABLE_SEARCH", "guided"}}).gemm(deep + " n=15");
  Host host(place);
  start_up(host, deep);
  const Product later = host.gemm(deep + " n=15");
  CHECK(later.reason == "winner");
  CHECK(later.kernel == own.kernel);
}

TEST_CASE("a class is measured once it has more at stake than that costs, in slices, within the share") {
  const Workplace place;
  const std::string share = GENERATE("1", "0.0001", "0");
  // Each call could save 0.3 ms, so about a hundred pay for the class.
  Host host(place, {{"TUNABLE_TUNING_SHARE", share}, {"FAKE_RULES", "default:time=6"}});
  const std::string layer = "m=8 k=16 entry=GemmEx";
  start_up(host, layer);
  host.ask("fake_set RULES default:time=6;n>48:wall_ms=1");
  for (const int n : {50, 51, 52}) host.gemm_unobserved(with(layer, "n", n) + " repeat=20");
  CHECK(host.attempts() == 4);
  for (const int n : {53, 54, 55, 56}) host.gemm_unobserved(with(layer, "n", n) + " repeat=15");
  CHECK(host.attempts() == (share == "0" ? 4 : 5));
  CHECK(host.count("pool_bytes") == 0);

  host.ask("fake_set RULES default:time=6");
  if (share == "1") call_until_measured(host, place, layer + " n=56");
  host.gemm_unobserved(layer + " n=56 repeat=300");
  CHECK(host.gemm(layer + " n=57").reason == (share == "1" ? "neighbour" : "family_limit"));
  // Its first plan was Default, whose bits the class's plan has.
  CHECK(host.gemm(layer + " n=56").reason == (share == "1" ? "neighbour" : "family_limit"));
}

TEST_CASE("a winner that came late is used at once by the next run, in a new folder") {
  const Workplace first, second;
  const std::string layer = "m=8 k=2048 out=fp32 epilogue=relu data=random", hot = layer + " n=2";
  const Environment environment{{"TUNABLE_TUNING_SHARE", "1"},
                                {"TUNABLE_FAMILY_LIMIT", "1"},
                                {"TUNABLE_CACHE_DIR", first / "cache"},
                                {"FAKE_RULES", "default:time=20"}};
  Host host(first, environment);
  start_up(host, layer);
  host.gemm(hot);
  call_until_measured(host, first, hot);
  host.gemm_unobserved(hot + " repeat=100");
  CHECK(host.gemm(hot).reason == "late_winner");

  Host next(second, environment);
  start_up(next, layer);
  CHECK(next.gemm(hot).reason == "winner");
}

TEST_CASE("sizes that are warmed up and captured all get plans, and eager sizes after them don't wait") {
  const Workplace place;
  std::vector<int> sizes{1, 2, 4, 8, 16, 24, 32, 40, 48, 56, 64, 72};
  if (GENERATE(false, true)) std::ranges::reverse(sizes);
  Host host(place);
  for (const int n : sizes) {
    host.ask("prepare job " + with(aligned, "n", n));
    host.ask("launch job");
    host.ask("begin_capture main");
    const Product captured = host.observe("launch job");
    host.ask("end_capture main graph");
    INFO(n);
    CHECK(kind_of(captured.kernel) == "Algorithm");
  }
  const std::int64_t attempts = host.attempts();
  CHECK(attempts <= 6);
  for (const int n : {300, 100, 700}) host.gemm(with(aligned, "n", n));
  CHECK(host.attempts() == attempts);
  CHECK(host.warnings().empty());
}

TEST_CASE("capturing a size whose class is unknown is reported") {
  const Workplace place;
  Host host(place);
  start_up(host, aligned);
  host.ask("prepare job " + aligned + " n=400");
  CHECK(host.observe("launch job").reason == "family_limit");
  CHECK(host.warnings().empty());
  host.ask("begin_capture main");
  host.ask("launch job");
  host.ask("end_capture main graph");
  REQUIRE(host.warnings().size() == 1);
  CHECK_CONTAINS(host.warnings()[0], "captured");
}

TEST_CASE("a lent plan whose kernel is loaded doesn't wait for a busy stream") {
  const Workplace place;
  Host host(place, {{"FAKE_LOAD_WAITS", "1"}});
  start_up(host, aligned);
  host.ask("prepare job " + aligned + " n=30");
  host.ask("hold main");
  CHECK(host.observe("launch job").reason == "neighbour");
  host.ask("release");
  host.check("job");
}

TEST_CASE("a restart beside its results file measures nothing for new sizes, and adds no row") {
  const Workplace place;
  const Environment cache{{"TUNABLE_CACHE_DIR", place / "cache"}};
  Host first(place, cache);
  start_up(first, aligned);
  // Another rank's times for the same classes.
  const Workplace other;
  Host rank(other, {{"FAKE_RULES", "all:time=1.01"}});
  start_up(rank, aligned);
  place.write(results_file, other.read(results_file));
  for (const int n : {11, 13}) {
    Host host(place, cache);
    CHECK(host.gemm(with(aligned, "n", n)).reason == "neighbour");
    CHECK(host.attempts() == 0);
    CHECK(place.rows() == other.rows());
  }
}

TEST_CASE("the weight gradients of a model's layers aren't taken for sizes that vary") {
  const Workplace place;
  Host host(place);
  for (const int width : {64, 16, 128, 256, 32})
    CHECK(host.gemm(with("op=NT m=32 k=32", "n", width)).reason == "winner");
}

TEST_CASE("a cached winner serves a size whose class is unknown") {
  const Workplace first, second;
  const Environment cache{{"TUNABLE_CACHE_DIR", first / "cache"}};
  Host(first, cache).gemm(aligned + " n=200");
  Host host(second, cache);
  start_up(host, aligned);
  CHECK(host.gemm(aligned + " n=200").reason == "winner");
}

TEST_CASE("a survey that fails on a larger class still serves the size that began it") {
  const Workplace place;
  Host host(place, {{"TUNABLE_SHAPE_BUDGET_MS", "0"},
                    {"TUNABLE_TUNING_MEMORY_LIMIT", "8MiB"},
                    {"TUNABLE_LOG_LEVEL", "1"},
                    {"TUNABLE_LOG_FILE", "log"}});
  for (const int n : {512, 1024, 2048}) host.gemm(with("m=8 k=1024", "n", n));
  CHECK(host.gemm("m=8 k=1024 n=600").reason == "neighbour");
  CHECK_CONTAINS(place.read("log"), "was given up: trials need");
}

TEST_CASE("a class that a small budget left untried is measured under a larger one") {
  Workplace place;
  place.environment["FAKE_RULES"] = "all:time=4000";
  Host hurried(place, {{"TUNABLE_SHAPE_BUDGET_MS", "2000"}});
  start_up(hurried, aligned);
  REQUIRE(hurried.gemm(aligned + " n=15").kernel == "Default");
  CHECK(Host(place).gemm(aligned + " n=15").reason == "neighbour");
}

}  // namespace tunable::test
