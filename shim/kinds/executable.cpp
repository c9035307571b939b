#include "shim/kinds/executable.hpp"

#include <algorithm>

#include "shim/base/log.hpp"

namespace tunable {
namespace {

bool is_precise_enough(const Kind& kind, const Signature& signature) {
  const std::optional<ComputeType> own = kind.arithmetic(signature);
  if (!own) return kind.traits.method != Method::built_in;
  const ComputeType call = signature.compute;
  if (call == ComputeType::i32 || call == ComputeType::i32_pedantic) return own == ComputeType::i32;
  if (call == ComputeType::f64 || call == ComputeType::f64_pedantic) return own == ComputeType::f64;
  return own == call || own == ComputeType::f32 || own == ComputeType::f64;
}

Hash sort_of(const Signature& signature) {
  Signature sort = signature;
  for (const Matrix matrix : all_matrices) {
    operand(sort, matrix).ld = line_alignment(signature, matrix);
    operand(sort, matrix).stride = 0;
  }
  sort.m = 0;
  sort.n = std::min<std::int64_t>(sort.n, 2);
  sort.batch = std::min<std::int64_t>(sort.batch, 2);
  return Hash().add_bytes_of(sort);
}

}  // namespace

Executable::Executable(const Signature& signature)
    : overwrites_input_(signature.in_place && signature.beta != BetaClass::zero), sort_(sort_of(signature)) {
  needs_.has_huge_product = is_huge(signature);
}

std::uint64_t Executable::library_kernels() const {
  if (algorithms_.empty()) return 0;
  Hash key = sort_;
  key.add(needs_.launches);
  for (const Algorithm& algorithm : algorithms_) {
    for (const AlgorithmField& field : algorithm_fields) key.add(algorithm.*field.member);
  }
  return key.value() | 1;
}

Preparation prepare_plan(const PreparationRequest& request) {
  const Kind& kind = request.plan.kind();
  if (!kind.writes_as(request.signature) || !request.rules.allows_plan(request.plan)) return {};
  if (!is_precise_enough(kind, request.signature)) return {nullptr, Preparation::imprecise};
  Preparation made;
  try {
    made = kind.prepare(request);
  } catch (const ImageRefused&) {
    const std::string text =
        format("{} plans aren't used, because {}", kind.traits.name, Preparation::no_image);
    log::warn_once(text, text);
    request.rules.note_lack_of_image(kind);
    return {nullptr, Preparation::no_image};
  }
  if (!made.plan) return made;
  const Needs& needs = made.plan->needs();
  if (needs.blocks > request.rules.most_blocks().value_or(INT32_MAX)) return {nullptr, Preparation::too_wide};
  return request.rules.allows_needs(needs) ? made : Preparation{};
}

}  // namespace tunable
