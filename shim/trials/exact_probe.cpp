#include "shim/trials/exact_probe.hpp"

#include <algorithm>
#include <bit>
#include <bitset>

#include "shim/problem/geometry.hpp"

namespace tunable {
namespace {

using kernels::Factor;
using kernels::Pattern;

// A sum of t random signs stays within 5 sqrt(t), and alpha may double it.
double most_terms(const Signature& signature) {
  const double tenth = power_of_two(result_digits(signature)) / 10;
  // On a SYRK's diagonal no terms cancel.
  return std::max(is_rank_update(signature) ? tenth : tenth * tenth, 1.0);
}

// One factor's sequences as bits, 64 values of k to a word.
struct Bits {
  std::vector<std::uint64_t> present, negative;

  Bits(const Factor& factor, std::int64_t k) {
    const std::int64_t words = divide_up(k, 64);
    present.resize(Factor::classes * words);
    negative.resize(present.size());
    for (int sequence = 0; sequence < Factor::classes; ++sequence) {
      std::uint64_t* row = &present[sequence * words];
      if (sequence >= factor.period) {
        std::copy_n(row - factor.period * words, words, row);
      } else {
        // The pattern repeats after `run * period` values of k.
        const std::int64_t cycle = std::min(divide_up(factor.run * factor.period, 64), words);
        for (std::int64_t at = 0; at < 64 * cycle; ++at)
          row[at / 64] |= std::uint64_t{factor.is_present(sequence, at)} << at % 64;
        for (std::int64_t word = cycle; word < words; ++word) row[word] = row[word - cycle];
        row[words - 1] &= ~std::uint64_t{0} >> (64 * words - k);
      }
      for (std::int64_t word = 0; word < words; ++word)
        negative[sequence * words + word] = factor.signs(sequence, word);
    }
  }
};

// The pairs of classes that meet in an element of D. The others' sums are left at zero.
using Pairs = std::bitset<Factor::classes * Factor::classes>;

Pairs pairs_in(const Signature& signature, const Factor& a, const Factor& b) {
  const auto distinct = [](std::int64_t size) { return std::min<std::int64_t>(size, Factor::classes); };
  Pairs used;
  for (std::int64_t batch = 0; batch < distinct(signature.batch) && !used.all(); ++batch) {
    for (std::int64_t u = 0; u < distinct(signature.m); ++u) {
      for (std::int64_t v = 0; v < distinct(signature.n); ++v)
        used[a.class_of(u, batch) * Factor::classes + b.class_of(v, batch)] = true;
    }
  }
  return used;
}

// Over the first `k` values of a lap.
std::vector<std::int32_t> dot_products_in_lap(const Factor& a, const Factor& b, std::int64_t k,
                                              const Pairs& used) {
  const Bits left(a, k), right(b, k);
  const std::int64_t words = divide_up(k, 64);
  std::vector<std::int32_t> dots(Factor::classes * Factor::classes);
  for (std::size_t pair = 0; pair < dots.size(); ++pair) {
    if (!used[pair]) continue;
    const std::size_t i = pair / Factor::classes * words, j = pair % Factor::classes * words;
    for (std::int64_t word = 0; word < words; ++word) {
      const std::uint64_t terms = left.present[i + word] & right.present[j + word];
      if (terms == 0) continue;
      dots[pair] += std::popcount(terms) -
                    2 * std::popcount(terms & (left.negative[i + word] ^ right.negative[j + word]));
    }
  }
  return dots;
}

std::vector<std::int32_t> dot_products(const Factor& a, const Factor& b, std::int64_t k, const Pairs& used) {
  const std::int64_t laps = divide_up(k, Factor::lap), rest = k - (laps - 1) * Factor::lap;
  std::vector<std::int32_t> dots = dot_products_in_lap(a, b, rest, used);
  if (laps == 1) return dots;
  const std::vector<std::int32_t> whole = dot_products_in_lap(a, b, Factor::lap, used);
  for (std::size_t pair = 0; pair < dots.size(); ++pair) {
    const auto sign = [&](std::int64_t lap) {
      return a.sign_of_lap(static_cast<int>(pair / Factor::classes), lap) *
             b.sign_of_lap(static_cast<int>(pair % Factor::classes), lap);
    };
    dots[pair] *= sign(laps - 1);
    for (std::int64_t lap = 0; lap + 1 < laps; ++lap) dots[pair] += sign(lap) * whole[pair];
  }
  return dots;
}

bool is_small_integer(kernels::Number value) {
  const auto is_whole = [](double part) { return part == static_cast<int>(part); };
  return magnitude(value) <= 4 && is_whole(value.real) && is_whole(value.imaginary);
}

struct Extremes {
  double largest, smallest_step;
};

Extremes extremes_of(DataType type) {
  switch (type) {
    case DataType::f16:
      return {65000, 0x1p-14};
    case DataType::e4m3:
      return {448, 0x1p-6};
    case DataType::e5m2:
      return {57344, 0x1p-14};
    case DataType::i8:
      return {127, 0.51};
    case DataType::i32:
      return {0x1p31 - 1, 0.51};
    default:
      return {1e38, 1e-37};
  }
}

}  // namespace

int result_digits(const Signature& signature) {
  // Tensor cores accumulate fp8 products in fewer bits than fp32 has.
  const int accumulator = is_fp8(signature.a.type) ? 12 : info(info(signature.compute).accumulator).digits;
  return std::min({info(signature.d.type).digits, info(signature.scale_type).digits, accumulator});
}

ExactProbe::ExactProbe(const Signature& signature, const Scalars& scalars, std::uint64_t seed)
    : signature_(signature), scalars_(scalars) {
  Factor& a = check_.a = {8 * seed, 1, 1, signature.a.stride != 0,
                          is_complex(signature.a.type) && !is_herk(signature)};
  Factor& b = check_.b = {8 * seed + 1, 1, 1, signature.b.stride != 0, is_complex(signature.b.type)};
  // Thin both factors in turn, but no further than leaves each k a row and a column that use it.
  const auto terms = [&] { return static_cast<double>(divide_up(signature.k, a.period * b.period)); };
  const auto can_thin = [&](const Factor& factor, std::int64_t size) {
    return 2 * factor.period <= std::min<std::int64_t>(size, Factor::classes) &&
           !(signature.b_is_a && &factor == &b);
  };
  while (terms() > most_terms(signature) && (can_thin(a, signature.m) || can_thin(b, signature.n))) {
    (can_thin(a, signature.m) && (a.period <= b.period || !can_thin(b, signature.n)) ? a : b).period *= 2;
  }
  b.run = a.period;
  sharp_ = terms() <= most_terms(signature) && result_digits(signature) >= 7;
  if (signature.b_is_a) {
    b = a;
    b.is_twin = !is_rank_update(signature);
  }
  dots_ = dot_products(a, b, signature.k, pairs_in(signature, a, b));

  const bool alpha_is_vector = signature.pointer_mode >= PointerMode::device_vector;
  check_.alpha = {alpha_is_vector ? Pattern::Kind::signs : Pattern::Kind::constant, scalars.alpha,
                  8 * seed + 2};
  check_.alpha.differs_by_batch = signature.alpha_stride != 0;

  c_ = {Pattern::Kind::small_integers, {1}, 8 * seed + 3};
  (signature.c.order == Order::column ? c_.differs_by_v : c_.differs_by_u) = signature.c.ld != 0;
  c_.differs_by_batch = signature.c.stride != 0;
  check_.c = c_;
  check_.c.scale = scalars.beta;

  check_.bias = {
      Pattern::Kind::small_integers, {has(signature.epilogue, EpiloguePart::bias) ? 1.0 : 0.0}, 8 * seed + 4};
  check_.bias.differs_by_batch = signature.bias_stride != 0;
  set_tolerance();
}

void ExactProbe::set_tolerance() {
  using Activation = kernels::Check::Activation;
  const Epilogue epilogue = signature_.epilogue;
  const bool approximates = has(epilogue, EpiloguePart::gelu) || has(epilogue, EpiloguePart::dgelu);
  const bool is_exact = is_small_integer(scalars_.alpha) && is_small_integer(scalars_.beta) && !approximates;
  const Extremes extremes = extremes_of(signature_.d.type);
  check_.activation = has(epilogue, EpiloguePart::relu)   ? Activation::relu
                      : has(epilogue, EpiloguePart::gelu) ? Activation::gelu
                                                          : Activation::none;
  check_.exact_below = is_exact ? power_of_two(result_digits(signature_)) : 0;
  check_.relative = std::max(power_of_two(2 - result_digits(signature_)), approximates ? 0x1p-10 : 0);
  check_.absolute = std::max(extremes.smallest_step, approximates ? 0.03 : 0);
  check_.lowest = -extremes.largest;
  check_.highest = extremes.largest;
}

void ExactProbe::fill_inputs(Operands& operands) const {
  const BufferShapes& shapes = operands.shapes();
  for (int role = 0; role < Role::count; ++role) {
    if (!shapes[role].is_output) operands.erase(role, 0);
  }
  Pattern factor{Pattern::Kind::factor};
  factor.factor = check_.a;
  factor.conjugate = signature_.trans_a == Transpose::conjugated;
  operands.fill(Role::a, 0, factor);
  factor.factor = check_.b;
  factor.conjugate = signature_.trans_b == Transpose::conjugated;
  operands.fill(Role::b, 0, factor);
  if (reads_c()) operands.fill(Role::c, 0, c_);
  operands.set_scalars(scalars_, check_.alpha);

  if (has(signature_.epilogue, EpiloguePart::bias)) operands.fill(Role::of_side(Side::bias), 0, check_.bias);
  // The gradients pass everything: an erased ReLU mask is all ones, and GELU's slope at 8 is 1.
  if (has(signature_.epilogue, EpiloguePart::dgelu)) {
    operands.fill(Role::of_side(Side::aux), 0, {Pattern::Kind::constant, {8}});
  }
  for (int side = Side::a_scale; side <= Side::aux_scale; ++side) operands.fill(Role::of_side(side), 0, {});
}

void ExactProbe::prepare_outputs(const Operands& operands, int copy) const {
  for (int role = 0; role < Role::count; ++role) {
    if (operands.shapes()[role].is_output) operands.erase(role, copy);
  }
  if (signature_.in_place && reads_c()) operands.fill(Role::d, copy, c_);
}

}  // namespace tunable
