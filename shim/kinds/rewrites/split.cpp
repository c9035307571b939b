// A huge k with few outputs gives the library's kernels too few tiles to fill the GPU. The parts of k become
// a batch, whose sums stay in the compute type until a built-in kernel adds them, in a fixed order.
#include <algorithm>

#include "shim/kinds/built_in/direct/launch.hpp"
#include "shim/kinds/rewrites/block.hpp"
#include "shim/kinds/rewrites/recipe_kind.hpp"
#include "shim/plan/parameter_table.hpp"
#include "shim/problem/signature_text.hpp"

namespace tunable {
namespace {

struct Config {
  std::int64_t parts;  // Of k, at the most.
};
constexpr auto table = table_of<Config>({{&Config::parts, {"parts", 2, DirectLaunch::most_parts}}});

constexpr std::int64_t most_batches = 16;  // Each takes a launch.
constexpr std::int64_t least_k = 16384, least_part_k = 256, tile_side = 64;
constexpr double step_us = 3;  // To launch one.

// How a plan cuts k: into `whole_parts` of `part_k`, and what is left.
struct Cut {
  Cut(const Signature& signature, std::int64_t wanted_parts)
      : part_k(round_up(divide_up(signature.k, wanted_parts), granule(signature))),
        whole_parts(signature.k / part_k),
        rest_k(signature.k % part_k),
        parts(divide_up(signature.k, part_k)) {}

  bool suits(const Signature& signature) const {
    return signature.batch <= most_batches && whole_parts >= 2 && DirectLaunch::can_add(signature, parts);
  }

  std::int64_t part_k, whole_parts, rest_k, parts;
};

// Bytes from one value of k to the next.
std::int64_t step_of_k(const Signature& signature, Matrix input) {
  const Storage held = storage(signature, input);
  return held.element_bytes * (held.along == Dimension::k ? 1 : held.ld);
}

std::int64_t sums_bytes(const Signature& whole) { return whole.m * whole.n * bytes_of(sum_type_of(whole)); }

// The bare sums of `k` terms, for each of the call's batch, in the layout that the adding kernel reads.
Signature sums_product(const Signature& whole, std::int64_t k) {
  Signature product = product_in_place(whole, {{0, whole.m}, {0, whole.n}, {0, whole.batch}}).signature;
  product.k = k;
  product.epilogue = Epilogue::none;
  product.beta = BetaClass::zero;
  product.pointer_mode = PointerMode::host;
  product.in_place = true;
  product.c = product.d = {storage(whole, Matrix::d).width, whole.m * whole.n, sum_type_of(whole),
                           whole.d.order, alignment_class(sums_bytes(whole))};
  return product;
}

// For any one of the call's batch.
Signature parts_product(const Signature& whole, const Cut& cut) {
  Signature product = sums_product(whole, cut.part_k);
  product.batch = cut.whole_parts;
  for (const Matrix input : {Matrix::a, Matrix::b}) {
    Operand& layout = operand(product, input);
    layout.alignment = alignment_class(layout.alignment | layout.stride * bytes_of(layout.type));
    layout.stride = cut.part_k * step_of_k(whole, input) / bytes_of(layout.type);
  }
  product.c.stride = product.d.stride *= whole.batch;
  canonicalize(product);
  return product;
}

// It starts a whole number of granules into k, so its inputs are aligned as the call's are.
Signature rest_product(const Signature& whole, const Cut& cut) {
  Signature product = sums_product(whole, cut.rest_k);
  canonicalize(product);
  return product;
}

class SplitProduct final : public Executable {
 public:
  using Part = std::shared_ptr<const Executable>;

  SplitProduct(const PreparationRequest& request, const Cut& cut, Part parts, Part rest)
      : Executable(request.signature),
        whole_(request.signature),
        cut_(cut),
        sums_end_(partial_bytes(whole_, cut.parts)),
        parts_(std::move(parts)),
        rest_(std::move(rest)),
        add_(DirectLaunch::adding(request, cut.parts)) {
    kernels::save(address_of(&one_), whole_.scale_type, {1});
    needs_ = {.waves = parts_->needs().waves, .blocks = add_.blocks(), .divides_k = true};
    include(*parts_, whole_.batch);
    if (rest_) include(*rest_, 1);
    needs_.staging += sums_end_;
  }

  // Only the last launch writes to D, so a refusal leaves it as it was.
  Launch run(cublasLtHandle_t handle, const Arguments& arguments,
             const DescriptorSet* /*callers*/) const override {
    const auto run_from = [&](const Executable& product, std::int64_t batch, std::int64_t part) {
      const auto start = [&](const void* data, Matrix input) {
        const Operand& layout = operand(whole_, input);
        return pointer_to(address_of(data) + batch * layout.stride * bytes_of(layout.type) +
                          part * cut_.part_k * step_of_k(whole_, input));
      };
      const std::uint64_t staging = address_of(arguments.workspace);
      void* sums = pointer_to(staging + (part * whole_.batch + batch) * sums_bytes(whole_));
      return product.run(handle,
                         {.alpha = &one_,
                          .beta = &zero_,
                          .a = start(arguments.a, Matrix::a),
                          .b = start(arguments.b, Matrix::b),
                          .c = sums,
                          .d = sums,
                          .workspace = pointer_to(staging + sums_end_),
                          .stream = arguments.stream},
                         nullptr);
    };
    Launch launch = rest_ ? run_from(*rest_, 0, cut_.whole_parts) : Launch{};
    for (std::int64_t batch = 0; batch < whole_.batch && launch.status == 0; ++batch)
      launch = run_from(*parts_, batch, 0);
    return launch.status == 0 ? add_.run(arguments) : Launch{Launch::refused, launch.status};
  }

 private:
  void include(const Executable& product, std::int64_t runs) {
    const Needs& own = product.needs();
    needs_.workspace = std::max(needs_.workspace, own.workspace);
    needs_.staging = std::max(needs_.staging, own.staging);
    needs_.launches += static_cast<int>(runs) * own.launches;
    needs_.has_huge_product = needs_.has_huge_product || own.has_huge_product;
    std::ranges::copy(product.algorithms(), std::back_inserter(algorithms_));
  }

  const Signature whole_;
  const Cut cut_;
  const std::int64_t sums_end_;
  const Part parts_, rest_;
  const DirectLaunch add_;
  alignas(16) kernels::Number one_, zero_;  // Room for a scalar of any type.
};

class SplitKind final : public Kind {
 public:
  constexpr SplitKind() : Kind({"Split", 1, Method::reshaping, table.parameters()}) {}

  std::optional<ComputeType> arithmetic(const Signature& signature) const override {
    return plain_arithmetic(signature);
  }

  // Enough parts to give each SM a tile, and four.
  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    const std::int64_t tiles = divide_up(signature.m, tile_side) * divide_up(signature.n, tile_side);
    if (signature.k < least_k || tiles > resources.multiprocessors / 4 / signature.batch) return {};
    std::vector<Offer> offers;
    for (const std::int64_t waves : {4, 1}) {
      const std::int64_t most =
          std::min(waves * resources.multiprocessors / tiles, signature.k / least_part_k);
      const Config config{parts_up_to(signature, most)};
      const Cut cut(signature, config.parts);
      if (cut.suits(signature) && partial_bytes(signature, cut.parts) <= resources.staging)
        offers.push_back({table.plan(*this, config), step_us * static_cast<double>(signature.batch + 1)});
    }
    return offers;
  }

  std::optional<Signature> inner_product(const Signature& signature, const Plan& plan) const override {
    const Cut cut(signature, table.config(plan.values).parts);
    return cut.suits(signature) ? std::optional(parts_product(signature, cut)) : std::nullopt;
  }

  Preparation prepare(const PreparationRequest& request) const override {
    const Signature& whole = request.signature;
    const Cut cut(whole, table.config(request.plan.values).parts);
    // Built-in kernels can divide k by themselves.
    if (!cut.suits(whole) || request.plan.innermost().kind().traits.method == Method::built_in) return {};
    Preparation parts = prepare_product(request, {parts_product(whole, cut), false});
    if (!parts.plan) return parts;
    Preparation rest;
    if (cut.rest_k > 0) rest = prepare_product(request, {rest_product(whole, cut), true});
    if (cut.rest_k > 0 && !rest.plan) return rest;
    return {
        std::make_shared<SplitProduct>(request, cut, std::static_pointer_cast<const Executable>(parts.plan),
                                       std::static_pointer_cast<const Executable>(rest.plan)),
        {}};
  }

 private:
  // A few less than `most`, if that leaves nothing of k over for a launch of its own.
  static std::int64_t parts_up_to(const Signature& signature, std::int64_t most) {
    for (std::int64_t parts = most; 4 * parts > 3 * most; --parts) {
      if (Cut(signature, parts).rest_k == 0) return parts;
    }
    return most;
  }
};

}  // namespace

const Kind& split_plans() {
  static constexpr SplitKind kind;
  return kind;
}

}  // namespace tunable
