#include "tools/process/child_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "shim/base/format.hpp"
#include "shim/base/open_file.hpp"
#include "shim/base/text.hpp"
#include "tools/process/output.hpp"

namespace tunable {
namespace {

constexpr int status_not_found = 127;
constexpr int status_not_runnable = 126;
constexpr int status_of_signal = 128;

constexpr int stopping_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
sigset_t signals_taken;

sigset_t awaited_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
    sigaddset(&signals, number);
  }
  return signals;
}

// Returns the mask that this process started with, and that every child is to start with too. The awaited
// signals stay blocked, so that a late one doesn't cost the summary.
sigset_t take_over_signals(const sigset_t& awaited) {
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, the child's status would be thrown away.
  sigset_t mask;
  sigprocmask(SIG_BLOCK, &awaited, &mask);
  return mask;
}

OpenFile open_if_named(const std::string& path, int flags) {
  return path.empty() ? OpenFile() : OpenFile(path, flags);
}

// Returns 0 or an errno value.
int spawn(pid_t& child, const std::vector<std::string>& command, const Variables& changes,
          const OpenFile& input, const OpenFile& output, const sigset_t& mask) {
  const std::vector<std::string> environment = environment_with(changes);
  const std::vector<char*> argv = pointers_to(command), envp = pointers_to(environment);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    const int file = (stream == STDIN_FILENO ? input : output).descriptor();
    if (file >= 0) posix_spawn_file_actions_adddup2(&actions, file, stream);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setsigmask(&attributes, &mask);
  const int error = posix_spawnp(&child, argv[0], &actions, &attributes, argv.data(), envp.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

ExitStatus await(pid_t child, const sigset_t& signals) {
  for (;;) {
    siginfo_t sent{};
    const int number = sigwaitinfo(&signals, &sent);
    if (number > 0) sigaddset(&signals_taken, number);
    if (int status = 0; number == SIGCHLD && waitpid(child, &status, WNOHANG) == child) {
      return WIFSIGNALED(status) ? ExitStatus{0, WTERMSIG(status)} : ExitStatus{WEXITSTATUS(status)};
    }
    // The terminal's keys reach the child too, and a second Ctrl-C often means "don't clean up".
    const bool from_keys = sent.si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
    if (number > 0 && number != SIGCHLD && !from_keys && sent.si_pid != child) kill(child, number);
  }
}

}  // namespace

std::vector<std::string> environment_with(const Variables& changes) {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    std::string_view text = *variable;
    if (!changes.contains(std::string(take_until(text, '=')))) variables.emplace_back(*variable);
  }
  for (const auto& [name, value] : changes) variables.push_back(format("{}={}", name, value));
  return variables;
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = const_cast<char*>(words[i].c_str());
  return pointers;
}

ExitStatus run_child(const std::vector<std::string>& command, const Variables& changes,
                     const Streams& streams) {
  const OpenFile input = open_if_named(streams.input, O_RDONLY);
  const OpenFile output = open_if_named(streams.output, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
  const sigset_t signals = awaited_signals();
  static const sigset_t mask = take_over_signals(signals);

  pid_t child = 0;
  int error = spawn(child, command, changes, input, output, mask);
  if (error == ENOEXEC) {  // A script without a "#!" line, which shells run.
    std::vector<std::string> by_shell{"/bin/sh", "-c", R"(exec "$0" "$@")"};
    by_shell.insert(by_shell.end(), command.begin(), command.end());
    error = spawn(child, by_shell, changes, input, output, mask);
  }
  if (error == 0) return await(child, signals);
  tell(format("can't run {}: {}", command.front(), error_text(error)));
  return {.status = error == ENOENT ? status_not_found : status_not_runnable, .started = false};
}

int interruption() {
  sigset_t pending;
  sigpending(&pending);
  for (const int number : stopping_signals) {
    // A blocked signal arrives even if it is to be ignored, as under nohup.
    struct sigaction handling {};
    sigaction(number, nullptr, &handling);
    const bool has_come = sigismember(&pending, number) == 1 || sigismember(&signals_taken, number) == 1;
    if (has_come && handling.sa_handler != SIG_IGN) return number;
  }
  return 0;
}

int end_like(const ExitStatus& ending) {
  if (ending.signal == 0) return ending.status;
  const rlimit no_core{0, 0};  // Ours would replace the child's.
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(ending.signal, SIG_DFL);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, ending.signal);
  sigprocmask(SIG_UNBLOCK, &signals, nullptr);
  raise(ending.signal);
  return status_of_signal + ending.signal;  // A container's first process can't be ended that way.
}

}  // namespace tunable
