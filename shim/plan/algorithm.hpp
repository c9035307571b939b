#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

namespace tunable {

// A cuBLASLt algorithm by its nine public attributes (CUBLASLT_ALGO_CONFIG_*). This is the form that
// is timed, verified and stored; the library's opaque one is rebuilt from it.
struct Algorithm {
  static constexpr std::int32_t persistent_family = 66;  // An id.

  std::int32_t id = 0;
  std::int32_t tile = 0;
  std::int32_t stages = 0;
  std::int32_t cluster = 0;
  std::int32_t custom = 0;
  std::int32_t splitk = 1;  // Negative: the kernel divides K as it sees fit (stream-K).
  std::int32_t reduction = 0;
  std::int32_t swizzle = 0;
  std::int32_t inner = 0;

  bool divides_k() const { return splitk > 1 || splitk < 0; }
  auto operator<=>(const Algorithm&) const = default;
};

struct AlgorithmField {
  std::string_view name;
  std::int32_t Algorithm::*member;
};

// The names by which plans, `DENY` and `--param` speak of the attributes.
inline constexpr AlgorithmField algorithm_fields[] = {
    {"id", &Algorithm::id},
    {"tile", &Algorithm::tile},
    {"stages", &Algorithm::stages},
    {"cluster", &Algorithm::cluster},
    {"custom", &Algorithm::custom},
    {"splitk", &Algorithm::splitk},
    {"reduction", &Algorithm::reduction},
    {"swizzle", &Algorithm::swizzle},
    {"inner", &Algorithm::inner},
};

}  // namespace tunable
