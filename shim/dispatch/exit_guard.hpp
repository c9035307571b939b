// Keeps a process from ending under a thread that is deciding, and so may be in the middle of a trial.
#pragma once

#include <pthread.h>

namespace tunable {

// exit() destroys cuBLAS's state while other threads go on. Without the shim such a thread is inside cuBLAS
// for microseconds, and with it for seconds. So exit() first tells the threads that hold a guard to give up,
// and waits a bounded time for their calls to return.
class ExitGuard {
 public:
  ExitGuard();
  ~ExitGuard();
  ExitGuard(const ExitGuard&) = delete;
  ExitGuard& operator=(const ExitGuard&) = delete;

  // Throws TuningAbandoned if another thread than the GEMM's caller has begun to end the process.
  static void give_up_if_exiting(pthread_t caller);

  // Call before each tuning. Exit handlers run last first, so this one must follow those of the libraries
  // that have started meanwhile.
  static void renew_handler();

  // In the child of a fork, which has none of the other threads.
  static void start_afresh();

 private:
  const bool is_python_worker_;
};

}  // namespace tunable
