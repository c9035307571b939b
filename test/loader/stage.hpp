#pragma once

#include <string>
#include <vector>

#include "test/preload/runner/folder.hpp"
#include "test/preload/runner/process.hpp"
#include "test/preload/runner/text.hpp"

namespace tunable::test {

inline std::string loader_file(const std::string& name) { return built("test/loader/" + name); }

// What a program printed.
struct Answers : Finished {
  std::string operator[](const std::string& name) const;  // Of a name=value line; empty if there is none.
  long number(const std::string& name) const { return std::stol((*this)[name]); }
};

// The number at a JSON pointer, such as "/outcomes/tuned".
long number_in(const std::string& json, const std::string& pointer);

// A folder to run programs in, on the fake libraries and under the shim.
struct Stage {
  Stage();

  // Both require that the program succeeds, and misuses nothing.
  Answers run_program(const std::vector<std::string>& arguments) const;
  Answers play(const std::string& scenario, const std::string& argument = "") const;

  long statistic(const std::string& pointer) const { return number_in(folder.read("stats.json"), pointer); }

  // Of each row of results.csv, sorted. Requires one header.
  std::vector<std::string> signatures() const;

  Folder folder;
  Environment environment;
  std::vector<std::string> preload{shim_library()};
};

}  // namespace tunable::test
