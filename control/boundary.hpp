#pragma once

#include <exception>
#include <string>
#include <vector>

// What every function of the C API does at its edge.
namespace tunable::control {

// The strings that this thread has been handed.
struct Replies {
  std::string error, filename, validators, option, option_source, stats;
  std::vector<std::string> results;
};

Replies& replies();

// Starts the runtime, and traces the call.
void enter(const char* function);

void remember_failure(const char* function, const char* cause) noexcept;

// Runs `action`. An exception becomes `on_failure` and this thread's last error.
template <typename Result, typename Action>
Result guarded(const char* function, Result on_failure, const Action& action) noexcept {
  try {
    enter(function);
    return action();
  } catch (const std::exception& error) {
    remember_failure(function, error.what());
    return on_failure;
  }
}

// 1 if `action` doesn't throw.
template <typename Action>
int attempt(const char* function, const Action& action) noexcept {
  return guarded(function, 0, [&] {
    action();
    return 1;
  });
}

// Keeps the string that `action` returns in `slot`.
template <typename Action>
const char* reply(const char* function, std::string Replies::*slot, const Action& action) noexcept {
  return guarded(function, "", [&] { return (replies().*slot = action()).c_str(); });
}

}  // namespace tunable::control
