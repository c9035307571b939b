#include "test/hosts/operands.hpp"

#include <cmath>

namespace tunable::host {
namespace {

Values always(double value) {
  return [value](std::int64_t, std::int64_t, std::int64_t) { return Number{value}; };
}

}  // namespace

// A Values that evaluates the expression, with i and j for the row and the column.
#define VALUES(...)                                                            \
  [this]([[maybe_unused]] std::int64_t batch, [[maybe_unused]] std::int64_t i, \
         [[maybe_unused]] std::int64_t j) { return Number{reference_.__VA_ARGS__}; }

Operands::Operands(const Problem& p) : reference_(p) {
  a = add_input("A", p.a, VALUES(a(batch, i, j)));
  b = p.b_is_a ? a : add_input("B", p.b, VALUES(b(batch, i, j)));
  // With a beta of zero C must not be read, so it is left as NaN.
  Values c_values = p.beta != 0 ? Values(VALUES(c(batch, i, j))) : Values();
  if (p.beta == 0 && p.uplo != Uplo::full) {
    c_values = [this, &p](std::int64_t batch, std::int64_t i, std::int64_t j) {
      return p.leaves_alone(i, j) ? reference_.c(batch, i, j) : Number{NAN, NAN};
    };
  }
  d = add_output("D", p.d, p.in_place ? c_values : Values(), VALUES(d(batch, i, j)));
  if (!p.null_c) c = p.in_place ? d : add_input("C", p.c, c_values);
  add_scalars(p);
  add_sides(p);
  if (p.workspace > 0) {
    workspace_ = std::make_unique<GuardedWorkspace>(p.workspace);
    workspace = workspace_->data();
  }
}

void Operands::add_scalars(const Problem& p) {
  encode(p.scale_type, reference_.alpha(0), host_alpha_);
  encode(p.scale_type, reference_.beta(0), host_beta_);
  alpha = host_alpha_;
  beta = host_beta_;
  const Layout layout{p.scale_type, p.pointer_mode > PointerMode::device ? p.m : 1};
  if (p.pointer_mode != PointerMode::host) alpha = add_input("alpha", layout, VALUES(alpha(i)));
  if (p.pointer_mode == PointerMode::device || p.pointer_mode == PointerMode::device_vector) {
    beta = add_input("beta", layout, VALUES(beta(i)));
  }
  if (p.mistake == Mistake::null_alpha) alpha = nullptr;
}

void Operands::add_sides(const Problem& p) {
  if (writes_bias(p.epilogue)) {
    side[Side::bias] =
        add_output("bias gradient", p.bias, {}, VALUES(bias_gradient(batch, i)), std::sqrt(p.n));
  } else if (uses_bias(p.epilogue)) {
    side[Side::bias] = add_input("bias", p.bias, VALUES(bias(batch, i)));
  }

  if (p.has(EpiloguePart::drelu) || p.has(EpiloguePart::dgelu)) {
    side[Side::aux] = add_input("aux", p.aux, VALUES(aux_input(i, j)));
  } else if (p.has(EpiloguePart::aux)) {
    // The order of a mask's bits is not documented; the digest tells whether it is what cuBLAS writes.
    const Values expected =
        p.has(EpiloguePart::gelu) ? Values(VALUES(before_activation(batch, i, j))) : Values();
    side[Side::aux] = add_output("aux", p.aux, {}, expected);
  }

  if (p.scales) {
    side[Side::a_scale] =
        add_input("A's scale", {DataType::f32, p.vector_scales ? p.m : 1}, VALUES(a_scale(i)));
    side[Side::b_scale] =
        add_input("B's scale", {DataType::f32, p.vector_scales ? p.n : 1}, VALUES(b_scale(i)));
    if (is_fp8(p.d.type)) side[Side::d_scale] = add_input("D's scale", {}, always(Reference::d_scale));
  }
  if (p.amax) side[Side::amax_d] = add_output("amax", {}, always(0), VALUES(amax()));
}

void* Operands::add_input(const char* name, const Layout& layout, const Values& values) {
  return inputs_.emplace_back(std::make_unique<GuardedArray>(name, layout, values, false))->data();
}

void* Operands::add_output(const char* name, const Layout& layout, const Values& initial, Values expected,
                           double slack) {
  outputs_.push_back(
      {std::make_unique<GuardedArray>(name, layout, initial, true), std::move(expected), slack});
  return outputs_.back().array->data();
}

void Operands::reset_outputs() const {
  for (const Output& output : outputs_) output.array->reset();
}

std::string Operands::find_changed_input() const {
  std::string change = workspace_ ? workspace_->find_change() : "";
  for (const auto& input : inputs_) {
    if (change.empty()) change = input->find_change();
  }
  return change;
}

std::string Operands::find_fault(bool digests_one_column, std::uint64_t& digest) const {
  std::string fault = find_changed_input();
  for (const Output& output : outputs_) {
    const std::string found =
        output.array->find_fault(output.expected, reference_.absolute_tolerance() * output.slack,
                                 reference_.relative_tolerance(), digests_one_column, digest);
    if (fault.empty()) fault = found;
  }
  return fault;
}

std::string Operands::find_change() const {
  std::string change = find_changed_input();
  for (const Output& output : outputs_) {
    if (change.empty()) change = output.array->find_change();
  }
  return change;
}

}  // namespace tunable::host
