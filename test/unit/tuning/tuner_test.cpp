#include "shim/tuning/tuner.hpp"

#include "shim/model/geometry.hpp"
#include "shim/tuning/samples.hpp"
#include "test/catch.hpp"

using namespace tunable;

namespace {

struct Times {
  double gpu_us, host_us;
};

// Default and one algorithm, each with fixed times.
class TwoWays final : public Trials {
 public:
  TwoWays(Times own, Times other, int launches = 1) : own_(own), other_(other), launches_(launches) {}

  const Signature& signature() const override { return signature_; }
  const Platform& platform() const override { return platform_; }
  Rival rival() override { return {}; }
  std::unique_ptr<Catalog> catalog(const Signature&) override { return std::make_unique<OneAlgorithm>(); }
  std::optional<Needs> inspect(const Plan&) override { return Needs{.launches = launches_}; }
  std::optional<double> time(const Plan& plan, int) override { return times_of(plan).gpu_us; }
  std::optional<double> host_time(const Plan& plan) const override { return times_of(plan).host_us; }
  std::string fault_of(const Plan&) override { return {}; }

 private:
  struct OneAlgorithm final : Catalog {
    std::vector<Algorithm> suggestions() override { return {Algorithm{.id = 1}}; }
    std::vector<AlgorithmFamily> families() override { return {}; }
    bool accepts(const Algorithm&) override { return true; }
  };

  const Times& times_of(const Plan& plan) const { return plan.is_default() ? own_ : other_; }

  const Signature signature_ = tight_signature(DataType::bf16, Transpose::none, Transpose::none, 64, 64, 64);
  const Platform platform_{"GPU", 90, 132, 130100};
  const Times own_, other_;
  const int launches_;
};

Winner winner_of(TwoWays&& trials) { return tune(trials, Settings{}, {}).winner; }

}  // namespace

TEST_CASE("A plan is charged for the launches that it adds") {
  CHECK(!winner_of({{20, 7}, {18, 7}}).plan.is_default());
  CHECK(winner_of({{20, 7}, {18, 7}, 2}).plan.is_default());
  CHECK(!winner_of({{20, 7}, {15, 7}, 2}).plan.is_default());
}

TEST_CASE("A plan wins by the host's time only where eager calls wait for the host and graphs lose nothing") {
  const Winner cheaper = winner_of({{5, 9}, {5, 7.5}});
  CHECK(!cheaper.plan.is_default());
  CHECK(cheaper.default_ms == Approx(0.009));
  CHECK(cheaper.time_ms == Approx(0.0075));

  CHECK(winner_of({{5, 9}, {5.1, 7.5}}).plan.is_default());
  CHECK(winner_of({{5, 9}, {5, 8.8}}).plan.is_default());
  CHECK(winner_of({{10, 9}, {10, 7.5}}).plan.is_default());
}

TEST_CASE("A challenger must win nearly every pair, or few pairs by far") {
  const std::vector<double> holder(20, 100);
  std::vector<double> challenger(20, 95);
  CHECK(beats(challenger, holder, 0.02));
  CHECK(!beats(challenger, holder, 0.06));
  CHECK(!beats(std::span(challenger).first(5), holder, 0.02));
  CHECK(beats(std::vector<double>(3, 80), holder, 0.02));
  std::fill_n(challenger.begin(), 6, 101);
  CHECK(!beats(challenger, holder, 0.02));
}
