#pragma once

#include <cublasLt.h>
#include <cublas_api.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "shim/base/forks.hpp"
#include "shim/device/loader.hpp"

namespace tunable {

#define TUNABLE_LT_FUNCTIONS(ROW)            \
  ROW(cublasLtGetVersion)                    \
  ROW(cublasLtCreate)                        \
  ROW(cublasLtMatmul)                        \
  ROW(cublasLtMatmulDescInit_internal)       \
  ROW(cublasLtMatmulDescGetAttribute)        \
  ROW(cublasLtMatmulDescSetAttribute)        \
  ROW(cublasLtMatrixLayoutInit_internal)     \
  ROW(cublasLtMatrixLayoutGetAttribute)      \
  ROW(cublasLtMatrixLayoutSetAttribute)      \
  ROW(cublasLtMatmulPreferenceInit_internal) \
  ROW(cublasLtMatmulPreferenceGetAttribute)  \
  ROW(cublasLtMatmulPreferenceSetAttribute)  \
  ROW(cublasLtMatmulAlgoGetHeuristic)        \
  ROW(cublasLtMatmulAlgoGetIds)              \
  ROW(cublasLtMatmulAlgoInit)                \
  ROW(cublasLtMatmulAlgoCheck)               \
  ROW(cublasLtMatmulAlgoCapGetAttribute)     \
  ROW(cublasLtMatmulAlgoConfigGetAttribute)  \
  ROW(cublasLtMatmulAlgoConfigSetAttribute)

#define TUNABLE_CLASSIC_FUNCTIONS(ROW) \
  ROW(cublasCreate_v2)                 \
  ROW(cublasGetStream_v2)              \
  ROW(cublasSetStream_v2)              \
  ROW(cublasSetWorkspace_v2)           \
  ROW(cublasGetPointerMode_v2)         \
  ROW(cublasSetPointerMode_v2)         \
  ROW(cublasGetMathMode)               \
  ROW(cublasSetMathMode)               \
  ROW(cublasGetSmCountTarget)          \
  ROW(cublasSetSmCountTarget)          \
  ROW(cublasGemmEx_64)                 \
  ROW(cublasGemmStridedBatchedEx_64)

class AttributeCache;

// An attribute that the running library has and a signature doesn't. A call is understood only while it
// has its default.
struct ForeignAttribute {
  int id;
  std::size_t bytes;
  std::array<std::uint64_t, 4> default_value;
};

// One copy of cuBLASLt.
struct Lt {
#define ROW(name) decltype(&::name) name = nullptr;
  TUNABLE_LT_FUNCTIONS(ROW)
  int major = 0;
  std::int64_t version = 0;
  std::uint64_t descriptor_attributes = 0;  // Bit i is set if this version has attribute i.
  std::vector<ForeignAttribute> foreign_in_descriptors, foreign_in_layouts;
  std::shared_ptr<AttributeCache> known_descriptors, known_layouts, known_preferences;

  static std::optional<Lt> from(void* library, SymbolFinder find);
};

// One copy of the classic library.
struct Classic {
  TUNABLE_CLASSIC_FUNCTIONS(ROW)
#undef ROW
  void* library = nullptr;
  SymbolFinder find = nullptr;  // For the functions that few signatures need.

  static std::optional<Classic> from(void* library, SymbolFinder find);
};

enum class Library : std::uint8_t { lt, classic };
inline constexpr int supported_majors[] = {12, 13};

const char* soname(Library library, int major);

// These find the copy of that major version which the application has loaded; null if there is none.
void* loaded_handle(Library library, int major);

template <typename Table, Library library>
const Table* loaded_table(int major) {
  static constinit Published<Table> tables[std::size(supported_majors)];
  return tables[major - supported_majors[0]].get([major]() -> std::unique_ptr<Table> {
    void* handle = loaded_handle(library, major);
    const std::optional<Table> table = handle != nullptr ? Table::from(handle, real_dlsym()) : std::nullopt;
    return table ? std::make_unique<Table>(*table) : nullptr;
  });
}
inline const Lt* loaded_lt(int major) { return loaded_table<Lt, Library::lt>(major); }
inline const Classic* loaded_classic(int major) { return loaded_table<Classic, Library::classic>(major); }

}  // namespace tunable
