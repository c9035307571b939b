#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "shim/plan/winner.hpp"

namespace tunable {

enum class Provenance : std::uint8_t { file, measured };

// Times aside: a row read back has fewer digits than were measured.
bool says_the_same(const Winner& winner, const Winner& other);

// One platform's winners. Those of a signature rank by: measured here (latest first), the wider search,
// unrestricted, the earlier row. A losing row is kept behind, since settings or the library may refuse
// the better one, and the signature would then be tuned again in every run.
class WinnerTable {
 public:
  static constexpr std::size_t most_per_signature = 16;

  void insert(const Winner& winner, Provenance provenance);
  // Frees each row as it goes, so that a large file isn't held twice.
  void insert_rows(std::deque<Winner>& rows);

  // Best first.
  std::vector<Winner> find(const Signature& signature) const;

  // Winners are numbered as they arrive.
  std::size_t arrivals() const { return entries_.size(); }
  const Winner& arrival(std::size_t number) const { return entries_[number].winner; }

  // Signatures in the order of their first arrival.
  std::deque<Winner> best_of_each() const { return ranked(1); }
  std::deque<Winner> all() const { return ranked(most_per_signature); }

  // Of the signatures, and of all in their rows that decides what runs, whatever order the signatures came
  // in.
  std::uint64_t digest() const { return digest_; }

 private:
  struct Entry {
    Winner winner;
    Provenance provenance;
    bool is_first_arrival;
  };
  using Ranking = std::vector<std::uint32_t>;  // Numbers of arrivals, best first.

  std::uint64_t digest_of(const Signature& signature, const Ranking& ranking) const;
  std::deque<Winner> ranked(std::size_t most) const;

  std::deque<Entry> entries_;
  std::unordered_map<Signature, Ranking, SignatureHash> rankings_;
  std::uint64_t digest_ = 0;
};

}  // namespace tunable
