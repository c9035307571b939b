#include "shim/tuning/search_inquiry.hpp"

namespace tunable {

void search_heuristic(Inquiry& inquiry) {
  for (const Algorithm& suggestion : inquiry.suggestions()) {
    const Algorithm algorithm = inquiry.as_dictated(suggestion);
    // One that reduces more loosely than is allowed here may still be good with the exact reduction.
    inquiry.ask(inquiry.accepts(algorithm) ? algorithm : with_split(algorithm, algorithm.splitk));
  }
}

}  // namespace tunable
