#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "shim/plan/catalog.hpp"
#include "shim/plan/plan.hpp"
#include "shim/plan/prepared_plan.hpp"
#include "shim/problem/outcome.hpp"
#include "shim/problem/platform.hpp"
#include "shim/problem/signature.hpp"

namespace tunable {

// Ends a tuning attempt without a winner.
class TuningAbandoned : public std::runtime_error {
 public:
  TuningAbandoned(Reason why, const std::string& detail)
      : std::runtime_error(detail),
        reason(why),
        may_pass(why != Reason::unverifiable && why != Reason::invalid_arguments &&
                 why != Reason::no_kernel_image && why != Reason::budget_spent) {}
  Reason reason;
  bool may_pass;  // The cause lies in the moment rather than in the signature, so a later attempt may do
                  // better.
};

// The application's own call, as far as it can be known.
struct DefaultInfo {
  std::optional<Algorithm> algorithm;  // The one that it names, or else the library's first choice.
  std::int64_t workspace = 0;          // Bytes of the caller's that a plan can use.
  bool is_classic = false;
};

// What a product runs beside. Kernels overlap their neighbours unequally, so each can have another winner.
enum class Company : std::uint8_t {
  behind_a_kernel,  // A small ordinary one, as in most of a model.
  back_to_back,     // Behind another product, as q, k and v are.
  side_by_side      // With others on several streams.
};

// The GPU, as the tuner sees it: one signature, on operands that belong to the trials alone.
// Any member may throw TuningAbandoned.
class Trials {
 public:
  virtual ~Trials() = default;

  virtual const Signature& signature() const = 0;
  virtual const Platform& platform() const = 0;
  virtual DefaultInfo default_info() = 0;

  // What the library offers for this signature, or for a product inside a composite plan.
  virtual std::unique_ptr<Catalog> catalog(const Signature& product) = 0;

  // Nothing if the plan can't run this signature. Launches nothing.
  virtual std::optional<Needs> inspect(const Plan& plan) = 0;

  // GPU microseconds for one run, from `runs` on operands that are not in the cache. Nothing if it didn't
  // run. The first call for a plan may include loading its kernels.
  virtual std::optional<double> time(const Plan& plan, int runs, Company company) = 0;

  // The host's microseconds to queue one run of the batch that was timed last.
  virtual double latest_host_time() const = 0;

  // Why the plan's results can't be trusted; empty if they can.
  virtual std::string fault_of(const Plan& plan) = 0;

  // How the fault begins of a plan that is right but for its NaN and Inf.
  static constexpr std::string_view other_special_values = "other NaN or Inf than Default's";

  // The most runs, of the plan and of Default together, that `fault_of` makes.
  static constexpr int runs_to_verify = 16;
};

// Trials that can also hold a plan to one rule, without tuning.
class PlanChecks : public Trials {
 public:
  // Whether two plans, either of which may be Default, give the same bits.
  virtual bool give_same_bits(const Plan& plan, const Plan& other) = 0;

  // How the plan's NaN and Inf differ from Default's; empty if they don't.
  virtual std::string fault_with_special_values(const Plan& plan) = 0;

  // Where it is less accurate than Default, or gives equal rows unequal bits; empty if neither.
  virtual std::string fault_beside_default(const Plan& plan) = 0;
};

}  // namespace tunable
