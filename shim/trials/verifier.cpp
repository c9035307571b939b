#include "shim/trials/verifier.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "shim/base/format.hpp"
#include "shim/base/log.hpp"
#include "shim/problem/geometry.hpp"
#include "shim/trials/tolerances.hpp"
#include "shim/tuning/trials.hpp"

namespace tunable {
namespace {

using kernels::Pattern;

constexpr std::size_t most_findings = 32;
constexpr std::int64_t findings_bytes = most_findings * sizeof(std::int64_t);
constexpr std::int64_t dots_bytes =
    kernels::Factor::classes * kernels::Factor::classes * sizeof(std::int32_t);
constexpr std::int64_t most_samples = 128, most_pieces = 1 << 14;
constexpr std::int64_t sums_bytes = most_pieces * sizeof(kernels::PreciseNumber);
constexpr std::int64_t error_samples = 1024, errors_bytes = error_samples * sizeof(kernels::Errors::Squares);
constexpr std::int64_t fewest_exact_sums = 12;
constexpr double any_finite_difference = 1e300;
constexpr int tested = 0, reference = 1;  // Copies of the outputs.
constexpr const char* did_not_run = "it didn't run";

// Scalars on the device can't be read, so the commonest pair stands in for them.
Scalars own_or_usual(const Signature& signature, const std::optional<Scalars>& own) {
  const auto is_tame = [](kernels::Number value) { return magnitude(value) < 1e4; };
  if (own && is_tame(own->alpha) && is_tame(own->beta)) return *own;
  return {{1}, {signature.beta == BetaClass::nonzero ? 1.0 : 0.0}};
}

// Elements of A grow by the powers of two by which their partners in B shrink, and imaginary parts are tiny.
// An algorithm that shares a scale among elements or parts, or narrows their range, loses its digits on
// these.
Pattern graded_input(const Signature& signature, int role) {
  const bool is_narrow = signature.a.type == DataType::f16 || signature.compute == ComputeType::f32_fast_f16;
  Pattern pattern{Pattern::Kind::graded, {1}, 201};
  pattern.orders = (is_fp8(signature.a.type) ? 0 : is_narrow ? 4 : 24) * (role == Role::a ? 1 : -1);
  pattern.imaginary_share = is_narrow ? 1 : 0x1p-20;
  return pattern;
}

}  // namespace

Verifier::Verifier(Gpu& gpu, CUstream stream, Operands& operands, const std::optional<Scalars>& own)
    : gpu_(gpu),
      stream_(stream),
      operands_(operands),
      signature_(operands.signature()),
      with_own_scalars_(signature_, own_or_usual(signature_, own), 1),
      with_other_scalars_(signature_, {{-2}, {signature_.beta == BetaClass::zero ? 0.0 : 3.0}}, 2),
      notes_(gpu.driver(), gpu.trial_pool(), stream,
             findings_bytes + dots_bytes + sums_bytes + errors_bytes) {
  gpu.driver().check(gpu.driver().cuMemsetD8Async(notes_.address(), 0, findings_bytes, stream),
                     "clearing findings");
}

std::string Verifier::fault_of_default(const PlanUnderTest& by_default) {
  // Default may reduce in the output type, so it is held only to a probe on which that is exact too.
  if (!with_other_scalars_.is_sharp()) return {};
  std::string fault = run_exact(with_other_scalars_, by_default, nullptr, false);
  default_is_wrong_ = !fault.empty();
  return fault;
}

std::string Verifier::fault_of(const PlanUnderTest& plan, const PlanUnderTest& by_default) {
  if (default_is_wrong_ && has_side_outputs()) return "nothing trustworthy to compare its side outputs with";
  if (default_is_wrong_ && is_invariant(signature_)) return "nothing trustworthy to compare its order with";
  std::string fault = run_exact(with_own_scalars_, plan, nullptr, true);
  if (fault.empty())
    fault = run_exact(with_other_scalars_, plan, has_side_outputs() ? &by_default : nullptr, true);
  // Dropped terms cancel in a quarter of all sums, so a product with only a few outputs gets more probes.
  const std::int64_t outputs = operands_.shapes()[Role::d].view.elements();
  for (std::int64_t probes = 2; probes * outputs < fewest_exact_sums && fault.empty(); ++probes)
    fault = run_exact(ExactProbe(signature_, own_or_usual(signature_, std::nullopt), probes + 1), plan,
                      nullptr, false);
  if (fault.empty()) fault = compare_with_reference(plan);
  if (fault.empty() && !default_is_wrong_ && !signature_.bitwise)
    fault = compare_with_default(plan, by_default);
  if (!fault.empty() || default_is_wrong_) return fault;
  if (signature_.bitwise) return difference_in_bits(plan, by_default);
  if (is_invariant(signature_)) return fault_with_special_values(plan, by_default);

  operands_.randomize(2);
  const double relative = is_integer(signature_.d.type) ? 0 : power_of_two(2 - result_digits(signature_));
  fault =
      compare(plan, by_default,
              {relative + noise_on_the_diagonal(signature_), noise_on_random_data(signature_), std::nullopt},
              "a difference from Default on random data");
  return fault.empty() ? fault_with_special_values(plan, by_default) : fault;
}

std::string Verifier::fault_beside_default(const PlanUnderTest& plan, const PlanUnderTest& by_default) {
  std::string fault = run_exact(with_other_scalars_, plan, nullptr, false);
  if (fault.empty()) fault = compare_with_reference(plan);
  return fault.empty() ? compare_with_default(plan, by_default) : fault;
}

std::string Verifier::compare_with_default(const PlanUnderTest& plan, const PlanUnderTest& by_default) {
  if (is_integer(signature_.a.type)) return {};
  if (is_invariant(signature_)) return difference_in_order(plan, by_default);
  const std::string fault =
      plan.emulates || permits_shortcuts(signature_) ? compare_errors(plan, by_default) : std::string();
  return fault.empty() ? compare_uniformity(plan, by_default) : fault;
}

std::string Verifier::compare_uniformity(const PlanUnderTest& plan, const PlanUnderTest& by_default) {
  for (const int role : {Role::a, Role::b}) {
    if ((role == Role::a ? signature_.m : signature_.n) * signature_.batch == 1) continue;
    fill_with_cancelling_terms(role);
    if (!run(by_default, reference)) return "Default didn't run beside it";
    if (!run(plan, tested)) return did_not_run;
    const kernels::View d = operands_.view(Role::d, tested);
    sweep(gpu_,
          kernels::Uniformity{d, operands_.view(Role::d, reference).address,
                              watch_for(role == Role::a ? "unequal bits for equal rows, in D"
                                                        : "unequal bits for equal columns, in D"),
                              role == Role::a},
          d, stream_);
  }
  return first_finding();
}

void Verifier::fill_with_cancelling_terms(std::optional<int> role_with_equal_lines, double ends) {
  for (const int role : {Role::a, Role::b}) {
    Pattern pattern{role == Role::a ? Pattern::Kind::mirrored : Pattern::Kind::mirrored_negated, {1}, 101};
    pattern.seed = operands_.seeded_for(role, pattern).seed;
    pattern.mirror = signature_.k - 1;
    pattern.ends = ends;
    pattern.differs_by_batch = !role_with_equal_lines;
    pattern.differs_by_u = !role_with_equal_lines || (role != role_with_equal_lines && !signature_.b_is_a);
    operands_.fill(role, 0, pattern);
  }
  zero_addends();
}

std::string Verifier::difference_in_bits(const PlanUnderTest& plan, const PlanUnderTest& other) {
  constexpr Tolerance none{0, 0, 0};
  operands_.randomize(2);
  fill_with_cancelling_terms();
  std::string fault = compare(plan, other, none, "other bits on sums that cancel");
  if (!fault.empty()) return fault;

  // Scalars that round show the order in which an epilogue multiplies and adds.
  operands_.randomize(2);
  if (!is_integer(signature_.scale_type))
    operands_.set_scalars({{0.7}, {signature_.beta == BetaClass::zero ? 0 : 1.3}});
  passes_a_for_b_ = signature_.b_is_a;  // cuBLAS may choose another kernel for that.
  fault = compare(plan, other, none, "other bits on random data");
  passes_a_for_b_ = false;
  return fault.empty() ? fault_with_special_values(plan, other) : fault;
}

std::string Verifier::difference_in_order(const PlanUnderTest& plan, const PlanUnderTest& in_order) {
  constexpr Tolerance none{0, 0, 0};
  const DataType type = signature_.a.type;
  operands_.randomize(2);
  // Between a huge first term and its opposite, every addition rounds, so any other grouping shows.
  fill_with_cancelling_terms(std::nullopt, is_fp8(type) ? 16 : 64);
  std::string fault = compare(plan, in_order, none, "another order of addition");
  if (!fault.empty()) return fault;
  fill_addends({Pattern::Kind::uniform, {1}, 501});
  fault = compare(plan, in_order, none, "C or the bias added elsewhere");
  if (!fault.empty()) return fault;

  if (signature_.invariance == Invariance::scaled)
    operands_.set_scalars({{0.7}, {signature_.beta == BetaClass::zero ? 0 : 1.3}});
  Pattern random{Pattern::Kind::uniform, {1}, 601};
  random.has_ties = signature_.compute == ComputeType::tf32;
  fill_inputs(random);
  fault = compare(plan, in_order, none, "other bits on random data");
  if (!fault.empty() || is_fp8(type)) return fault;
  random.scale = {type == DataType::f16 ? 0x1p-11 : type == DataType::f64 ? 0x1p-520 : 0x1p-66};
  fill_inputs(random);
  zero_addends();
  return compare(plan, in_order, none, "other bits on subnormal sums");
}

std::string Verifier::fault_with_special_values(const PlanUnderTest& plan, const PlanUnderTest& by_default) {
  if (is_integer(signature_.a.type)) return {};
  // A NaN in B spoils a whole column of D, so a narrow D has room for the values of only one input at a time.
  const bool has_room = std::min(signature_.m, signature_.n) >= 8;
  for (const bool is_first : {true, false}) {
    operands_.randomize(2);
    // Sums that are exact give a ReLU the same mask in any order.
    if (has(signature_.epilogue, EpiloguePart::relu) && has(signature_.epilogue, EpiloguePart::aux)) {
      for (const int role : {Role::a, Role::b})
        operands_.fill(role, 0, {Pattern::Kind::small_integers, {0.5}, 301U + role});
    }
    // An Inf has one sign in both, so B mustn't be a twin.
    if (signature_.b_is_a) {
      for (const int role : {Role::a, Role::b}) operands_.fill(role, 0, {Pattern::Kind::uniform});
    }
    if (is_first) {
      sprinkle(Role::a, 0, 0);
      if (has(signature_.epilogue, EpiloguePart::bias)) sprinkle(Role::of_side(Side::bias), 0, 3);
      for (const int copy : {tested, reference}) sprinkle(signature_.in_place ? Role::d : Role::c, copy, 5);
    }
    if (has_room || !is_first) sprinkle(Role::b, 0, 0);
    std::string fault = compare(plan, by_default, {0, any_finite_difference, any_finite_difference},
                                std::string(Trials::other_special_values));
    if (has_room || !fault.empty()) return fault;
  }
  return {};
}

void Verifier::sprinkle(int role, int copy, std::int64_t first_row) {
  if (!operands_.shapes()[role].exists()) return;
  const kernels::View view = operands_.view(role, copy);
  sweep(gpu_, kernels::Sprinkle{view, first_row}, std::max(view.width, view.lines) * view.batches, stream_);
}

void Verifier::fill_inputs(const Pattern& pattern) {
  for (const int role : {Role::a, Role::b}) operands_.fill(role, 0, operands_.seeded_for(role, pattern));
}

void Verifier::fill_addends(const Pattern& pattern) {
  for (const int copy : {tested, reference})
    operands_.fill(signature_.in_place ? Role::d : Role::c, copy, pattern);
  if (has(signature_.epilogue, EpiloguePart::bias)) operands_.fill(Role::of_side(Side::bias), 0, pattern);
}

void Verifier::zero_addends() { fill_addends({Pattern::Kind::constant, {0}}); }

// Follows an exact probe, which leaves every scale at 1 and has the gradients pass everything.
std::string Verifier::compare_with_reference(const PlanUnderTest& plan) {
  if (is_integer(signature_.a.type)) return {};
  for (const int role : {Role::a, Role::b})
    operands_.fill(role, 0, operands_.seeded_for(role, graded_input(signature_, role)));
  zero_addends();
  operands_.set_scalars({{1}, {signature_.beta == BetaClass::zero ? 0.0 : 1.0}});
  if (!run(plan, tested)) return did_not_run;

  const kernels::Reference sums = sum_precisely(most_samples);
  const kernels::Check& check = with_other_scalars_.check();
  sweep(gpu_,
        kernels::Accuracy{sums, watch_for("too large an error against a precise reference, in D"),
                          check.activation, check.relative + noise_on_the_diagonal(signature_),
                          check.absolute, check.highest, summation_noise(signature_)},
        sums.samples, stream_);
  return first_finding();
}

kernels::Reference Verifier::sum_precisely(std::int64_t most) {
  const kernels::View d = operands_.view(Role::d, tested);
  const std::int64_t samples = std::min(d.elements(), most);
  const kernels::Reference sums{operands_.view(Role::a, 0),
                                operands_.view(Role::b, 0),
                                d,
                                signature_.trans_a == Transpose::conjugated,
                                signature_.trans_b == Transpose::conjugated,
                                signature_.k,
                                samples,
                                std::min(divide_up(signature_.k, 32), most_pieces / samples),
                                notes_.address() + findings_bytes + dots_bytes};
  sweep(gpu_, sums, 4 * samples * sums.pieces, stream_);
  return sums;
}

std::string Verifier::compare_errors(const PlanUnderTest& plan, const PlanUnderTest& by_default) {
  struct Demand {
    Pattern::Kind kind;
    const char* name;
    double allowed_ratio;
  };
  // Tensor cores truncate, which shows most where no terms cancel or a few dwarf the rest.
  constexpr Demand of_emulation[] = {{Pattern::Kind::normal, "normal", 1},
                                     {Pattern::Kind::positive, "all-positive", 2},
                                     {Pattern::Kind::wide, "wide-range", 2}};
  // Another order of addition may cost a few times Default's error. A narrower type costs far more.
  constexpr Demand of_others[] = {{Pattern::Kind::normal, "normal", 4}};
  const Driver& driver = gpu_.driver();
  for (const auto& [kind, name, allowed_ratio] :
       plan.emulates ? std::span<const Demand>(of_emulation) : of_others) {
    fill_inputs({kind, {1}, 401});
    zero_addends();
    if (!run(by_default, reference)) return "Default didn't run beside it";
    if (!run(plan, tested)) return did_not_run;
    const kernels::Errors errors{sum_precisely(error_samples), operands_.view(Role::d, reference).address,
                                 notes_.address() + findings_bytes + dots_bytes + sums_bytes,
                                 with_other_scalars_.check().activation};
    std::vector<kernels::Errors::Squares> samples(errors.reference.samples);
    sweep(gpu_, errors, 4 * errors.reference.samples, stream_);
    driver.check(
        driver.cuMemcpyDtoHAsync(samples.data(), errors.squares, samples.size() * sizeof samples[0], stream_),
        "reading errors");
    driver.check(driver.cuStreamSynchronize(stream_), "waiting for a probe");
    kernels::Errors::Squares all{};
    for (const auto& each : samples)
      all = {all.of_d + each.of_d, all.of_other + each.of_other, all.of_result + each.of_result};
    // No plan needs to do better than rounding the result, whatever Default's luck.
    const double bar = std::max(std::sqrt(all.of_other),
                                power_of_two(-info(signature_.d.type).digits) * std::sqrt(all.of_result));
    log::write(log::Channel::info, "an error of {:.2f} times Default's on {} data",
               std::sqrt(all.of_d / all.of_other), name);
    if (std::isfinite(all.of_other) && !(std::sqrt(all.of_d) <= allowed_ratio * bar))
      return format("{:.2f} times Default's error on {} data", std::sqrt(all.of_d) / bar, name);
  }
  return {};
}

bool Verifier::run(const PlanUnderTest& subject, int output_copy) {
  const Driver& driver = gpu_.driver();
  driver.check(driver.cuMemsetD8Async(subject.memory, kernels::sentinel,
                                      subject.memory_bytes + PlanUnderTest::fence_bytes, stream_),
               "erasing the workspace");
  Arguments arguments = operands_.arguments(0, output_copy);
  if (passes_a_for_b_) arguments.b = arguments.a;
  return subject.run(arguments);
}

std::string Verifier::run_exact(const ExactProbe& probe, const PlanUnderTest& subject,
                                const PlanUnderTest* by_default, bool fenced) {
  const Driver& driver = gpu_.driver();
  kernels::Check check = probe.check();
  check.d = operands_.view(Role::d, tested);
  check.dots = notes_.address() + findings_bytes;
  driver.check(driver.cuMemcpyHtoDAsync(check.dots, probe.dots().data(), dots_bytes, stream_),
               "sending a probe");
  probe.fill_inputs(operands_);
  if (by_default != nullptr) {
    probe.prepare_outputs(operands_, reference);
    if (!run(*by_default, reference)) return "Default didn't run beside it";
  }
  probe.prepare_outputs(operands_, tested);
  if (!run(subject, tested)) return did_not_run;

  check.finding = watch_for("a wrong sum on an exact probe, in D");
  sweep(gpu_, check, check.d, stream_);
  if (by_default != nullptr) compare_side_outputs(0.25, "a difference from Default");
  if (fenced) check_fences(subject);
  return first_finding();
}

// The elements are erased again, so that whatever is still not the sentinel lies outside them.
void Verifier::check_fences(const PlanUnderTest& subject) {
  const auto scan = [&](std::uint64_t address, std::int64_t bytes, const char* fault) {
    sweep(gpu_, kernels::Scan{address, bytes, watch_for(fault)}, bytes / 8, stream_);
  };
  scan(subject.memory + subject.memory_bytes, PlanUnderTest::fence_bytes,
       "a write past the end of its workspace");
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

void Verifier::compare_side_outputs(double absolute, const std::string& fault) {
  for (int role = Role::first_side; role < Role::count; ++role) {
    if (!operands_.shapes()[role].is_output) continue;
    kernels::Compare compare{operands_.view(role, tested), operands_.view(role, reference).address,
                             watch_for(fault + ", in a side output"), 0, 0};
    if (compare.view.type == DataType::i8) {
      compare.view.width = signature_.m / 8;  // The bits of a mask beyond m mean nothing.
    } else if (absolute > 0) {
      compare.relative = power_of_two(2 - std::min(info(compare.view.type).digits, 12));
      compare.absolute = absolute;
    }
    if (compare.view.width > 0) sweep(gpu_, compare, compare.view, stream_);
  }
}

std::string Verifier::compare(const PlanUnderTest& plan, const PlanUnderTest& other,
                              const Tolerance& tolerance, const std::string& fault) {
  if (!run(other, reference)) return "Default didn't run beside it";
  if (!run(plan, tested)) return did_not_run;
  const kernels::Compare compare{operands_.view(Role::d, tested), operands_.view(Role::d, reference).address,
                                 watch_for(fault + ", in D"), tolerance.relative, tolerance.absolute};
  sweep(gpu_, compare, compare.view, stream_);
  if (tolerance.in_side_outputs) compare_side_outputs(*tolerance.in_side_outputs, fault);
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
