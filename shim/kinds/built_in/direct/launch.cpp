#include "shim/kinds/built_in/direct/launch.hpp"

#include <bit>

#include "shim/base/format.hpp"

namespace tunable {

extern "C" const Image tunable_image_direct;

using kernels::Divider;

bool suits_direct_kernels(const Signature& signature) { return is_within({}, signature); }

std::int64_t bytes_of_partial(const Signature& signature, Partials partials) {
  const DataType fp64 = is_complex(signature.a.type) ? DataType::c64 : DataType::f64;
  return bytes_of(partials == Partials::in_fp64 ? fp64 : sum_type_of(signature));
}

kernels::Strided partial_strides(const Signature& signature, Partials partials) {
  const std::int64_t sum = bytes_of_partial(signature, partials),
                     line = Oriented::along_lines(signature).u * sum;
  return {0, sum, line, signature.m * signature.n * sum};
}

std::int64_t partial_bytes(const Signature& signature, std::int64_t parts, Partials partials) {
  const std::int64_t sums = parts == 1 ? 0 : signature.m * signature.n * signature.batch * parts;
  return round_up(sums * bytes_of_partial(signature, partials), workspace_alignment);
}

DirectLaunch DirectLaunch::multiplying(const PreparationRequest& request, const Shape& shape) {
  return {request, shape, shape.tiles_u * shape.tiles_v * request.signature.batch * shape.parts};
}

bool DirectLaunch::can_add(const Signature& signature, std::int64_t parts) {
  return suits_direct_kernels(signature) && signature.m * signature.n <= most_items / parts / signature.batch;
}

DirectLaunch DirectLaunch::adding(const PreparationRequest& request, std::int64_t parts, Partials partials) {
  const Storage d = storage(request.signature, Matrix::d);
  const std::int64_t lanes = parts >= 256 ? 32 : parts >= 16 ? 4 : 1;
  const bool narrows =
      bytes_of_partial(request.signature, partials) > bytes_of(sum_type_of(request.signature));
  return {
      request, {narrows ? "0x1" : "0x0", d.width, d.lines, lanes, 0, parts}, d.width * d.lines * d.batches};
}

DirectLaunch::DirectLaunch(const PreparationRequest& request, const Shape& shape, std::int64_t items)
    : signature_(request.signature),
      kernel_(request.site.gpu.kernel(
          tunable_image_direct,
          format("tunable_direct_{}_{}", info(signature_.a.type).name, shape.tile).c_str(),
          {kernels::block_size})),
      blocks_(striding_blocks(divide_up(items, kernels::block_size / shape.lanes), request.rules)) {
  call_ = {.product = product_of(Oriented::along_lines(signature_)),
           .part_k = shape.part_k,
           .items = narrow_count(items),
           .lane_bits = narrow_count(std::countr_zero(narrow_count(shape.lanes))),
           .parts = narrow_count(shape.parts),
           .tiles_u = Divider::by(shape.tiles_u),
           .tiles_v = Divider::by(shape.tiles_v),
           .batches = Divider::by(signature_.batch)};
}

Launch DirectLaunch::run(const Arguments& arguments) const {
  kernels::Direct call = call_;
  bind(Oriented::along_lines(signature_), arguments, call.product);
  call.partial = address_of(arguments.workspace);
  return launch_of(kernel_.launch(&call, blocks_, arguments.stream));
}

}  // namespace tunable
