// A plan whose one kernel either writes D, or leaves the sums of k's parts for a second launch to add.
#pragma once

#include <algorithm>

#include "shim/kinds/built_in/direct/launch.hpp"
#include "shim/kinds/built_in/tma_input.hpp"

namespace tunable {

// `Call` is the kernel's argument, with a `product` and the strides of its `partial` sums.
template <typename Call>
class DividedProduct final : public BuiltInProduct {
 public:
  DividedProduct(const PreparationRequest& request, const Call& call, const Kernel& kernel,
                 std::int64_t blocks, std::int64_t parts, Partials partials)
      : BuiltInProduct(Oriented::along_lines(request.signature)),
        call_(call),
        kernel_(kernel),
        blocks_(blocks) {
    needs_.blocks = blocks_;
    needs_.starts_early = true;
    if (parts == 1) return;
    add_parts_.emplace(DirectLaunch::adding(request, parts, partials));
    needs_.staging = partial_bytes(signature_, parts, partials);
    needs_.divides_k = true;
    needs_.launches = 2;
    needs_.blocks = std::max(blocks_, add_parts_->blocks());
  }

  // Only the last launch writes to D, so a refusal leaves it as it was.
  Launch run(cublasLtHandle_t /*handle*/, const Arguments& arguments,
             const DescriptorSet* /*callers*/) const override {
    Call call = call_;
    bind(oriented_, arguments, call.product);
    if (add_parts_) call.partial.address = address_of(arguments.workspace);
    const Launch first = launch_of(launch_early(kernel_, &call, blocks_, arguments));
    return first.result == Launch::queued && add_parts_ ? add_parts_->run(arguments) : first;
  }

 private:
  const Call call_;
  const Kernel kernel_;
  const unsigned blocks_;
  std::optional<DirectLaunch> add_parts_;
};

}  // namespace tunable
