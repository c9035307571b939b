#include "shim/kinds/rewrites/recipe.hpp"

#include <algorithm>

#include "shim/problem/geometry.hpp"

namespace tunable {
namespace {

// The copy kernel counts the bytes of a line, and its threads, in 31 bits.
constexpr std::int64_t longest_line = gib;
constexpr std::int64_t most_staging = 8 * gib;

bool is_plain_float(DataType type) {
  return type == DataType::f16 || type == DataType::bf16 || type == DataType::f32 || type == DataType::f64;
}

}  // namespace

bool Recipe::fits_the_copy_kernel() const {
  for (const auto& step : steps) {
    const auto* transpose = std::get_if<TransposeStep>(&step);
    if (transpose != nullptr && !transpose->transposition.fits_the_kernel()) return false;
    const auto* copy = std::get_if<CopyStep>(&step);
    if (copy == nullptr) continue;
    for (const Transfer& transfer : copy->transfers) {
      if (transfer.padded_width > longest_line) return false;
    }
  }
  return staging <= most_staging;
}

void Recipe::add_product(const Product& product, ProductStep step) {
  const auto known = std::find_if(products.begin(), products.end(), [&](const Product& other) {
    return other.signature == product.signature && other.is_edge == product.is_edge;
  });
  step.product = known - products.begin();
  if (known == products.end()) products.push_back(product);
  steps.emplace_back(step);
}

const Signature& Recipe::main_product() const {
  return std::find_if(products.begin(), products.end(),
                      [](const Product& product) { return !product.is_edge; })
      ->signature;
}

std::int64_t Recipe::bytes_copied() const {
  std::int64_t total = 0;
  for (const auto& step : steps) {
    if (const auto* copy = std::get_if<CopyStep>(&step)) {
      for (const Transfer& each : copy->transfers)
        total += each.padded_width * each.padded_lines * each.batches;
    }
  }
  return total;
}

bool can_be_composed(const Signature& signature) {
  const bool has_scales = std::any_of(signature.side_alignment.begin() + Side::aux,
                                      signature.side_alignment.end(), [](auto set) { return set != 0; });
  return !is_fp8(signature.a.type) && signature.b.type == signature.a.type &&
         signature.c.type == signature.d.type && signature.c.order == signature.d.order &&
         signature.pointer_mode <= PointerMode::device && !has_scales &&
         !has(signature.epilogue, EpiloguePart::aux) && !writes_bias(signature.epilogue) &&
         (!uses_bias(signature.epilogue) || is_plain_float(bias_type_of(signature)));
}

bool can_be_realigned(const Signature& signature) {
  return can_be_composed(signature) && is_plain_float(signature.a.type) && is_plain_float(signature.d.type);
}

}  // namespace tunable
