#include "shim/calls/suggestions.hpp"

#include <algorithm>
#include <atomic>

#include "shim/base/hash.hpp"
#include "shim/calls/lt_reader.hpp"
#include "shim/device/gpu.hpp"

namespace tunable::suggestions {
namespace {

struct alignas(64) Slot {
  std::atomic_flag is_in_use;  // Another thread then asks the library.
  Query query;
  cublasLtMatmulHeuristicResult_t answer;
};

constinit std::array<Slot, 1024> slots{};

// Null if it is in use.
Slot* take_slot(const Query& query) {
  Slot& slot = slots[Hash().add_bytes_of(query).place_among(slots.size())];
  return slot.is_in_use.test_and_set(std::memory_order_acquire) ? nullptr : &slot;
}

}  // namespace

[[gnu::hot, gnu::flatten]] std::optional<Query> query_of(const Lt& lt, cublasLtHandle_t handle,
                                                         const DescriptorSet& descriptors,
                                                         cublasLtMatmulPreference_t preference) {
  const Gpu* gpu = Gpu::current();
  if (gpu == nullptr || preference == nullptr) return std::nullopt;
  const KnownDescriptors set(lt, descriptors);
  const std::array parts{set.operation.attributes, set.a.attributes, set.b.attributes,
                         set.c.attributes,         set.d.attributes, lt.known_preferences->find(preference)};
  // A foreign attribute may point to something that has changed.
  const auto is_plain = [](const KnownAttributes* part) { return part != nullptr && part->has_no_foreign; };
  if (!std::ranges::all_of(parts, is_plain)) return std::nullopt;
  Query query{gpu->id(), address_of(handle)};
  std::ranges::transform(parts, query.begin() + 2, address_of);
  return query;
}

[[gnu::hot, gnu::flatten]] bool recall(const Query& query, cublasLtMatmulHeuristicResult_t& answer) {
  Slot* slot = take_slot(query);
  if (slot == nullptr) return false;
  const bool is_known = slot->query == query;
  if (is_known) answer = slot->answer;
  slot->is_in_use.clear(std::memory_order_release);
  return is_known;
}

void remember(const Query& query, const cublasLtMatmulHeuristicResult_t& answer) {
  Slot* slot = take_slot(query);
  if (slot == nullptr) return;
  slot->query = query;
  slot->answer = answer;
  slot->is_in_use.clear(std::memory_order_release);
}

}  // namespace tunable::suggestions
