#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace tunable {

// What running a plan takes.
struct Needs {
  std::int64_t workspace = 0;  // Bytes of cuBLASLt workspace.
  std::int64_t staging = 0;  // Bytes for the plan's own copies and sums; a multiple of `workspace_alignment`.
  float waves = 0;
  int launches = 1;
  std::int64_t blocks = 0;        // Of the widest launch of a built-in kernel.
  bool divides_k = false;         // Whether a built-in kernel shares one sum among threads.
  bool starts_early = false;      // Whether one starts while the kernel before it runs.
  bool has_huge_product = false;  // See `is_huge`.
  bool has_edges = false;  // Some outputs come from another kernel than the rest, which the size decides.

  std::int64_t memory() const { return staging + workspace; }
};

// A plan made ready for one signature at one site. Never changed once made, so threads share it.
class PreparedPlan {
 public:
  virtual ~PreparedPlan() = default;
  virtual const Needs& needs() const = 0;
  // Whether another preparation of the same plan came to the same algorithms.
  virtual bool is_like(const PreparedPlan& other) const = 0;
};

// What came of preparing a plan.
struct Preparation {
  static constexpr std::string_view no_image = "this GPU, driver or build can't run its kernels",
                                    imprecise = "its arithmetic is less precise than the call's",
                                    too_wide = "it ignores the SM count target";

  std::shared_ptr<const PreparedPlan> plan;  // Null if it is not valid for the signature, or is forbidden.
  std::string_view broken_rule;              // If that is why, in words that follow "because".
};

}  // namespace tunable
