// Whether the shim was worth it, in words and figures.
#pragma once

#include <string>
#include <vector>

#include "tools/formats/run_statistics.hpp"

namespace tunable::report {

struct Verdict {
  struct Figure {
    std::string name, value, note;
  };

  std::string sentence;
  std::vector<Figure> figures;
  std::vector<std::string> cautions;  // What the figures don't show.
};

// From the times that tuning measured, and the calls that a run counted.
Verdict verdict_on(const RunStatistics& statistics);

// How many savings pay for tuning: "56 runs".
std::string break_even_text(double tuning_ms, double saved_ms, const std::string& unit = "run");

std::string verdict_text(const Verdict& verdict);

}  // namespace tunable::report
