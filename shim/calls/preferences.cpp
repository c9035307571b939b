#include "shim/calls/preferences.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <utility>

#include "shim/base/hash.hpp"
#include "shim/calls/lt_reader.hpp"

namespace tunable::preferences {
namespace {

constexpr int most_probes = 16;

// The complements of the masks, so that zero allows everything.
struct Bans {
  std::atomic<std::uint64_t> product, reductions, implementations;
};

struct Offers {
  std::atomic<std::uint64_t> product;
  std::atomic<bool> was_ample, was_starved;
};

struct Queries {
  std::uint64_t product, banned_reductions, banned_implementations;
};

constinit std::array<Bans, 16384> by_product{};
constinit Bans overflow{};  // Binds every product that found no room above.
constinit std::array<Offers, 16384> offers_by_product{};
constinit std::atomic<bool> has_seen_a_mask{false};
[[gnu::tls_model("initial-exec")]] constinit thread_local Queries latest{};

// Leading dimensions are left out: applications use one answer for several layouts.
std::uint64_t key_of(const Signature& signature, std::int64_t n) {
  Hash key;
  key.add(signature.m, n, signature.k, signature.a.type, signature.d.type);
  return std::rotl(key.value(), 32) | 1;
}

// They also use it for several n, and PyTorch asks about two columns before it multiplies one.
std::uint64_t layer_of(const Signature& signature) { return key_of(signature, 0); }

// Null if the product has none, unless it is to be made. `overflow` if there is no room for it.
template <typename Row, std::size_t size>
Row* row_of(std::array<Row, size>& table, std::uint64_t product, bool make, Row* overflow = nullptr) {
  for (int step = 0; step < most_probes; ++step) {
    Row& row = table[(product / 2 + step) % size];
    std::uint64_t holder = row.product;
    if (holder == 0 && !make) return nullptr;
    if ((holder == 0 && row.product.compare_exchange_strong(holder, product)) || holder == product)
      return &row;
  }
  return overflow;
}

void note_offer(const Lt& lt, cublasLtMatmulPreference_t preference, std::uint64_t product) {
  std::uint64_t bytes = 0;
  lt.cublasLtMatmulPreferenceGetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &bytes,
                                          sizeof bytes, nullptr);
  if (Offers* offers = row_of(offers_by_product, product, true))
    (bytes >= starved_below ? offers->was_ample : offers->was_starved).store(true, std::memory_order_relaxed);
}

}  // namespace

void note(const Lt& lt, const DescriptorSet& descriptors, cublasLtMatmulPreference_t preference) {
  std::uint32_t reductions = any_reduction;
  std::uint64_t implementations = any_implementation;
  Signature signature;
  if (preference == nullptr || !read_sizes_and_types(lt, descriptors, signature)) return;
  const std::uint64_t product = layer_of(signature);
  note_offer(lt, preference, key_of(signature, signature.n));
  lt.cublasLtMatmulPreferenceGetAttribute(preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, &reductions,
                                          sizeof reductions, nullptr);
  lt.cublasLtMatmulPreferenceGetAttribute(preference, CUBLASLT_MATMUL_PREF_IMPL_MASK, &implementations,
                                          sizeof implementations, nullptr);
  Queries query{product, ~reductions & any_reduction, ~implementations};
  const bool bans_something = (query.banned_reductions | query.banned_implementations) != 0;
  if (!bans_something && !has_seen_a_mask.load(std::memory_order_relaxed)) return;

  if (bans_something) {
    Bans& bans = *row_of(by_product, product, true, &overflow);
    bans.reductions |= query.banned_reductions;
    bans.implementations |= query.banned_implementations;
    has_seen_a_mask = true;
  }
  if (latest.product != query.product) latest = query;
  latest.banned_reductions |= query.banned_reductions;
  latest.banned_implementations |= query.banned_implementations;
}

[[gnu::hot]] bool any_mask_was_seen() { return has_seen_a_mask.load(std::memory_order_acquire); }

[[gnu::hot]] void apply(Signature& signature) {
  if (!any_mask_was_seen()) return;
  const std::uint64_t product = layer_of(signature);
  Queries binding = std::exchange(latest, {});
  if (binding.product != product) {
    const Bans* bans = row_of(by_product, product, false, &overflow);
    binding = bans != nullptr ? Queries{product, bans->reductions, bans->implementations} : Queries{};
  }
  signature.reductions = static_cast<std::uint8_t>(any_reduction & ~binding.banned_reductions);
  signature.implementations = ~binding.banned_implementations;
}

bool always_offered_workspace(const Signature& signature) {
  const Offers* offers = row_of(offers_by_product, key_of(signature, signature.n), false);
  return offers != nullptr && offers->was_ample && !offers->was_starved;
}

}  // namespace tunable::preferences
