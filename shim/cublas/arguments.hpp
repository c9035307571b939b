#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>

#include "shim/problem/signature.hpp"

namespace tunable {

// What a call has besides its signature.
struct Arguments {
  const void* alpha = nullptr;
  const void* beta = nullptr;
  const void* a = nullptr;
  const void* b = nullptr;
  const void* c = nullptr;
  void* d = nullptr;
  std::array<void*, Side::count> side{};
  void* workspace = nullptr;
  std::int64_t workspace_bytes = 0;
  CUstream stream = nullptr;
  // Whether a built-in kernel may overlap the kernel before it. That saves a gap which graphs don't have, so
  // trials do without, except back to back, where graphs have it too.
  bool may_start_early = true;
};

inline std::uint64_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
inline void* pointer_to(std::uint64_t address) { return reinterpret_cast<void*>(address); }

}  // namespace tunable
