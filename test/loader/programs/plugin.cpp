#include "test/loader/programs/plugin.hpp"

#include <cublasLt.h>
#include <cuda.h>

#include <vector>

namespace tunable::test {
namespace {

// cublasGemmEx is overloaded in C++.
using GemmEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                              const void*, const void*, cudaDataType, int, const void*, cudaDataType, int,
                              const void*, void*, cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t);

constexpr float one = 1, zero = 0;
constexpr cudaDataType type = CUDA_R_32F;

struct Matrix {
  Matrix(int rows, int columns, int period) : host(rows * columns) {
    for (std::size_t index = 0; index < host.size(); ++index)
      host[index] = static_cast<float>(index % period) - 2;
    cuMemAlloc(&address, bytes());
    cuMemcpyHtoD(address, host.data(), bytes());
    cublasLtMatrixLayoutInit(&layout, type, rows, columns, rows);
  }
  ~Matrix() { cuMemFree(address); }
  Matrix(const Matrix&) = delete;

  std::size_t bytes() const { return host.size() * sizeof(float); }
  void* device() const { return reinterpret_cast<void*>(address); }

  std::vector<float> host;
  CUdeviceptr address = 0;
  cublasLtMatrixLayoutOpaque_t layout;
};

template <typename Function>
Function* chosen(const Product& product, Function* linked) {
  return product.function ? reinterpret_cast<Function*>(product.function) : linked;
}

cublasStatus_t call(const Product& product, cublasHandle_t handle, cudaStream_t stream, Matrix& a, Matrix& b,
                    Matrix& c) {
  const auto [entry, m, n, k, function] = product;
  if (entry == Entry::gemm_ex) {
    return chosen<GemmEx>(product, cublasGemmEx)(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, a.device(),
                                                 type, m, b.device(), type, k, &zero, c.device(), type, m,
                                                 CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  }
  if (entry == Entry::sgemm_ex) {
    return chosen(product, cublasSgemmEx)(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, a.device(), type,
                                          m, b.device(), type, k, &zero, c.device(), type, m);
  }
  cublasLtMatmulDescOpaque_t operation;
  cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_32F, type);
  return chosen(product, cublasLtMatmul)(reinterpret_cast<cublasLtHandle_t>(handle), &operation, &one,
                                         a.device(), &a.layout, b.device(), &b.layout, &zero, c.device(),
                                         &c.layout, c.device(), &c.layout, nullptr, nullptr, 0, stream);
}

bool is_right(const Product& product, const Matrix& a, const Matrix& b, const Matrix& c) {
  for (int column = 0; column < product.n; ++column) {
    for (int row = 0; row < product.m; ++row) {
      float sum = 0;
      for (int inner = 0; inner < product.k; ++inner) {
        sum += a.host[inner * product.m + row] * b.host[column * product.k + inner];
      }
      if (c.host[column * product.m + row] != sum) return false;
    }
  }
  return true;
}

}  // namespace
}  // namespace tunable::test

#pragma GCC visibility push(default)

extern "C" bool plugin_multiply(const tunable::test::Product* product) {
  using namespace tunable::test;
  cublasHandle_t handle = nullptr;
  CUstream stream = nullptr;
  if (cublasCreate_v2(&handle) != CUBLAS_STATUS_SUCCESS || cuStreamCreate(&stream, 0) != CUDA_SUCCESS)
    return false;
  cublasSetStream_v2(handle, stream);
  Matrix a(product->m, product->k, 7), b(product->k, product->n, 5), c(product->m, product->n, 3);
  const bool succeeded = call(*product, handle, stream, a, b, c) == CUBLAS_STATUS_SUCCESS &&
                         cuMemcpyDtoH(c.host.data(), c.address, c.bytes()) == CUDA_SUCCESS;
  cublasDestroy_v2(handle);
  cuStreamDestroy(stream);
  return succeeded && is_right(*product, a, b, c);
}

// The default scope of a look-up is its caller's, which here includes this plugin's own libraries.
extern "C" void plugin_look_up(const char* name, void** found) { *found = dlsym(RTLD_DEFAULT, name); }

#pragma GCC visibility pop
