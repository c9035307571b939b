#include "test/fakes/gpu.hpp"
#include "test/fakes/lt/descriptors.hpp"
#include "test/fakes/script.hpp"

using namespace tunable::fake;

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  if (bind_device() < 0) return CUBLAS_STATUS_NOT_INITIALIZED;
  *handle = reinterpret_cast<cublasLtHandle_t>(new Handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  if (!is_ours(handle)) return CUBLAS_STATUS_NOT_INITIALIZED;
  delete reinterpret_cast<Handle*>(handle);
  return CUBLAS_STATUS_SUCCESS;
}

size_t cublasLtGetVersion() {
  return library_major == 12 ? script()->lt_version_12 : script()->lt_version_13;
}

size_t cublasLtGetCudartVersion() { return library_major == 12 ? 12090 : 13000; }

cublasStatus_t cublasLtGetProperty(libraryPropertyType type, int* value) {
  const auto version = static_cast<int>(cublasLtGetVersion());
  *value = type == MAJOR_VERSION   ? version / 10000
           : type == MINOR_VERSION ? version / 100 % 100
                                   : version % 100;
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasLtGetStatusName(cublasStatus_t status) {
  switch (status) {
#define ROW(name) \
  case name:      \
    return #name;
    ROW(CUBLAS_STATUS_SUCCESS)
    ROW(CUBLAS_STATUS_NOT_INITIALIZED)
    ROW(CUBLAS_STATUS_ALLOC_FAILED)
    ROW(CUBLAS_STATUS_INVALID_VALUE)
    ROW(CUBLAS_STATUS_EXECUTION_FAILED)
    ROW(CUBLAS_STATUS_INTERNAL_ERROR)
    ROW(CUBLAS_STATUS_NOT_SUPPORTED)
#undef ROW
    default:
      return "<unknown>";
  }
}

const char* cublasLtGetStatusString(cublasStatus_t status) { return cublasLtGetStatusName(status); }
