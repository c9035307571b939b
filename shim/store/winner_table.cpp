#include "shim/store/winner_table.hpp"

#include <tuple>

#include "shim/base/hash.hpp"

namespace tunable {
namespace {

bool is_wider(const Winner& winner, const Winner& other) {
  return std::tuple(!winner.varying, winner.breadth, winner.restriction == 0) >
         std::tuple(!other.varying, other.breadth, other.restriction == 0);
}

void add_plan(Hash& digest, const Plan& plan) {
  digest.add(plan.kind_id).add_bytes_of(plan.values);
  if (plan.inner) add_plan(digest, *plan.inner);
}

}  // namespace

bool says_the_same(const Winner& winner, const Winner& other) {
  return winner.plan == other.plan && winner.breadth == other.breadth && winner.varying == other.varying &&
         winner.restriction == other.restriction;
}

void WinnerTable::insert(const Winner& winner, Provenance provenance) {
  Ranking& ranking = rankings_[winner.signature];
  std::size_t place = 0;
  for (std::size_t rank = 0; provenance == Provenance::file && rank < ranking.size(); ++rank) {
    const Entry& entry = entries_[ranking[rank]];
    if (says_the_same(entry.winner, winner)) return;
    if (entry.provenance != Provenance::file || !is_wider(winner, entry.winner)) place = rank + 1;
  }
  if (place == most_per_signature) return;

  digest_ -= digest_of(winner.signature, ranking);
  entries_.push_back({winner, provenance, ranking.empty()});
  // Only a fresh measurement, which goes first, can repeat a row.
  std::erase_if(ranking,
                [&](std::uint32_t number) { return says_the_same(entries_[number].winner, winner); });
  ranking.insert(ranking.begin() + static_cast<std::ptrdiff_t>(place), entries_.size() - 1);
  if (ranking.size() > most_per_signature) ranking.pop_back();
  digest_ += digest_of(winner.signature, ranking);
}

void WinnerTable::insert_rows(std::deque<Winner>& rows) {
  for (; !rows.empty(); rows.pop_front()) insert(rows.front(), Provenance::file);
}

std::vector<Winner> WinnerTable::find(const Signature& signature) const {
  std::vector<Winner> winners;
  if (const auto found = rankings_.find(signature); found != rankings_.end()) {
    for (const std::uint32_t number : found->second) winners.push_back(entries_[number].winner);
  }
  return winners;
}

std::uint64_t WinnerTable::digest_of(const Signature& signature, const Ranking& ranking) const {
  if (ranking.empty()) return 0;
  Hash digest;
  digest.add_bytes_of(signature);
  for (const std::uint32_t number : ranking) {
    const Winner& row = entries_[number].winner;
    add_plan(digest, row.plan);
    add_plan(digest, row.fallback);
    digest.add(row.restriction, row.varying ? row.varying->bits : -1, row.gain_permille());
  }
  return digest.value();
}

std::deque<Winner> WinnerTable::ranked(std::size_t most) const {
  std::deque<Winner> winners;
  for (const Entry& entry : entries_) {
    if (!entry.is_first_arrival) continue;
    std::vector<Winner> found = find(entry.winner.signature);
    if (found.size() > most) found.resize(most);
    winners.insert(winners.end(), found.begin(), found.end());
  }
  return winners;
}

}  // namespace tunable
