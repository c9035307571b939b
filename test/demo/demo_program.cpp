// An ordinary cuBLAS program. For each of a few bf16 products it checks the result, and prints its name, the
// microseconds that a call takes, and the milliseconds that the first call took.
#include <cublas_v2.h>
#include <cuda.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string_view>
#include <vector>

namespace {

struct Shape {
  const char* name;
  cublasOperation_t trans_a;
  int m, n, k;
};

const std::vector<Shape> real_shapes = {{"GPT-2 output layer", CUBLAS_OP_T, 50257, 2048, 768},
                                        {"Its input gradient", CUBLAS_OP_N, 768, 2048, 50257},
                                        {"An aligned layer", CUBLAS_OP_T, 4096, 2048, 4096}};
const std::vector<Shape> small_shapes = {{"A ragged output", CUBLAS_OP_T, 251, 32, 96},
                                         {"A ragged sum", CUBLAS_OP_N, 96, 32, 251},
                                         {"An aligned layer", CUBLAS_OP_T, 128, 32, 128}};

#define CHECK(call) check(static_cast<int>(call), #call)

void check(int status, const char* call) {
  if (status == 0) return;
  std::fprintf(stderr, "demo_program: error %d from %s\n", status, call);
  std::exit(1);
}

class Matrix {
 public:
  // Elements are -1, 0 and 1, so that every sum is exact.
  Matrix(std::size_t size, std::minstd_rand& random) : host_(size) {
    for (auto& element : host_) {
      element = std::bit_cast<std::uint32_t>(static_cast<float>(random() % 3) - 1) >> 16;
    }
    CHECK(cuMemAlloc(&device_, bytes()));
    CHECK(cuMemcpyHtoD(device_, host_.data(), bytes()));
  }
  ~Matrix() { cuMemFree(device_); }
  Matrix(const Matrix&) = delete;

  void* device() const { return reinterpret_cast<void*>(device_); }
  void download() { CHECK(cuMemcpyDtoH(host_.data(), device_, bytes())); }
  float operator[](std::size_t index) const {
    return std::bit_cast<float>(std::uint32_t{host_[index]} << 16);
  }

 private:
  std::size_t bytes() const { return host_.size() * sizeof host_[0]; }

  std::vector<std::uint16_t> host_;
  CUdeviceptr device_ = 0;
};

// The corners, where ragged edges are, and a sample of the rest.
void verify(const Shape& shape, const Matrix& a, const Matrix& b, const Matrix& c, std::minstd_rand& random) {
  const std::size_t m = shape.m, n = shape.n, k = shape.k;
  for (int sample = 0; sample < 200; ++sample) {
    const std::size_t row = sample < 4 ? sample % 2 * (m - 1) : random() % m;
    const std::size_t column = sample < 4 ? sample / 2 * (n - 1) : random() % n;
    float sum = 0;
    for (std::size_t inner = 0; inner < k; ++inner) {
      sum += a[shape.trans_a == CUBLAS_OP_T ? row * k + inner : inner * m + row] * b[column * k + inner];
    }
    const float found = c[column * m + row];
    if (std::abs(found - sum) <= std::abs(sum) / 256) continue;  // One rounding to bf16.
    std::fprintf(stderr, "demo_program: %s: C(%zu, %zu) is %g, not %g\n", shape.name, row, column, found,
                 sum);
    std::exit(1);
  }
}

// The median of several batches.
template <typename Call>
double microseconds_of(const Call& call) {
  constexpr int batches = 5, calls = 10;
  CUevent start = nullptr, end = nullptr;
  CHECK(cuEventCreate(&start, 0));
  CHECK(cuEventCreate(&end, 0));
  std::vector<float> milliseconds(batches);
  for (float& elapsed : milliseconds) {
    CHECK(cuEventRecord(start, nullptr));
    for (int count = 0; count < calls; ++count) call();
    CHECK(cuEventRecord(end, nullptr));
    CHECK(cuEventSynchronize(end));
    CHECK(cuEventElapsedTime(&elapsed, start, end));
  }
  CHECK(cuEventDestroy(start));
  CHECK(cuEventDestroy(end));
  std::sort(milliseconds.begin(), milliseconds.end());
  return 1e3 * milliseconds[batches / 2] / calls;
}

void run(cublasHandle_t handle, const Shape& shape) {
  const std::size_t m = shape.m, n = shape.n, k = shape.k;
  std::minstd_rand random;
  Matrix a(m * k, random), b(k * n, random), c(m * n, random);
  const auto multiply = [&] {
    const float one = 1, zero = 0;
    CHECK(cublasGemmEx(handle, shape.trans_a, CUBLAS_OP_N, shape.m, shape.n, shape.k, &one, a.device(),
                       CUDA_R_16BF, shape.trans_a == CUBLAS_OP_T ? shape.k : shape.m, b.device(), CUDA_R_16BF,
                       shape.k, &zero, c.device(), CUDA_R_16BF, shape.m, CUBLAS_COMPUTE_32F,
                       CUBLAS_GEMM_DEFAULT));
  };

  const auto start = std::chrono::steady_clock::now();
  multiply();
  CHECK(cuCtxSynchronize());
  const std::chrono::duration<double, std::milli> first = std::chrono::steady_clock::now() - start;
  const double microseconds = microseconds_of(multiply);
  c.download();
  verify(shape, a, b, c, random);
  std::printf("%s, %d x %d x %d\t%.1f\t%.0f\n", shape.name, shape.m, shape.n, shape.k, microseconds,
              first.count());
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view option = count > 1 ? arguments[1] : "";
  if (count > 2 || (!option.empty() && option != "--small" && option != "--gpu-name")) {
    std::fputs("usage: demo_program [--small | --gpu-name]\n", stderr);
    return 2;
  }
  CUdevice device = 0;
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, 0));
  if (option == "--gpu-name") {
    char name[256];
    CHECK(cuDeviceGetName(name, sizeof name, device));
    std::puts(name);
    return 0;
  }

  CUcontext context = nullptr;
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  CHECK(cuCtxSetCurrent(context));
  cublasHandle_t handle = nullptr;
  CHECK(cublasCreate(&handle));
  CHECK(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
  for (const Shape& shape : option == "--small" ? small_shapes : real_shapes) run(handle, shape);
  CHECK(cublasDestroy(handle));
}
