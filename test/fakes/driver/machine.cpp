#include "test/fakes/driver/machine.hpp"

#include <pthread.h>

#include <chrono>
#include <mutex>
#include <utility>

namespace tunable::fake {
namespace {

std::mutex mutex;
thread_local int lock_depth = 0;
thread_local bool in_callback = false;

// The threads that were draining streams don't exist in a child.
void resume_in_child() {
  for (const auto& stream : machine().busy_streams) {
    stream->queue.clear();
    stream->completed = stream->submitted;
    stream->draining = false;
  }
  machine().busy_streams.clear();
  mutex.unlock();
}

[[gnu::constructor]] void watch_forks() {
  machine();
  pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, resume_in_child);
}

}  // namespace

Machine& machine() {
  static auto* const instance = new Machine;  // Never destroyed: programs call CUDA from atexit.
  return *instance;
}

Lock::Lock() {
  if (lock_depth++ == 0) mutex.lock();
}

Lock::~Lock() {
  if (--lock_depth > 0) return;
  const auto due = std::exchange(machine().callbacks, {});
  mutex.unlock();
  for (const auto& callback : due) callback();
}

void without_lock(const std::function<void()>& action) {
  const int depth = std::exchange(lock_depth, 0);
  mutex.unlock();
  action();
  mutex.lock();
  lock_depth = depth;
}

// Polls, because a condition variable with waiters doesn't survive a fork.
void wait_until(const std::function<bool()>& condition) {
  while (!condition()) without_lock([] { std::this_thread::sleep_for(std::chrono::microseconds(200)); });
}

void call_back(CUhostFn function, void* argument) {
  in_callback = true;
  function(argument);
  in_callback = false;
}

void fail_as_misuse(CUresult result, const std::string& what) {
  misuse(what);
  throw Failure{result};
}

CUresult driver_call(const std::function<void()>& body, bool needs_start) {
  const Lock lock;
  add_to("driver_calls");
  try {
    if (in_callback) fail_as_misuse(CUDA_ERROR_NOT_PERMITTED, "a CUDA call from a callback");
    require(machine().started || !needs_start, CUDA_ERROR_NOT_INITIALIZED);
    body();
    return CUDA_SUCCESS;
  } catch (const Failure& failure) {
    return failure.result;
  }
}

}  // namespace tunable::fake
