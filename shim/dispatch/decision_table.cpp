#include "shim/dispatch/decision_table.hpp"

namespace tunable {

DecisionTable::~DecisionTable() {
  for_each([](Entry& entry) { delete &entry; });
}

std::pair<Entry*, bool> DecisionTable::add(const Call& call) {
  // A solver's GEMVs mustn't take the room of the program's GEMMs.
  if (size() >= (is_single_gemv(call.signature) ? most_entries / 8 : most_entries)) return {nullptr, false};
  const Hash key = key_of(call.site, call.signature);
  auto made = std::make_unique<Entry>(call, key);
  std::atomic<Entry*>& bucket = buckets_[key.place_among(buckets_.size())];
  Entry* head = bucket.load(std::memory_order_acquire);
  do {
    if (Entry* known = find_from(head, call.site, call.signature, made->key)) return {known, false};
    made->next = head;
  } while (!bucket.compare_exchange_weak(head, made.get()));
  ++size_;
  return {made.release(), true};
}

}  // namespace tunable
