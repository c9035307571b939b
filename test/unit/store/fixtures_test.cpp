#include <regex>
#include <set>

#include "shim/plan/plan_text.hpp"
#include "shim/store/user_cache.hpp"
#include "test/catch.hpp"
#include "test/unit/store/samples.hpp"

using namespace tunable;
using namespace tunable::testing;

TEST_CASE("released results files load whole, and hold every kind of plan") {
  std::set<KindId> kinds;
  for (const auto& entry : std::filesystem::directory_iterator(SOURCE_DIR "/test/data/results")) {
    INFO(entry.path().string());
    const ResultsFile file = read_results(entry.path());
    const Parsed<Platform> platform = platform_of(file.validators);
    REQUIRE(platform.error.empty());
    CHECK(file.skipped_lines == 0);
    // Written again, it differs only in the marker and in the spelling of a quick pass.
    std::string stored =
        std::regex_replace(read_text(entry.path()), std::regex(" ?quick=1(.*),heuristic"), "$1,auto");
    if (!contains(stored, kinds_line())) stored.insert(stored.find("Gemm_"), kinds_line());
    CHECK(results_text(*platform.value, file.winners) == stored);
    for (const Winner& winner : file.winners) kinds.insert(winner.plan.kind_id);
  }
  CHECK(kinds.size() == tunable::kinds().size());
}

// Reading and writing would still agree with each other if a default changed in both.
TEST_CASE("what format 1 leaves out keeps its meaning") {
  const ResultsFile file = read_results(SOURCE_DIR "/test/data/results/format-1.csv");
  REQUIRE(file.winners.size() == 10);
  CHECK(file.winners[0].signature == winner_for(8).signature);
  CHECK(file.winners[0].breadth == Breadth{Search::guided, true, 128 * mib, 512 * mib, Breadth::unhurried});
  CHECK(file.winners[0].fallback == Plan::of({66, 10, 35, 4, 1, 1}));

  const Signature& plain = file.winners[0].signature;
  CHECK(
      (plain.in_place && plain.beta == BetaClass::zero && plain.reductions == 7 && plain.d.alignment == 16));
  CHECK(file.winners[2].signature.side_alignment[Side::bias] == 16);
  CHECK(file.winners[3].fallback.is_default());
  CHECK(file.winners[4].signature.b.stride == 77 * 197);
  CHECK(file.winners[4].signature.c.stride == 197 * 197);

  const Signature& integer = file.winners[8].signature;
  CHECK((integer.c.type == DataType::i32 && integer.scale_type == DataType::i32 &&
         integer.c.order == Order::row));
  CHECK(file.winners[9].signature.scale_type == DataType::c64);
}

// An entry's name is a digest of its signature and options, so it is lost if their spelling changes.
TEST_CASE_METHOD(StoreFixture, "a released cache is still found") {
  std::filesystem::copy(SOURCE_DIR "/test/data/cache", path("cache"),
                        std::filesystem::copy_options::recursive);
  const UserCache cache(path("cache"), Trust::any_owner);
  const auto found = [&](std::int64_t m) {
    return cache.find(settings, {"Fake H100", 90, 132, 130100},
                      tight_signature(DataType::bf16, Transpose::transposed, Transpose::none, m, 32, 48));
  };
  CHECK(cache.contents().unusable == 0);
  REQUIRE(found(64).size() == 1);
  CHECK(to_text(found(64)[0].plan).starts_with("Algorithm id=66 tile=15 "));
  CHECK(found(61).empty());
  settings.max_workspace = 16 * mib;
  REQUIRE(found(61).size() == 1);
  CHECK(to_text(found(61)[0].plan).starts_with("Restaged m=pad "));
}
