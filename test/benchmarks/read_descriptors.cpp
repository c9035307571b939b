// Times the reading of a cublasLtMatmul's descriptors, with a real cuBLASLt and no GPU.
//
//   read_descriptors PATH_OF_LIBCUBLASLT
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <deque>

#include "shim/calls/lt_reader.hpp"
#include "shim/cublas/attribute_cache.hpp"
#include "shim/problem/geometry.hpp"

using namespace tunable;

namespace {

constexpr int layers = 100, rounds = 2001;

// The median over rounds through a model's worth of different products.
double nanoseconds_a_call(const Lt& lt) {
  std::deque<Descriptors> products;
  for (int layer = 1; layer <= layers; ++layer) {
    Signature product =
        tight_signature(DataType::bf16, Transpose::transposed, Transpose::none, 64 * layer, 8, 4096);
    product.epilogue = Epilogue::bias;
    product.side_alignment[Side::bias] = fast_alignment;
    const Descriptors& made = products.emplace_back(lt, product);
    const std::int64_t bias = layer * mib;
    lt.cublasLtMatmulDescSetAttribute(made.for_queries().operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias,
                                      sizeof bias);
  }
  std::vector<double> times;
  for (int round = 0; round < rounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (const Descriptors& product : products) {
      Signature signature;
      Arguments arguments;
      if (read_descriptors({lt, product.for_queries()}, signature, arguments))
        throw std::runtime_error("unreadable");
    }
    times.push_back(
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[rounds / 2] / layers;
}

}  // namespace

int main(int count, char** arguments) {
  void* library = count == 2 ? dlopen(arguments[1], RTLD_LAZY) : nullptr;
  std::optional<Lt> lt = library != nullptr ? Lt::from(library, dlsym) : std::nullopt;
  if (!lt) {
    std::fputs("read_descriptors: give the path of libcublasLt.so.12 or libcublasLt.so.13\n", stderr);
    return 2;
  }
  std::printf("known by their bytes: %.0f ns a call\n", nanoseconds_a_call(*lt));
  // A cache that can make no descriptor knows none.
  lt->known_descriptors = lt->known_layouts =
      std::make_shared<AttributeCache>([](void*, std::size_t) { return false; }, nullptr);
  std::printf("through the getters:  %.0f ns a call\n", nanoseconds_a_call(*lt));
}
