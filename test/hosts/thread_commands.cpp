#include <condition_variable>
#include <future>
#include <thread>

#include "test/hosts/commands.hpp"
#include "test/hosts/gpu.hpp"
#include "test/hosts/named.hpp"

namespace tunable::host {
namespace {

// A thread that runs one command at a time, on device 0 unless told otherwise.
class Worker {
 public:
  ~Worker() {
    hand_over({});
    thread_.join();
  }

  void start(const std::string& line) {
    std::packaged_task<Reply()> task([line] {
      current_device();
      Reply reply;
      execute(line, reply);
      return reply;
    });
    answer_ = task.get_future();
    hand_over(std::move(task));
  }

  bool is_busy() const { return answer_.wait_for(std::chrono::seconds(0)) != std::future_status::ready; }
  Reply finish() { return answer_.get(); }

 private:
  // An empty task ends the thread.
  void hand_over(std::packaged_task<Reply()> task) {
    const std::lock_guard lock(mutex_);
    task_ = std::move(task);
    has_task_ = true;
    arrived_.notify_one();
  }

  std::packaged_task<Reply()> take() {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [this] { return has_task_; });
    has_task_ = false;
    return std::move(task_);
  }

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::packaged_task<Reply()> task_;
  bool has_task_ = false;
  std::future<Reply> answer_;
  std::thread thread_{[this] {
    for (auto task = take(); task.valid(); task = take()) task();
  }};
};

Worker& start(Words& words) {
  Worker& worker = all<Worker>().obtain(words.next());
  worker.start(words.rest());
  return worker;
}

}  // namespace

void add_thread_commands(Commands& commands) {
  commands["on"] = [](Words& words, Reply& reply) { reply = start(words).finish(); };
  commands["start"] = [](Words& words, Reply&) { start(words); };
  commands["is_busy"] = [](Words& words, Reply& reply) {
    reply.number("value", all<Worker>().at(words.next()).is_busy());
  };
  commands["finish"] = [](Words& words, Reply& reply) { reply = all<Worker>().at(words.next()).finish(); };
  commands["end_thread"] = [](Words& words, Reply&) { all<Worker>().erase(words.next()); };
}

}  // namespace tunable::host
