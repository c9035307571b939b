#pragma once

#include <optional>

#include "shim/base/hash.hpp"
#include "shim/calls/determinism.hpp"
#include "shim/calls/handle_workspaces.hpp"
#include "shim/calls/lt_reader.hpp"
#include "shim/cublas/blas.hpp"
#include "shim/device/gpu.hpp"

// A classic GEMM as the application gives it, before anything is made of it.
namespace tunable {

// The arguments of any classic GEMM, in the widest form. Enums are integers, since callers may pass anything.
// Of a GEMV, `m` and `k` are the rows and columns of A as it is stored, and B's and C's `ld` the increments.
// A SYRK or a HERK has A for B, and no `trans_b`.
struct ClassicGemm {
  enum Form : std::uint8_t { strided_gemm = 0, pointer_array = 1, gemv = 2, syrk = 4, herk = 8 };  // Bits.

  struct Matrix {
    const void* data;
    int type;
    std::int64_t ld, stride = 0;
  };

  int form;
  cublasHandle_t handle;
  int trans_a, trans_b;
  std::int64_t m, n, k;
  const void* alpha;
  Matrix a, b;
  const void* beta;
  Matrix c;
  std::int64_t batch;
  int compute;
  int algorithm = CUBLAS_GEMM_DEFAULT;
  int uplo = CUBLAS_FILL_MODE_FULL;
};

// What its handle adds, apart from the stream.
struct HandleState {
  int pointer_mode = 0, math_mode = 0, sm_target = 0;
  handle_workspaces::Workspace workspace;

  // Returns why the call has to be passed through, if it has.
  std::optional<Reason> read(const Classic& classic, cublasHandle_t handle) {
    if (handle == nullptr ||
        classic.cublasGetPointerMode_v2(handle, reinterpret_cast<cublasPointerMode_t*>(&pointer_mode)) != 0 ||
        classic.cublasGetMathMode(handle, reinterpret_cast<cublasMath_t*>(&math_mode)) != 0 ||
        classic.cublasGetSmCountTarget(handle, &sm_target) != 0) [[unlikely]] {
      return Reason::invalid_arguments;
    }
    const std::optional<handle_workspaces::Workspace> given = handle_workspaces::of(handle);
    if (!given) [[unlikely]]
      return Reason::too_many_signatures;
    workspace = *given;
    return std::nullopt;
  }
};

inline DataType classic_scale_type(const ClassicGemm& gemm) {
  const DataType real = accumulator_of(static_cast<ComputeType>(gemm.compute));
  if (!is_complex(static_cast<DataType>(gemm.c.type)) || gemm.form == ClassicGemm::herk) return real;
  return real == DataType::f64 ? DataType::c64 : DataType::c32;
}

// Of all that ClassicCall makes the signature and the site from. Nothing for a call that cuBLAS would return
// from without reading its scalars, which may then be anything, nor for one that is never just forwarded.
inline std::optional<Hash> fingerprint_of(const ClassicGemm& gemm, const HandleState& handle, int major,
                                          std::uint64_t context, const Settings& settings) {
  const auto pair = [](int low, int high) {
    return static_cast<std::uint32_t>(low) | static_cast<std::uint64_t>(high) << 32;
  };
  const std::uint64_t a = address_of(gemm.a.data), b = address_of(gemm.b.data), c = address_of(gemm.c.data);
  if (gemm.m <= 0 || gemm.n <= 0 || gemm.k <= 0 || gemm.batch <= 0 || a == 0 || b == 0 || c == 0 ||
      gemm.alpha == nullptr || gemm.beta == nullptr || settings.wants_invariance()) [[unlikely]] {
    return std::nullopt;
  }
  Hash fingerprint;
  if (handle.pointer_mode == CUBLAS_POINTER_MODE_HOST) [[likely]] {
    const DataType type = classic_scale_type(gemm);
    if (is_zero(gemm.alpha, type)) [[unlikely]]
      return std::nullopt;
    fingerprint.add(is_zero(gemm.beta, type));
  }
  // Each set of values has one Settings, for good, so its address stands for them.
  fingerprint.add(address_of(&settings), context, pair(major, determinism::is_requested()),
                  handle.workspace.bytes, handle.pointer_mode, handle.math_mode, handle.sm_target, gemm.m,
                  gemm.n, gemm.k, gemm.batch, gemm.a.ld, gemm.b.ld, gemm.c.ld, gemm.a.stride, gemm.b.stride,
                  gemm.c.stride, gemm.a.type, gemm.b.type, gemm.c.type, pair(gemm.trans_a, gemm.trans_b),
                  pair(gemm.compute, gemm.algorithm), a % fast_alignment, b % fast_alignment,
                  c % fast_alignment, pair(2 * gemm.form + (a == b), gemm.uplo));
  return fingerprint;
}

}  // namespace tunable
