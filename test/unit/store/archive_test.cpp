#include "shim/base/folders.hpp"
#include "shim/problem/signature_text.hpp"
#include "shim/store/user_cache.hpp"
#include "test/catch.hpp"
#include "test/unit/store/samples.hpp"

using namespace tunable;
using namespace tunable::testing;

using Winners = std::vector<Winner>;

TEST_CASE_METHOD(StoreFixture, "a winner is in the file when add returns, and looking creates nothing") {
  Archive archive;
  CHECK(archive.find(settings, device, winner_for(8).signature).winners.empty());
  CHECK(is_absent(results));
  archive.add(settings, device, winner_for(8));
  CHECK(read_text(results) == results_text(device.platform, {winner_for(8)}));
  CHECK(fresh_find(8, {device.platform, 5}) == Winners{winner_for(8)});
  CHECK(logged().empty());
}

TEST_CASE_METHOD(StoreFixture, "winners rank by measured here, then the wider search, then the earlier row") {
  Winner narrow = winner_for(8, 1), wide = winner_for(8, 4), measured = winner_for(8, 5);
  narrow.breadth.search = measured.breadth.search = Search::heuristic;
  wide.breadth.search = Search::brute_force;
  write_results(results, device.platform,
                {narrow, winner_for(8, 2), winner_for(8, 3), winner_for(8, 2), wide});
  Archive archive;
  archive.add(settings, device, measured);
  archive.read_file(settings, std::nullopt);
  CHECK(archive.find(settings, device, wide.signature).winners ==
        Winners{measured, wide, winner_for(8, 2), winner_for(8, 3), narrow});
  CHECK(archive.winners() == Winners{measured});
  archive.write_file(settings);
  CHECK(fresh_find(8) == Winners{wide, winner_for(8, 2), measured});
}

TEST_CASE_METHOD(StoreFixture, "refresh follows appends and replacements, but only while tuning is on") {
  Archive reader, writer;
  const auto knows = [&](int n) {
    return !reader.find(settings, device, winner_for(n).signature).winners.empty();
  };
  writer.add(settings, device, winner_for(1));
  CHECK(knows(1));
  writer.add(settings, device, winner_for(3));
  settings.tuning = false;
  reader.refresh(settings, device);
  CHECK(!knows(3));
  settings.tuning = true;
  reader.refresh(settings, device);
  CHECK(knows(3));
  // An editor saves over the same inode, with a row before the reader's place.
  write_text(results, results_text(device.platform, {winner_for(2), winner_for(1), winner_for(3)}));
  reader.refresh(settings, device);
  CHECK(knows(2));

  std::vector<std::int64_t> sizes;
  CHECK(reader.visit_since(device.platform, 1, [&](const Winner& w) { sizes.push_back(w.signature.n); }) ==
        3);
  CHECK(sizes == std::vector<std::int64_t>{3, 2});
}

TEST_CASE_METHOD(StoreFixture, "another platform's file is left alone, and a sibling keeps the winners") {
  Device other = device;
  std::string objection;
  SECTION("library") {
    other.platform.cublas_lt = 120901;
    objection = "CUBLASLT_VERSION is 130100 in the file but 120901 here";
  }
  SECTION("share of the GPU") {
    other.platform.multiprocessors = 66;
    objection = "SM_COUNT is 132 in the file but 66 here";
  }
  const std::string before = results_text(device.platform, {winner_for(8)});
  write_text(results, before);
  Archive archive;
  CHECK(archive.find(settings, other, winner_for(8).signature).winners.empty());
  archive.add(settings, other, winner_for(9));
  archive.write_file(settings);
  CHECK(contains(logged(), objection));
  CHECK(count_lines(logged()) == 1);
  CHECK_THROWS_WITH(archive.read_file(settings, results), results + " is not used: " + objection);
  CHECK(read_text(results) == before);
  CHECK(archive.results_path(settings, other) == sibling_file(results, other.platform));
  CHECK(fresh_find(9, other).size() == 1);
  CHECK(fresh_find(9, device).empty());
}

TEST_CASE_METHOD(StoreFixture, "a file that isn't ours to append to keeps its bytes") {
  std::string wide = "\xFF\xFE";
  for (const char c : header_text(device.platform)) wide += {c, '\0'};
  const std::string before =
      GENERATE_COPY(std::string("Validator,PT_VERSION,2.14.0\n"), std::string("notes"), wide);
  write_text(results, before);
  Archive().add(settings, device, winner_for(8));
  CHECK(read_text(results) == before);
  CHECK(fresh_find(8).size() == 1);
}

TEST_CASE_METHOD(StoreFixture, "a file read before the first GEMM is checked at that GEMM") {
  write_results(path("shipped.csv"), device.platform, {winner_for(8)});
  Archive archive;
  CHECK_THROWS_WITH(archive.read_file(settings, std::nullopt),
                    "can't read " + results + ": No such file or directory");
  archive.read_file(settings, path("shipped.csv"));
  CHECK(archive.winners().size() == 1);
  CHECK_THROWS_AS(archive.write_file(settings), std::runtime_error);
  CHECK(is_absent(results));

  const bool matches = GENERATE(true, false);
  Device met = device;
  if (!matches) met.platform.gpu = "NVIDIA H200";
  CHECK(archive.find(settings, met, winner_for(8).signature).winners.size() == (matches ? 1 : 0));
  CHECK(archive.winners().size() == (matches ? 1 : 0));
  CHECK(contains(logged(), "GPU is 'NVIDIA H100 80GB HBM3' in the file but 'NVIDIA H200' here") == !matches);
}

TEST_CASE_METHOD(StoreFixture,
                 "overrides are pinned and never written, and without validators only Default is") {
  settings.override_file = path("override.csv");
  const bool has_validators = GENERATE(true, false);
  write_text(settings.override_file, (has_validators ? header_text(device.platform) : "") +
                                         row_text(winner_for(9)) +
                                         "\nGemm_bf16_TN, m=4096 n=8 k=4096, Default");
  Archive archive;
  CHECK(archive.find(settings, device, winner_for(8).signature).pinned.value().plan.is_default());
  CHECK(archive.find(settings, device, winner_for(9).signature).pinned.has_value() == has_validators);
  CHECK(logged().empty() == has_validators);
  archive.write_file(settings);
  CHECK(read_text(results) == header_text(device.platform));
  settings.override_file.clear();
  CHECK(!archive.find(settings, device, winner_for(8).signature).pinned);
}

TEST_CASE_METHOD(StoreFixture,
                 "the digest follows the plans and the restrictions, not the calls or the order") {
  const auto digest = [&](const std::deque<Winner>& rows, int called) {
    write_results(results, device.platform, rows);
    Archive archive;
    archive.find(settings, {device.platform, called}, winner_for(called).signature);
    return archive.digest(settings);
  };
  const std::uint64_t usual = digest({winner_for(1), winner_for(2)}, 1);
  CHECK(digest({winner_for(2), winner_for(1)}, 7) == usual);
  CHECK(digest({winner_for(1), winner_for(2, 11)}, 1) != usual);
  CHECK(digest({winner_for(1)}, 1) != usual);
  settings.deny = *DenyList::parse("id=66").value;
  CHECK(digest({winner_for(1), winner_for(2)}, 1) != usual);
}

TEST_CASE_METHOD(StoreFixture, "the untuned file lists each signature once, across runs") {
  for (const int last : {2, 3}) {
    Archive archive;
    for (const int n : {1, 1, last}) archive.record_untuned(settings, device, winner_for(n).signature);
  }
  std::string expected;
  for (const int n : {1, 2, 3}) expected += to_text(winner_for(n).signature) + '\n';
  CHECK(read_text(path("untuned0.csv")) == expected);
}

TEST_CASE_METHOD(StoreFixture, "PyTorch's untuned file is not added to") {
  const std::string theirs = "GemmTunableOp_float_NT,nt_512_256_384_ld_512_512_512\n";
  write_text(path("untuned0.csv"), theirs);
  Archive().record_untuned(settings, device, winner_for(1).signature);
  CHECK(read_text(path("untuned0.csv")) == theirs);
  CHECK(read_text(path("untuned0.tunableshim.csv")) == to_text(winner_for(1).signature) + '\n');
}

TEST_CASE_METHOD(StoreFixture, "the cache is bounded, and what was used least recently goes first") {
  namespace fs = std::filesystem;
  const UserCache cache(path("cache"), Trust::any_owner);
  cache.add(settings, device.platform, winner_for(1));
  const fs::path entry = *fs::directory_iterator(*fs::directory_iterator(path("cache")));
  const fs::path subfolder = entry.parent_path();
  const auto age = [](const fs::path& file, int hours) {
    fs::last_write_time(file, fs::file_time_type::clock::now() - std::chrono::hours(hours));
  };
  for (std::size_t i = 1; i < UserCache::most_in_a_subfolder; ++i) {
    const fs::path old = subfolder / format("old-lt1.{:08x}.cached.csv", i);
    write_text(old, "");
    age(old, 1);
  }
  write_text(subfolder / "mine.csv", "");
  for (const fs::path& oldest : {entry, subfolder / "mine.csv"}) age(oldest, 2);
  REQUIRE(cache.find(settings, device.platform, winner_for(1).signature) == Winners{winner_for(1)});

  for (int n = 2; n <= 200; ++n) cache.add(settings, device.platform, winner_for(n));
  CHECK(names_in(subfolder).size() <= UserCache::most_in_a_subfolder);
  CHECK(cache.contents().platforms.at(device.platform).entries == 200);
  CHECK(fs::exists(subfolder / "mine.csv"));
  CHECK(names_in(path("cache")).size() > UserCache::subfolders * 3 / 4);

  for (int tile = 1; tile <= 9; ++tile) cache.add(settings, device.platform, winner_for(1, tile));
  CHECK(cache.find(settings, device.platform, winner_for(1).signature).size() == 4);
}

TEST_CASE_METHOD(StoreFixture, "ranks that take the same cached winner write it once") {
  Archive one, other;
  for (Archive* rank : {&one, &other}) rank->find(settings, device, winner_for(8).signature);
  for (Archive* rank : {&one, &other}) rank->add_unmeasured(settings, device, winner_for(8));
  CHECK(read_text(results) == results_text(device.platform, {winner_for(8)}));
}

TEST_CASE_METHOD(StoreFixture, "shipped winners count towards families, as those of the results file do") {
  write_results(path("shipped.csv"), device.platform, {winner_for(1), winner_for(2)});
  settings.results_path = {path("shipped.csv")};
  Archive archive;
  archive.find(settings, device, winner_for(3).signature);
  std::vector<std::int64_t> sizes;
  const auto visit = [&](const Winner& winner) { sizes.push_back(winner.signature.n); };
  const std::size_t seen = archive.visit_since(device.platform, 0, visit);
  archive.add(settings, device, winner_for(3));
  archive.visit_since(device.platform, seen, visit);
  CHECK(sizes == std::vector<std::int64_t>{1, 2, 3});
}
