#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <tuple>

#include "shim/problem/floor.hpp"
#include "shim/tuning/search_cost.hpp"
#include "shim/tuning/search_forecast.hpp"

namespace tunable {
namespace {

// A kernel takes milliseconds to load, and its device memory is never given back.
constexpr std::size_t most_kernels = 50;
constexpr std::size_t fewest_asks = 64;  // Before the forecast is trusted to end the search.
constexpr ShortlistSize quick_list{40, 600, true}, long_list{80, 2500, false};

// These are differences between logarithms of times, so 0.02 is 2%.
constexpr double last_kernel_handicap = 0.02, timing_noise = 0.012, farthest_behind = 0.5, hopeless = 0.1;
constexpr double optimism = 1.6;  // Standard deviations.

std::size_t most_asks(const Signature& signature) { return uses_tensor_rates(signature) ? 200 : 100; }

// Asks, again and again, about the algorithm whose time could most plausibly be the lowest.
class Guide {
 public:
  Guide(SearchState& state, std::vector<EstimatedAlgorithm> shortlisted)
      : state_(state),
        shortlisted_(std::move(shortlisted)),
        forecast_(shortlisted_),
        asked_(shortlisted_.size()),
        loaded_(shortlisted_.size()) {
    // The fastest first, so that an outlier is known for one.
    std::vector<Algorithm> known = state.ranking();
    for (const auto& [algorithm, time] : state.answers()) {
      if (!time) known.push_back(algorithm);
    }
    for (const Algorithm& algorithm : known) {
      ask(std::ranges::find(shortlisted_, algorithm, &EstimatedAlgorithm::algorithm) - shortlisted_.begin());
    }
  }

  // False when nothing is left that is worth asking about.
  bool step() {
    const double loading = last_kernel_handicap * static_cast<double>(kernels_) / most_kernels;
    double lowest = std::numeric_limits<double>::infinity();
    std::size_t choice = shortlisted_.size();
    for (std::size_t index = 0; index < shortlisted_.size(); ++index) {
      if (asked_[index] || (!loaded_[index] && kernels_ >= most_kernels)) continue;
      const double hope =
          forecast_.mean(index) - optimism * forecast_.deviation(index) + (loaded_[index] ? 0 : loading);
      if (hope < lowest) std::tie(lowest, choice) = std::pair(hope, index);
    }
    if (choice == shortlisted_.size()) return false;
    if (state_.answers().size() >= fewest_asks && lowest > best_ + hopeless) return false;
    ask(choice);
    return true;
  }

 private:
  void ask(std::size_t index) {
    const Algorithm& algorithm = shortlisted_[index].algorithm;
    asked_[index] = true;
    if (!loaded_[index]) note_loaded(algorithm);
    const std::optional<double> time = state_.ask(algorithm);
    if (!time || !(*time > 0)) return;
    const double log_time = std::log(*time);
    best_ = std::min(best_, log_time);
    // How far behind a loser is says little about its neighbours, and it may only have been disturbed.
    const double behind = std::min(log_time - best_, farthest_behind);
    forecast_.learn(index, best_ + behind, timing_noise + behind * behind / 2);
  }

  void note_loaded(const Algorithm& algorithm) {
    const auto kernel = [](const Algorithm& of) { return std::tie(of.id, of.tile, of.stages, of.custom); };
    for (std::size_t index = 0; index < shortlisted_.size(); ++index) {
      if (kernel(shortlisted_[index].algorithm) == kernel(algorithm)) loaded_[index] = true;
    }
    ++kernels_;
  }

  SearchState& state_;
  std::vector<EstimatedAlgorithm> shortlisted_;
  Forecast forecast_;
  std::vector<bool> asked_, loaded_;
  std::size_t kernels_ = 0;
  double best_ = std::numeric_limits<double>::infinity();
};

// Only families that predate clusters have a choice of tensor core instructions.
void vary_inner_shape(SearchState& state) {
  const std::vector<Algorithm> ranking = state.ranking();
  if (ranking.empty()) return;
  Algorithm leader = ranking.front();
  const auto family = std::ranges::find(state.families(), leader.id, &AlgorithmFamily::id);
  if (family == state.families().end() || (leader.cluster != 0 && family->only_inners.empty())) return;
  for (const std::int32_t inner : inner_shapes_of(*family)) {
    leader.inner = inner;
    state.ask(leader);
  }
}

// Until `limit` algorithms have been asked about. False if there was no time or nothing to ask about.
bool follow_the_guide(SearchState& state, std::size_t limit, const ShortlistSize& size) {
  if (state.spent()) return false;
  std::vector<EstimatedAlgorithm> shortlisted = shortlist(state, size);
  if (shortlisted.empty() || state.spent()) return false;
  Guide guide(state, std::move(shortlisted));
  while (state.answers().size() < limit && !state.spent() && guide.step()) {
  }
  return true;
}

}  // namespace

void search_quick(SearchState& state) {
  search_heuristic(state);
  follow_the_guide(state, state.answers().size() + state.problem().quick_guesses, quick_list);
}

void search_guided(SearchState& state) {
  search_heuristic(state);
  if (follow_the_guide(state, most_asks(state.problem().signature) - inner_shapes_of({}).size(), long_list))
    vary_inner_shape(state);
}

}  // namespace tunable
