#include "shim/tuning/search.hpp"

#include "shim/tuning/search_inquiry.hpp"

namespace tunable {

void search(Search strategy, const SearchProblem& problem, Catalog& catalog, Judge& judge) {
  Inquiry inquiry(problem, catalog, judge);
  switch (strategy) {
    case Search::heuristic:
      return search_heuristic(inquiry);
    case Search::guided:
      return search_guided(inquiry);
    case Search::brute_force:
      return search_brute_force(inquiry);
  }
}

}  // namespace tunable
