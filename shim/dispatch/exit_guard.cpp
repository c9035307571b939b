#include "shim/dispatch/exit_guard.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "shim/tuning/trials.hpp"

// Null unless the host is Python. The second is the first's name before version 3.13.
extern "C" {
[[gnu::weak, gnu::visibility("default")]] int python_is_finalizing() __asm__("Py_IsFinalizing");
[[gnu::weak, gnu::visibility("default")]] int older_python_is_finalizing() __asm__("_Py_IsFinalizing");
[[gnu::weak, gnu::visibility("default")]] void* python_thread_state() __asm__(
    "PyGILState_GetThisThreadState");
}

namespace tunable {
namespace {

constexpr int most_polls = 10000;
constexpr useconds_t poll_us = 1000;

constinit std::atomic<int> guards{0};
constinit std::atomic<pthread_t> exiting_thread{0};
[[gnu::tls_model("initial-exec")]] constinit thread_local int own_guards = 0;

constinit std::atomic<pthread_t> main_thread{0};

// Known from loading on, unless another thread opened the library.
bool is_main_thread() {
  if (main_thread == 0 && syscall(SYS_gettid) == getpid()) main_thread = pthread_self();
  return main_thread == pthread_self();
}

bool python_is_ending() {
  const auto is_finalizing =
      python_is_finalizing != nullptr ? python_is_finalizing : older_python_is_finalizing;
  return is_finalizing != nullptr && is_finalizing() != 0;
}

void wait_for_guards() {
  if (exiting_thread.exchange(pthread_self()) != 0) return;
  for (int poll = 0; poll < most_polls && guards > own_guards; ++poll) usleep(poll_us);
}

// exit() destroys its thread's objects before it runs any handler, even one that cuBLAS registers in the
// middle of a tuning. Nearly every process ends on its main thread, which gets such an object.
[[gnu::constructor]] void watch_main_thread() {
  struct Watcher {
    ~Watcher() { wait_for_guards(); }
  };
  if (!is_main_thread()) return;
  [[maybe_unused]] static thread_local const Watcher watcher;
}

}  // namespace

ExitGuard::ExitGuard()
    : is_python_worker_(python_thread_state != nullptr && !python_is_ending() &&
                        python_thread_state() != nullptr && !is_main_thread()) {
  ++own_guards;
  ++guards;
}

ExitGuard::~ExitGuard() {
  --guards;
  --own_guards;
  // An interpreter that has begun to end kills a thread that comes back to it, which aborts the process if
  // that thread is inside PyTorch. Python 3.14 itself stops such a thread for good.
  while (is_python_worker_ && python_is_ending()) pause();
}

void ExitGuard::give_up_if_exiting(pthread_t caller) {
  const pthread_t exiting = exiting_thread;
  if (exiting != 0 && exiting != caller) throw TuningAbandoned(Reason::exiting, "the process is ending");
}

void ExitGuard::renew_handler() { std::atexit(wait_for_guards); }

void ExitGuard::start_afresh() {
  guards = own_guards;
  exiting_thread = 0;
  main_thread = pthread_self();
}

}  // namespace tunable
