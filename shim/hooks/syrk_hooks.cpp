// The SYRKs and HERKs, which are tuned as products of a matrix and its own transpose.
#include "shim/hooks/classic_hook.hpp"

namespace tunable::hooks {

// Each form has a way of taking a matrix X, in three spellings: as parameters, as a type, and as arguments.
// B has the type that the routine is named for, so an Ex call with another in A has a defect, and passes.
// clang-format off
#define PLAIN_PARAMETERS(x, Element, Int) Element *x, Int ld_##x
#define PLAIN_TYPE(x, type) type
#define PLAIN_ARGUMENTS(x) Any{gemm.x.data}, Any{gemm.x.ld}

#define TYPED_PARAMETERS(x, Element, Int) Element *x, cudaDataType type_##x, Int ld_##x
#define TYPED_TYPE(x, type) type_##x
#define TYPED_ARGUMENTS(x) Any{gemm.x.data}, Any{gemm.x.type}, Any{gemm.x.ld}

#define UPDATE(name, Int, form, WAY, Scalar, Element, type, compute)                                       \
  template <typename Function>                                                                             \
  [[gnu::always_inline]] static inline cublasStatus_t invoke_##name(void* real, const ClassicGemm& gemm) { \
    return reinterpret_cast<Function>(real)(gemm.handle, Any{gemm.uplo}, Any{gemm.trans_a}, Any{gemm.n},   \
                                            Any{gemm.k}, Any{gemm.alpha}, WAY##_ARGUMENTS(a),              \
                                            Any{gemm.beta}, WAY##_ARGUMENTS(c));                           \
  }                                                                                                        \
  TUNABLE_CHECKED_HOOK(classic, name,                                                                      \
                       (cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans, Int n,      \
                        Int k, const Scalar* alpha, WAY##_PARAMETERS(a, const Element, Int),               \
                        const Scalar* beta, WAY##_PARAMETERS(c, Element, Int)),                            \
                       gemm_hook<invoke_##name<decltype(reached.real)>>(reached, [&] {                     \
                         return ClassicGemm{ClassicGemm::form, handle, trans, CUBLAS_OP_N, n, n, k, alpha, \
                                            {a, WAY##_TYPE(a, type), ld_a}, {a, type, ld_a}, beta,         \
                                            {c, WAY##_TYPE(c, type), ld_c}, 1, compute,                    \
                                            CUBLAS_GEMM_DEFAULT, uplo};                                    \
                       }))
// clang-format on

#define TWINS(name, ...) UPDATE(name, int, __VA_ARGS__) UPDATE(name##_64, std::int64_t, __VA_ARGS__)

TWINS(cublasSsyrk_v2, syrk, PLAIN, float, float, CUDA_R_32F, CUBLAS_COMPUTE_32F)
TWINS(cublasDsyrk_v2, syrk, PLAIN, double, double, CUDA_R_64F, CUBLAS_COMPUTE_64F)
TWINS(cublasCsyrk_v2, syrk, PLAIN, cuComplex, cuComplex, CUDA_C_32F, CUBLAS_COMPUTE_32F)
TWINS(cublasZsyrk_v2, syrk, PLAIN, cuDoubleComplex, cuDoubleComplex, CUDA_C_64F, CUBLAS_COMPUTE_64F)
TWINS(cublasCherk_v2, herk, PLAIN, float, cuComplex, CUDA_C_32F, CUBLAS_COMPUTE_32F)
TWINS(cublasZherk_v2, herk, PLAIN, double, cuDoubleComplex, CUDA_C_64F, CUBLAS_COMPUTE_64F)
TWINS(cublasCsyrkEx, syrk, TYPED, cuComplex, void, CUDA_C_32F, CUBLAS_COMPUTE_32F)
TWINS(cublasCherkEx, herk, TYPED, float, void, CUDA_C_32F, CUBLAS_COMPUTE_32F)

}  // namespace tunable::hooks
