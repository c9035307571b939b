#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "shim/base/hash.hpp"
#include "shim/dispatch/backend.hpp"
#include "shim/options/settings.hpp"
#include "shim/plan/plan.hpp"
#include "shim/problem/outcome.hpp"
#include "shim/problem/platform.hpp"

namespace tunable {

// A cublasStatus_t.
using Status = int;
constexpr Status status_not_supported = 15;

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
  // Set in `site` for a cuBLASLt call that leaves its workspace out only because its algorithm needs none, as
  // XLA's do. Files may hold its winner under the starved signature.
  static constexpr std::uint64_t omits_workspace = 0x80;
  // The part of `site` that is the same in every context.
  static constexpr std::uint64_t site_variant = 0xff;
  const void* caller = nullptr;  // Where the call returns to.
  // If the door has one, and will look for a shortcut with it.
  std::optional<Hash> fingerprint;

  // A door may put off checks that the library makes anyway when it gets the application's own descriptors.
  // This makes them, and returns why the call has to be passed through, if it has.
  virtual std::optional<Reason> check_in_full() const noexcept { return std::nullopt; }

  // Looks for requests that are too costly to look for in every call. If there is a new one, reads the call
  // again and returns true.
  virtual bool take_in_new_requests(const Settings& settings) = 0;

  // Runs the application's own call.
  virtual Status forward() noexcept = 0;

  virtual Launch run(const PreparedPlan& plan, const Settings& settings) noexcept = 0;

  virtual Device device() const = 0;
  // The number of the capture that its stream is in.
  virtual std::optional<std::uint64_t> capture() const noexcept = 0;
  bool is_being_captured() const { return capture().has_value(); }
  // Outside a capture.
  virtual bool stream_has_drained() const noexcept = 0;

  // True for the one call that shows its context to run products side by side.
  virtual bool shows_spread_over_streams() const noexcept = 0;

  // A digest of what decides Default's kernel besides the signature.
  virtual std::uint64_t style_digest() const = 0;

  // Whether this call can run the plan in its own workspace, or in scratch on the device.
  virtual bool has_memory_for(const PreparedPlan& plan, const Settings& settings) = 0;

  // Good while the call lasts.
  virtual std::unique_ptr<Backend> backend() const = 0;

 protected:
  ~Call() = default;
};

}  // namespace tunable
