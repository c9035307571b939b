#include "shim/base/errand.hpp"

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>

namespace tunable {

struct Errand::State {
  enum Phase : std::uint8_t { unstarted, running, paused, done };

  std::function<void()> work;
  std::atomic<Clock::time_point> loading_since{Clock::time_point::max()};
  std::atomic<bool> is_unwanted{false};
  Clock::time_point slice_end;  // Written only while the work stands still.
  Clock::duration paused_for{};

  std::mutex mutex;
  std::condition_variable changed;
  Phase phase = unstarted;
  std::exception_ptr failure;
};

thread_local constinit Errand::State* Errand::current = nullptr;

Errand::Errand(std::function<void()> work, Clock::duration longest_load)
    : state_(std::make_shared<State>()), longest_load_(longest_load) {
  state_->work = std::move(work);
}

Errand::~Errand() {
  const std::lock_guard lock(state_->mutex);
  state_->is_unwanted = true;
  state_->changed.notify_all();
}

void Errand::perform(const std::shared_ptr<State>& state) {
  current = state.get();
  std::exception_ptr failure;
  try {
    std::exchange(state->work, nullptr)();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  const std::lock_guard lock(state->mutex);
  state->failure = std::move(failure);
  state->phase = State::done;
  state->changed.notify_all();
}

Errand::Result Errand::run(std::optional<Clock::duration> slice) {
  State& state = *state_;
  std::unique_lock lock(state.mutex);
  state.slice_end = slice ? Clock::now() + *slice : Clock::time_point::max();
  if (state.phase == State::unstarted) start_quiet_thread([shared = state_] { perform(shared); });
  state.phase = State::running;
  state.changed.notify_all();
  const auto has_stopped = [&] { return state.phase != State::running; };
  while (!state.changed.wait_for(lock, std::chrono::milliseconds(100), has_stopped)) {
    if (state.loading_since.load() > Clock::now() - longest_load_) continue;
    state.is_unwanted = true;
    return Result::stuck;
  }
  if (state.failure) std::rethrow_exception(std::exchange(state.failure, nullptr));
  return state.phase == State::done ? Result::done : Result::paused;
}

bool Errand::is_running() const {
  const std::lock_guard lock(state_->mutex);
  return state_->phase == State::running;
}

bool Errand::is_on_this_thread() { return current != nullptr; }

bool Errand::slice_is_over() { return current != nullptr && Clock::now() >= current->slice_end; }

void Errand::pause() {
  stop_if_unwanted();
  if (current == nullptr) return;
  const Clock::time_point began = Clock::now();
  std::unique_lock lock(current->mutex);
  current->phase = State::paused;
  current->changed.notify_all();
  current->changed.wait(lock, [] { return current->phase == State::running || current->is_unwanted; });
  current->paused_for += Clock::now() - began;
  stop_if_unwanted();
}

void Errand::stop_if_unwanted() {
  if (current != nullptr && current->is_unwanted) throw std::runtime_error("nobody waits for the errand");
}

Errand::Clock::time_point Errand::now() {
  return current != nullptr ? Clock::now() - current->paused_for : Clock::now();
}

Errand::Load::Load() {
  if (current != nullptr) current->loading_since = Clock::now();
}

Errand::Load::~Load() {
  if (current != nullptr) current->loading_since = Clock::time_point::max();
}

void start_quiet_thread(std::function<void()> work) {
  // The thread inherits this mask. Faults stay open, so that the application's handlers still report them.
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  const auto restore = [](const sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); };
  const std::unique_ptr<const sigset_t, decltype(restore)> restoring(&before, restore);
  std::thread(std::move(work)).detach();
}

}  // namespace tunable
