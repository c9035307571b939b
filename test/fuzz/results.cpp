// Any bytes as a results file: lines, CSV, validators, signatures, plans and rows.
#include "shim/problem/geometry.hpp"
#include "shim/store/result_row.hpp"
#include "shim/store/results_file.hpp"
#include "shim/store/winner_table.hpp"
#include "test/fuzz/require.hpp"

using namespace tunable;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  ResultsFile file;
  try {
    CsvReader reader(LineReader::of_text("input", {data, size}));
    file = read_results(reader);
  } catch (const std::runtime_error& error) {
    require(std::string_view(error.what()).ends_with("isn't valid UTF-16"),
            "only a broken encoding has a small file refused");
  }
  platform_of(file.validators);
  WinnerTable table;
  for (const Winner& winner : file.winners) {
    require(defect_of(winner.signature).empty(), "a signature that was read has no defect");
    for (const Matrix matrix : all_matrices) {
      require(storage(winner.signature, matrix).span_bytes() > 0, "spans don't overflow");
    }
    const std::string row = row_text(winner);
    const Parsed<Winner> again = parse_row(row);
    require(again.value && again.value->signature == winner.signature && again.value->plan == winner.plan &&
                row_text(*again.value) == row,
            "what was read can be written and read again");
    table.insert(winner, size % 2 == 0 ? Provenance::file : Provenance::measured);
    require(!table.find(winner.signature).empty(), "what was inserted is found");
  }
  return 0;
}
