#include "shim/tuning/tuner.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <thread>

#include "shim/problem/geometry.hpp"
#include "shim/tuning/samples.hpp"
#include "test/catch.hpp"

using namespace tunable;

namespace {

struct Times {
  double gpu_us, host_us;
};

struct Way {
  Times times;
  int launches = 1;
};

struct Numbered final : Catalog {
  explicit Numbered(int count) {
    for (int id = 1; id <= count; ++id) all.push_back({.id = id});
  }
  std::vector<Algorithm> suggestions() override { return all; }
  std::vector<AlgorithmFamily> families() override { return {}; }
  bool accepts(const Algorithm&) override { return true; }

  std::vector<Algorithm> all;
};

// Default and the algorithms 1, 2 and so on, each with fixed times.
class FixedWays final : public Trials {
 public:
  FixedWays(Times own, const std::vector<Way>& others, bool is_classic)
      : ways_{{own}}, is_classic_(is_classic) {
    ways_.insert(ways_.end(), others.begin(), others.end());
  }

  const Signature& signature() const override { return signature_; }
  const Platform& platform() const override { return platform_; }
  DefaultInfo default_info() override {
    std::this_thread::sleep_for(heuristic_loading);
    return {.algorithm = own_algorithm, .is_classic = is_classic_};
  }
  std::unique_ptr<Catalog> catalog(const Signature&) override {
    return std::make_unique<Numbered>(static_cast<int>(ways_.size()) - 1);
  }
  std::optional<Needs> inspect(const Plan& plan) override {
    return plan.keeps_the_call() ? std::optional(Needs{.launches = way_of(plan).launches}) : std::nullopt;
  }
  std::optional<double> time(const Plan& plan, int runs, Company) override {
    latest_ = way_of(plan).times;
    runs_made[plan.value_of("id").value_or(0)] += runs;
    return latest_.gpu_us * (1 + noise * std::uniform_real_distribution(-1.0, 1.0)(random));
  }
  double latest_host_time() const override { return latest_.host_us; }
  std::string fault_of(const Plan&) override { return {}; }

  double noise = 0;  // Of the GPU's times.
  std::mt19937 random;
  std::map<std::int64_t, int> runs_made;  // By id.
  std::optional<Algorithm> own_algorithm = Algorithm{.id = Algorithm::persistent_family};
  std::chrono::milliseconds heuristic_loading{0};

 private:
  const Way& way_of(const Plan& plan) const { return ways_.at(plan.algorithm().value_or(Algorithm{}).id); }

  const Signature signature_ = tight_signature(DataType::bf16, Transpose::none, Transpose::none, 64, 64, 64);
  const Platform platform_{"GPU", 90, 132, 130100};
  std::vector<Way> ways_;
  const bool is_classic_;
  Times latest_{};
};

// Only the slowest way to apply alpha gives Default's NaN and Inf. The last matrices of a batch need another.
class OuterProducts final : public Trials {
 public:
  explicit OuterProducts(std::int64_t batch)
      : signature_(tight_signature(DataType::c32, Transpose::none, Transpose::none, (1 << 20) / batch, 12, 1,
                                   batch)) {}

  const Signature& signature() const override { return signature_; }
  const Platform& platform() const override { return platform_; }
  DefaultInfo default_info() override { return {}; }
  std::unique_ptr<Catalog> catalog(const Signature&) override { return std::make_unique<Numbered>(0); }
  std::optional<Needs> inspect(const Plan&) override { return Needs{}; }
  std::optional<double> time(const Plan& plan, int, Company) override {
    return plan.is_default() ? 500 : 50 + 10 * static_cast<double>(plan.value_of("alpha_on").value_or(0));
  }
  double latest_host_time() const override { return 3; }
  std::string fault_of(const Plan& plan) override {
    const bool is_right_in_rest = signature_.batch == 1 || plan.value_of("in_rest") == 0;
    return plan.is_default() || (plan.value_of("alpha_on") == 2 && is_right_in_rest)
               ? ""
               : std::string(other_special_values);
  }

 private:
  const Signature signature_;
  const Platform platform_{"GPU", 90, 132, 130100};
};

// Default and the library's algorithms take 100 us, and every built-in kernel the same other time.
class TinyProducts final : public Trials {
 public:
  explicit TinyProducts(double built_in_us) : built_in_us_(built_in_us) {}

  const Signature& signature() const override { return signature_; }
  const Platform& platform() const override { return platform_; }
  DefaultInfo default_info() override { return {}; }
  std::unique_ptr<Catalog> catalog(const Signature&) override { return std::make_unique<Numbered>(8); }
  std::optional<Needs> inspect(const Plan& plan) override {
    return plan.keeps_the_call() || is_built_in(plan) ? std::optional(Needs{}) : std::nullopt;
  }
  std::optional<double> time(const Plan& plan, int, Company) override {
    return is_built_in(plan) ? built_in_us_ : 100;
  }
  double latest_host_time() const override { return 3; }
  std::string fault_of(const Plan&) override { return {}; }

 private:
  static bool is_built_in(const Plan& plan) { return plan.kind().traits.method == Method::built_in; }

  const double built_in_us_;
  const Signature signature_ = tight_signature(DataType::f32, Transpose::none, Transpose::none, 3, 3, 3, 50);
  const Platform platform_{"GPU", 90, 132, 130100};
};

Winner winner_among(Times own, const std::vector<Way>& others, bool is_classic = false) {
  FixedWays trials(own, others, is_classic);
  return tune(trials, Settings{}, {}).winner;
}

Winner winner_of(Times own, Times other, int launches = 1) { return winner_among(own, {{other, launches}}); }

}  // namespace

TEST_CASE("The quick pass runs a far slower Default or plan only a few times") {
  FixedWays trials({40000, 5}, {{{40, 5}}, {{20000, 5}}}, false);
  const Winner winner = tune(trials, Settings{}, {.budget_ms = 2000}).winner;
  CHECK(winner.plan.value_of("id") == 1);
  CHECK(trials.runs_made[0] <= 2 + 3);
  CHECK(trials.runs_made[2] <= 1);
}

TEST_CASE("A lean search goes past the first suggestions only if no built-in kernel leads") {
  using enum TuningRequest::Scope;
  const auto algorithms_timed = [](TuningRequest::Scope scope, double built_in_us) {
    TinyProducts trials(built_in_us);
    return std::ranges::count_if(tune(trials, Settings{}, {.scope = scope}).candidates,
                                 [](const Candidate& each) { return each.plan.algorithm().has_value(); });
  };
  CHECK(algorithms_timed(lean_search, 97) == 3);
  CHECK(algorithms_timed(lean_search, 99) == 8);
  CHECK(algorithms_timed(TuningRequest::Scope::search, 97) == 8);
  CHECK(algorithms_timed(first_choices, 99) == 3);
}

TEST_CASE("A request for seeds alone times no other plan") {
  FixedWays trials({100, 5}, {{{50, 5}}, {{80, 5}}}, false);
  const TuningRequest request{.scope = TuningRequest::Scope::only_seeds, .seeds = {Plan::of({.id = 2})}};
  CHECK(tune(trials, Settings{}, request).winner.plan.value_of("id") == 2);
  CHECK(trials.runs_made[1] == 0);
}

TEST_CASE("Wrong plans don't bar those of their kind that apply alpha in another way") {
  OuterProducts trials(1);
  const Plan plan = tune(trials, Settings{}, {}).winner.plan;
  CHECK(plan.value_of("alpha_on") == 2);
  CHECK(plan.kind().traits.name == "Buffered");
}

TEST_CASE("A rejected plan is mended where no kernel gives Default's NaN and Inf by itself") {
  OuterProducts trials(100000);
  const Plan plan = tune(trials, Settings{}, {}).winner.plan;
  CHECK(plan.kind().traits.name == "Mended");
  CHECK(plan.value_of("alpha_on") == 2);
  CHECK(plan.value_of("in_rest") == 0);
  CHECK(tune(trials, Settings{.kernels = false}, {}).winner.plan.is_default());
}

TEST_CASE("A plan is charged for the launches that it adds") {
  CHECK(!winner_of({20, 7}, {18, 7}).plan.is_default());
  CHECK(winner_of({20, 7}, {18, 7}, 2).plan.is_default());
  CHECK(!winner_of({20, 7}, {15, 7}, 2).plan.is_default());
}

TEST_CASE("A plan wins by the host's time only where eager calls wait for the host and graphs lose nothing") {
  const Winner cheaper = winner_of({5, 9}, {5, 7.5});
  CHECK(!cheaper.plan.is_default());
  CHECK(cheaper.default_ms == Approx(0.009));
  CHECK(cheaper.time_ms == Approx(0.00759));

  CHECK(winner_of({5, 9}, {5.1, 7.5}).plan.is_default());
  CHECK(winner_of({5, 9}, {5, 8.8}).plan.is_default());
  CHECK(winner_of({10, 9}, {10, 7.5}).plan.is_default());
}

TEST_CASE("Where Default may be two kernels, a lead no longer than a stream's gap between them doesn't win") {
  for (const auto& [plan_us, wins] : {std::pair(9.3, false), {8.5, true}}) {
    CHECK(!winner_of({10, 5}, {plan_us, 5}).plan.is_default());
    FixedWays trials({10, 5}, {{{plan_us, 5}}}, false);
    trials.own_algorithm.reset();
    CHECK(tune(trials, Settings{}, {}).winner.plan.is_default() != wins);
  }
}

TEST_CASE("A plan that is faster on the GPU loses if eager calls would be slower with it") {
  CHECK(winner_of({10.2, 10}, {8.9, 11}).plan.is_default());
  CHECK(winner_of({16, 8}, {6, 20}, 3).plan.is_default());
  CHECK(!winner_of({10.2, 10}, {8.9, 9.5}).plan.is_default());
  CHECK(!winner_of({13, 10}, {8.9, 11}).plan.is_default());
  CHECK(!winner_of({30, 8}, {6, 20}, 3).plan.is_default());
}

TEST_CASE("A plan that is as cheap to queue as Default wins an Lt call, whose look-up is paid either way") {
  CHECK(!winner_among({6, 8}, {{{5, 8}}}, false).plan.is_default());
  CHECK(winner_among({6, 8}, {{{5, 8}}}, true).plan.is_default());
  CHECK(!winner_among({6, 9.5}, {{{5, 8}}}, true).plan.is_default());
}

TEST_CASE("The fastest plan that the host can afford wins") {
  const Winner winner = winner_among({10, 10}, {{{7, 12}}, {{7.5, 13}}, {{9, 8}}, {{8.5, 9}}});
  CHECK(winner.plan == Plan::of({.id = 4}));
  CHECK(winner.time_ms == Approx(0.0085));
  CHECK(winner.default_ms == Approx(0.010));
}

TEST_CASE("Noise doesn't make an equal plan win where the host nearly limits eager calls") {
  int wins = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    FixedWays trials({10, 8.5}, {{{10, 8.5}}}, false);
    trials.noise = 0.08;
    trials.random.seed(seed);
    wins += !tune(trials, Settings{}, {}).winner.plan.is_default();
  }
  CHECK(wins <= 3);  // Each of the two sign tests is passed by chance about once in a thousand.
}

TEST_CASE("A host that a profiler slows down doesn't cost a plan its win") {
  CHECK(!winner_of({50, 100}, {20, 250}, 3).plan.is_default());
  CHECK(winner_of({50, 100}, {50, 80}).plan.is_default());
}

TEST_CASE("The library's loading of its heuristics doesn't use up a shape's budget") {
  FixedWays trials({100, 8}, {{{50, 8}}}, true);
  trials.heuristic_loading = std::chrono::milliseconds(1100);
  CHECK(!tune(trials, Settings{}, {.budget_ms = 1000}).winner.plan.is_default());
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
