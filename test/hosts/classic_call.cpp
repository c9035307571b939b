#include <list>

#include "test/hosts/call.hpp"
#include "test/hosts/classic_entries.hpp"

namespace tunable::host {
namespace {

struct HandleState {
  explicit HandleState(cublasHandle_t handle) {
    check(cublasGetStream(handle, &stream), "cublasGetStream");
    check(cublasGetPointerMode(handle, &pointer_mode), "cublasGetPointerMode");
    check(cublasGetMathMode(handle, &math_mode), "cublasGetMathMode");
    check(cublasGetSmCountTarget(handle, &sm_target), "cublasGetSmCountTarget");
  }
  bool operator==(const HandleState&) const = default;

  cudaStream_t stream{};
  cublasPointerMode_t pointer_mode{};
  cublasMath_t math_mode{};
  int sm_target = 0;
};

class ClassicCall : public Call {
 public:
  ClassicCall(const Problem& p, const Operands& operands)
      : p_(p), workspace_(operands.workspace), entry_(classic_entry(p.entry)) {
    arguments_ = {handle_named(p.handle),
                  p.trans_a,
                  p.trans_b,
                  p.m,
                  p.n,
                  p.k,
                  p.batch,
                  operands.alpha,
                  operands.beta,
                  matrix(p.a, operands.a),
                  matrix(p.b, operands.b),
                  matrix(p.d, operands.d),
                  static_cast<cublasComputeType_t>(p.compute),
                  p.d.row_major ? p.d.ld : 1};
    if (p.uplo != Uplo::full)
      arguments_.uplo = p.uplo == Uplo::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
    if (p.mistake == Mistake::short_lda) arguments_.a.ld = 8;
    if (p.mistake == Mistake::wrong_k) arguments_.k = -1;
    if (p.mistake == Mistake::bad_operation) arguments_.trans_a = static_cast<cublasOperation_t>(3);
    if (p.mistake == Mistake::bad_types) arguments_.a.type = CUDA_R_8I;
  }

  void configure(CUstream stream) override {
    cublasHandle_t handle = arguments_.handle;
    check(cublasSetStream(handle, stream), "cublasSetStream");
    if (p_.workspace >= 0) check(cublasSetWorkspace(handle, workspace_, p_.workspace), "cublasSetWorkspace");
    check(cublasSetPointerMode(handle, static_cast<cublasPointerMode_t>(p_.pointer_mode)),
          "cublasSetPointerMode");
    check(cublasSetMathMode(handle, static_cast<cublasMath_t>(p_.math_mode)), "cublasSetMathMode");
    check(cublasSetSmCountTarget(handle, p_.sm_target), "cublasSetSmCountTarget");
  }

  cublasStatus_t make() override {
    const HandleState before(arguments_.handle);
    const cublasStatus_t status = entry_(arguments_);
    if (HandleState(arguments_.handle) != before) throw std::runtime_error("the call changed its handle");
    return status;
  }

 private:
  ClassicArguments::Matrix matrix(const Layout& layout, void* data) {
    const auto mentions = [&](const char* word) { return p_.entry.find(word) != std::string::npos; };
    if (mentions("Batched") && !mentions("Strided")) {
      std::vector<void*> pointers(layout.batch);
      // Backwards, so that no stride leads from one matrix to the next.
      for (std::int64_t i = 0; i < layout.batch; ++i) {
        pointers[layout.batch - 1 - i] = static_cast<char*>(data) + i * layout.stride * bytes_of(layout.type);
      }
      const DeviceMemory& array = pointer_arrays_.emplace_back(pointers.size() * sizeof(void*));
      array.upload(0, pointers.data(), pointers.size() * sizeof(void*));
      data = array.at(0);
    }
    return {data, static_cast<cudaDataType>(layout.type), layout.ld, layout.stride};
  }

  const Problem& p_;
  void* workspace_;
  ClassicEntry entry_;
  std::list<DeviceMemory> pointer_arrays_;
  ClassicArguments arguments_{};
};

}  // namespace

std::unique_ptr<Call> classic_call(const Problem& problem, const Operands& operands) {
  return std::make_unique<ClassicCall>(problem, operands);
}

}  // namespace tunable::host
