#pragma once

#include <cmath>
#include <cstdint>

#include "shim/kernels/patterns.hpp"

// Each of these kernels leaves 1 + the byte offset of some offending element at `finding`, and
// doesn't touch it if there is none. Their comparisons are written so that NaN fails them.
namespace tunable::kernels {

// Compares D with the right answer to an exact probe.
struct Check {
  enum class Activation : std::uint8_t { none, relu, gelu };

  View d;
  std::uint64_t finding;
  std::uint64_t dots;  // int32 [class of A][class of B]
  Factor a, b;
  Pattern alpha, c, bias;  // `c` includes beta. A pattern scaled by zero leaves its term out.
  Activation activation;
  double exact_below;  // A result whose terms add up to less must be exactly right.
  double relative, absolute;
  double lowest, highest;  // Where D's type saturates or overflows.
};

TUNABLE_ANYWHERE double activated(Check::Activation activation, double x) {
  if (activation == Check::Activation::relu) return x > 0 ? x : 0;
  if (activation == Check::Activation::none) return x;
  return x / 2 * (1 + tanhf(static_cast<float>(0.7978845608 * (x + 0.044715 * x * x * x))));
}

TUNABLE_ANYWHERE void run(const Check& check, Thread thread) {
  check.d.for_each(thread, [&](const Element& at) {
    const int pair = check.a.class_of(at.u, at.batch) * Factor::classes + check.b.class_of(at.v, at.batch);
    const Number product = check.alpha.at(at.u, 0, at.batch) * check.a.unit(at.u, at.batch) *
                           check.b.unit(at.v, at.batch) *
                           Number{static_cast<double>(read<std::int32_t>(check.dots + 4 * pair))};
    const Number c = magnitude(check.c.scale) == 0 ? Number{} : check.c.at(at.u, at.v, at.batch);
    const Number bias = magnitude(check.bias.scale) == 0 ? Number{} : check.bias.at(at.u, 0, at.batch);
    const double terms = magnitude(product) + magnitude(c) + magnitude(bias);
    Number right = product + c + bias;
    right.real = activated(check.activation, right.real);
    // Out of range, a type may saturate or overflow: neither tells whether the sum was right.
    if (right.real < check.lowest || right.real > check.highest) return;

    const double allowed = terms < check.exact_below ? 0 : check.relative * terms + check.absolute;
    if (!(magnitude(load(check.d.address + at.offset, check.d.type) - right) <= allowed)) {
      write(check.finding, at.offset + 1);
    }
  });
}

// Compares two outputs of the same layout. With no tolerance at all, their bits must be equal, but for a
// NaN's. Any tolerance holds only between finite numbers.
struct Compare {
  View view;
  std::uint64_t reference;
  std::uint64_t finding;
  double relative, absolute;
};

// 0 for a finite number, 1 and -1 for the infinities, 2 for NaN.
TUNABLE_ANYWHERE int class_of(double x) { return std::isnan(x) ? 2 : !std::isinf(x) ? 0 : x > 0 ? 1 : -1; }

TUNABLE_ANYWHERE void run(const Compare& compare, Thread thread) {
  const View& view = compare.view;
  view.for_each(thread, [&](const Element& at) {
    const std::int64_t offset = at.offset;
    bool same = true;
    for (int byte = 0; byte < view.element_bytes; ++byte) {
      same = same && read<std::uint8_t>(view.address + offset + byte) ==
                         read<std::uint8_t>(compare.reference + offset + byte);
    }
    if (same) return;
    const Number expected = load(compare.reference + offset, view.type);
    const Number found = load(view.address + offset, view.type);
    const int real = class_of(expected.real), imaginary = class_of(expected.imaginary);
    const double allowed = compare.relative * magnitude(expected) + compare.absolute;
    if (real != class_of(found.real) || imaginary != class_of(found.imaginary) ||
        (real == 0 && imaginary == 0 && !(magnitude(found - expected) < allowed))) {
      write(compare.finding, offset + 1);
    }
  });
}

// For inputs whose rows, or columns, are all equal: finds an output that differs from the first of its like,
// where another result with the same layout doesn't.
struct Uniformity {
  View d;
  std::uint64_t other;
  std::uint64_t finding;
  bool is_of_rows;
};

TUNABLE_ANYWHERE void run(const Uniformity& it, Thread thread) {
  it.d.for_each(thread, [&](const Element& at) {
    const std::int64_t first = it.is_of_rows ? it.d.offset_of(0, at.v, 0) : it.d.offset_of(at.u, 0, 0);
    const auto differs = [&](std::uint64_t address) {
      return magnitude(load(address + at.offset, it.d.type) - load(address + first, it.d.type)) != 0;
    };
    if (differs(it.d.address) && !differs(it.other)) write(it.finding, at.offset + 1);
  });
}

// Looks for anything but the sentinel.
struct Scan {
  std::uint64_t address;
  std::int64_t bytes;
  std::uint64_t finding;
};

TUNABLE_ANYWHERE void run(const Scan& scan, Thread thread) {
  const std::uint64_t end = scan.address + scan.bytes;
  const std::uint64_t first_word = scan.address & ~std::uint64_t{7};
  for (std::uint64_t word = first_word + 8 * thread.index(); word < end; word += 8 * thread.count()) {
    if (word >= scan.address && word + 8 <= end && read<std::uint64_t>(word) == ~std::uint64_t{0}) continue;
    for (std::uint64_t byte = word < scan.address ? scan.address : word; byte < word + 8 && byte < end;
         ++byte) {
      if (read<std::uint8_t>(byte) != sentinel) write<std::int64_t>(scan.finding, byte - scan.address + 1);
    }
  }
}

}  // namespace tunable::kernels
