// Trials that let an errand pause between any two of their steps.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "shim/base/errand.hpp"
#include "shim/tuning/trials.hpp"

namespace tunable {

using TrialsOpener = std::function<std::unique_ptr<Trials>(const Signature&)>;

// The application goes on during a pause, so the trials' memory is given back for it, and taken again after.
class SlicedTrials final : public Trials {
 public:
  SlicedTrials(TrialsOpener open, const Signature& signature)
      : open_(std::move(open)), signature_(signature), platform_(ready().platform()) {}

  const Signature& signature() const override { return signature_; }
  const Platform& platform() const override { return platform_; }
  DefaultInfo default_info() override { return ready().default_info(); }
  std::unique_ptr<Catalog> catalog(const Signature& product) override {
    return std::make_unique<SlicedCatalog>(*this, ready().catalog(product));
  }
  std::optional<Needs> inspect(const Plan& plan) override { return ready().inspect(plan); }
  std::optional<double> time(const Plan& plan, int runs, Company company) override {
    return ready().time(plan, runs, company);
  }
  double latest_host_time() const override { return trials_->latest_host_time(); }
  std::string fault_of(const Plan& plan) override {
    std::string fault = ready().fault_of(plan);
    if (plan.is_default()) default_is_wrong_ = !fault.empty();
    return fault;
  }

 private:
  // A search may ask about thousands of algorithms between two timings.
  struct SlicedCatalog final : Catalog {
    SlicedCatalog(SlicedTrials& owner, std::unique_ptr<Catalog> catalog)
        : trials(owner), whole(std::move(catalog)) {}
    std::vector<Algorithm> suggestions() override { return whole->suggestions(); }
    std::vector<AlgorithmFamily> families() override { return whole->families(); }
    bool accepts(const Algorithm& algorithm) override {
      trials.ready();
      return whole->accepts(algorithm);
    }

    SlicedTrials& trials;
    const std::unique_ptr<Catalog> whole;
  };

  Trials& ready() {
    Errand::stop_if_unwanted();
    if (Errand::slice_is_over() && Errand::now() >= worth_opening_at_) {
      trials_.reset();
      Errand::pause();
    }
    if (trials_) return *trials_;
    const Errand::Clock::time_point began = Errand::now();
    trials_ = open_(signature_);
    if (default_is_wrong_) trials_->fault_of({});  // Or the new trials would hold plans to its results.
    worth_opening_at_ = began + 2 * (Errand::now() - began);
    return *trials_;
  }

  const TrialsOpener open_;
  const Signature signature_;
  std::unique_ptr<Trials> trials_;
  bool default_is_wrong_ = false;
  Errand::Clock::time_point worth_opening_at_;  // Large operands can take a whole slice to lay out.
  const Platform platform_;
};

}  // namespace tunable
