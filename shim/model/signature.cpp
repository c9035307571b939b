#include "shim/model/signature.hpp"

namespace tunable {

std::uint64_t hash(const Signature& signature) {
  constexpr std::size_t words = sizeof(Signature) / sizeof(std::uint64_t);
  static_assert(words % 2 == 0);
  std::array<std::uint64_t, words> word;
  std::memcpy(word.data(), &signature, sizeof signature);

  // Pairs are multiplied independently of each other, so the processor overlaps them.
  std::uint64_t sum = 0;
  std::uint64_t key = 0x9e3779b97f4a7c15;
  for (std::size_t i = 0; i < words; i += 2) {
    key += 0xd1b54a32d192ed03;
    const __uint128_t product = static_cast<__uint128_t>(word[i] ^ key) * (word[i + 1] ^ (key * 5));
    sum += static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  }
  return sum ^ (sum >> 29);
}

}  // namespace tunable
