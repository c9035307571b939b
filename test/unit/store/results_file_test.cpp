#include "test/catch.hpp"
#include "test/unit/store/samples.hpp"
#include "test/unit/support/random_values.hpp"

using namespace tunable;
using namespace tunable::testing;

namespace {

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string utf16(std::string_view ascii, bool big_endian) {
  std::string wide;
  for (const char c : ascii) wide += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return wide;
}

std::deque<Winner> random_winners(int count) {
  RandomValues random(3);
  std::deque<Winner> winners;
  while (std::ssize(winners) < count) winners.push_back(random.winner());
  return winners;
}

}  // namespace

TEST_CASE("every field of a winner survives its row") {
  for (const Winner& winner : random_winners(2000)) {
    INFO(row_text(winner));
    REQUIRE(parse_row(row_text(winner)).value == winner);
  }
}

TEST_CASE("a file that went through an editor or a spreadsheet gives the same winners") {
  // Long enough to cross the reader's buffer several times.
  const std::deque<Winner> winners = random_winners(400);
  const std::string text = results_text(h100().platform, winners);
  const std::string windows = replaced(text, "\n", "\r\n");
  const std::string quoted = '"' + replaced(replaced(text, ",", "\",\""), "\n", "\"\n\"") + '"';
  const std::pair<const char*, std::string> variants[] = {
      {"BOM and CRLF", "\xEF\xBB\xBF" + windows},
      {"CR", replaced(text, "\n", "\r")},
      {"no last line ending", text.substr(0, text.size() - 1)},
      {"UTF-16", "\xFF\xFE" + utf16(replaced(windows, ",", "\t"), false)},
      {"big-endian UTF-16", "\xFE\xFF" + utf16(text, true)},
      {"semicolons and decimal commas", "sep=;\n" + replaced(replaced(text, ",", ";"), ".", ",")},
      {"quotes", quoted},
      {"quoted decimal commas", replaced(quoted, ".", ",")},
      {"spaces", replaced(replaced(text, ",", " ,\xC2\xA0 "), "\n", " \t\n  ")},
      {"padded and empty rows", replaced(text, "\n", ",,,\n,,,,\n\n")},
      {"more columns", replaced(text, "\n", ",\"a \"\"note\"\", too\",7\n")},
      {"a heading and a comment", "# tuned on Monday\nop,params,kernel,time_ms\n" + text},
      {"a capability without its decimal", replaced(text, "CAPABILITY,9.0", "CAPABILITY,9")},
  };
  for (const auto& [name, variant] : variants) {
    INFO(name);
    const Scratch scratch;
    write_text(scratch.path("r.csv"), variant);
    const ResultsFile file = read_results(scratch.path("r.csv"));
    CHECK(platform_of(file.validators).value == h100().platform);
    CHECK(file.skipped_lines == 0);
    CHECK((file.winners == winners));
  }
}

TEST_CASE("a damaged row costs only itself, and is named") {
  const std::string row = row_text(winner_for(8));
  const std::pair<std::string, std::string> cases[] = {
      {replaced(row, "0.0138", "fast"), "time_ms is 'fast', not a number from 0 up"},
      {replaced(row, "0.0138", "-1"), "time_ms is '-1', not a number from 0 up"},
      {replaced(row, "33554432", "3.36E+07"),
       "workspace is '3.36E+07', not a whole number of bytes in plain digits"},
      {replaced(row, "Algorithm", "\"Algorithm"), "column 3 has a quote that is never closed"},
      {replaced(row, "lda=4096", "lda=40"), "a leading dimension is smaller than its matrix"},
      {row.substr(0, row.size() - 7), "the row is cut short: it has 7 of 10 columns"},
      {std::string(200 * kib, 'x'), "the line is longer than the limit of 64KiB"},
  };
  for (const auto& [damaged, cause] : cases) {
    const Scratch scratch;
    write_text(scratch.path("r.csv"), format("{}\r\n{}\r\n{}\r\n", row, damaged, row));
    const ResultsFile file = read_results(scratch.path("r.csv"));
    CHECK(file.winners.size() == 2);
    REQUIRE(file.problems.size() == 1);
    CHECK(to_text("r.csv", file.problems[0]) == "r.csv:2: " + cause);
  }
}

TEST_CASE("a row torn at any byte never reads as another plan or as a wider search") {
  for (const Winner& winner : random_winners(40)) {
    const std::string row = row_text(winner);
    for (std::size_t length = 0; length < row.size(); ++length) {
      const auto torn = parse_row(std::string_view(row).substr(0, length));
      if (!torn) continue;
      INFO(row.substr(0, length));
      REQUIRE(torn.value->signature == winner.signature);
      REQUIRE(torn.value->plan == winner.plan);
      REQUIRE(torn.value->breadth <= winner.breadth);
    }
  }
}

TEST_CASE("numbers are read as spreadsheets show them, unless that is ambiguous or lossy") {
  for (const char* text : {"4096", "4096.0", "4096,00", "4096.000"}) {
    CHECK(parse_cell_integer(text) == 4096);
  }
  for (const char* text :
       {"", "4.5", "4.000", "4,000", "4,096", "4 096", "4,096.00", "4.1E+03", "40,96", "4,0966", "0,096"})
    CHECK(!parse_cell_integer(text));
  for (const char* text : {"1234.5", "1234,5", "1,2345E+03"}) {
    CHECK(parse_cell_decimal(text) == 1234.5);
  }
}

TEST_CASE("damaged UTF-16 is refused as such") {
  CHECK_THROWS_WITH(read_results_text("\xFF\xFE\x01\xDC" + utf16("Validator", false)),
                    "text starts as UTF-16, but isn't valid UTF-16");
}

TEST_CASE("validators must name one platform, in this format") {
  const std::string header = header_text(h100().platform);
  const auto error = [](const std::string& text) {
    return platform_of(read_results_text(text).validators).error;
  };
  CHECK(error(header + header + "Validator,LATER,1\n").empty());
  CHECK(error(validators_text(h100().platform)).empty());
  CHECK(error(replaced(header, "Validator,TUNABLESHIM_FORMAT,1\n", "")).empty());
  CHECK(error(header + replaced(header, "132", "66")) ==
        "it mixes platforms: SM_COUNT is both '132' and '66'");
  CHECK(error(replaced(header, "FORMAT,1", "FORMAT,2")) == "TUNABLESHIM_FORMAT is 2 in the file but 1 here");
  CHECK(error(replaced(header, "Validator,SM_COUNT,132\n", "")) == "it has no SM_COUNT validator");
  CHECK(contains(error("Validator,PT_VERSION,2.14.0\n"), "isn't a tunableshim results file"));
  const Platform odd{"GPU \"X\", rev;2", 121, 48, 120901};
  CHECK(platform_of(read_results_text(header_text(odd)).validators).value == odd);
}

TEST_CASE("merging gives the same bytes in any order, and keeps the faster of two equals") {
  std::deque<Winner> winners = random_winners(50);
  Winner faster = winner_for(8, 11), narrower = winner_for(8, 12);
  faster.time_ms = 0.01;
  narrower.breadth.search = Search::heuristic;
  winners.insert(winners.end(), {narrower, winner_for(8), faster, winner_for(9, 1), winner_for(9, 2)});
  const std::string merged = results_text(h100().platform, merge(winners));
  CHECK(count_lines(merged) == 6 + 53);
  CHECK(contains(merged, row_text(faster) + '\n' + row_text(narrower)));
  CHECK(contains(results_text(h100().platform, compact(winners)), row_text(winner_for(8))));
  std::mt19937 engine(4);
  for (int i = 0; i < 20; ++i) {
    std::shuffle(winners.begin(), winners.end(), engine);
    REQUIRE(results_text(h100().platform, merge(winners)) == merged);
  }
}

TEST_CASE("a file past the size limit is refused unread") {
  const Scratch scratch;
  write_text(scratch.path("r.csv"), "");
  std::filesystem::resize_file(scratch.path("r.csv"), largest_file + 1);
  CHECK_THROWS_WITH(read_results(scratch.path("r.csv")),
                    scratch.path("r.csv is larger than the limit of 256MiB"));
}

TEST_CASE("replacing a file keeps its link and its permissions, and leaves nothing else") {
  namespace fs = std::filesystem;
  const Scratch scratch;
  write_text(scratch.path("real"), "old");
  fs::permissions(scratch.path("real"), fs::perms(0640));
  fs::create_symlink("real", scratch.path("link"));
  replace_file(scratch.path("link"), "new");
  CHECK(read_text(scratch.path("real")) == "new");
  CHECK(fs::status(scratch.path("real")).permissions() == fs::perms(0640));
  CHECK(std::distance(fs::directory_iterator(scratch.path("")), {}) == 2);
}
