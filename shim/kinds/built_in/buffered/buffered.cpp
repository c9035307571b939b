// Kernels for thin and small products of any layout and alignment, which pass all their operands through
// shared memory in aligned pieces.
#include <algorithm>

#include "shim/base/format.hpp"
#include "shim/kinds/built_in/buffered/chooser.hpp"
#include "shim/kinds/built_in/direct/launch.hpp"
#include "shim/plan/parameter_table.hpp"

namespace tunable {

extern "C" const Image tunable_image_buffered;

namespace {

constexpr auto table = table_of<BufferedConfig>(
    {{&BufferedConfig::tile, {.name = "outputs", .words = BufferedConfig::tile_names}},
     {&BufferedConfig::rows, {"rows", 1, BufferedConfig::largest_box}},
     {&BufferedConfig::columns, {"columns", 1, BufferedConfig::largest_box}},
     {&BufferedConfig::matrices, {"matrices", 1, BufferedConfig::largest_box}},
     {&BufferedConfig::depth, {"depth", 1, BufferedConfig::largest_box}},
     {&BufferedConfig::parts, {"parts", 1, DirectLaunch::most_parts}},
     {&BufferedConfig::alpha_on,
      {.name = "alpha_on", .is_optional = true, .words = scaled_names, .shapes_results = true}}});

bool suits(const Signature& signature, const Resources& resources) {
  const auto is_aligned_as_a_whole = [&](const Operand& layout) {
    return layout.alignment >= bytes_of(layout.type);
  };
  return std::ranges::all_of(std::array{signature.a, signature.b, signature.d}, is_aligned_as_a_whole) &&
         resources.capability >= ampere && signature.k <= DirectLaunch::most_items &&
         is_within({.activations = true, .wide_output = true}, signature);
}

class BufferedProduct final : public BuiltInProduct {
 public:
  BufferedProduct(const PreparationRequest& request, const BufferedLayout& layout)
      : BuiltInProduct(Oriented::along_lines(request.signature)),
        call_(layout.call()),
        kernel_(request.site.gpu.kernel(tunable_image_buffered,
                                        format("tunable_buffered_{}_{}", info(signature_.a.type).name,
                                               BufferedConfig::tile_names[layout.config().tile])
                                            .c_str(),
                                        {kernels::block_size, narrow_count(layout.shared_bytes())})),
        blocks_(std::min<std::int64_t>(
            call_.items, request.rules.most_blocks().value_or(resident_blocks(request.rules.resources())))) {
    if (const std::optional<Matrix> scaled = scaled_input(table.config(request.plan.values).alpha_on))
      (scaled == oriented_.x ? call_.scales_x : call_.scales_y) = true;
    needs_.staging = partial_bytes(signature_, call_.parts);
    needs_.divides_k = layout.divides_k();
    needs_.blocks = blocks_;
    if (call_.parts == 1) return;
    add_parts_.emplace(DirectLaunch::adding(request, call_.parts));
    needs_.launches = 2;
    needs_.blocks = std::max(blocks_, add_parts_->blocks());
  }

  // Only the last launch writes to D, so a refusal leaves it as it was.
  Launch run(cublasLtHandle_t /*handle*/, const Arguments& arguments,
             const DescriptorSet* /*callers*/) const override {
    kernels::Buffered call = call_;
    bind(oriented_, arguments, call.product);
    call.partial = address_of(arguments.workspace);
    const Launch first = launch_of(kernel_.launch(&call, blocks_, arguments.stream));
    return first.result == Launch::queued && add_parts_ ? add_parts_->run(arguments) : first;
  }

 private:
  kernels::Buffered call_;
  const Kernel kernel_;
  const unsigned blocks_;
  std::optional<DirectLaunch> add_parts_;
};

class BufferedKind final : public Kind {
 public:
  constexpr BufferedKind() : Kind({"Buffered", 1, Method::built_in, table.parameters()}) {}

  std::optional<ComputeType> arithmetic(const Signature& signature) const override {
    return plain_arithmetic(signature);
  }

  std::vector<Offer> candidates(const Signature& signature, const Resources& resources) const override {
    std::vector<Offer> offers;
    if (!suits(signature, resources)) return offers;
    for (const BufferedConfig& config : promising_configs(signature, resources)) {
      const Plan plan = table.plan(*this, config);
      if (std::ranges::count(offers, plan, &Offer::plan) == 0) offers.push_back({plan, 3});
    }
    if (!is_complex(signature.a.type) || std::min({signature.m, signature.n, signature.k}) > 1) return offers;
    std::vector<Offer> twins = offers;
    std::erase_if(twins, [](const Offer& offer) { return offer.plan.value_of("parts") != 1; });
    twins.resize(std::min<std::size_t>(twins.size(), 2));
    for (const Offer& twin : twins) {
      BufferedConfig config = table.config(twin.plan.values);
      for (config.alpha_on = 1; config.alpha_on < std::ssize(scaled_names); ++config.alpha_on)
        offers.push_back({table.plan(*this, config), twin.least_us});
    }
    return offers;
  }

  Preparation prepare(const PreparationRequest& request) const override {
    const Signature& signature = request.signature;
    const BufferedConfig config = table.config(request.plan.values);
    if (!suits(signature, request.rules.resources()) ||
        (config.uses_tensor_cores() && bytes_of(signature.a.type) != 2))
      return {};
    const BufferedLayout layout(Oriented::along_lines(signature), config, request.rules.resources());
    if (!layout.is_sound() || (config.alpha_on != 0 && (config.parts > 1 || !is_complex(signature.a.type))))
      return {};
    return {std::make_shared<BufferedProduct>(request, layout), {}};
  }
};

}  // namespace

const Kind& buffered_plans() {
  static constexpr BufferedKind kind;
  return kind;
}

}  // namespace tunable
