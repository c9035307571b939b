#include "test/preload/runner/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

namespace tunable::test {
namespace {

void close_once(int& descriptor) {
  if (descriptor >= 0) close(descriptor);
  descriptor = -1;
}

void drain(int& descriptor, std::string& text) {
  char block[1 << 16];
  while (descriptor >= 0) {
    const ssize_t count = read(descriptor, block, sizeof block);
    if (count < 0) return;
    if (count == 0) close_once(descriptor);
    text.append(block, count);
  }
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (std::size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

// Returns an errno value.
int spawn(const Command& command, int in, int out, int err, pid_t& pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
  if (!command.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());

  // Signals that this process inherited as ignored would otherwise stay so.
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> variables = variables_of(command);
#ifdef EMULATOR
  // A cross build's programs need it, and their preloads are not for the emulator itself.
  if (arguments.at(0).starts_with(BUILD_DIR)) {
    std::vector<std::string> emulator{EMULATOR};
    const auto is_preload = [](const std::string& variable) { return variable.starts_with("LD_PRELOAD="); };
    for (const std::string& variable : variables) {
      if (is_preload(variable)) emulator.insert(emulator.end(), {"-E", variable});
    }
    std::erase_if(variables, is_preload);
    arguments.insert(arguments.begin(), emulator.begin(), emulator.end());
  }
#endif
  const int error = posix_spawnp(&pid, arguments.at(0).c_str(), &actions, &attributes,
                                 null_terminated(arguments).data(), null_terminated(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

std::string tail(const std::string& text) {
  constexpr std::size_t most = 3000;
  return text.size() <= most ? text : "..." + text.substr(text.size() - most);
}

}  // namespace

std::string Finished::describe() const {
  const std::string end = timed_out     ? "timed out"
                          : signal != 0 ? "signal " + std::to_string(signal)
                                        : "status " + std::to_string(status);
  return end + "\n--- stdout\n" + tail(out) + "\n--- stderr\n" + tail(err);
}

Process::Process(const Command& command) : deadline_(std::chrono::steady_clock::now() + command.timeout) {
  // Input goes through a socket, which can be written to without SIGPIPE after the child has ended.
  int in[2], out[2], err[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, in) != 0 || pipe2(out, O_CLOEXEC) != 0 ||
      pipe2(err, O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  }
  const int error = spawn(command, in[1], out[1], err[1], pid_);
  for (const int childs : {in[1], out[1], err[1]}) close(childs);
  if (error != 0) {
    for (const int ours : {in[0], out[0], err[0]}) close(ours);
    throw std::system_error(error, std::generic_category(), "cannot run " + command.arguments[0]);
  }
  in_ = in[0];
  out_ = out[0];
  err_ = err[0];
  fcntl(out_, F_SETFL, O_NONBLOCK);
  fcntl(err_, F_SETFL, O_NONBLOCK);
}

Process::~Process() {
  if (!ended_) {
    kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  close_once(in_);
  close_once(out_);
  close_once(err_);
}

void Process::signal(int number) const {
  if (!ended_) kill(pid_, number);
}

void Process::write(std::string_view text) {
  while (!text.empty() && !ended_) {
    const ssize_t sent = send(in_, text.data(), text.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0) {
      text.remove_prefix(sent);
    } else if (errno == EAGAIN) {
      collect();  // It may be unable to read until its output is taken.
    } else {
      return;
    }
  }
}

// Waits a moment for output. The end is told by the process, not its pipes, which others may inherit.
void Process::collect() {
  pollfd pipes[] = {{out_, POLLIN, 0}, {err_, POLLIN, 0}};
  poll(pipes, 2, out_ < 0 && err_ < 0 ? 1 : 20);
  int status = 0;
  if (waitpid(pid_, &status, WNOHANG) == pid_) {
    ended_ = true;
    if (WIFEXITED(status)) finished_.status = WEXITSTATUS(status);
    if (WIFSIGNALED(status)) finished_.signal = WTERMSIG(status);
  } else if (std::chrono::steady_clock::now() > deadline_) {
    finished_.timed_out = true;
    kill(-pid_, SIGKILL);
  }
  drain(out_, finished_.out);
  drain(err_, finished_.err);
}

std::optional<std::string> Process::read_line() {
  std::size_t end = 0;
  while ((end = finished_.out.find('\n', line_start_)) == std::string::npos) {
    if (ended_) return std::nullopt;
    collect();
  }
  std::string line = finished_.out.substr(line_start_, end - line_start_);
  line_start_ = end + 1;
  return line;
}

const Finished& Process::wait() {
  close_once(in_);
  while (!ended_) collect();
  return finished_;
}

}  // namespace tunable::test
