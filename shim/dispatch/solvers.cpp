#include "shim/dispatch/solvers.hpp"

#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

namespace tunable {
namespace {

bool names_a_solver(std::string_view path) {
  constexpr std::string_view solvers[] = {"libcusolver", "libcudss", "libmagma"};
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return std::ranges::any_of(solvers, [&](std::string_view solver) { return name.starts_with(solver); });
}

bool holds(const dl_phdr_info& object, std::uintptr_t address) {
  return std::ranges::any_of(std::span(object.dlpi_phdr, object.dlpi_phnum), [&](const auto& segment) {
    return segment.p_type == PT_LOAD && address - object.dlpi_addr - segment.p_vaddr < segment.p_memsz;
  });
}

}  // namespace

// dladdr() would search the library's symbols too, and wait for another thread's dlopen().
bool belongs_to_a_solver(const void* code) {
  auto address = reinterpret_cast<std::uintptr_t>(code);
  // Every new size asks, from one of a few places, and a framework has hundreds of libraries to walk.
  static constinit std::array<std::atomic<std::uintptr_t>, 61> others{};
  std::atomic<std::uintptr_t>& other = others[address % others.size()];
  if (other.load(std::memory_order_relaxed) == address) return false;
  const auto is_its_solver = [](dl_phdr_info* object, std::size_t, void* data) {
    return names_a_solver(object->dlpi_name) && holds(*object, *static_cast<std::uintptr_t*>(data)) ? 1 : 0;
  };
  if (dl_iterate_phdr(is_its_solver, &address) != 0) return true;
  other.store(address, std::memory_order_relaxed);
  return false;
}

}  // namespace tunable
