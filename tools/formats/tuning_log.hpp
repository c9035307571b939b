#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

// What `tunable tune --log` records, and its bytes in other tools' formats.
namespace tunable {

struct LoggedCandidate {
  using Value = std::variant<std::int64_t, std::string>;

  std::string kernel;
  std::vector<std::pair<std::string, Value>> config;
  std::optional<double> time_ms;
  std::vector<double> times_ms;
  std::int64_t workspace = 0;
  std::string failure, fault;  // Empty unless it failed.
};

struct LoggedProblem {
  std::string op, params, name, timestamp;
  std::array<std::int64_t, 4> sizes{};  // m, n, k, batch.
  std::string gpu, pci_bus_id;
  std::int64_t cublas_lt = 0;
  std::vector<LoggedCandidate> candidates;
};

// Throws BadInput.
std::vector<LoggedProblem> read_tuning_log(const std::string& path);

// XLA's AutotuningLogs.
std::string log_as_xla(const std::vector<LoggedProblem>& problems);

std::string kernel_tuner_cache(const LoggedProblem& problem);

}  // namespace tunable
