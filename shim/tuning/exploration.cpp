#include "shim/tuning/exploration.hpp"

#include <algorithm>
#include <functional>
#include <memory>

#include "shim/tuning/payback.hpp"
#include "shim/tuning/search.hpp"

namespace tunable {
namespace {

// A kind of plan that trails the leader by more than this isn't worth a search.
constexpr double within_reach = 1.25;
// The quick pass spends most of its time loading the library's kernels, which seldom overtake one of ours.
constexpr double within_quick_reach = 1.04;
constexpr std::size_t most_inner_plans = 4;  // Of each kind.

// Built-in kernels take any alignment of D, so only a realignment that is made for them is of use to them.
bool can_nest(const Kind& outer, const Kind& inner) {
  const Method method = inner.traits.method;
  if (&outer == &inner || method == Method::library) return false;
  if (outer.traits.method != Method::realignment) return true;
  return method == (outer.traits.feeds_built_in_kernels ? Method::built_in : Method::reshaping);
}

bool realigns(const Plan& plan) {
  return plan.kind().traits.method == Method::realignment || (plan.inner && realigns(*plan.inner));
}

// The product whose algorithm is left open by a plan. Nothing if a built-in kernel does the work.
std::optional<Signature> open_product(const Signature& signature, const Plan& plan) {
  if (!plan.kind().writes_as(signature)) return std::nullopt;
  if (plan.keeps_the_call()) return signature;
  const std::optional<Signature> product = plan.kind().inner_product(signature, plan);
  return product && plan.inner ? open_product(*product, *plan.inner) : product;
}

// A search's view of the pool: each algorithm is timed inside the same plan, its frame.
class AlgorithmSearch final : public Catalog, public AlgorithmTimer {
 public:
  AlgorithmSearch(CandidatePool& pool, const Plan& frame, const Signature& product, double reserve_us)
      : pool_(pool),
        frame_(frame),
        product_(product),
        library_(pool.trials().catalog(product_)),
        reserve_us_(reserve_us) {}

  void search_with(Search strategy) {
    SearchProblem problem{
        product_, pool_.trials().platform(), {}, static_cast<std::size_t>(pool_.quick_guesses())};
    if (pool_.rules().fixes_splits()) {
      problem.fixed_split = [this](const Algorithm& unsplit) {
        return pool_.rules().fixed_split(unsplit, product_);
      };
    }
    search(strategy, problem, *this, *this);
  }

  void try_first_suggestions(std::size_t count) {
    std::vector<Algorithm> first = suggestions();
    first.resize(std::min(first.size(), count));
    for (const Algorithm& algorithm : first) {
      if (spent() || pool_.is_hopeless(time(algorithm).value_or(0))) return;
    }
  }

  std::vector<Algorithm> suggestions() override {
    std::vector<Algorithm> offered = library_->suggestions();
    std::erase_if(offered, [this](const Algorithm& algorithm) { return !accepts(algorithm); });
    return offered;
  }

  std::vector<AlgorithmFamily> families() override { return library_->families(); }

  bool accepts(const Algorithm& algorithm) override {
    return pool_.is_looking_for(algorithm, product_) && library_->accepts(algorithm);
  }

  std::optional<double> time(const Algorithm& algorithm) override {
    const TimedCandidate* timed = pool_.enter(frame_.with_algorithm(algorithm));
    return timed != nullptr ? std::optional(timed->score()) : std::nullopt;
  }

  bool spent() override {
    if (pool_.microseconds_left() > reserve_us_) return false;
    pool_.hurry();
    return true;
  }

 private:
  CandidatePool& pool_;
  const Plan frame_;
  const Signature product_;
  const std::unique_ptr<Catalog> library_;
  const double reserve_us_;
};

class Explorer {
 public:
  Explorer(CandidatePool& pool, double reserve_us, bool may_skip)
      : pool_(pool), reserve_us_(reserve_us), may_skip_(may_skip) {}

  std::optional<double> skipped_for_us() const { return skipped_for_us_; }

  void run() {
    const Plan direct{algorithm_kind};
    const std::vector<Plan> frames = offered_frames();
    const bool searches = pool_.scope() != TuningRequest::Scope::first_choices;
    if (frames.empty() && searches) return search_in(direct, 1);

    for (const Plan& frame : frames) {
      if (!realigns(frame) || !skips_slow_plans()) try_first(frame, 2);
    }
    try_variations();
    if (!skips_slow_plans()) try_first(direct, 3);
    if (!searches || (pool_.is_brief() && has_built_in_leader(1 + pool_.settings().min_gain))) return;

    // Each kind of plan near the front gets a search, the leading one first and longest.
    std::vector<Plan> leaders;
    const std::vector<TimedCandidate*> standings = pool_.standings();
    const double reach =
        may_skip_ && has_built_in_leader(within_quick_reach) ? within_quick_reach : within_reach;
    for (const TimedCandidate* timed : standings) {
      const Plan& plan = timed->candidate.plan;
      const auto same_kind = [&](const Plan& other) { return other.kind_id == plan.kind_id; };
      if (timed->score() <= reach * standings.front()->score() &&
          std::none_of(leaders.begin(), leaders.end(), same_kind)) {
        leaders.push_back(plan);
      }
    }
    if (leaders.empty()) leaders.push_back(direct);
    for (const Plan& leader : leaders) {
      search_in(leader, &leader == &leaders.back() ? 0.9 : 0.55);
      try_best_algorithm_in(frames, leader.kind_id);
    }
    try_variations();
  }

 private:
  bool has_time() const { return pool_.microseconds_left() > reserve_us_; }

  bool has_built_in_leader(double least_gain) {
    const std::vector<TimedCandidate*> standings = pool_.standings();
    return !standings.empty() &&
           standings.front()->candidate.plan.innermost().kind().traits.method == Method::built_in &&
           least_gain * standings.front()->score() < pool_.default_plan().time_us;
  }

  bool skips_slow_plans() {
    const std::vector<TimedCandidate*> standings = pool_.standings();
    if (may_skip_ && !standings.empty() &&
        leaves_little({standings.front()->score(), pool_.floor_us()}, pool_.default_plan().time_us))
      skipped_for_us_ = standings.front()->score();
    return skipped_for_us_.has_value();
  }

  const Signature& signature() const { return pool_.trials().signature(); }
  bool could_win(const Offer& offer) const { return offer.least_us <= pool_.default_plan().time_us; }

  // From the kinds that `is_wanted` accepts, and of each no more than `most`.
  template <typename Test>
  std::vector<Plan> candidates_for(const Signature& product, std::size_t most, Test is_wanted) const {
    Resources resources = pool_.rules().resources();
    resources.staging = std::max(resources.staging, pool_.default_info().workspace);
    std::vector<Plan> plans;
    for (const Kind* kind : kinds()) {
      if (!is_wanted(*kind) || !kind->writes_as(product) || kind->traits.mends_rejected_plans ||
          !pool_.rules().allows_kind(*kind))
        continue;
      std::size_t taken = 0;
      for (const Offer& offer : kind->candidates(product, resources)) {
        if (could_win(offer) && taken++ < most) plans.push_back(offer.plan);
      }
    }
    return plans;
  }

  // Each kind's candidates, those that change the most first, since a slow product leaves time for only a
  // few. Then each composite one with the other kinds' candidates for its inner product.
  std::vector<Plan> offered_frames() const {
    std::vector<Plan> frames = candidates_for(
        signature(), SIZE_MAX, [](const Kind& kind) { return kind.traits.method != Method::library; });
    std::ranges::stable_sort(frames, std::greater(),
                             [](const Plan& plan) { return plan.kind().traits.method; });
    for (const Plan& plan : std::vector(frames)) {
      const std::optional<Signature> product = open_product(signature(), plan);
      if (!product) continue;
      const auto goes_inside = [&](const Kind& inner) {
        // A copy is of no use to kernels that take the call as it is.
        return can_nest(plan.kind(), inner) &&
               !(plan.kind().traits.feeds_built_in_kernels && pool_.rules().has_candidates(inner));
      };
      for (const Plan& inner : candidates_for(*product, most_inner_plans, goes_inside))
        frames.push_back(plan.with_inner(inner));
    }
    std::erase_if(frames,
                  [](const Plan& plan) { return plan.innermost().kind().traits.feeds_built_in_kernels; });
    if (pool_.is_quick()) std::ranges::stable_partition(frames, std::not_fn(realigns));
    return frames;
  }

  void try_first(const Plan& frame, std::size_t suggestions) {
    if (!pool_.rules().allows_kind(frame.kind())) return;
    if (const std::optional<Signature> product = open_product(signature(), frame)) {
      AlgorithmSearch(pool_, frame, *product, reserve_us_).try_first_suggestions(suggestions);
    } else if (has_time()) {
      pool_.enter(frame);
    } else {
      pool_.hurry();
    }
  }

  void search_in(const Plan& frame, double share_of_time) {
    const std::optional<Signature> product = open_product(signature(), frame);
    if (!product || !pool_.rules().allows_kind(frame.kind())) return;
    const double spare_us = std::max(0.0, pool_.microseconds_left() - reserve_us_);
    AlgorithmSearch(pool_, frame, *product, reserve_us_ + (1 - share_of_time) * spare_us)
        .search_with(pool_.search());
  }

  std::optional<Plan> best_of(KindId kind) {
    for (const TimedCandidate* timed : pool_.standings()) {
      if (timed->candidate.plan.kind_id == kind) return timed->candidate.plan;
    }
    return std::nullopt;
  }

  void try_best_algorithm_in(const std::vector<Plan>& frames, KindId kind) {
    const std::optional<Algorithm> best = best_of(kind).value_or(Plan{}).algorithm();
    for (const Plan& frame : frames) {
      if (best && frame.kind_id == kind && frame.innermost().kind().is_composite() && has_time())
        pool_.enter(frame.with_algorithm(*best));
    }
  }

  void try_variations() {
    for (const Kind* kind : kinds()) {
      const std::optional<Plan> best = best_of(id_of(*kind));
      if (!best) continue;
      for (const Offer& offer : kind->variations(signature(), *best, pool_.default_info().workspace)) {
        if (!could_win(offer) || !has_time()) continue;
        if (best->inner) pool_.enter(offer.plan.with_inner(*best->inner));
        try_first(offer.plan, 1);
      }
    }
  }

  CandidatePool& pool_;
  const double reserve_us_;
  const bool may_skip_;
  std::optional<double> skipped_for_us_;
};

}  // namespace

std::vector<TimedCandidate*> enter_mended(CandidatePool& pool, double time_to_beat_us) {
  std::vector<TimedCandidate*> mended;
  const TimedCandidate* rejected = pool.fastest_mendable();
  if (rejected == nullptr || within_reach * rejected->score() > time_to_beat_us) return mended;
  for (const Kind* kind : kinds()) {
    if (!kind->traits.mends_rejected_plans || !kind->writes_as(pool.trials().signature()) ||
        kind == &rejected->candidate.plan.kind())
      continue;
    for (const Offer& offer : kind->candidates(pool.trials().signature(), pool.rules().resources())) {
      TimedCandidate* timed = pool.enter(offer.plan.with_inner(rejected->candidate.plan));
      if (timed != nullptr && timed->score() < time_to_beat_us) mended.push_back(timed);
    }
  }
  std::ranges::stable_sort(mended, {}, &TimedCandidate::score);
  return mended;
}

std::optional<double> explore(CandidatePool& pool, double reserve_us, bool may_skip) {
  if (pool.rules().wants_divided_k()) {
    pool.look_only_for_divided_k(true);
    Explorer(pool, reserve_us, false).run();
    pool.look_only_for_divided_k(false);
    if (std::ranges::any_of(pool.standings(), &TimedCandidate::divides_k)) return std::nullopt;
  }
  Explorer explorer(pool, reserve_us, may_skip);
  explorer.run();
  return explorer.skipped_for_us();
}

}  // namespace tunable
