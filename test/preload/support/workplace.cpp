#include "test/preload/support/workplace.hpp"

#include "test/preload/runner/text.hpp"

namespace tunable::test {

Workplace::Workplace(GpuLock::Kind use)
    : environment{{"TUNABLE_SHAPE_BUDGET_MS", on_fakes() ? "0" : "2000"}}, gpu_("gpu", use) {}

Command Workplace::host_command(const Environment& more) const {
  Command command{{built("test/bin/gemm_host")}, path(), more, preload};
  command.environment.insert(environment.begin(), environment.end());
  if (on_fakes()) {
    command.library_path = {built("test/fakes")};
  } else {
    command.timeout = std::chrono::seconds(90);
  }
  return command;
}

std::vector<std::string> Workplace::rows(const std::string& name) const {
  std::vector<std::string> lines = lines_of(has(name) ? read(name) : "");
  std::erase_if(lines, [](const std::string& line) { return line.starts_with("Validator,"); });
  return lines;
}

}  // namespace tunable::test
