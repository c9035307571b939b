#pragma once

#include <string>
#include <vector>

#include "test/preload/runner/command.hpp"
#include "test/preload/runner/folder.hpp"
#include "test/preload/support/backend.hpp"

namespace tunable::test {

inline constexpr const char* results_file = "tunableshim_results.csv";
inline constexpr const char* untuned_file = "tunableop_untuned0.csv";

// The folder that a test's hosts run in, and how they are started.
class Workplace : public Folder {
 public:
  // `exclusive` waits until no other test is using the real GPU.
  explicit Workplace(GpuLock::Kind use = GpuLock::Kind::shared);

  // For every host. At first it has the default settings, except that on the fakes there is no time budget,
  // so that the machine's load decides nothing.
  Environment environment;
  std::vector<std::string> preload{shim_library()};

  Command host_command(const Environment& more) const;

  // The lines of a results file that aren't validators; none if it is missing.
  std::vector<std::string> rows(const std::string& name = results_file) const;

 private:
  GpuLock gpu_;
};

// Every signature is tuned at first sight with a full search, which on a GPU is cut short.
struct SearchingPlace : Workplace {
  explicit SearchingPlace(GpuLock::Kind use = GpuLock::Kind::shared) : Workplace(use) {
    environment = {{"TUNABLE_FAMILY_LIMIT", "0"},
                   {"TUNABLE_PROCESS_BUDGET_MS", "0"},
                   {"TUNABLE_SEARCH", "guided"},
                   {"TUNABLE_SHAPE_BUDGET_MS", on_fakes() ? "0" : "40"}};
  }
};

// The same with the shim's own default search.
struct AutoPlace : SearchingPlace {
  AutoPlace() { environment.erase("TUNABLE_SEARCH"); }
};

}  // namespace tunable::test
