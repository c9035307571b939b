#pragma once

#include <random>

#include "shim/plan/winner.hpp"
#include "shim/problem/geometry.hpp"
#include "shim/problem/signature_text.hpp"

namespace tunable::testing {

// Valid values in which every field varies. Written without the parser's field table, so that a member
// missing from that table fails the round trip.
class RandomValues {
 public:
  explicit RandomValues(unsigned seed) : engine_(seed) {}

  std::int64_t below(std::int64_t count) { return static_cast<std::int64_t>(engine_() % count); }

  Signature signature() {
    for (;;) {
      Signature signature = any_signature();
      canonicalize(signature);
      if (defect_of(signature).empty()) return signature;
    }
  }

  Plan plan() {
    Plan plan{static_cast<KindId>(below(std::ssize(kinds())))};
    do {
      std::int64_t* value = plan.values.data();
      for (const Parameter& parameter : plan.kind().traits.parameters) *value++ = value_of(parameter);
    } while (!plan.kind().defect_of(plan.values).empty());
    return plan.kind().is_composite() && below(2) == 0 ? plan.with_algorithm(algorithm()) : plan;
  }

  std::int64_t value_of(const Parameter& parameter) {
    if (!parameter.words.empty()) return below(std::ssize(parameter.words));
    const std::int64_t choices[] = {0, 0, -1, below(4), below(700), std::int64_t{8} << below(6)};
    return std::clamp(choices[below(std::ssize(choices))], parameter.least, parameter.most);
  }

  Algorithm algorithm() {
    Algorithm algorithm;
    for (const AlgorithmField& field : algorithm_fields) algorithm.*field.member = below(700);
    if (rarely()) algorithm.splitk = -1;
    return algorithm;
  }

  Winner winner() {
    Winner winner{signature(), plan()};
    winner.time_ms = static_cast<double>(below(1000000)) / 1e7;
    winner.default_ms = static_cast<double>(below(1000000)) / 1e2;
    winner.workspace = below(2) * below(gib);
    winner.waves = static_cast<float>(below(1000)) / 8;
    winner.breadth = {pick<Search>(4), !rarely(), rarely() ? below(gib) : 128 * mib, below(3) * 512 * mib,
                      rarely() ? below(5000) : Breadth::unhurried};
    winner.restriction = rarely() ? static_cast<std::uint32_t>(engine_()) : 0;
    winner.fallback = rarely() ? winner.plan : plan();
    return winner;
  }

 private:
  bool rarely() { return below(4) == 0; }
  DataType any_type() { return data_types[below(std::size(data_types))].type; }
  std::uint8_t alignment() { return rarely() ? 1 << below(5) : 16; }
  std::int64_t extra() { return rarely() ? below(100) : 0; }

  template <typename Enum>
  Enum pick(int count) {
    return static_cast<Enum>(below(count));
  }

  Signature any_signature() {
    Signature s = tight_signature(any_type(), pick<Transpose>(3), pick<Transpose>(3), 1 + below(60000),
                                  1 + below(5000), 1 + below(5000), rarely() ? 2 + below(64) : 1);
    for (const Matrix matrix : all_matrices) {
      Operand& layout = operand(s, matrix);
      if (rarely()) layout.type = any_type();
      if (rarely()) layout.order = Order::row;
      layout.alignment = alignment();
      layout.ld = storage(s, matrix).width + extra();
      layout.stride = rarely() ? 0 : layout.ld * storage(s, matrix).lines + extra();
    }
    if (below(2) == 0) s.c = s.d;
    if (rarely()) s.c.alignment = 0;
    if (rarely()) s.c.ld = 0;
    if (rarely()) s.compute = compute_types[below(std::size(compute_types))].type;
    if (rarely()) s.scale_type = any_type();
    if (rarely()) s.pointer_mode = pick<PointerMode>(5);
    if (rarely()) s.implementations = engine_();
    if (rarely()) s.reductions = below(8);
    s.beta = pick<BetaClass>(3);
    s.sm_target = extra();
    s.alpha_stride = extra();
    for (bool* flag : {&s.fast_accumulation, &s.starved, &s.bitwise}) *flag = rarely();
    s.in_place = !rarely();
    s.own = {below(3) * mib - 1, static_cast<std::int16_t>(below(70) - 2),
             static_cast<std::int16_t>(below(9) - 1), static_cast<std::int32_t>(below(5))};
    add_epilogue(s);
    return below(8) == 0 ? of_another_form(s) : s;
  }

  Signature of_another_form(const Signature& like) {
    const bool is_gemv = rarely();
    Signature s = tight_signature(like.a.type, like.trans_a, like.trans_b, like.m, is_gemv ? 1 : like.m,
                                  like.k, like.batch);
    s.gemv = is_gemv;
    s.pointer_array = rarely();
    s.b_is_a = !rarely();
    s.emulate = !rarely();
    return s;
  }

  void add_epilogue(Signature& s) {
    constexpr int epilogues[] = {1, 1, 1, 2, 4, 6, 32, 36, 130, 134, 136, 152, 160, 164, 192, 208, 256, 512};
    s.epilogue = static_cast<Epilogue>(epilogues[below(std::size(epilogues))]);
    if (rarely()) s.bias_type = any_type();
    if (rarely()) s.aux_type = any_type();
    s.bias_stride = extra();
    s.aux_ld = s.m + extra();
    s.aux_stride = rarely() ? extra() : s.aux_ld * s.n;
    for (int side = 0; side < Side::count; ++side) {
      if (side <= Side::aux || rarely()) s.side_alignment[side] = alignment();
      if (side >= Side::a_scale && side <= Side::aux_scale && rarely())
        s.scale_mode[side] = pick<ScaleMode>(6);
    }
  }

  std::mt19937_64 engine_;
};

}  // namespace tunable::testing
