#include "shim/store/winner_table.hpp"

#include <utility>

#include "shim/store/digest.hpp"

namespace tunable {
namespace {

bool is_wider(const Winner& winner, const Winner& other) {
  return std::pair(winner.breadth, winner.restriction == 0) >
         std::pair(other.breadth, other.restriction == 0);
}

// Times aside: a row read back has fewer digits than were measured.
bool says_the_same(const Winner& winner, const Winner& other) {
  return winner.plan == other.plan && winner.breadth == other.breadth &&
         winner.restriction == other.restriction;
}

void add_plan(Digest& digest, const Plan& plan) {
  const Restaging& restaging = plan.restaging;
  for (const Edge edge : {restaging.m, restaging.n, restaging.k}) digest.add(static_cast<unsigned>(edge));
  digest.add(static_cast<unsigned>(plan.kind)).add(plan.grain);
  digest.add(restaging.panel_m).add(restaging.panel_n).add(restaging.panel_batch);
  if (!plan.algorithm) return;
  for (const AlgorithmField& field : algorithm_fields) digest.add(*plan.algorithm.*field.member);
}

}  // namespace

void WinnerTable::insert(const Winner& winner, Provenance provenance) {
  if (2 * (signatures_ + 1) > slots_.size()) grow();
  const std::uint64_t full_hash = hash(winner.signature);
  Slot& slot = slots_[slot_of(winner.signature, full_hash)];
  const bool is_first = slot.best == none;

  std::uint32_t* place = &slot.best;
  if (provenance == Provenance::file) {
    std::size_t rank = 0;
    for (std::uint32_t at = slot.best; at != none; at = entries_[at].next) {
      Entry& entry = entries_[at];
      if (says_the_same(entry.winner, winner)) return;
      if (entry.provenance == Provenance::file && is_wider(winner, entry.winner)) continue;
      if (++rank == most_per_signature) return;
      place = &entry.next;
    }
  }

  digest_ -= digest_of(full_hash, slot.best);
  entries_.push_back({winner, *place, provenance, is_first});
  *place = static_cast<std::uint32_t>(entries_.size() - 1);
  slot.hash = static_cast<std::uint32_t>(full_hash);
  signatures_ += is_first ? 1 : 0;

  // Drops what a fresh measurement repeats, and what has sunk past the last rank.
  std::size_t kept = 0;
  for (std::uint32_t* link = &slot.best; *link != none;) {
    Entry& entry = entries_[*link];
    const bool drop =
        kept == most_per_signature || (&entry != &entries_.back() && says_the_same(entry.winner, winner));
    if (drop) {
      *link = entry.next;
    } else {
      link = &entry.next;
      ++kept;
    }
  }
  digest_ += digest_of(full_hash, slot.best);
}

void WinnerTable::insert_rows(std::deque<Winner>& rows) {
  for (; !rows.empty(); rows.pop_front()) insert(rows.front(), Provenance::file);
}

std::vector<Winner> WinnerTable::find(const Signature& signature) const {
  std::vector<Winner> winners;
  for (std::uint32_t at = slots_[slot_of(signature, hash(signature))].best; at != none;
       at = entries_[at].next) {
    winners.push_back(entries_[at].winner);
  }
  return winners;
}

std::size_t WinnerTable::slot_of(const Signature& signature, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t index = hash & mask;
  for (; slots_[index].best != none; index = (index + 1) & mask) {
    if (slots_[index].hash == hash && entries_[slots_[index].best].winner.signature == signature) break;
  }
  return index;
}

void WinnerTable::grow() {
  std::vector<Slot> larger(2 * slots_.size());
  const std::size_t mask = larger.size() - 1;
  for (const Slot& slot : slots_) {
    if (slot.best == none) continue;
    std::size_t index = slot.hash & mask;
    while (larger[index].best != none) index = (index + 1) & mask;
    larger[index] = slot;
  }
  slots_ = std::move(larger);
}

std::uint64_t WinnerTable::digest_of(std::uint64_t hash, std::uint32_t best) const {
  if (best == none) return 0;
  Digest digest;
  digest.add(hash);
  for (std::uint32_t at = best; at != none; at = entries_[at].next) {
    add_plan(digest, entries_[at].winner.plan);
    add_plan(digest, entries_[at].winner.fallback);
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
