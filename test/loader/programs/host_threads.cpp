// Scenarios about threads, forks and the end of the process.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <random>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "test/loader/programs/scenarios.hpp"

using namespace tunable;
using namespace tunable::test;

namespace {

// The tests' rules stall a candidate of this one.
constexpr Product stalled{.m = 128};

const Plugin& plugin() {
  static const Plugin loaded("libplugin_13.so");
  return loaded;
}

// The child ends by `leave`, or by an alarm if it hangs.
pid_t start_child(const std::function<bool()>& work, void (*leave)(int)) {
  const pid_t child = fork();
  if (child != 0) return child;
  alarm(120);
  leave(work() ? 0 : 1);
  return 0;
}

bool succeeds(pid_t child) {
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

// Without LeakSanitizer's check, to which all that the vanished threads held has leaked.
void exit_without_leak_check(int status) {
#ifdef __SANITIZE_ADDRESS__
  _exit(status);
#else
  std::exit(status);
#endif
}

// Returns once the thread is stalled in the middle of tuning, or has ended without that.
std::thread start_tuner(std::atomic<bool>& done, std::atomic<bool>& right) {
  plugin();
  std::thread tuner([&] {
    right = plugin().multiply(stalled);
    done = true;
  });
  while (!done && fake::count("loading") == 0) usleep(1000);
  return tuner;
}

std::string stats_on_one_line() {
  std::string stats = api<const char*>("get_stats");
  std::erase(stats, '\n');
  return stats;
}

void control_call(unsigned choice, int flag) {
  struct Result {
    const char *op, *params, *kernel;
    double time_ms;
  } results[4];
  switch (choice % 10) {
    case 0:
      return api("enable", flag);
    case 1:
      return api("tuning_enable", flag);
    case 2:
      return api("record_untuned_enable", flag);
    case 3:
      return void(api<int>("set_max_tuning_samples", 2 + flag));
    case 4:
      return void(api<int>("set_option", "restage", flag ? "1" : "0"));
    case 5:
      return void(api<const char*>("get_stats"));
    case 6:
      return void(api<std::size_t>("get_results", results, std::size(results)));
    case 7:
      return void(api<int>("read_file", static_cast<const char*>(nullptr)));
    case 8:
      return void(api<int>("write_file"));
    default:
      return void(api<int>("set_filename", "results.csv", 0));
  }
}

}  // namespace

SCENARIO(control_then_fork) {
  plugin();
  for (unsigned choice = 0; choice < 10; ++choice) control_call(choice, 1);
  for (const char* getter : {"is_enabled", "tuning_is_enabled", "is_verbose", "is_interposed"})
    api<int>(getter);
  for (const char* getter : {"get_filename", "get_validators"}) api<const char*>(getter);
  say("child", succeeds(start_child([] { return plugin().multiply({}); }, std::exit)));
  say("driver_calls", fake::count("driver_calls"));
}

SCENARIO(fork_while_tuning) {
  plugin().multiply({.m = 35});  // A winner, which the child must not write again.
  std::atomic<bool> done, right;
  std::thread tuner = start_tuner(done, right);
  say("was_tuning", !done);
  const auto work = [] {
    const bool tuned_another = plugin().multiply({.m = 96});
    api("tuning_enable", 0);
    return tuned_another && plugin().multiply(stalled) && *api<const char*>("get_stats") == '{';
  };
  say("child", succeeds(start_child(work, exit_without_leak_check)));
  tuner.join();
  say("right", right);
}

SCENARIO(fork_with_scratch) {
  constexpr Product small{.m = 61}, large{.m = 125};
  say("right", plugin().multiply(small));
  const auto work = [&] {
    const bool right = plugin().multiply(large);
    say("child_stats", stats_on_one_line());
    return right;
  };
  say("child", succeeds(start_child(work, exit_without_leak_check)));
}

SCENARIO(at_exit) {
  // Registered before the shim can register anything, so it runs after the shim's own handlers.
  std::atexit([] {
    say("right", plugin().multiply({}) + plugin().multiply({.entry = Entry::lt_matmul, .m = 61}));
    say("results", static_cast<long>(api<std::size_t>("get_results", nullptr, std::size_t{0})));
  });
  struct Last {
    ~Last() { say("right_at_thread_end", plugin().multiply({}) + plugin().multiply({.m = 96})); }
  };
  std::thread([] {
    thread_local const Last last;
    plugin().multiply({});
  }).join();
  plugin().multiply({});
}

SCENARIO(one_product) { say("right", plugin().multiply({})); }

SCENARIO(beside_a_tuner) {
  std::atomic<bool> done, right;
  std::thread tuner = start_tuner(done, right);
  int others = 0;
  for (const Product& product : {Product{}, Product{.m = 96}, stalled}) others += plugin().multiply(product);
  for (unsigned choice = 0; choice < 9; ++choice) control_call(choice, 1);
  others += plugin().multiply({});
  say("right", others);
  say("still_tuning", fake::count("loading"));
  say("stats", stats_on_one_line());
  _exit(0);
}

SCENARIO(crowd) {
  constexpr int thread_count = 16, steps = 60;
  std::atomic<int> products, wrong, children, failed_children;
  std::shared_mutex fork_gate;

  const auto step = [&](std::minstd_rand& random) {
    const unsigned kind = random() % 20, choice = random();
    const int flag = random() % 4 != 0;
    constexpr int sizes[] = {16, 29, 32, 48, 61};
    const Product product{static_cast<Entry>(random() % 3), sizes[random() % 5], 8, 16};
    // A sanitizer's own allocator and loader hooks can't be forked while another thread is inside them.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    std::shared_lock shared(fork_gate, std::defer_lock);
    std::unique_lock alone(fork_gate, std::defer_lock);
    kind == 0 ? alone.lock() : shared.lock();
#endif
    if (kind == 0) {
      const auto work = [&] {
        control_call(choice, flag);
#ifdef __SANITIZE_THREAD__
        return true;  // It can't follow a thread that starts after a fork, as one does for tuning.
#else
        return plugin().multiply(product);
#endif
      };
      ++children;
      failed_children += !succeeds(start_child(work, _exit));
    } else if (kind < 8) {
      control_call(choice, flag);
    } else {
      ++products;
      wrong += !plugin().multiply(product);
    }
  };

  plugin();
  std::vector<std::thread> threads;
  threads.reserve(thread_count);
  for (int seed = 1; seed <= thread_count; ++seed) {
    threads.emplace_back([&, seed] {
      std::minstd_rand random(seed * 7919);
      for (int count = 0; count < steps; ++count) step(random);
    });
  }
  for (std::thread& thread : threads) thread.join();
  say("products", products);
  say("wrong", wrong);
  say("children", children);
  say("failed_children", failed_children);
}
