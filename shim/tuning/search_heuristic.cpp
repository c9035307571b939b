#include "shim/tuning/search_state.hpp"

namespace tunable {

void search_heuristic(SearchState& state) {
  for (const Algorithm& suggestion : state.suggestions()) {
    const Algorithm algorithm = state.as_dictated(suggestion);
    // One that reduces more loosely than is allowed here may still be good with the exact reduction.
    state.ask(state.accepts(algorithm) ? algorithm : with_split(algorithm, algorithm.splitk));
  }
}

}  // namespace tunable
