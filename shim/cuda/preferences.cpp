#include "shim/cuda/preferences.hpp"

#include <array>
#include <atomic>
#include <utility>

#include "shim/cuda/lt_reader.hpp"

namespace tunable::preferences {
namespace {

constexpr int most_probes = 16;

// The complements of the masks, so that zero allows everything.
struct Bans {
  std::atomic<std::uint64_t> product, reductions, implementations;
};

struct Queries {
  std::uint64_t product, banned_reductions, banned_implementations;
};

constinit std::array<Bans, 16384> by_product{};
constinit Bans overflow{};  // Binds every product that found no room above.
constinit std::atomic<bool> any_mask_was_seen{false};
[[gnu::tls_model("initial-exec")]] constinit thread_local Queries latest{};

// Leading dimensions are left out: applications use one answer for several layouts.
std::uint64_t key_of(const Signature& signature) {
  Signature product;
  product.m = signature.m;
  product.n = signature.n;
  product.k = signature.k;
  product.a.type = signature.a.type;
  product.d.type = signature.d.type;
  return hash(product) | 1;
}

// Null if the product has none, unless they are to be made.
Bans* bans_of(std::uint64_t product, bool make) {
  for (int step = 0; step < most_probes; ++step) {
    Bans& bans = by_product[(product / 2 + step) % by_product.size()];
    std::uint64_t holder = bans.product;
    if (holder == 0 && !make) return nullptr;
    if ((holder == 0 && bans.product.compare_exchange_strong(holder, product)) || holder == product)
      return &bans;
  }
  return &overflow;
}

}  // namespace

void note(const Lt& lt, const DescriptorSet& descriptors, cublasLtMatmulPreference_t preference) {
  std::uint32_t reductions = any_reduction;
  std::uint64_t implementations = any_implementation;
  if (preference == nullptr) return;
  lt.cublasLtMatmulPreferenceGetAttribute(preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, &reductions,
                                          sizeof reductions, nullptr);
  lt.cublasLtMatmulPreferenceGetAttribute(preference, CUBLASLT_MATMUL_PREF_IMPL_MASK, &implementations,
                                          sizeof implementations, nullptr);
  Queries query{0, ~reductions & any_reduction, ~implementations};
  const bool bans_something = (query.banned_reductions | query.banned_implementations) != 0;
  if (!bans_something && !any_mask_was_seen.load(std::memory_order_relaxed)) return;

  Signature signature;
  Arguments sides;
  if (read_descriptors(lt, descriptors, signature, sides)) return;
  query.product = key_of(signature);
  if (bans_something) {
    Bans& bans = *bans_of(query.product, true);
    bans.reductions |= query.banned_reductions;
    bans.implementations |= query.banned_implementations;
    any_mask_was_seen = true;
  }
  if (latest.product != query.product) latest = query;
  latest.banned_reductions |= query.banned_reductions;
  latest.banned_implementations |= query.banned_implementations;
}

[[gnu::hot]] void apply(Signature& signature) {
  if (!any_mask_was_seen.load(std::memory_order_acquire)) return;
  const std::uint64_t product = key_of(signature);
  Queries binding = std::exchange(latest, {});
  if (binding.product != product) {
    const Bans* bans = bans_of(product, false);
    binding = bans != nullptr ? Queries{product, bans->reductions, bans->implementations} : Queries{};
  }
  signature.reductions = static_cast<std::uint8_t>(any_reduction & ~binding.banned_reductions);
  signature.implementations = ~binding.banned_implementations;
}

}  // namespace tunable::preferences
