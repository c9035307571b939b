#include "test/hosts/classic_entries.hpp"

#include <stdexcept>

// The legacy header can't be included beside the current one.
extern "C" {
cublasStatus_t legacy_init() __asm__("cublasInit");
cublasStatus_t legacy_error() __asm__("cublasGetError");
void legacy_sgemm(char, char, int, int, int, float, const float*, int, const float*, int, float, float*,
                  int) __asm__("cublasSgemm");
}

namespace tunable::host {
namespace {

// Converts to whatever pointer an entry point takes.
struct Any {
  const void* pointer;

  template <typename Pointee>
  operator Pointee*() const {
    return static_cast<Pointee*>(const_cast<void*>(pointer));
  }
};

// One group that holds the whole batch.
struct Group {
  explicit Group(const ClassicArguments& x)
      : m(x.m), n(x.n), k(x.k), lda(x.a.ld), ldb(x.b.ld), ldc(x.c.ld), size(x.batch) {}
  int m, n, k, lda, ldb, ldc, size;
};

cublasStatus_t legacy(const ClassicArguments& x) {
  legacy_init();
  legacy_sgemm("NTC"[x.trans_a], "NTC"[x.trans_b], x.m, x.n, x.k, *static_cast<const float*>(x.alpha),
               Any{x.a.data}, x.a.ld, Any{x.b.data}, x.b.ld, *static_cast<const float*>(x.beta),
               Any{x.c.data}, x.c.ld);
  return legacy_error();
}

#if CUBLAS_VERSION >= 120500
cublasStatus_t grouped(const ClassicArguments& x) {
  const Group g(x);
  return cublasSgemmGroupedBatched(x.handle, &x.trans_a, &x.trans_b, &g.m, &g.n, &g.k, Any{x.alpha},
                                   Any{x.a.data}, &g.lda, Any{x.b.data}, &g.ldb, Any{x.beta}, Any{x.c.data},
                                   &g.ldc, 1, &g.size);
}

cublasStatus_t grouped_ex(const ClassicArguments& x) {
  const Group g(x);
  return cublasGemmGroupedBatchedEx(x.handle, &x.trans_a, &x.trans_b, &g.m, &g.n, &g.k, x.alpha,
                                    Any{x.a.data}, x.a.type, &g.lda, Any{x.b.data}, x.b.type, &g.ldb, x.beta,
                                    Any{x.c.data}, x.c.type, &g.ldc, 1, &g.size, x.compute);
}
#endif

// The ways in which an entry point takes a matrix.
#define PLAIN(matrix) Any{x.matrix.data}, x.matrix.ld
#define STRIDED(matrix) PLAIN(matrix), x.matrix.stride
#define TYPED(matrix) Any{x.matrix.data}, x.matrix.type, x.matrix.ld
#define TYPED_STRIDED(matrix) TYPED(matrix), x.matrix.stride

#define ENTRY(name, MATRIX, ...)                                                                       \
  {                                                                                                    \
#name, [](const ClassicArguments& x) {                                                               \
     return cublas##name(x.handle, x.trans_a, x.trans_b, x.m, x.n, x.k, Any{x.alpha}, MATRIX(a), MATRIX(b), \
                         Any{x.beta}, MATRIX(c) __VA_OPT__(, ) __VA_ARGS__);                            \
   } \
  }
#define TWINS(name, ...) ENTRY(name, __VA_ARGS__), ENTRY(name##_64, __VA_ARGS__)
#define FOR_TYPE(letter)                                                           \
  TWINS(letter##gemm, PLAIN), TWINS(letter##gemmStridedBatched, STRIDED, x.batch), \
      TWINS(letter##gemmBatched, PLAIN, x.batch)

// x is B's column, or its row if B is transposed, and y is D's column.
std::int64_t rows_of_a(const ClassicArguments& x) { return x.trans_a == CUBLAS_OP_N ? x.m : x.k; }
std::int64_t x_increment(const ClassicArguments& x) { return x.trans_b == CUBLAS_OP_N ? 1 : x.b.ld; }

// clang-format off
#define NO_STRIDE(matrix)
#define STRIDE(matrix) , x.matrix.stride
#define GEMV(name, MORE, ...)                                                                              \
  {#name, [](const ClassicArguments& x) {                                                                  \
     return cublas##name(x.handle, x.trans_a, rows_of_a(x), x.m + x.k - rows_of_a(x), Any{x.alpha},        \
                         PLAIN(a) MORE(a), Any{x.b.data}, x_increment(x) MORE(b), Any{x.beta},             \
                         Any{x.c.data}, x.y_increment MORE(c) __VA_OPT__(, ) __VA_ARGS__);                 \
   }}
#define GEMV_TWINS(name, ...) GEMV(name, __VA_ARGS__), GEMV(name##_64, __VA_ARGS__)
#define GEMV_BATCHES(letters) \
  GEMV_TWINS(letters##gemvStridedBatched, STRIDE, x.batch), GEMV_TWINS(letters##gemvBatched, NO_STRIDE, x.batch)
#define GEMVS(letter) GEMV_TWINS(letter##gemv, NO_STRIDE), GEMV_BATCHES(letter)

#define UPDATE(name, MATRIX)                                                                               \
  {#name, [](const ClassicArguments& x) {                                                                  \
     return cublas##name(x.handle, x.uplo, x.trans_a, x.n, x.k, Any{x.alpha}, MATRIX(a), Any{x.beta},      \
                         MATRIX(c));                                                                       \
   }}
#define UPDATES(name, MATRIX) UPDATE(name, MATRIX), UPDATE(name##_64, MATRIX)
// clang-format on

constexpr struct {
  const char* name;
  ClassicEntry call;
} entries[] = {
    FOR_TYPE(H),
    FOR_TYPE(S),
    FOR_TYPE(D),
    FOR_TYPE(C),
    FOR_TYPE(Z),
    GEMVS(S),
    GEMVS(D),
    GEMVS(C),
    GEMVS(Z),
    GEMV_BATCHES(HSH),
    GEMV_BATCHES(HSS),
    GEMV_BATCHES(TST),
    GEMV_BATCHES(TSS),
    UPDATES(Ssyrk, PLAIN),
    UPDATES(Dsyrk, PLAIN),
    UPDATES(Csyrk, PLAIN),
    UPDATES(Zsyrk, PLAIN),
    UPDATES(Cherk, PLAIN),
    UPDATES(Zherk, PLAIN),
    UPDATES(CsyrkEx, TYPED),
    UPDATES(CherkEx, TYPED),
    TWINS(SgemmEx, TYPED),
    TWINS(GemmEx, TYPED, x.compute, CUBLAS_GEMM_DEFAULT),
    TWINS(GemmStridedBatchedEx, TYPED_STRIDED, x.batch, x.compute, CUBLAS_GEMM_DEFAULT),
    TWINS(GemmBatchedEx, TYPED, x.batch, x.compute, CUBLAS_GEMM_DEFAULT),
#if CUBLAS_VERSION >= 120500
    {"SgemmGroupedBatched", grouped},
    {"GemmGroupedBatchedEx", grouped_ex},
#endif
    {"legacy_Sgemm", legacy},
};

}  // namespace

ClassicEntry classic_entry(const std::string& name) {
  for (const auto& entry : entries) {
    if (name == entry.name) return entry.call;
  }
  throw std::invalid_argument("unknown entry: " + name);
}

}  // namespace tunable::host
