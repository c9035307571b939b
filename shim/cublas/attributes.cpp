#include "shim/cublas/attributes.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "shim/cublas/attribute_cache.hpp"

namespace tunable {
namespace {

constexpr std::uint64_t bits_of(std::initializer_list<int> ids) {
  std::uint64_t bits = 0;
  for (const int id : ids) bits |= std::uint64_t{1} << id;
  return bits;
}

constexpr std::uint64_t modelled_in_descriptors() {
  std::uint64_t bits = bits_of({
      CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, CUBLASLT_MATMUL_DESC_SCALE_TYPE, CUBLASLT_MATMUL_DESC_POINTER_MODE,
      CUBLASLT_MATMUL_DESC_TRANSA, CUBLASLT_MATMUL_DESC_TRANSB, CUBLASLT_MATMUL_DESC_EPILOGUE,
      CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD,
      CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE,
      CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE,
      CUBLASLT_MATMUL_DESC_FAST_ACCUM, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE,
      output_scale_mode_attribute,  // It means nothing without its pointer, which is foreign.
  });
  for (const SideAttributes& side : side_attributes) bits |= bits_of({side.pointer, side.scale_mode});
  return bits;
}

constexpr std::uint64_t modelled_in_layouts =
    bits_of({CUBLASLT_MATRIX_LAYOUT_TYPE, CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_MATRIX_LAYOUT_ROWS,
             CUBLASLT_MATRIX_LAYOUT_COLS, CUBLASLT_MATRIX_LAYOUT_LD, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
             CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET});

// Returns the bits of the ids that exist, or nothing if one of them can't be watched.
template <typename Opaque, typename Id>
std::optional<std::uint64_t> discover(cublasStatus_t (*get)(Opaque*, Id, void*, std::size_t, std::size_t*),
                                      Opaque* fresh, std::uint64_t modelled,
                                      std::vector<ForeignAttribute>& foreign) {
  std::uint64_t present = 0;
  for (int id = 0; id < attribute_ids; ++id) {
    ForeignAttribute attribute{id, 0, {}};
    if (get(fresh, static_cast<Id>(id), nullptr, 0, &attribute.bytes) != CUBLAS_STATUS_SUCCESS) continue;
    present |= bits_of({id});
    if ((modelled & bits_of({id})) != 0) continue;
    if (attribute.bytes > sizeof attribute.default_value ||
        get(fresh, static_cast<Id>(id), &attribute.default_value, attribute.bytes, nullptr) !=
            CUBLAS_STATUS_SUCCESS) {
      return std::nullopt;
    }
    foreign.push_back(attribute);
  }
  return present;
}

// `present` has a bit for each id that exists.
template <typename Opaque, typename Id>
AttributeCache::Ask asking(cublasStatus_t (*get)(Opaque*, Id, void*, std::size_t, std::size_t*),
                           std::uint64_t present, const std::vector<ForeignAttribute>& foreign) {
  return [=](const void* descriptor, KnownAttributes& known) {
    auto* opaque = static_cast<Opaque*>(const_cast<void*>(descriptor));
    for (int id = 0; id < attribute_ids; ++id) {
      std::size_t bytes = 0;
      if ((present & bits_of({id})) != 0 && get(opaque, static_cast<Id>(id), nullptr, 0, &bytes) == 0 &&
          bytes <= sizeof known.values[id] &&
          get(opaque, static_cast<Id>(id), &known.values[id], bytes, nullptr) == 0)
        known.bytes[id] = static_cast<std::uint8_t>(bytes);
    }
    known.has_no_foreign = std::ranges::all_of(foreign, [&](const ForeignAttribute& attribute) {
      decltype(attribute.default_value) value{};
      return get(opaque, static_cast<Id>(attribute.id), &value, attribute.bytes, nullptr) == 0 &&
             value == attribute.default_value;
    });
  };
}

}  // namespace

bool discover_attributes(Lt& lt) {
  const auto make_descriptor = [&](void* memory, std::size_t bytes) {
    return lt.cublasLtMatmulDescInit_internal(static_cast<cublasLtMatmulDesc_t>(memory), bytes,
                                              CUBLAS_COMPUTE_32F, CUDA_R_32F) == 0;
  };
  const auto make_layout = [&](void* memory, std::size_t bytes) {
    return lt.cublasLtMatrixLayoutInit_internal(static_cast<cublasLtMatrixLayout_t>(memory), bytes,
                                                CUDA_R_32F, 1, 1, 1) == 0;
  };
  const auto make_preference = [&](void* memory, std::size_t bytes) {
    return lt.cublasLtMatmulPreferenceInit_internal(static_cast<cublasLtMatmulPreference_t>(memory), bytes) ==
           0;
  };
  AttributeBuffer<cublasLtMatmulDescOpaque_t> descriptor;
  AttributeBuffer<cublasLtMatrixLayoutOpaque_t> layout;
  if (!make_descriptor(descriptor.get(), descriptor.bytes) || !make_layout(layout.get(), layout.bytes))
    return false;
  const std::optional<std::uint64_t> in_descriptors =
      discover(lt.cublasLtMatmulDescGetAttribute, descriptor.get(), modelled_in_descriptors(),
               lt.foreign_in_descriptors);
  const std::optional<std::uint64_t> in_layouts =
      discover(lt.cublasLtMatrixLayoutGetAttribute, layout.get(), modelled_in_layouts, lt.foreign_in_layouts);
  if (!in_descriptors || !in_layouts) return false;

  lt.descriptor_attributes = *in_descriptors;
  const auto ask_without_pointers =
      [ask = asking(lt.cublasLtMatmulDescGetAttribute, *in_descriptors, lt.foreign_in_descriptors)](
          const void* operation, KnownAttributes& known) {
        ask(operation, known);
        for (const SideAttributes& side : side_attributes) {
          if (std::exchange(known.values[side.pointer], 0) != 0) known.bytes[side.pointer] = 0;
        }
      };
  const auto point = [&](void* operation, std::uint64_t address) {
    for (const SideAttributes& side : side_attributes) {
      lt.cublasLtMatmulDescSetAttribute(static_cast<cublasLtMatmulDesc_t>(operation),
                                        static_cast<cublasLtMatmulDescAttributes_t>(side.pointer), &address,
                                        sizeof address);
    }
  };
  lt.known_descriptors = std::make_shared<AttributeCache>(make_descriptor, ask_without_pointers, point);
  lt.known_layouts = std::make_shared<AttributeCache>(
      make_layout, asking(lt.cublasLtMatrixLayoutGetAttribute, *in_layouts, lt.foreign_in_layouts));
  lt.known_preferences = std::make_shared<AttributeCache>(
      make_preference, asking(lt.cublasLtMatmulPreferenceGetAttribute, ~std::uint64_t{0}, {}));
  return true;
}

}  // namespace tunable
