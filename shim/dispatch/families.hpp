#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "shim/plan/winner.hpp"

namespace tunable {

// Decides which of many similar signatures are worth tuning, on one platform. A family is the signatures
// that differ in one size (or in equal sizes that change together, as attention's do), whatever that does
// to their leading dimensions and strides. A signature belongs to several.
class Families {
 public:
  static constexpr std::uint64_t calls_to_recur = 64;
  static constexpr std::uint64_t calls_to_return = 8;
  static constexpr std::uint64_t never = UINT64_MAX;

  // How many calls of the signature it takes before tuning it is worth while: 1 for first sight.
  std::uint64_t calls_needed(const Signature& signature, std::int64_t limit);

  // Whether the signature's families are so far from their limit that they can spare a size that may never
  // recur.
  bool has_room_to_spare(const Signature& signature, std::int64_t limit) const;
  // Stand-ins take no room from winners, but there are no more of them than there could be winners.
  bool has_room_for_a_stand_in(const Signature& signature, std::int64_t limit) const;

  // Tuning has been spent on the signature. `calls` is its counter, which must stay alive.
  void add_attempt(const Signature& signature, const std::atomic<std::uint64_t>& calls);
  void add_winner(const Winner& winner);

  // The composite plan, without its algorithm, that won by far for the nearest size with the same alignments.
  std::optional<Plan> plan_of_neighbour(const Signature& signature) const;

 private:
  struct Member {
    std::int64_t size;
    unsigned raggedness;
    std::optional<Plan> lends;  // Default if it won nothing worth carrying over; unset without a winner.
  };
  struct Unreturned {
    Signature signature;
    const std::atomic<std::uint64_t>* calls;
  };

  void add(const Signature& signature, const std::optional<Plan>& lends);
  bool first_sight_is_wasted(const Signature& signature, std::int64_t limit);

  std::unordered_map<std::uint64_t, std::vector<Member>> families_;  // By the hash of what members share.
  std::unordered_map<std::uint64_t, std::int64_t> stand_ins_;        // How many each family has.
  std::unordered_set<std::uint64_t> known_;
  std::vector<Unreturned> unreturned_;  // Tuned at first sight since the last one that came back.
};

}  // namespace tunable
