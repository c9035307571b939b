// Winners that reach a job from outside its folder.
#include "test/preload/support/testing.hpp"

namespace tunable::test {

TEST_CASE("winners from the cache or the results path run untuned and give the tuner's bits") {
  if (lacks_gpu()) return;
  const std::vector<std::string> problems =
      on_fakes() ? std::vector{aligned, ragged, deep}
                 : std::vector<std::string>{"m=5001 n=1024 k=768", "m=5001 n=8 k=768",
                                            "m=3 n=3 k=3 batch=100000 type=fp32"};
  const SearchingPlace place(GpuLock::Kind::exclusive);
  const Environment cached{
      {"TUNABLE_CACHE_DIR", place / "cache"}, {"TUNABLE_SEARCH", "auto"}, {"TUNABLE_SHAPE_BUDGET_MS", "0"}};
  std::vector<Product> tuned;
  tuned.reserve(problems.size());
  Host tuner(place, cached);
  for (const std::string& problem : problems) tuned.push_back(tuner.settle(problem));
  tuner.finish();

  Environment from_cache = cached;
  from_cache["TUNABLE_FILENAME"] = "second.csv";
  const Environment from_path{{"TUNABLE_RESULTS_PATH", place / results_file},
                              {"TUNABLE_FILENAME", ""},
                              {"TUNABLE_REQUIRE_TUNED", "1"}};
  for (const Environment& source : {from_cache, from_path}) {
    Host host(place, source);
    for (std::size_t i = 0; i < problems.size(); ++i) {
      INFO(source.begin()->first << ": " << problems[i]);
      const Product product = host.gemm(problems[i]);
      CHECK(product.reason == "winner");
      CHECK(product.kernel == tuned[i].kernel);
      CHECK(product.bits == tuned[i].bits);
    }
    CHECK(host.attempts() == 0);
    CHECK(host.warnings().empty());
  }
  CHECK(place.rows("second.csv").size() == problems.size());
}

}  // namespace tunable::test
