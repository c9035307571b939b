#include "shim/store/rewrite.hpp"
#include "test/catch.hpp"
#include "test/unit/store/samples.hpp"

using namespace tunable;
using namespace tunable::testing;

namespace {

std::string line(const Winner& winner, const std::string& more = "") {
  return row_text(winner) + more + '\n';
}

struct Rewriting : StoreFixture {
  std::string rewritten(const std::string& text, const std::deque<Winner>& preferred = {}) const {
    write_text(results, text);
    rewrite_results(LockedFile(results, {}, Trust::any_owner), device.platform,
                    [&](std::deque<Winner>& stored) { prepend(preferred, stored); });
    return read_text(results);
  }

  const std::string header = header_text(device.platform);
};

}  // namespace

TEST_CASE_METHOD(Rewriting, "a comment moves with the signature below it") {
  CHECK(rewritten(header + "# two\n" + line(winner_for(2)) + "# one\n" + line(winner_for(1)) + "# end",
                  {winner_for(2, 11)}) ==
        header + "# one\n" + line(winner_for(1)) + "# two\n" + line(winner_for(2, 11)) + "# end\n");
}

TEST_CASE_METHOD(Rewriting, "a replaced row with unknown columns becomes a comment") {
  CHECK(rewritten(header + line(winner_for(1), ",mine"), {winner_for(1, 11)}) ==
        header + "# replaced: " + line(winner_for(1), ",mine") + line(winner_for(1, 11)));
}

TEST_CASE_METHOD(Rewriting, "the earlier spelling of a quick pass is no unknown column") {
  Winner quick = winner_for(1);
  quick.breadth.search = Search::automatic;
  const std::string row = row_text(quick);
  REQUIRE(row.ends_with(",,auto"));
  CHECK(rewritten(header + row.substr(0, row.rfind(',')) + "quick=1,heuristic\n") == header + line(quick));
}

TEST_CASE_METHOD(Rewriting, "what says nothing is tidied away") {
  CHECK(rewritten("\xEF\xBB\xBFsep=;\r\n" + header + ",,,\n\n" + header + line(winner_for(1), ",,\r")) ==
        header + line(winner_for(1)));
  for (std::size_t torn = 0; torn < header.size(); ++torn)
    REQUIRE(rewritten(header.substr(0, torn)) == header);
}

TEST_CASE_METHOD(Rewriting, "the comments of a UTF-16 file are kept") {
  const std::string text = header + "# wide\n" + line(winner_for(1));
  std::string wide = "\xFF\xFE";
  for (const char c : text) wide += {c, '\0'};
  CHECK(rewritten(wide) == text);
}

TEST_CASE_METHOD(StoreFixture, "write_file keeps more rows of one signature than are ranked") {
  std::deque<Winner> rows(40, winner_for(1));
  for (std::uint32_t i = 0; i < rows.size(); ++i) rows[i].restriction = i;
  write_results(results, device.platform, rows);
  Archive archive;
  archive.refresh(settings, device);
  archive.write_file(settings);
  CHECK(read_results(results).winners == rows);
}
