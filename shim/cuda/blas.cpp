#include "shim/cuda/blas.hpp"

#include "shim/cuda/attributes.hpp"
#include "shim/cuda/published.hpp"

namespace tunable {
namespace {

template <typename Table>
const Table* loaded_table(Library library, int major) {
  static constinit Published<Table> tables[std::size(supported_majors)];
  return tables[major - supported_majors[0]].get([&]() -> std::unique_ptr<Table> {
    void* handle = loaded_handle(library, major);
    const std::optional<Table> table = handle != nullptr ? Table::from(handle, real_dlsym()) : std::nullopt;
    return table ? std::make_unique<Table>(*table) : nullptr;
  });
}

}  // namespace

#define ROW(name)                                                         \
  table.name = reinterpret_cast<decltype(&::name)>(find(library, #name)); \
  if (table.name == nullptr) return std::nullopt;

std::optional<Lt> Lt::from(void* library, SymbolFinder find) {
  Lt table;
  TUNABLE_LT_FUNCTIONS(ROW)
  table.version = static_cast<std::int64_t>(table.cublasLtGetVersion());
  table.major = static_cast<int>(table.version / 10000);
  if (!discover_attributes(table)) return std::nullopt;
  return table;
}

std::optional<Classic> Classic::from(void* library, SymbolFinder find) {
  Classic table;
  TUNABLE_CLASSIC_FUNCTIONS(ROW)
  return table;
}

const char* soname(Library library, int major) {
  if (library == Library::lt) return major == 12 ? "libcublasLt.so.12" : "libcublasLt.so.13";
  return major == 12 ? "libcublas.so.12" : "libcublas.so.13";
}

void* loaded_handle(Library library, int major) {
  return loaded_library(soname(library, major),
                        library == Library::lt ? "cublasLtGetVersion" : "cublasCreate_v2");
}

[[gnu::hot]] const Lt* loaded_lt(int major) { return loaded_table<Lt>(Library::lt, major); }

[[gnu::hot]] const Classic* loaded_classic(int major) {
  return loaded_table<Classic>(Library::classic, major);
}

}  // namespace tunable
