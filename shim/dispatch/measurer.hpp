// Carries out measurements for callers: one at a time, within the process's budget, and not while they keep
// failing.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "shim/base/errand.hpp"
#include "shim/base/stopwatch.hpp"
#include "shim/dispatch/backend.hpp"
#include "shim/dispatch/statistics.hpp"
#include "shim/policy/account.hpp"
#include "shim/tuning/tuner.hpp"

namespace tunable {

// What to measure.
struct Commission {
  std::vector<Signature> signatures;  // The first for certain, the others while half a shape's budget lasts.
  std::optional<Sizes> varying;       // Set if they stand for their classes.
  TuningRequest request;
  std::atomic<std::int64_t>* tuning_us;   // Is charged the time.
  std::optional<Sizes> varying_in_cache;  // Set if the next run will look for the rows by their layer.
  std::vector<Signature> searched;        // Those that get a lean search, whatever the request's scope.
};

class Measurer {
 public:
  // Is given each row as it is found.
  using Keeper = std::function<void(const Winner&, const Commission&)>;

  // The right to use the trials. Its members throw TuningAbandoned.
  class Turn {
   public:
    // Never waits. Throws if another thread has it.
    Turn(Measurer& measurer, Backend& backend, const Settings& settings);
    ~Turn() { measurer_.is_taken_.store(false, std::memory_order_release); }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

    // Throws if the budget is spent, or measuring has failed too often of late.
    void require_leave() const;

    void measure(Commission commission, const Keeper& keep);
    // Goes on with the site's unfinished commission, or else starts this one.
    void measure_a_slice(std::uint64_t site, Commission commission, const Keeper& keep);

    // No budget refuses a check, but it is charged to the account.
    std::string check(const Signature& signature, std::function<std::string(PlanChecks&)> check);

   private:
    struct Job;
    std::unique_ptr<Job> job_for(Commission commission);
    bool advance(Job& job, std::optional<Errand::Clock::duration> slice, const Keeper& keep);
    Errand::Result run(const std::shared_ptr<Errand>& errand, std::optional<Errand::Clock::duration> slice,
                       bool is_charged);

    Measurer& measurer_;
    Backend& backend_;
    const Settings& settings_;

    friend Measurer;
  };

  Measurer();
  ~Measurer();
  Measurer(const Measurer&) = delete;
  Measurer& operator=(const Measurer&) = delete;

  bool has_a_slice(const Settings& settings) const {
    return account_.load().has_a_slice(process_.elapsed_ms(), settings.tuning_share);
  }
  bool is_taken() const { return is_taken_; }
  std::uint64_t successes() const { return successes_; }
  void report(Statistics& statistics) const;

  // In the child of a fork, which has none of the other threads.
  void start_afresh();

 private:
  std::atomic<bool> is_taken_{false};
  std::atomic<std::int64_t> spent_us_{0};
  std::atomic<std::uint64_t> attempts_{0}, successes_{0};
  std::atomic<Account> account_;
  Stopwatch process_;

  // Only the thread whose turn it is touches the rest. A forked child abandons it, since threads that it
  // lacks may hold its locks.
  struct Errands;
  Errands* errands_;
};

}  // namespace tunable
