#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

namespace tunable::test {

// Of a file in test/data, without their ends.
inline std::vector<std::string> gzipped_lines(const std::string& name) {
  const std::string command = "gzip -dc '" SOURCE_DIR "/test/data/" + name + "'";
  // NOLINTNEXTLINE(bugprone-command-processor)
  const std::unique_ptr<FILE, int (*)(FILE*)> text(popen(command.c_str(), "r"), pclose);
  std::vector<std::string> lines;
  for (char line[1024]; text && std::fgets(line, sizeof line, text.get()) != nullptr;)
    lines.emplace_back(line).pop_back();
  return lines;
}

}  // namespace tunable::test
