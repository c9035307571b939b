// Work that runs on a thread of its own, but only while the thread that wants it done waits for it.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

namespace tunable {

// A thread can't be called back from a load that never ends, and a search can't be left half way. On another
// thread both can: the caller stops waiting for the first, and has the second pause between two steps.
class Errand {
 public:
  using Clock = std::chrono::steady_clock;
  enum class Result : std::uint8_t { done, paused, stuck };

  // `work` may outlive its caller, so it must own all that it uses. It starts at the first `run`.
  // A load from a cold network filesystem can take seconds without being stuck.
  explicit Errand(std::function<void()> work, Clock::duration longest_load = std::chrono::seconds(10));
  // Doesn't wait. Work that isn't done gets an exception from its next `pause` or `stop_if_unwanted`.
  ~Errand();
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;

  // Waits until the work ends, pauses after `slice`, or is stuck in a load. Throws what the work threw, or
  // std::system_error if there is no thread for it. Stuck work is unwanted from then on.
  Result run(std::optional<Clock::duration> slice = std::nullopt);
  bool is_running() const;

  // For the work. On any other thread these do nothing.
  static bool is_on_this_thread();
  static bool slice_is_over();
  static void pause();
  static void stop_if_unwanted();
  // A clock that stands still during pauses.
  static Clock::time_point now();

  // Marks the loading of a kernel.
  class Load {
   public:
    Load();
    ~Load();
    Load(const Load&) = delete;
    Load& operator=(const Load&) = delete;
  };

 private:
  struct State;
  static void perform(const std::shared_ptr<State>& state);

  static thread_local State* current;
  const std::shared_ptr<State> state_;
  const Clock::duration longest_load_;
};

// Starts a detached thread that takes none of the application's signals. Throws std::system_error.
void start_quiet_thread(std::function<void()> work);

}  // namespace tunable
