// Portable kernels that add k in one order, whatever the sizes, the layouts and the alignments.
#include "shim/kinds/built_in/in_order/in_order.hpp"

#include "shim/base/format.hpp"
#include "shim/kinds/built_in/in_order/arguments.hpp"
#include "shim/kinds/built_in/product.hpp"
#include "shim/kinds/built_in/skinny/skinny.hpp"
#include "shim/plan/parameter_table.hpp"

namespace tunable {

extern "C" const Image tunable_image_in_order;

namespace {

using kernels::InOrder;

constexpr std::int64_t small_side = 16, large_side = 64;

struct Config {
  std::int64_t rows;  // Of a tile, which has as many columns.
};
constexpr auto table = table_of<Config>({{&Config::rows, {"rows", small_side, large_side}}});

std::int64_t tiles_of(const Signature& signature, std::int64_t side) {
  return divide_up(signature.m, side) * divide_up(signature.n, side) * signature.batch;
}

bool suits(const Signature& signature, const Resources& resources, std::int64_t side) {
  return resources.capability >= ampere && accumulator_of(signature.compute) == sum_type_of(signature) &&
         !is_complex(signature.a.type) && !is_rank_update(signature) &&
         is_within({.activations = true, .wide_output = true}, signature) &&
         tiles_of(signature, side) <= INT32_MAX / 2;
}

// Small tiles are for products that would leave the GPU or most of a large tile empty.
std::int64_t likely_side(const Signature& signature, const Resources& resources) {
  const std::int64_t large = tiles_of(signature, large_side), small = tiles_of(signature, small_side);
  return (large < resources.multiprocessors / 2 || small <= 4 * large) && small <= INT32_MAX / 2 ? small_side
                                                                                                 : large_side;
}

class InOrderProduct final : public BuiltInProduct {
 public:
  InOrderProduct(Gpu& gpu, const Signature& signature, const Rules& rules, std::int64_t side)
      : BuiltInProduct(Oriented::along_lines(signature)),
        call_{product_of(oriented_),
              {kernels::Divider::by(divide_up(oriented_.v, side)),
               kernels::Divider::by(divide_up(oriented_.u, side))},
              narrow_count(tiles_of(signature, side))},
        kernel_(gpu.kernel(
            tunable_image_in_order,
            format("tunable_in_order_{}_{}", is_tf32(signature) ? "tf32" : info(signature.a.type).name, side)
                .c_str(),
            {InOrder::threads})) {
    needs_.blocks = striding_blocks(call_.tiles, rules);
  }

  Launch run(cublasLtHandle_t /*handle*/, const Arguments& arguments,
             const DescriptorSet* /*callers*/) const override {
    InOrder call = call_;
    bind(oriented_, arguments, call.product);
    return launch_of(kernel_.launch(&call, needs_.blocks, arguments.stream));
  }

 private:
  const InOrder call_;
  const Kernel kernel_;
};

class InOrderKind final : public Kind {
 public:
  constexpr InOrderKind()
      : Kind({.name = "InOrder",
              .revision = 1,
              .method = Method::built_in,
              .parameters = table.parameters(),
              .takes_pointer_arrays = true,
              .adds_in_order = true}) {}

  std::string_view defect_of(const Plan::Values& values) const override {
    const std::int64_t rows = table.config(values).rows;
    return rows == small_side || rows == large_side ? "" : "rows must be 16 or 64";
  }

  std::optional<ComputeType> arithmetic(const Signature& signature) const override {
    return is_tf32(signature) ? ComputeType::tf32 : plain_arithmetic(signature);
  }

  // Elsewhere there is always something faster.
  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    const std::int64_t other = small_side + large_side - likely_side(signature, resources);
    const bool is_near =
        other == large_side || tiles_of(signature, large_side) < 4 * resources.multiprocessors;
    if (!is_invariant(signature) || !is_near || !suits(signature, resources, other)) return {};
    return {{table.plan(*this, {other})}};
  }

  Preparation prepare(const PreparationRequest& request) const override {
    const std::int64_t side = table.config(request.plan.values).rows;
    if (!suits(request.signature, request.rules.resources(), side)) return {};
    return {std::make_shared<InOrderProduct>(request.site.gpu, request.signature, request.rules, side), {}};
  }
};

void load_kernels(Gpu& gpu, const Resources& resources) {
  if (resources.capability < ampere) return;
#define ROW(arithmetic, Element, side) "tunable_in_order_" #arithmetic "_" #side,
  for (const char* name : {TUNABLE_IN_ORDER_KERNELS(ROW)}) gpu.kernel(tunable_image_in_order, name, {});
#undef ROW
  load_skinny_kernels(gpu, resources);
}

}  // namespace

std::shared_ptr<const Executable> prepare_in_order(const Site& site, const Signature& signature,
                                                   const Rules& rules) {
  const Resources resources = rules.resources();
  try {
    if (!site.gpu.has_in_order_kernels) load_kernels(site.gpu, resources);
  } catch (const ImageRefused&) {
    // Whatever was loaded may still serve.
  }
  site.gpu.has_in_order_kernels = true;
  // Hopper's 16-bit `wgmma` gives the bits of `mma.sync`. For fp8 it defines the order itself.
  if (const std::optional<Plan> plan =
          bytes_of(signature.a.type) <= 2 ? unsplit_skinny_plan(signature, resources) : std::nullopt) {
    if (const Preparation made = prepare_plan({site, signature, *plan, rules}); made.plan)
      return std::static_pointer_cast<const Executable>(made.plan);
  }
  const std::int64_t side = likely_side(signature, resources);
  if (!suits(signature, resources, side)) return nullptr;
  return std::make_shared<InOrderProduct>(site.gpu, signature, rules, side);
}

const Kind& in_order_plans() {
  static constexpr InOrderKind kind;
  return kind;
}

}  // namespace tunable
