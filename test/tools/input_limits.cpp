// Endless and huge inputs, which every reader must refuse quickly and in little memory.
#include <filesystem>

#include "test/tools/workbench.hpp"

using namespace tunable::test;

namespace {

// A sanitizer needs far more address space than any cap would leave.
const std::string cap = IS_SANITIZED ? "" : "ulimit -v 400000; ";

std::string refusal(const Workbench& bench, const std::string& script) {
  const Finished finished = bench.shell(cap + script);
  INFO(script + ": " + finished.describe());
  CHECK(finished.status == 1);
  return finished.err;
}

}  // namespace

TEST_CASE("an endless line is refused by every reader") {
  const Workbench bench;
  const auto [start, command, message] = GENERATE(table<std::string, std::string, std::string>({
      {"", "import -", "standard input:1: the line is longer than the limit of 16MiB"},
      {data_text("beta.log"), "import -", "standard input:2: the line is longer than the limit of 16MiB"},
      {data_text("hipblaslt_bench.txt"), "import -",
       "standard input:2: the line is longer than the limit of 16MiB"},
      {data_text("blas_table.csv"), "import -", "larger than the limit of 256MiB"},
      {"version: 3\nresults { hlo: \"", "import -", "a line is longer than the limit of 16MiB"},
      {"{\"calls\": \"", "report --stats -", "an entry is longer than the limit of 16MiB"},
      {"{\"problems\": [\"", "export --format xla-logs -", "an entry is longer than the limit of 16MiB"},
  }));
  bench.write("start", start);
  CHECK_CONTAINS(refusal(bench, "tr '\\0' x < /dev/zero | cat start - | timeout 60 \"$0\" " + command),
                 message);
}

TEST_CASE("endless input of no known format is refused") {
  const Workbench bench;
  CHECK_CONTAINS(refusal(bench, "timeout 60 \"$0\" import /dev/zero"), "the limit of 16MiB");
  CHECK_CONTAINS(refusal(bench, "yes " + std::string(9000, 'y') + " | timeout 60 \"$0\" import -"),
                 "within the limit of 256MiB");
}

TEST_CASE("a file that is one huge line is refused, and kept") {
  const Workbench bench;
  const auto [start, command] = GENERATE(table<std::string, std::string>({
      {"version: 3\nresults { hlo: \"", "import huge"},
      {"{\"calls\": \"", "report --stats huge"},
      {"{\"problems\": [\"", "export --format kernel-tuner huge"},
      {"{\"problems\": [\"", "tune 'Gemm_bf16_TN,m=8 n=8 k=8' --log huge"},
  }));
  constexpr std::uintmax_t size = 200 << 20;
  bench.write("huge", start);
  std::filesystem::resize_file(bench / "huge", size);
  CHECK_CONTAINS(refusal(bench, "\"$0\" " + command), "is longer than the limit of 16MiB");
  CHECK(std::filesystem::file_size(bench / "huge") == size);
}

TEST_CASE("a tuning log may have a line of any length, and be UTF-16") {
  const Workbench bench;
  const std::string log = data_text("tuning_log.json");
  const std::string expected =
      bench.succeeds({"export", "--format", "xla-logs", data_file("tuning_log.json")}).out;
  std::string wide = "\xFF\xFE";
  for (const char c : log) wide += {c, '\0'};
  const std::string gap(9 << 20, ' ');
  for (const std::string& bytes : {wide, gap + '{' + gap + log.substr(1)}) {
    bench.write("log", bytes);
    CHECK(bench.succeeds({"export", "--format", "xla-logs", "log"}).out == expected);
  }
}
