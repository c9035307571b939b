#pragma once

#include "shim/problem/geometry.hpp"
#include "shim/store/archive.hpp"
#include "shim/store/result_row.hpp"
#include "shim/store/results_file.hpp"
#include "test/unit/support/scratch.hpp"

namespace tunable::testing {

inline Device h100() { return {{"NVIDIA H100 80GB HBM3", 90, 132, 130100}, 0}; }

inline Winner winner_for(std::int64_t n, std::int32_t tile = 10) {
  Winner winner{tight_signature(DataType::bf16, Transpose::transposed, Transpose::none, 4096, n, 4096),
                Plan::of({66, tile, 35, 4, 1})};
  winner.time_ms = 0.0138;
  winner.default_ms = 0.0152;
  winner.workspace = 32 * mib;
  winner.waves = 0.5;
  winner.breadth = {Search::guided, true, 128 * mib, 512 * mib};
  return winner;
}

inline ResultsFile read_results_text(std::string_view text) {
  CsvReader reader(LineReader::of_text("text", text));
  return read_results(reader);
}

// A folder, and settings whose files are in it.
struct StoreFixture : Scratch {
  StoreFixture() {
    settings.filename = results;
    settings.untuned_filename = path("untuned%d.csv");
  }

  // What a process that starts now finds.
  std::vector<Winner> fresh_find(std::int64_t n, const Device& on = h100()) const {
    return Archive().find(settings, on, winner_for(n).signature).winners;
  }

  const std::string results = path("results.csv");
  const Device device = h100();
  Settings settings;
};

}  // namespace tunable::testing
