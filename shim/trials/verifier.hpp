#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "shim/trials/exact_probe.hpp"
#include "shim/trials/probe_launch.hpp"

namespace tunable {

// A plan, or Default, as the verifier runs it.
struct PlanUnderTest {
  std::function<bool(const Arguments&)> run;  // False if it didn't run.
  std::uint64_t memory = 0;                   // Its workspace and staging,
  std::int64_t memory_bytes = 0;              // after which lie `fence_bytes` that it must not write.
  bool emulates = false;

  static constexpr std::int64_t fence_bytes = mib;
};

// Decides whether a plan's results can be trusted. It overwrites the first two copies of the operands.
class Verifier {
 public:
  // `own` are the scalars of the application's call, where the host can read them.
  Verifier(Gpu& gpu, CUstream stream, Operands& operands, const std::optional<Scalars>& own);

  // Each returns what is wrong, or nothing.
  std::string fault_of_default(const PlanUnderTest& by_default);
  std::string fault_of(const PlanUnderTest& plan, const PlanUnderTest& by_default);
  std::string fault_with_special_values(const PlanUnderTest& plan, const PlanUnderTest& by_default);
  std::string fault_beside_default(const PlanUnderTest& plan, const PlanUnderTest& by_default);
  std::string difference_in_bits(const PlanUnderTest& plan, const PlanUnderTest& other);

 private:
  struct Tolerance {
    double relative, absolute;
    std::optional<double> in_side_outputs;  // Absolute; unset if they aren't compared.
  };

  std::string run_exact(const ExactProbe& probe, const PlanUnderTest& subject, const PlanUnderTest* reference,
                        bool fenced);
  std::string compare_with_reference(const PlanUnderTest& plan);
  kernels::Reference sum_precisely(std::int64_t most_samples);
  // These three follow `compare_with_reference`, and keep its scalars and scales.
  std::string compare_with_default(const PlanUnderTest& plan, const PlanUnderTest& by_default);
  std::string compare_errors(const PlanUnderTest& plan, const PlanUnderTest& by_default);
  std::string compare_uniformity(const PlanUnderTest& plan, const PlanUnderTest& by_default);
  std::string difference_in_order(const PlanUnderTest& plan, const PlanUnderTest& in_order);
  // Makes every true sum zero, so that results are all rounding error, which changes with the order of
  // addition.
  void fill_with_cancelling_terms(std::optional<int> role_with_equal_lines = std::nullopt, double ends = 1);
  // Runs both on the inputs as they are.
  std::string compare(const PlanUnderTest& plan, const PlanUnderTest& other, const Tolerance& tolerance,
                      const std::string& fault);
  void compare_side_outputs(double absolute, const std::string& fault);
  void sprinkle(int role, int copy, std::int64_t first_row);
  void fill_inputs(const kernels::Pattern& pattern);
  void fill_addends(const kernels::Pattern& pattern);  // C and the bias.
  void zero_addends();
  void check_fences(const PlanUnderTest& subject);
  bool run(const PlanUnderTest& subject, int output_copy);
  bool has_side_outputs() const;

  // A place on the device for one kernel's finding, and what it would mean.
  std::uint64_t watch_for(std::string fault);
  std::string first_finding();

  Gpu& gpu_;
  CUstream stream_;
  Operands& operands_;
  const Signature& signature_;
  const ExactProbe with_own_scalars_, with_other_scalars_;
  const DeviceMemory
      notes_;  // The findings, the exact probe's dot products, the reference's sums, and errors.
  std::vector<std::string> watched_;
  bool default_is_wrong_ = false;
  bool passes_a_for_b_ = false;
};

}  // namespace tunable
