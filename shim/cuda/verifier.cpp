#include "shim/cuda/verifier.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "shim/model/format.hpp"

namespace tunable {
namespace {

using kernels::Pattern;

constexpr std::size_t most_findings = 32;
constexpr std::int64_t findings_bytes = most_findings * sizeof(std::int64_t);
constexpr std::int64_t dots_bytes =
    kernels::Factor::classes * kernels::Factor::classes * sizeof(std::int32_t);
constexpr int tested = 0, reference = 1;  // Copies of the outputs.
constexpr const char* did_not_run = "it didn't run";

// Scalars on the device can't be read, so the commonest pair stands in for them.
Scalars own_or_usual(const Signature& signature, const std::optional<Scalars>& own) {
  const auto is_tame = [](kernels::Number value) { return magnitude(value) < 1e4; };
  if (own && is_tame(own->alpha) && is_tame(own->beta)) return *own;
  return {{1}, {signature.beta == BetaClass::nonzero ? 1.0 : 0.0}};
}

// How far two correct results on the random operands may lie apart, where they are near zero.
double noise_on_random_data(const Signature& signature) {
  if (is_integer(signature.d.type)) return is_integer(signature.scale_type) ? 0.5 : 1.5;
  const ComputeTypeInfo compute = info(signature.compute);
  const double root_k = std::sqrt(static_cast<double>(signature.k));
  const bool on_tensor_cores = info(signature.a.type).digits < 24 || compute.input_digits < 24;
  // The default may keep partial sums in the output type; tensor cores truncate where others round.
  double relative =
      power_of_two(3 - result_digits(signature)) +
      (on_tensor_cores ? 64 : 16) * (root_k + 4) * power_of_two(-info(compute.accumulator).digits);
  if (compute.input_digits < std::min(info(signature.a.type).digits, 24))
    relative += power_of_two(4 - compute.input_digits);
  if (is_fp8(signature.a.type)) relative += signature.fast_accumulation ? 0x1p-3 : 0x1p-6;
  const bool approximates =
      has(signature.epilogue, EpiloguePart::gelu) || has(signature.epilogue, EpiloguePart::dgelu);
  const double typical_size = (is_integer(signature.a.type) ? 4 : 0.4) * root_k + 1;
  return (relative + (approximates ? 0x1p-8 : 0)) * typical_size;
}

}  // namespace

Verifier::Verifier(Gpu& gpu, CUstream stream, Operands& operands, const std::optional<Scalars>& own)
    : gpu_(gpu),
      stream_(stream),
      operands_(operands),
      signature_(operands.signature()),
      with_own_scalars_(signature_, own_or_usual(signature_, own), 1),
      with_other_scalars_(signature_, {{-2}, {signature_.beta == BetaClass::zero ? 0.0 : 3.0}}, 2),
      notes_(gpu.driver(), gpu.trial_pool(), stream, findings_bytes + dots_bytes) {
  gpu.driver().check(gpu.driver().cuMemsetD8Async(notes_.address(), 0, findings_bytes, stream),
                     "clearing findings");
}

std::string Verifier::fault_of_default(const Subject& own_call) {
  // Default may reduce in the output type, so it is held only to a probe on which that is exact too.
  if (!with_other_scalars_.is_sharp()) return {};
  std::string fault = run_exact(with_other_scalars_, own_call, nullptr, false);
  default_is_wrong_ = !fault.empty();
  return fault;
}

std::string Verifier::fault_of(const Subject& plan, const Subject& own_call) {
  if (default_is_wrong_ && has_side_outputs()) return "nothing trustworthy to compare its side outputs with";
  std::string fault = run_exact(with_own_scalars_, plan, nullptr, true);
  if (fault.empty())
    fault = run_exact(with_other_scalars_, plan, has_side_outputs() ? &own_call : nullptr, true);
  if (default_is_wrong_) return fault;
  if (fault.empty() && signature_.bitwise) fault = compare_on_random_data(plan, own_call, true);
  if (fault.empty()) fault = compare_on_random_data(plan, own_call, false);
  return fault;
}

bool Verifier::run(const Subject& subject, int output_copy) {
  const Driver& driver = gpu_.driver();
  driver.check(driver.cuMemsetD8Async(subject.memory, kernels::sentinel,
                                      subject.memory_bytes + Subject::fence_bytes, stream_),
               "erasing the workspace");
  return subject.run(operands_.arguments(0, output_copy));
}

std::string Verifier::run_exact(const ExactProbe& probe, const Subject& subject, const Subject* own_call,
                                bool fenced) {
  const Driver& driver = gpu_.driver();
  kernels::Check check = probe.check();
  check.d = operands_.view(Role::d, tested);
  check.dots = notes_.address() + findings_bytes;
  driver.check(driver.cuMemcpyHtoDAsync(check.dots, probe.dots().data(), dots_bytes, stream_),
               "sending a probe");
  probe.fill_inputs(operands_);
  if (own_call != nullptr) {
    probe.prepare_outputs(operands_, reference);
    if (!run(*own_call, reference)) return "Default didn't run beside it";
  }
  probe.prepare_outputs(operands_, tested);
  if (!run(subject, tested)) return did_not_run;

  check.finding = watch_for("a wrong sum on an exact probe, in D");
  gpu_.module().sweep(check, check.d.elements(), stream_);
  if (own_call != nullptr) compare_side_outputs(0.25);
  if (fenced) check_fences(subject);
  return first_finding();
}

// The elements are erased again, so that whatever is still not the sentinel lies outside them.
void Verifier::check_fences(const Subject& subject) {
  const auto scan = [&](std::uint64_t address, std::int64_t bytes, const char* fault) {
    gpu_.module().sweep(kernels::Scan{address, bytes, watch_for(fault)}, bytes / 8, stream_);
  };
  scan(subject.memory + subject.memory_bytes, Subject::fence_bytes, "a write past the end of its workspace");
  for (int role = 0; role < Role::count; ++role) {
    if (!operands_.shapes()[role].is_output) continue;
    const kernels::View view = operands_.view(role, tested);
    operands_.fill(role, tested, {Pattern::Kind::erased});
    scan(view.address - Operands::guard_bytes, view.span_bytes() + 2 * Operands::guard_bytes,
         "a write to the padding or the guard bytes of an output");
  }
}

bool Verifier::has_side_outputs() const {
  const BufferShapes& shapes = operands_.shapes();
  return std::any_of(shapes.begin() + Role::first_side, shapes.end(),
                     [](const auto& shape) { return shape.is_output; });
}

void Verifier::compare_side_outputs(double absolute) {
  for (int role = Role::first_side; role < Role::count; ++role) {
    if (!operands_.shapes()[role].is_output) continue;
    kernels::Compare compare{operands_.view(role, tested), operands_.view(role, reference).address,
                             watch_for("a difference from Default in a side output"), 0, 0};
    if (compare.view.type == DataType::i8) {
      compare.view.width = signature_.m / 8;  // The bits of a mask beyond m mean nothing.
    } else if (absolute > 0) {
      compare.relative = power_of_two(2 - std::min(info(compare.view.type).digits, 12));
      compare.absolute = absolute;
    }
    if (compare.view.width > 0) gpu_.module().sweep(compare, compare.view.elements(), stream_);
  }
}

std::string Verifier::compare_on_random_data(const Subject& plan, const Subject& own_call, bool cancelling) {
  operands_.randomize(2);
  if (cancelling) {
    // The true sums are zero, so the results are all rounding error, which changes with the order of
    // addition.
    Pattern pattern{Pattern::Kind::mirrored, {1}, 101};
    pattern.mirror = signature_.k - 1;
    operands_.fill(Role::a, 0, pattern);
    pattern.kind = Pattern::Kind::mirrored_negated;
    ++pattern.seed;
    operands_.fill(Role::b, 0, pattern);
    const Pattern zero{Pattern::Kind::constant, {0}};
    for (const int copy : {tested, reference})
      operands_.fill(signature_.in_place ? Role::d : Role::c, copy, zero);
    if (has(signature_.epilogue, EpiloguePart::bias)) operands_.fill(Role::of_side(Side::bias), 0, zero);
  }
  if (!run(own_call, reference)) return "Default didn't run beside it";
  if (!run(plan, tested)) return did_not_run;

  kernels::Compare compare{operands_.view(Role::d, tested), operands_.view(Role::d, reference).address, 0, 0,
                           0};
  if (signature_.bitwise) {
    compare.finding = watch_for("other bits than Default's, in D");
    compare_side_outputs(0);
  } else {
    compare.finding = watch_for("a difference from Default on random data, in D");
    compare.relative = is_integer(signature_.d.type) ? 0 : power_of_two(2 - result_digits(signature_));
    compare.absolute = noise_on_random_data(signature_);
  }
  gpu_.module().sweep(compare, compare.view.elements(), stream_);
  return first_finding();
}

std::uint64_t Verifier::watch_for(std::string fault) {
  watched_.push_back(std::move(fault));
  return notes_.address() + (watched_.size() - 1) * sizeof(std::int64_t);
}

std::string Verifier::first_finding() {
  const Driver& driver = gpu_.driver();
  const std::vector<std::string> watched = std::exchange(watched_, {});
  std::array<std::int64_t, most_findings> findings{};
  driver.check(driver.cuMemcpyDtoHAsync(findings.data(), notes_.address(), findings_bytes, stream_),
               "reading findings");
  driver.check(driver.cuMemsetD8Async(notes_.address(), 0, findings_bytes, stream_), "clearing findings");
  driver.check(driver.cuStreamSynchronize(stream_), "waiting for a probe");
  for (std::size_t i = 0; i < watched.size(); ++i) {
    if (findings[i] != 0) return format("{} at byte {}", watched[i], findings[i] - 1);
  }
  return {};
}

}  // namespace tunable
