#pragma once

#include <string>
#include <vector>

#include "test/preload/runner/check_contains.hpp"
#include "test/preload/runner/folder.hpp"
#include "test/preload/runner/process.hpp"
#include "test/preload/runner/text.hpp"

namespace tunable::test {

using Words = std::vector<std::string>;

// A folder in which to run the `tunable` command, on the fake CUDA libraries.
struct Workbench : Folder {
  Environment environment;

  Command command(Words arguments) const;
  Finished tunable(const Words& arguments) const { return run(command(arguments)); }

  // These require the status that their names say.
  Finished succeeds(const Words& arguments) const;
  std::string fails(const Words& arguments) const;  // Returns the message.

  // With the command's path as $0.
  Finished shell(const std::string& script) const;

  // The output of `tunable import` on a file with these bytes.
  std::string imported(const std::string& bytes) const;
};

std::string data_file(const std::string& name);
std::string data_text(const std::string& name);

// An untuned file of signatures, which may be given with their defaults left out.
std::string untuned(const Words& signatures);

// A results file for an H100, of rows that may be abridged likewise.
std::string results(const Words& rows);

// Three winners, one of each kind, that use every column.
std::string sample_results();

// Prints why the test is skipped unless the shell finds the program.
bool is_installed(const std::string& program);

}  // namespace tunable::test
