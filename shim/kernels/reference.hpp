// A reference in twice the precision of fp64, for a sample of D's elements.
#pragma once

#include <cmath>
#include <cstdint>

#include "shim/kernels/checks.hpp"

namespace tunable::kernels {

// The value is `high + low`. `squares` adds up the terms' squares, which measure what rounding may cost.
struct PreciseSum {
  double high = 0, low = 0, squares = 0;

  TUNABLE_ANYWHERE void add(double term) {
    const double sum = high + term, taken = sum - high;
    low += (high - (sum - taken)) + (term - taken);
    high = sum;
  }
  TUNABLE_ANYWHERE void add_product(double x, double y) {
#ifdef __CUDA_ARCH__
    const double product = __dmul_rn(x, y);  // Fusing it into the addition would spoil the correction.
#else
    const double product = x * y;
#endif
    add(product);
    low += fma(x, y, -product);
    squares += product * product;
  }
  TUNABLE_ANYWHERE void add(const PreciseSum& other) {
    add(other.high);
    low += other.low;
    squares += other.squares;
  }
};

struct PreciseNumber {
  PreciseSum real, imaginary;
};

// Sums each sampled element in `pieces` parts along k, so that a long sum takes many threads.
struct Reference {
  View a, b, d;
  bool conjugate_a, conjugate_b;
  std::int64_t k, samples, pieces;
  std::uint64_t sums;  // PreciseNumber [sample][piece]

  // The corners come first, since composite plans leave them to products of their own.
  TUNABLE_ANYWHERE Element sampled(std::int64_t sample) const {
    const std::int64_t count = d.elements();
    if (count <= samples) return d.element(sample);
    if (sample < 4) return d.element((sample & 1) * (d.width - 1) + (sample >> 1) * (count - d.width));
    return d.element(static_cast<std::int64_t>(scramble(7, sample, 0) >> 1) % count);
  }

  // Once the pieces have been summed.
  TUNABLE_ANYWHERE PreciseNumber total(std::int64_t sample) const {
    PreciseNumber sum;
    for (std::int64_t piece = 0; piece < pieces; ++piece) {
      const auto part = read<PreciseNumber>(sums + (sample * pieces + piece) * sizeof sum);
      sum.real.add(part.real);
      sum.imaginary.add(part.imaginary);
    }
    return sum;
  }
};

TUNABLE_ANYWHERE void run(const Reference& it, Thread thread) {
  for (std::int64_t index = thread.index(); index < it.samples * it.pieces; index += thread.count()) {
    const Element at = it.sampled(index / it.pieces);
    PreciseNumber sum;
    for (std::int64_t k = index % it.pieces; k < it.k; k += it.pieces) {
      Number x = load(it.a.address + it.a.offset_of(at.u, k, at.batch), it.a.type);
      Number y = load(it.b.address + it.b.offset_of(at.v, k, at.batch), it.b.type);
      if (it.conjugate_a) x.imaginary = -x.imaginary;
      if (it.conjugate_b) y.imaginary = -y.imaginary;
      sum.real.add_product(x.real, y.real);
      sum.real.add_product(-x.imaginary, y.imaginary);
      sum.imaginary.add_product(x.real, y.imaginary);
      sum.imaginary.add_product(x.imaginary, y.real);
    }
    write(it.sums + index * sizeof sum, sum);
  }
}

// Holds the sampled elements to their sums, the real and the imaginary part each by its own measure.
struct Accuracy {
  Reference reference;
  std::uint64_t finding;
  Check::Activation activation;
  double relative, absolute, highest;
  double noise;  // The error that is allowed, over the root of the terms' squares.

  TUNABLE_ANYWHERE bool accepts(double found, const PreciseSum& sum) const {
    const bool is_plain = activation == Check::Activation::none;
    const double right = activated(activation, sum.high);
    const double error = magnitude({found - right - (is_plain ? sum.low : 0)});
    return magnitude({right}) > highest ||
           error <= relative * magnitude({right}) + noise * sqrt(sum.squares) + absolute;
  }
};

TUNABLE_ANYWHERE void run(const Accuracy& accuracy, Thread thread) {
  const Reference& it = accuracy.reference;
  for (std::int64_t sample = thread.index(); sample < it.samples; sample += thread.count()) {
    const PreciseNumber sum = it.total(sample);
    const std::int64_t offset = it.sampled(sample).offset;
    const Number found = load(it.d.address + offset, it.d.type);
    if (!accuracy.accepts(found.real, sum.real) || !accuracy.accepts(found.imaginary, sum.imaginary))
      write(accuracy.finding, offset + 1);
  }
}

// Measures the sampled elements of D, and those of another result with the same layout.
struct Errors {
  struct Squares {
    double of_d, of_other, of_result;  // The two errors, and the right result.
  };

  Reference reference;
  std::uint64_t other, squares;  // Squares [sample]
  Check::Activation activation;
};

TUNABLE_ANYWHERE void run(const Errors& errors, Thread thread) {
  const Reference& it = errors.reference;
  for (std::int64_t sample = thread.index(); sample < it.samples; sample += thread.count()) {
    const PreciseNumber sum = it.total(sample);
    const Number right{activated(errors.activation, sum.real.high), sum.imaginary.high};
    const auto square = [](Number x) { return x.real * x.real + x.imaginary * x.imaginary; };
    const std::int64_t offset = it.sampled(sample).offset;
    write(errors.squares + sample * sizeof(Errors::Squares),
          Errors::Squares{square(load(it.d.address + offset, it.d.type) - right),
                          square(load(errors.other + offset, it.d.type) - right), square(right)});
  }
}

}  // namespace tunable::kernels
