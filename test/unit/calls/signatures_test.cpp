// Signatures against the real cuBLASLt, whose descriptors work without a GPU.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

#include "shim/calls/lt_reader.hpp"
#include "shim/cublas/attribute_cache.hpp"
#include "shim/kernels/view.hpp"
#include "test/catch.hpp"
#include "test/unit/support/random_values.hpp"

using namespace tunable;

namespace {

// The toolkit's copy, and the one in the folder that TUNABLESHIM_TEST_CUBLAS12 names.
std::optional<Lt> real_library(bool is_the_second) {
  const char* folder = std::getenv("TUNABLESHIM_TEST_CUBLAS12");
  if (is_the_second && folder == nullptr) {
    std::puts("skipped: TUNABLESHIM_TEST_CUBLAS12 names no folder with a cuBLAS 12");
    return std::nullopt;
  }
  const std::string path = is_the_second ? std::string(folder) + "/libcublasLt.so.12" : TOOLKIT_CUBLASLT;
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  INFO(path);
  REQUIRE(library != nullptr);
  std::optional<Lt> lt = Lt::from(library, dlsym);
  REQUIRE(lt.has_value());
  if (is_the_second) REQUIRE(lt->major == 12);
  return lt;
}

// Without what descriptors and pointers don't hold, and what they hold in two spellings.
Signature as_descriptors_say(Signature signature) {
  const Signature blank;
  signature.reductions = blank.reductions;
  signature.implementations = blank.implementations;
  signature.starved = signature.bitwise = signature.pointer_array = signature.gemv = false;
  const PointerMode mode = signature.pointer_mode;
  if (mode == PointerMode::device || mode == PointerMode::device_vector) {
    signature.beta = BetaClass::unreadable;
  } else if (mode == PointerMode::alpha_vector_beta_zero || signature.beta == BetaClass::unreadable) {
    signature.beta = BetaClass::zero;
  }
  if (signature.in_place) signature.c.alignment = signature.d.alignment;
  if (!has(signature.epilogue, EpiloguePart::aux)) {
    signature.side_alignment[Side::aux_scale] = signature.side_alignment[Side::aux_amax] = 0;
  }
  for (int side = 0; side < Side::count; ++side) {
    if (signature.side_alignment[side] == 0) signature.scale_mode[side] = ScaleMode::scalar;
  }
  Signature implied = signature;
  implied.bias_type = implied.aux_type = DataType::unset;
  if (signature.bias_type == bias_type_of(implied)) signature.bias_type = DataType::unset;
  if (signature.aux_type == aux_type_of(implied)) signature.aux_type = DataType::unset;
  if (!is_complex(signature.b.type) && signature.trans_b == Transpose::conjugated)
    signature.trans_b = Transpose::transposed;
  canonicalize(signature);
  return signature;
}

std::optional<Reason> read_back(const Lt& lt, const Descriptors& descriptors, Signature& read) {
  const Signature& made = descriptors.signature();
  const auto pointer = [](const Operand& operand, int place) {
    return operand.alignment == 0 ? nullptr : pointer_to(place * mib + operand.alignment % fast_alignment);
  };
  alignas(16) kernels::Number alpha, beta;
  kernels::save(address_of(&alpha), made.scale_type, {1});
  kernels::save(address_of(&beta), made.scale_type, {made.beta == BetaClass::zero ? 0.0 : 2.0});
  Arguments arguments{&alpha,
                      &beta,
                      pointer(made.a, 1),
                      pointer(made.b, made.b_is_a ? 1 : 2),
                      pointer(made.c, made.in_place ? 4 : 3),
                      pointer(made.d, 4)};
  const KnownDescriptors known(lt, descriptors.for_queries());
  std::optional<Reason> reason = read_descriptors(known, read, arguments);
  if (!reason) reason = check_layouts(known, read);
  return reason ? reason : read_arguments(arguments, read);
}

void check_round_trips(bool is_the_second) {
  const std::optional<Lt> lt = real_library(is_the_second);
  if (!lt) return;
  testing::RandomValues values(7);
  int accepted = 0;
  for (int i = 0; i < 3000; ++i) {
    const Descriptors descriptors(*lt, as_descriptors_say(values.signature()));
    if (!descriptors.are_valid()) continue;
    ++accepted;
    Signature read;
    INFO(to_text(descriptors.signature()));
    REQUIRE(!read_back(*lt, descriptors, read));
    read.emulate = descriptors.signature().emulate;  // The settings say that.
    REQUIRE(to_text(read) == to_text(descriptors.signature()));
    REQUIRE(read == descriptors.signature());
  }
  CHECK(accepted > 1500);
}

void check_unknown_attributes(bool is_the_second) {
  const std::optional<Lt> lt = real_library(is_the_second);
  if (!lt) return;
  const Signature plain = tight_signature(DataType::bf16, Transpose::transposed, Transpose::none, 64, 32, 48);
  int set = 0;
  for (const bool of_layout : {false, true}) {
    for (const ForeignAttribute& attribute :
         of_layout ? lt->foreign_in_layouts : lt->foreign_in_descriptors) {
      const Descriptors descriptors(*lt, plain);
      const DescriptorSet own = descriptors.for_queries();
      auto value = attribute.default_value;
      value[0] ^= 1;
      const cublasStatus_t status =
          of_layout ? lt->cublasLtMatrixLayoutSetAttribute(
                          own.b, static_cast<cublasLtMatrixLayoutAttribute_t>(attribute.id), &value,
                          attribute.bytes)
                    : lt->cublasLtMatmulDescSetAttribute(
                          own.operation, static_cast<cublasLtMatmulDescAttributes_t>(attribute.id), &value,
                          attribute.bytes);
      if (status != CUBLAS_STATUS_SUCCESS) continue;
      ++set;
      Signature read;
      INFO("attribute " << attribute.id << (of_layout ? " of a layout" : ""));
      CHECK(read_back(*lt, descriptors, read).has_value());
    }
  }
  CHECK(set >= 4);
}

// Descriptors of every size, in dirty memory, with one attribute after another changed in a single byte.
void check_known_attributes(bool is_the_second) {
  const std::optional<Lt> lt = real_library(is_the_second);
  if (!lt) return;
  testing::RandomValues values(3);
  const auto check = [&](AttributeCache& cache, const auto& make, auto get, auto set, auto any_id) {
    using Id = decltype(any_id);
    int changes = 0;
    for (std::size_t room = 1; room <= 40; ++room) {
      // No larger than the library is told, so that a sanitizer sees any read beyond it.
      std::vector<std::uint64_t> memory(room, 0x5a5a5a5a5a5a5a5a), clean(room);
      auto* descriptor = make(memory);
      if (descriptor == nullptr) continue;
      REQUIRE(cache.find(descriptor) != nullptr);
      REQUIRE(cache.find(descriptor) == cache.find(make(clean)));
      for (int step = 0; step < 150; ++step) {
        const KnownAttributes before = *cache.find(descriptor);
        const auto changed = static_cast<int>(values.below(attribute_ids));
        if (before.bytes[changed] == 0) continue;
        const std::uint64_t other = before.values[changed] ^ std::uint64_t{1}
                                                                 << 8 * values.below(before.bytes[changed]);
        changes += set(descriptor, static_cast<Id>(changed), &other, before.bytes[changed]) == 0 ? 1 : 0;
        // An undocumented attribute shares the first word, and with that changed the form is unknown.
        if (cache.find(descriptor) == nullptr)
          set(descriptor, static_cast<Id>(changed), &before.values[changed], before.bytes[changed]);
        const KnownAttributes& known = *cache.find(descriptor);
        std::array<std::uint64_t, attribute_ids> asked{};
        for (int id = 0; id < attribute_ids; ++id) {
          if (known.bytes[id] != 0)
            get(descriptor, static_cast<Id>(id), &asked[id], known.bytes[id], nullptr);
        }
        REQUIRE(known.values == asked);
      }
    }
    CHECK(changes > 300);
  };
  const auto descriptor_in = [&](std::vector<std::uint64_t>& memory) {
    auto* made = reinterpret_cast<cublasLtMatmulDesc_t>(memory.data());
    return lt->cublasLtMatmulDescInit_internal(made, 8 * memory.size(), CUBLAS_COMPUTE_32F, CUDA_R_32F) == 0
               ? made
               : nullptr;
  };
  const auto layout_in = [&](std::vector<std::uint64_t>& memory) {
    auto* made = reinterpret_cast<cublasLtMatrixLayout_t>(memory.data());
    return lt->cublasLtMatrixLayoutInit_internal(made, 8 * memory.size(), CUDA_R_16F, 3, 4, 5) == 0 ? made
                                                                                                    : nullptr;
  };
  check(*lt->known_descriptors, descriptor_in, lt->cublasLtMatmulDescGetAttribute,
        lt->cublasLtMatmulDescSetAttribute, CUBLASLT_MATMUL_DESC_TRANSA);
  check(*lt->known_layouts, layout_in, lt->cublasLtMatrixLayoutGetAttribute,
        lt->cublasLtMatrixLayoutSetAttribute, CUBLASLT_MATRIX_LAYOUT_LD);
  const auto preference_in = [&](std::vector<std::uint64_t>& memory) {
    auto* made = reinterpret_cast<cublasLtMatmulPreference_t>(memory.data());
    return lt->cublasLtMatmulPreferenceInit_internal(made, 8 * memory.size()) == 0 ? made : nullptr;
  };
  check(*lt->known_preferences, preference_in, lt->cublasLtMatmulPreferenceGetAttribute,
        lt->cublasLtMatmulPreferenceSetAttribute, CUBLASLT_MATMUL_PREF_SEARCH_MODE);
}

}  // namespace

TEST_CASE("The strides of alpha and beta that later libraries have mark a grouped batch") {
  std::optional<Lt> lt = real_library(false);
  // Here a descriptor has the attributes 39 to 41, and its SM count target says which of them is set.
  static const auto real = lt->cublasLtMatmulDescGetAttribute;
  lt->cublasLtMatmulDescGetAttribute = [](cublasLtMatmulDesc_t descriptor, cublasLtMatmulDescAttributes_t id,
                                          void* to, std::size_t bytes, std::size_t* written) {
    const int number = id;
    if (number < 39 || number > 41) return real(descriptor, id, to, bytes, written);
    std::int32_t target = 0;
    real(descriptor, CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, &target, sizeof target, nullptr);
    if (bytes != 0) *static_cast<std::uint64_t*>(to) = target == number ? 1 : 0;
    if (written != nullptr) *written = sizeof(std::uint64_t);
    return CUBLAS_STATUS_SUCCESS;
  };
  lt->foreign_in_descriptors.clear();
  lt->foreign_in_layouts.clear();
  REQUIRE(discover_attributes(*lt));
  const auto reason_with = [&](int id) {
    Signature call = tight_signature(DataType::bf16, Transpose::transposed, Transpose::none, 64, 32, 48),
              read;
    call.sm_target = id;
    return read_back(*lt, Descriptors(*lt, call), read);
  };
  CHECK(!reason_with(0));
  CHECK(reason_with(39) == Reason::grouped);
  CHECK(reason_with(40) == Reason::grouped);
  CHECK(reason_with(41) == Reason::unknown_attribute);
}

TEST_CASE("What is known by a descriptor's bytes is what the toolkit's library says") {
  check_known_attributes(false);
}
TEST_CASE("What is known by a descriptor's bytes is what cuBLAS 12 says") { check_known_attributes(true); }
TEST_CASE("Descriptors of the toolkit's library give back the signature that they were made from") {
  check_round_trips(false);
}
TEST_CASE("Descriptors of cuBLAS 12 give back the signature that they were made from") {
  check_round_trips(true);
}
TEST_CASE("Any attribute of the toolkit's library that a signature lacks passes the call through") {
  check_unknown_attributes(false);
}
TEST_CASE("Any attribute of cuBLAS 12 that a signature lacks passes the call through") {
  check_unknown_attributes(true);
}
