#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <forward_list>
#include <map>
#include <memory>
#include <utility>

#include "shim/dispatch/call.hpp"
#include "shim/policy/ledger.hpp"
#include "shim/problem/outcome.hpp"

namespace tunable {

// How the calls of one signature are to run. Never changed once it is published.
struct Decision {
  Reason reason{};
  Plan plan, fallback;
  double time_us = 0, default_us = 0;  // 0 where unknown. Estimates, for the plan of a class.
  std::shared_ptr<const PreparedPlan> prepared, prepared_fallback;  // Null for Default.

  // Set where the plan took over from the one that the signature first ran. Their bits were compared in one
  // style of call, and their graph nodes differ, so other styles and all captures stay with the first.
  std::shared_ptr<const Decision> first;
  std::uint64_t style = 0;

  bool watches_captures = false;

  double gain_us() const { return time_us > 0 && default_us > 0 ? default_us - time_us : 0; }
  Decision unprepared() const { return {reason, plan, {}, time_us, default_us}; }

  const Decision& applying_to(const Call& call) const {
    return first && (call.style_digest() != style || call.is_being_captured()) ? *first : *this;
  }

  // Whether the library always gets the application's own descriptors, and so refuses an invalid call by
  // itself.
  bool shows_the_library_the_call() const {
    return plan.keeps_the_call() && fallback.keeps_the_call() && reason != Reason::required &&
           (!first || first->shows_the_library_the_call());
  }

  // Whether a call needs nothing but counting and forwarding.
  bool only_forwards() const { return !prepared && reason != Reason::required && !watches_captures; }
};

// What a signature ran first, without the plans' preparations, and the dispatcher's epoch then.
struct FirstRun {
  Decision decision;
  std::uint64_t epoch = 0;
  bool is_apart = false;  // It binds no other context.
};

// Whether a plan gives the first run's bits depends on the style of the call, and on the settings.
struct BitsQuestion {
  Plan plan;
  std::uint64_t style = 0, epoch = 0;

  bool operator==(const BitsQuestion&) const = default;
};

// One signature at one site.
struct Entry {
  static constexpr std::uint64_t never = Choice::never;

  Entry(const Call& call, Hash key)
      : key(key.value()), site(call.site), signature(call.signature), device(call.device()) {}

  const std::uint64_t key, site;
  Entry* next = nullptr;

  // The decision holds while the epoch is the dispatcher's, for calls before number `revisit_at`.
  std::atomic<std::uint64_t> epoch{0}, revisit_at{0};
  std::atomic<const Decision*> decision{nullptr};
  std::atomic<const PreparedPlan*> in_order{nullptr};  // What stands in for an invariant signature's Default.
  Standing standing;  // But for its atomics, guarded as the members below are.
  std::atomic<std::uint64_t> tuned_calls{0};
  std::atomic<std::int64_t> tuning_us{0};

  const Signature signature;
  const Device device;

  // Guarded by the history's mutex. Another thread may still be running any of the decisions.
  std::forward_list<Decision> decisions;
  std::shared_ptr<const PreparedPlan> owner_of_in_order;
  FirstRun first_run;
  std::map<Plan, std::string> faults;  // Of the stored plans checked so far; empty for one that passed.
  BitsQuestion last_bits_question;
  bool had_same_bits = false;
  int failed_attempts = 0;
  Reason last_failure{};
};

// A hash table that only grows, so that neither readers nor writers take a lock.
class DecisionTable {
 public:
  static constexpr std::size_t most_entries = 65536;

  DecisionTable() = default;
  ~DecisionTable();
  DecisionTable(const DecisionTable&) = delete;
  DecisionTable& operator=(const DecisionTable&) = delete;

  Entry* find(std::uint64_t site, const Signature& signature) const {
    const Hash key = key_of(site, signature);
    return find_from(buckets_[key.place_among(buckets_.size())].load(std::memory_order_acquire), site,
                     signature, key.value());
  }

  // The entry, whether this thread or another made it, and whether it is new. Null if the table is full.
  std::pair<Entry*, bool> add(const Call& call);

  std::size_t size() const { return size_.load(std::memory_order_relaxed); }

  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (const std::atomic<Entry*>& bucket : buckets_) {
      for (Entry* entry = bucket.load(std::memory_order_acquire); entry != nullptr;) {
        visit(*std::exchange(entry, entry->next));
      }
    }
  }

 private:
  // Signatures are compared in full, so their words are only folded, which is quicker than mixing each.
  static Hash key_of(std::uint64_t site, const Signature& signature) {
    using Words = std::array<std::uint64_t, sizeof(Signature) / sizeof(std::uint64_t)>;
    std::uint64_t folded = 0;
#pragma GCC unroll 64
    for (const std::uint64_t word : std::bit_cast<Words>(signature)) folded = std::rotl(folded, 19) + word;
    return Hash().add(site, folded);
  }

  static Entry* find_from(Entry* entry, std::uint64_t site, const Signature& signature, std::uint64_t key) {
    while (entry != nullptr && (entry->key != key || entry->site != site || entry->signature != signature)) {
      entry = entry->next;
    }
    return entry;
  }

  std::array<std::atomic<Entry*>, most_entries / 4> buckets_{};
  std::atomic<std::size_t> size_{0};
};

}  // namespace tunable
