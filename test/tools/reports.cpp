#include "test/tools/workbench.hpp"

using namespace tunable::test;

namespace {

// 1,000 calls of the algorithm's signature, 2 of the restaging's, 5 of one without a winner, 7 passed
// through.
std::string sample_statistics() {
  const auto entry = [](const std::string& signature, const std::string& reason, const std::string& calls) {
    return R"({"op": ")" + replaced(lines_of(untuned({signature})).at(0), ",", R"(", "params": ")") +
           R"(", "kernel": "Default", "reason": ")" + reason + R"(", "calls": )" + calls +
           R"(, "tuned_calls": 0, "default_ms": 0, "tuned_ms": 0})";
  };
  return R"({"outcomes": {"tuned": 1002, "untuned": 5, "passed_through": 7}, "tuning": {"signatures": 0, "time_ms": 0},
    "reasons": {"winner": 1002, "capturing": 5, "pointer_array": 7, "grouped": 0}, "signatures": [)" +
         entry("Gemm_bf16_TN,m=4096 n=8 k=4096", "winner", "1000") + "," +
         entry("Gemm_bf16_TN,m=50257 n=1024 k=768", "winner", "2") + "," +
         entry("Gemm_fp16_NN,m=3 n=5 k=7", "capturing", "5") + "]}";
}

std::string squeezed(std::string text) {
  while (contains(text, "  ")) text = replaced(text, "  ", " ");
  return text;
}

// The page's elements, as the browser holds them after loading it.
std::string rendered(const Workbench& bench, const std::string& page) {
  const Finished finished =
      run({.arguments = {"chromium", "--headless", "--no-sandbox", "--disable-gpu",
                         "--disable-background-networking", "--user-data-dir=" + bench / "profile",
                         "--dump-dom", "file://" + bench / page}});
  INFO(finished.describe());
  REQUIRE(finished.status == 0);
  return finished.out;
}

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace

TEST_CASE("the report weights savings by calls") {
  const Workbench bench;
  bench.write("r.csv", sample_results());
  bench.write("s.json", sample_statistics());
  const std::string once = squeezed(bench.succeeds({"report", "r.csv"}).out);
  CHECK(lines_with(once, " TN ").at(0) ==
        "bf16 TN 50257x1024x768 Restaged - 800.0 us 200.0 us 4.00x 600.0 us 2.71x");
  CHECK_CONTAINS(once, "Geometric mean 1.69x");

  const std::string text = squeezed(bench.succeeds({"report", "r.csv", "--stats", "s.json"}).out);
  CHECK(lines_with(text, " TN ").at(0) ==
        "bf16 TN 4096x8x4096 Algorithm 1,000 15.0 us 12.5 us 1.20x 2.50 ms 1.24x");
  CHECK_CONTAINS(text, "GEMM time saved 3.70 ms of 16.60 ms");
  CHECK_CONTAINS(text, "7 0.7% passed through (pointer_array): a batch given as an array of pointers");
  CHECK_CONTAINS(text, "5 calls: Gemm_fp16_NN,m=3 n=5 k=7");
  CHECK(!contains(text, "grouped"));
  CHECK_CONTAINS(squeezed(bench.succeeds({"report", "r.csv", "--stats", "s.json", "s.json"}).out),
                 "saved 7.40 ms of 33.20 ms");
}

TEST_CASE("the report and the page lead with the net effect") {
  const Workbench bench;
  bench.write("r.csv", sample_results());
  // As the first release wrote it: without a clock, and without each signature's tuning time.
  const std::string released =
      replaced(replaced(sample_statistics(), R"(1000, "tuned_calls": 0, "default_ms": 0, "tuned_ms": 0)",
                        R"(1000, "tuned_calls": 1000, "default_ms": 0.015, "tuned_ms": 0.0125)"),
               R"("signatures": 0, "time_ms": 0)", R"("signatures": 2, "time_ms": 101)");
  bench.write("s.json", released);
  std::string text = squeezed(bench.succeeds({"report", "r.csv", "--stats", "s.json"}).out);
  CHECK(lines_of(text).at(2) == "not worth it yet: tuning cost 98.50 ms more than it saved");
  CHECK_CONTAINS(text, "wall time unknown");

  bench.write("s.json", replaced(replaced(released, "0.0125", R"(0.0125, "tuning_ms": 60)"), R"("outcomes")",
                                 R"("started_ms": 1e12, "wall_ms": 200, "outcomes")"));
  text = squeezed(bench.succeeds({"report", "r.csv", "--stats", "s.json", "--html", "r.html"}).out);
  for (const char* part : {"wall time 200.00 ms", "break-even 41 runs", "2.50 ms 1.24x 60.00 ms\n"})
    CHECK_CONTAINS(text, part);
  const std::string page = bench.read("r.html");
  CHECK(page.find("<h2>") == page.find("<h2>not worth it yet"));
  for (const char* part : {"<b>200.00 ms</b>", "<b>41 runs</b>", "may not be wall time", ">60.00 ms<"})
    CHECK_CONTAINS(page, part);
}

TEST_CASE("report without a file takes the default one") {
  Workbench bench;
  CHECK_CONTAINS(bench.fails({"report"}), "there is no tunableshim_results.csv");
  bench.write("tunableshim_results.csv", sample_results());
  CHECK(bench.succeeds({"report"}).out == bench.succeeds({"report", "tunableshim_results.csv"}).out);
  CHECK_CONTAINS(bench.fails({"report", "--html", "tunableshim_results.csv"}), "would be lost");

  bench.environment["TUNABLE_FILENAME"] = "r%d.csv";
  bench.write("r3.csv", results({"Gemm_bf16_NN,m=8 n=8 k=8,Default,0.01,0.01,0,0,,,guided"}));
  const Words lines = lines_of(bench.succeeds({"report"}).out);
  CHECK(lines.at(0).starts_with("r3.csv: "));
  CHECK(lines.at(2).starts_with("nothing to gain here"));
}

TEST_CASE("the distance from the floor says what could help") {
  const auto [row, hint] = GENERATE(table<std::string, std::string>({
      {"m=4096 n=8 k=4096,Default,0.012,0.012,0,0,,,heuristic", "near the floor that memory sets"},
      {"m=4096 n=4096 k=4096,Default,0.18,0.18,0,0,,,guided", "near the floor that arithmetic sets"},
      {"m=768 n=8 k=768,Default,0.005,0.005,0,0,,,guided", "too small to keep the GPU busy"},
      {"m=4096 n=4096 k=4096,Default,0.5,0.5,0,0,,,heuristic", "tunable tune 'my 5%.csv' -o 'my 5%%.csv'"},
  }));
  const Workbench bench;
  bench.write("my 5%.csv", results({"Gemm_bf16_TN," + row}));
  CHECK_CONTAINS(bench.succeeds({"report", "my 5%.csv"}).out, hint);
}

TEST_CASE("there is no advice that the user can't follow") {
  const Workbench bench;
  const std::string row = GENERATE("Gemm_bf16_TN,m=4096 n=4096 k=4096,Default,0.5,0.5,0,0,,,guided",
                                   "Gemm_bf16_TN,m=4096 n=4096 k=4096 starved=1,Default,0.5,0.5,0,0,,,guided",
                                   "Gemm_e4m3_TN,m=4096 n=4096 k=4096,Default,0.08,0.08,0,0,,,guided",
                                   "Gemm_bf16_NN,m=4095 n=4096 k=4096,Default,0.5,0.5,0,0,,class=m,guided");
  bench.write("r.csv", results({row}));
  const std::string text = bench.succeeds({"report", "r.csv"}).out;
  CHECK_CONTAINS(text, "x409");
  CHECK(!contains(text, "What could help"));
}

TEST_CASE("a cuBLASLt log weights a report too") {
  const Workbench bench;
  bench.write("r.csv", results({"Gemm_bf16_TN,m=512 n=64 k=512,Default,0.01,0.01,0,0,,,guided"}));
  bench.write("x.log", data_text("cublaslt_trace.log") + data_text("cublaslt_trace.log"));
  CHECK_CONTAINS(squeezed(bench.succeeds({"report", "r.csv", "--calls", "x.log"}).out),
                 "512x64x512 Default 2 10.0 us");
}

TEST_CASE("the floor is shown only where the peak rates are known") {
  const Workbench bench;
  bench.write("r.csv", replaced(sample_results(), "SM_COUNT,132", "SM_COUNT,66"));
  CHECK_CONTAINS(squeezed(bench.succeeds({"report", "r.csv"}).out), "600.0 us -\n");
  CHECK_CONTAINS(
      squeezed(bench.succeeds({"report", "r.csv", "--bandwidth", "3000", "--tflops", "790.5"}).out),
      "600.0 us 2.00x\n");
}

TEST_CASE("hints name what breaks alignment, and only that") {
  const auto [signature, hint] = GENERATE(table<std::string, std::string>({
      {"Gemm_bf16_TN,m=50257 n=1001 k=768,Restaged m=pad n=keep k=keep",
       "m = 50257 is ragged: 50264 would need no restaging"},
      {"Gemm_tf32_TN,m=64 n=64 k=1433,Default", "k = 1433 is ragged: 1436 would suit"},
      {"Gemm_bf16_NT,m=64 n=7133 k=63,Default", "n = 7133 is ragged: 7136 would suit"},
      {"Gemm_bf16_NN,m=64 n=64 k=64 lda=65,Default", "lda = 65 breaks alignment: 72 would suit"},
      {"Gemm_bf16_NN,m=64 n=64 k=64 batch=2 stride_b=4100,Default",
       "B's batch stride of 4100 breaks alignment: 4104"},
      {"Gemm_bf16_NN,m=64 n=64 k=64 align_a=4,Default", "A's address is a multiple of only 4 bytes"},
  }));
  const Workbench bench;
  bench.write("r.csv", results({signature + ",0.1,0.2,0,0,,,guided"}));
  const std::string text = bench.succeeds({"report", "r.csv"}).out;
  CHECK_CONTAINS(text, hint);
  CHECK(lines_with(text, " would ").size() == 1);
}

TEST_CASE("no hint asks for a change that a product near its floor can't gain from") {
  const auto [row, hint] = GENERATE(table<std::string, std::string>({
      {"Gemm_bf16_TN,m=50257 n=8192 k=768,Wide columns=256 sharers=1,0.89,6.8",
       "near the floor that arithmetic"},
      {"Gemm_fp32_NN,m=4 n=4 k=4 batch=500000,Direct outputs=4x4 lanes=1 parts=1,0.04,0.9",
       "near the floor that memory"},
  }));
  const Workbench bench;
  bench.write("r.csv", results({row + ",0,0,,,guided"}));
  const std::string text = bench.succeeds({"report", "r.csv", "--bandwidth", "3350", "--tflops", "989"}).out;
  CHECK_CONTAINS(text, hint);
  CHECK(lines_with(text, " would").empty());
}

TEST_CASE("pending rows don't count as signatures that gained nothing") {
  const Workbench bench;
  bench.write("r.csv",
              results({"Gemm_bf16_TN,m=64 n=8 k=64,Folded batch=merged,0.1,0.2,0,0,,,guided",
                       "Gemm_bf16_TN,m=64 n=7 k=64,Default,0,0,0,0,,budget_ms=0 untried=1,heuristic"}));
  const std::string text = squeezed(bench.succeeds({"report", "r.csv"}).out);
  CHECK_CONTAINS(text, "made faster 1 of 1");
  CHECK_CONTAINS(text, "Other sizes, not measured 1");
}

TEST_CASE("results without times or rows give a report without nonsense") {
  const Workbench bench;
  bench.write("r.csv", results(GENERATE(Words{}, Words{"Gemm_bf16_NN,m=8 n=8 k=8,Default"})));
  const std::string text = bench.succeeds({"report", "r.csv", "--html", "r.html"}).out;
  CHECK_CONTAINS(text, "made faster  0 of");
  for (const char* nonsense : {"nan", "inf"}) CHECK(!contains(text + bench.read("r.html"), nonsense));
}

TEST_CASE("a bad statistics file leaves no page") {
  const Workbench bench;
  bench.write("r.csv", sample_results());
  bench.write("s.json", "{\"calls\": 1}");
  CHECK_CONTAINS(bench.fails({"report", "r.csv", "--stats", "s.json", "--html", "r.html"}),
                 "s.json isn't the statistics of a run");
  CHECK(!bench.has("r.html"));
}

TEST_CASE("the page renders in Chromium, and text from files stays text") {
  if (!is_installed("chromium")) return;
  const Workbench bench;
  const std::string hostile =
      "</title></svg><img src=x onerror=alert(1)><script>document.title=1</script>&lt;";
  bench.write("<i>r.csv", replaced(sample_results(), "NVIDIA", hostile));
  bench.write("s.json", replaced(replaced(sample_statistics(), "m=3", hostile), "pointer_array",
                                 hostile + "\\u001b[2J"));
  const std::string terminal =
      bench.succeeds({"report", "<i>r.csv", "--stats", "s.json", "--html", "r.html"}).out;
  CHECK(!contains(terminal, "\x1b"));

  const std::string page = rendered(bench, "r.html");
  INFO(page);
  CHECK(occurrences(page,
                    "&lt;/svg&gt;&lt;img src=x "
                    "onerror=alert(1)&gt;&lt;script&gt;document.title=1&lt;/script&gt;&amp;lt;") == 3);
  for (const char* markup : {"<img", "<script", "<i>", "<link", "href=", "url(", "://"})
    CHECK(!contains(page, markup));
  CHECK(occurrences(page, "<rect") == 3);
  CHECK(contains(page, R"(<rect class="Restaged" x="340.0" y="0.0" width="600.0")"));
  CHECK(contains(page, R"(<rect class="Algorithm" x="340.0" y="24.0" width="78.9")"));
  CHECK(contains(page, R"(<rect class="Default" x="340.0" y="48.0" width="1.0")"));
  for (const char* part : {"<b>3.70 ms of 16.60 ms</b>", "m = 50257 is ragged: 50264 would need no restaging",
                           "first seen while a graph was being captured", ">1.24x<"}) {
    CHECK(contains(page, part));
  }
}
