#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "test/preload/runner/command.hpp"

namespace tunable::test {

struct Finished {
  int status = -1;  // -1 if a signal ended it.
  int signal = 0;
  bool timed_out = false;
  std::string out, err;

  // How it ended and what it printed, for INFO().
  std::string describe() const;
};

// A running child, in a process group of its own, which is killed at the command's timeout or when this
// is destroyed. Its output is collected while `read_line` or `wait` runs.
class Process {
 public:
  explicit Process(const Command& command);  // Throws std::system_error.
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t pid() const { return pid_; }
  void signal(int number) const;

  // To its standard input. Lost if it has ended.
  void write(std::string_view text);

  // The next whole line of its standard output; nothing once it has ended.
  std::optional<std::string> read_line();

  // What it has printed so far.
  const Finished& so_far() const { return finished_; }

  // Closes its standard input, and waits for the end.
  const Finished& wait();

 private:
  void collect();

  pid_t pid_ = -1;
  int in_ = -1, out_ = -1, err_ = -1;
  bool ended_ = false;
  std::size_t line_start_ = 0;
  std::chrono::steady_clock::time_point deadline_;
  Finished finished_;
};

inline Finished run(const Command& command) { return Process(command).wait(); }

}  // namespace tunable::test
