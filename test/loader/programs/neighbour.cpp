// Another preload, which reaches what it wraps through RTLD_NEXT. Built twice, with different DIGITs.
#include <dlfcn.h>

#include <cstddef>

#pragma GCC visibility push(default)

// The digits of the preloads in their order, the first one last.
extern "C" int chain() {
  const auto next = reinterpret_cast<int (*)()>(dlsym(RTLD_NEXT, "chain"));
  return DIGIT + (next ? 10 * next() : 0);
}

// As a tracer would. It declares the function itself, and so exports it without a version.
extern "C" int cublasLtMatmul(void* handle, void* operation, void* alpha, void* a, void* a_layout, void* b,
                              void* b_layout, void* beta, void* c, void* c_layout, void* d, void* d_layout,
                              void* algo, void* workspace, std::size_t bytes, void* stream) {
  const auto next = reinterpret_cast<decltype(&cublasLtMatmul)>(dlsym(RTLD_NEXT, "cublasLtMatmul"));
  return next(handle, operation, alpha, a, a_layout, b, b_layout, beta, c, c_layout, d, d_layout, algo,
              workspace, bytes, stream);
}

#pragma GCC visibility pop
