#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "shim/dispatch/fingerprint.hpp"
#include "shim/model/outcome.hpp"
#include "shim/model/plan.hpp"
#include "shim/model/platform.hpp"
#include "shim/model/settings.hpp"
#include "shim/tuning/rules.hpp"
#include "shim/tuning/trials.hpp"

namespace tunable {

// A cublasStatus_t.
using Status = int;
constexpr Status status_not_supported = 15;

// A plan made ready for one signature at one site. Never changed once made, so threads share it.
class PreparedPlan {
 public:
  virtual ~PreparedPlan() = default;
  virtual const Needs& needs() const = 0;
  // Whether another preparation of the same plan came to the same algorithms.
  virtual bool is_like(const PreparedPlan& other) const = 0;
};

struct Launch {
  enum Result : std::uint8_t {
    queued,      // The status is the call's.
    no_scratch,  // In these two cases the application's own call can still run in its place.
    refused,
  };

  Result result = queued;
  Status status = 0;
};

// One intercepted GEMM, as the dispatcher sees it.
class Call {
 public:
  Signature signature;
  // Names the context and the copy of cuBLAS. Prepared plans are good for one site only.
  std::uint64_t site = 0;
  // If the door has one, and will look for a shortcut with it.
  std::optional<Fingerprint> fingerprint;

  // A door may put off checks that the library makes anyway when it gets the application's own descriptors.
  // This makes them, and returns why the call has to be passed through, if it has.
  virtual std::optional<Reason> check_in_full() const noexcept { return std::nullopt; }

  // Runs the application's own call.
  virtual Status forward() noexcept = 0;

  virtual Launch run(const PreparedPlan& plan, const Settings& settings) noexcept = 0;

  virtual Device device() const = 0;
  virtual bool is_being_captured() const = 0;

  // Null if the plan is not valid for this signature, or the rules forbid it.
  virtual std::unique_ptr<PreparedPlan> prepare(const Plan& plan, const Rules& rules) = 0;

  // Both throw TuningAbandoned.
  virtual void wait_for_stream(std::chrono::milliseconds patience) = 0;
  virtual std::unique_ptr<Trials> open_trials(const Settings& settings) = 0;

  // Profiler ranges, which nest.
  virtual void begin_range(const std::string& name) noexcept = 0;
  virtual void end_range() noexcept = 0;

 protected:
  ~Call() = default;
};

// Marks its own lifetime for a profiler, if the settings ask for that.
class ProfilerRange {
 public:
  template <typename Name>
  ProfilerRange(Call& call, const Settings& settings, const Name& name)
      : call_(settings.enable_marker ? &call : nullptr) {
    if (call_ != nullptr) call_->begin_range(name());
  }
  ~ProfilerRange() {
    if (call_ != nullptr) call_->end_range();
  }
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;

 private:
  Call* call_;
};

}  // namespace tunable
