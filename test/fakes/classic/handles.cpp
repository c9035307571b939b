#include <cstring>

#include "test/fakes/classic/call.hpp"
#include "test/fakes/gpu.hpp"

using namespace tunable::fake;

namespace {

template <typename Value, typename Stored>
cublasStatus_t get(cublasHandle_t opaque, Stored Handle::*member, Value* value) {
  const Handle* handle = find_handle(opaque);
  if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (!value) return CUBLAS_STATUS_INVALID_VALUE;
  *value = static_cast<Value>(handle->*member);
  return CUBLAS_STATUS_SUCCESS;
}

template <typename Value, typename Stored>
cublasStatus_t set(cublasHandle_t opaque, Stored Handle::*member, Value value, bool is_valid = true) {
  Handle* handle = find_handle(opaque);
  if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (!is_valid) return CUBLAS_STATUS_INVALID_VALUE;
  handle->*member = value;
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace

Handle* tunable::fake::find_handle(cublasHandle_t opaque) {
  auto* handle = reinterpret_cast<Handle*>(opaque);
  if (!handle || handle->major == library_major) return handle;
  misuse("a destroyed handle, or one of the other major, reached cuBLAS " + std::to_string(library_major));
  return nullptr;
}

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  if (bind_device() < 0) return CUBLAS_STATUS_NOT_INITIALIZED;
  *handle = reinterpret_cast<cublasHandle_t>(new Handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t opaque) {
  Handle* handle = find_handle(opaque);
  if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
  explicit_bzero(handle, sizeof *handle);
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetVersion_v2(cublasHandle_t /*handle*/, int* version) {
  *version = static_cast<int>(cublasLtGetVersion());
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetProperty(libraryPropertyType type, int* value) {
  return cublasLtGetProperty(type, value);
}
const char* cublasGetStatusName(cublasStatus_t status) { return cublasLtGetStatusName(status); }
const char* cublasGetStatusString(cublasStatus_t status) { return cublasLtGetStatusString(status); }

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace, size_t bytes) {
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(workspace) % 256 == 0;
  if (const auto status = set(handle, &Handle::workspace, workspace, is_aligned)) return status;
  return set(handle, &Handle::workspace_bytes, bytes);
}

// It also takes back the workspace.
cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  set(handle, &Handle::workspace, nullptr);
  set(handle, &Handle::workspace_bytes, 0);
  return set(handle, &Handle::stream, stream);
}

cublasStatus_t cublasGetStream_v2(cublasHandle_t handle, cudaStream_t* stream) {
  return get(handle, &Handle::stream, stream);
}

#define PROPERTY(Name, Type, member, is_valid)                         \
  cublasStatus_t cublasSet##Name(cublasHandle_t handle, Type value) {  \
    return set(handle, &Handle::member, value, is_valid);              \
  }                                                                    \
  cublasStatus_t cublasGet##Name(cublasHandle_t handle, Type* value) { \
    return get(handle, &Handle::member, value);                        \
  }

PROPERTY(PointerMode_v2, cublasPointerMode_t, pointer_mode, true)
PROPERTY(MathMode, cublasMath_t, math_mode, true)
PROPERTY(AtomicsMode, cublasAtomicsMode_t, atomics_mode, true)
PROPERTY(SmCountTarget, int, sm_target, value >= 0)
#if CUBLAS_VER_MAJOR * 100 + CUBLAS_VER_MINOR >= 1209
PROPERTY(EmulationStrategy, cublasEmulationStrategy_t, emulation_strategy, true)
#endif
