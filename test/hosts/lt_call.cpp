#include <dlfcn.h>

#include <algorithm>
#include <span>

#include "test/hosts/call.hpp"

namespace tunable::host {
namespace {

constexpr cublasLtMatmulDescAttributes_t side_attributes[Side::count] = {
    CUBLASLT_MATMUL_DESC_BIAS_POINTER,
    CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER,
    CUBLASLT_MATMUL_DESC_A_SCALE_POINTER,
    CUBLASLT_MATMUL_DESC_B_SCALE_POINTER,
    CUBLASLT_MATMUL_DESC_C_SCALE_POINTER,
    CUBLASLT_MATMUL_DESC_D_SCALE_POINTER,
    CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER,
    CUBLASLT_MATMUL_DESC_AMAX_D_POINTER,
    CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER,
};

template <typename Value>
void set(cublasLtMatmulDesc_t descriptor, cublasLtMatmulDescAttributes_t attribute, Value value) {
  check(cublasLtMatmulDescSetAttribute(descriptor, attribute, &value, sizeof(Value)), "setting a descriptor");
}

template <typename Value>
void set(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t attribute, Value value) {
  check(cublasLtMatrixLayoutSetAttribute(layout, attribute, &value, sizeof value), "setting a layout");
}

template <typename Value>
void set(cublasLtMatmulPreference_t preference, cublasLtMatmulPreferenceAttributes_t attribute, Value value) {
  check(cublasLtMatmulPreferenceSetAttribute(preference, attribute, &value, sizeof value),
        "setting a preference");
}

cublasLtMatrixLayout_t describe(const Layout& from) {
  cublasLtMatrixLayout_t layout = nullptr;
  check(cublasLtMatrixLayoutCreate(&layout, static_cast<cudaDataType>(from.type), from.rows, from.columns,
                                   from.ld),
        "cublasLtMatrixLayoutCreate");
  set<std::int32_t>(layout, CUBLASLT_MATRIX_LAYOUT_ORDER,
                    from.row_major ? CUBLASLT_ORDER_ROW : CUBLASLT_ORDER_COL);
  if (from.batch != 1) {
    set<std::int32_t>(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, from.batch);
    set<std::int64_t>(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, from.stride);
  }
  return layout;
}

void describe_epilogue(cublasLtMatmulDesc_t descriptor, const Problem& p, const Operands& operands) {
  set(descriptor, CUBLASLT_MATMUL_DESC_EPILOGUE, static_cast<std::uint32_t>(p.epilogue));
  for (int side = 0; side < Side::count; ++side) {
    if (operands.side[side] != nullptr) set(descriptor, side_attributes[side], operands.side[side]);
  }
  if (p.names_bias_type)
    set(descriptor, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, static_cast<std::int32_t>(p.bias.type));
  if (uses_bias(p.epilogue) && p.batch > 1)
    set(descriptor, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, p.bias.stride);
  if (p.has(EpiloguePart::aux)) {
    const std::int64_t unit = p.aux.type == DataType::i8 ? 8 : 1;  // A mask is measured in bits.
    set(descriptor, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, p.aux.ld * unit);
    if (p.batch > 1) set(descriptor, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, p.aux.stride * unit);
  }
  if (p.vector_scales) {
    // A_SCALE_MODE and B_SCALE_MODE, which older headers lack.
    for (const int attribute : {31, 32}) {
      set(descriptor, static_cast<cublasLtMatmulDescAttributes_t>(attribute),
          static_cast<std::int32_t>(ScaleMode::outer_vector));
    }
  }
}

std::uint32_t alignment(std::int64_t offset) { return (offset | 256) & -(offset | 256); }

// Only the later versions of cuBLAS 13 have it.
auto heuristic_for_stream() {
  void* function = dlsym(RTLD_DEFAULT, "cublasLtMatmulAlgoGetHeuristicForStream");
  if (function == nullptr) throw std::runtime_error("this cuBLASLt has no heuristic for a stream");
  return reinterpret_cast<cublasStatus_t (*)(void*, void*, void*, void*, void*, void*, void*, int, void*,
                                             int*, CUstream)>(function);
}

class LtCall : public Call {
 public:
  LtCall(const Problem& p, const Operands& operands) : p_(p), operands_(operands) {
    check(cublasLtMatmulDescCreate(&descriptor_, static_cast<cublasComputeType_t>(p.compute),
                                   static_cast<cudaDataType>(p.scale_type)),
          "cublasLtMatmulDescCreate");
    set<std::int32_t>(descriptor_, CUBLASLT_MATMUL_DESC_TRANSA, p.trans_a);
    set<std::int32_t>(descriptor_, CUBLASLT_MATMUL_DESC_TRANSB, p.trans_b);
    set(descriptor_, CUBLASLT_MATMUL_DESC_POINTER_MODE, static_cast<std::int32_t>(p.pointer_mode));
    set<std::int32_t>(descriptor_, CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, p.sm_target);
    set<std::int8_t>(descriptor_, CUBLASLT_MATMUL_DESC_FAST_ACCUM, p.fast_accumulation);
    describe_epilogue(descriptor_, p, operands);
    if (p.suggestion >= 0) ask_heuristic();

    if (p.mistake == Mistake::short_lda) set<std::int64_t>(a_, CUBLASLT_MATRIX_LAYOUT_LD, 8);
    if (p.mistake == Mistake::wrong_k) set<std::uint64_t>(a_, CUBLASLT_MATRIX_LAYOUT_ROWS, p.a.rows - 8);
    if (p.mistake == Mistake::wrong_b) set<std::uint64_t>(b_, CUBLASLT_MATRIX_LAYOUT_ROWS, p.b.rows - 8);
    if (p.mistake == Mistake::wrong_c) set<std::uint64_t>(c_, CUBLASLT_MATRIX_LAYOUT_ROWS, p.c.rows - 8);
    if (p.mistake == Mistake::wrong_batch)
      set<std::int32_t>(a_, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, p.batch + 1);
    if (p.mistake == Mistake::planar) set<std::int64_t>(b_, CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET, 256);
    if (p.mistake == Mistake::bad_types) set<std::uint32_t>(a_, CUBLASLT_MATRIX_LAYOUT_TYPE, CUDA_R_8I);
  }

  ~LtCall() override {
    cublasLtMatmulDescDestroy(descriptor_);
    for (cublasLtMatrixLayout_t layout : {a_, b_, c_, d_}) cublasLtMatrixLayoutDestroy(layout);
  }

  void configure(CUstream stream) override { stream_ = stream; }

  cublasStatus_t make() override {
    const Operands& o = operands_;
    return cublasLtMatmul(handle_, descriptor_, o.alpha, o.a, a_, o.b, b_, o.beta, o.c, c_, o.d, d_,
                          found_ > 0 ? &suggestions_[std::min<int>(p_.suggestion, found_ - 1)].algo : nullptr,
                          o.workspace, p_.workspace, stream_);
  }

  std::string suggested() const override {
    std::string text;
    for (const cublasLtMatmulHeuristicResult_t& result : std::span(suggestions_, found_)) {
      for (int id = 0; id <= CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID; ++id) {
        const auto attribute = static_cast<cublasLtMatmulAlgoConfigAttributes_t>(id);
        std::uint32_t value = 0;
        std::size_t bytes = 0;
        cublasLtMatmulAlgoConfigGetAttribute(&result.algo, attribute, nullptr, 0, &bytes);
        cublasLtMatmulAlgoConfigGetAttribute(&result.algo, attribute, &value, bytes, nullptr);
        text += std::to_string(value) + ' ';
      }
      text += std::to_string(result.workspaceSize) + ' ' + std::to_string(result.wavesCount) + ';';
    }
    return text;
  }

 private:
  // Where the library suggests nothing the call names no algorithm, and its status tells the rest.
  void ask_heuristic() {
    cublasLtMatmulPreference_t preference = nullptr;
    check(cublasLtMatmulPreferenceCreate(&preference), "cublasLtMatmulPreferenceCreate");
    set<std::uint64_t>(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, p_.offered);
    set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment(p_.a.offset));
    set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment(p_.b.offset));
    set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment(p_.c.offset | p_.bias.offset));
    set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment(p_.d.offset | p_.bias.offset));
    if (p_.reductions >= 0)
      set<std::uint32_t>(preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, p_.reductions);
    if (p_.implementations >= 0)
      set<std::uint64_t>(preference, CUBLASLT_MATMUL_PREF_IMPL_MASK, p_.implementations);
    const auto ask = [&](auto function, auto... stream) {
      const int wanted = std::min<int>(p_.suggestion + 1, std::size(suggestions_));
      if (function(handle_, descriptor_, a_, b_, c_, d_, preference, wanted, suggestions_, &found_,
                   stream...) != 0)
        found_ = 0;
    };
    if (p_.asks_for_stream) {
      ask(heuristic_for_stream(), stream_);
    } else {
      ask(cublasLtMatmulAlgoGetHeuristic);
    }
    cublasLtMatmulPreferenceDestroy(preference);
  }

  const Problem& p_;
  const Operands& operands_;
  cublasLtHandle_t handle_ = lt_handle();
  cublasLtMatmulDesc_t descriptor_ = nullptr;
  cublasLtMatrixLayout_t a_ = describe(p_.a), b_ = describe(p_.b), c_ = describe(p_.c), d_ = describe(p_.d);
  cublasLtMatmulHeuristicResult_t suggestions_[8] = {};
  int found_ = 0;
  CUstream stream_ = nullptr;
};

}  // namespace

std::unique_ptr<Call> lt_call(const Problem& problem, const Operands& operands) {
  return std::make_unique<LtCall>(problem, operands);
}

}  // namespace tunable::host
