#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "shim/plan/parameter.hpp"
#include "shim/plan/plan.hpp"
#include "shim/plan/prepared_plan.hpp"
#include "shim/problem/signature.hpp"

namespace tunable {

struct PreparationRequest;

// Where a kind's speed comes from.
enum class Method : std::uint8_t {
  library,      // The application's call, as cuBLAS runs it.
  realignment,  // Aligned products in place of a misaligned one.
  reshaping,    // Other products that give the same result.
  built_in,     // The shim's own kernels.
};

// What a kind's candidates have to suit.
struct Resources {
  int capability = 0, multiprocessors = 0;
  std::int64_t staging = 0;  // The most bytes.
  bool has_fast_fp64 = true;
};

// A plan that a kind offers to the search.
struct Offer {
  Plan plan;
  double least_us = 0;  // A rough floor under its time. It isn't tried where Default is faster than that.
};

// One kind of plan. It holds no state; docs/architecture.md says how to add one.
class Kind {
 public:
  struct Traits {
    std::string_view name;  // One capitalised word. Files keep it.
    // From 1, and raised whenever the candidates gain something, so that stored rows are searched again.
    // Kinds that every results file has searched have 0.
    std::uint8_t revision;
    Method method;
    std::span<const Parameter> parameters;
    bool takes_pointer_arrays = false;
    bool feeds_built_in_kernels = false;  // A composite kind that is of no use to the library's.
    bool emulates = false;                // Its arithmetic is for signatures that allow that.
    bool mends_rejected_plans = false;    // Its candidates are tried only around a plan that failed a check.
    bool writes_a_triangle = false;       // It takes SYRKs and HERKs, and nothing else.
    bool adds_in_order = false;  // A built-in kind whose plans may be invariant, if they keep k whole.
  };

  constexpr explicit Kind(const Traits& own) : traits(own) {}

  // Whether its plans run products that have an inner plan.
  bool is_composite() const {
    return traits.method == Method::realignment || traits.method == Method::reshaping;
  }

  // Nothing else is asked of it about a signature for which this is false.
  bool writes_as(const Signature& signature) const {
    return traits.writes_a_triangle == is_rank_update(signature);
  }

  // What is wrong with values that are each in range, if anything is.
  virtual std::string_view defect_of(const Plan::Values& /*values*/) const { return {}; }

  // The type in which its own kernels multiply and add. Nothing if the library does all the arithmetic.
  virtual std::optional<ComputeType> arithmetic(const Signature& /*signature*/) const { return std::nullopt; }

  // The plans worth timing, without inner plans and the most promising first. None if it doesn't support the
  // signature.
  virtual std::vector<Offer> candidates(const Signature& /*signature*/,
                                        const Resources& /*resources*/) const {
    return {};
  }

  // More to try, once `best` leads this kind's plans.
  virtual std::vector<Offer> variations(const Signature& /*signature*/, const Plan& /*best*/,
                                        std::int64_t /*callers_workspace*/) const {
    return {};
  }

  // The product that does most of a composite plan's work. Nothing if the plan doesn't suit the signature.
  virtual std::optional<Signature> inner_product(const Signature& /*signature*/, const Plan& /*plan*/) const {
    return std::nullopt;
  }

  // Gives an `Executable`, which says what scratch it needs, or null if the plan doesn't suit the signature.
  // The plan may have been typed by hand. Only `prepare_plan` calls this, and applies the rules around it.
  virtual Preparation prepare(const PreparationRequest& request) const = 0;

  const Traits traits;

 protected:
  ~Kind() = default;
};

}  // namespace tunable
