#include "shim/calls/lt_call.hpp"

#include "shim/calls/determinism.hpp"
#include "shim/calls/preferences.hpp"
#include "shim/cublas/lt_catalog.hpp"

namespace tunable {

[[gnu::hot]] std::optional<Hash> LtCall::fingerprint_of(const Given& given, const KnownDescriptors& known,
                                                        std::uint64_t context, const Settings& settings) {
  const std::int64_t workspace = given.arguments.workspace_bytes;
  const bool names_algorithm = given.algorithm != nullptr;
  if (preferences::any_mask_was_seen() || (workspace == 0 && names_algorithm) || given.handle == nullptr ||
      settings.wants_invariance() || settings.wants_same_bits(determinism::is_requested()))
    return std::nullopt;
  std::optional<Hash> fingerprint = tunable::fingerprint_of(known, given.arguments);
  if (fingerprint)
    fingerprint->add(address_of(&settings), context, workspace,
                     (names_algorithm ? 2 : 0) + (given.arguments.workspace != nullptr ? 1 : 0));
  return fingerprint;
}

[[gnu::hot]] std::optional<Reason> LtCall::read(int /*major*/, const Settings& settings) {
  if (settings.respect_algo && algorithm_ != nullptr) return Reason::named_algorithm;
  lt_ = &known_.lt;
  const std::int64_t workspace = arguments_.workspace_bytes;
  if (handle_ == nullptr || workspace < 0 || (workspace > 0 && arguments_.workspace == nullptr)) {
    return Reason::invalid_arguments;
  }
  if (const auto reason = read_descriptors(known_, signature, arguments_)) return reason;
  descriptors_ = &set_;
  preferences::apply(signature);

  signature.bitwise = settings.wants_same_bits(determinism::is_requested());
  const bool omits = workspace == 0 && algorithm_ != nullptr && !signature.bitwise &&
                     preferences::always_offered_workspace(signature);
  signature.starved = workspace < starved_below && !omits;
  if (signature.bitwise) {
    const std::optional<Algorithm> named =
        algorithm_ != nullptr ? describe_algorithm(*lt_, *algorithm_) : std::nullopt;
    if (algorithm_ != nullptr && !named) return Reason::invalid_arguments;
    signature.own = named ? style_naming(*named, workspace) : DefaultStyle{workspace, own_call_unnamed};
  }
  if (const auto reason = complete(settings)) return reason;
  if (omits && !is_invariant(signature)) site |= omits_workspace;

  // The check can wait only where failing it makes the call invalid, and the
  // library will get these very descriptors. Complex matrices may be planar, and a batch count of 1 among
  // others could come to mean a broadcast.
  check_can_wait_ = descriptors_ != nullptr && !is_invariant(signature) && signature.batch == 1 &&
                    !is_complex(signature.a.type) && !is_complex(signature.d.type);
  return check_can_wait_ ? std::nullopt : check_layouts(known_, signature);
}

std::optional<Reason> LtCall::check_in_full() const noexcept {
  return check_can_wait_ ? check_layouts(known_, signature) : std::nullopt;
}

[[gnu::hot]] Status LtCall::forward() noexcept {
  const Arguments& x = arguments_;
  return real_(handle_, set_.operation, x.alpha, x.a, set_.a, x.b, set_.b, x.beta, x.c, set_.c, x.d, set_.d,
               algorithm_, x.workspace, x.workspace_bytes, x.stream);
}

std::uint64_t LtCall::style_digest() const {
  Hash digest;
  digest.add(arguments_.workspace_bytes);
  const std::optional<Algorithm> named =
      algorithm_ != nullptr ? describe_algorithm(*lt_, *algorithm_) : std::nullopt;
  for (const AlgorithmField& field : algorithm_fields) digest.add(named ? *named.*field.member : -1);
  return digest.value();
}

CallStyle LtCall::style() const {
  CallStyle style;
  style.workspace = arguments_.workspace_bytes;
  if (algorithm_ != nullptr) style.algorithm = *algorithm_;
  return style;
}

}  // namespace tunable
