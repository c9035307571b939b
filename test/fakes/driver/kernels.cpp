// Modules and launches. Any image stands for the shim's kernels, whose source is compiled here for the CPU.
// A kernel that has barriers is run as the `run_reference` of its arguments.
#include <algorithm>
#include <cstring>
#include <span>
#include <type_traits>

#include "shim/kernels/copy.hpp"
#include "shim/kernels/probes.hpp"
#include "shim/kernels/transpose.hpp"
#include "shim/kinds/built_in/direct/kernel.hpp"
#include "shim/kinds/rewrites/masked/kernel.hpp"
#include "shim/kinds/rewrites/mended/kernel.hpp"
#include "test/fakes/driver/machine.hpp"
#include "test/fakes/driver/products.hpp"
#include "test/kinds/cluster_sum.hpp"

using namespace tunable::fake;
namespace kernels = tunable::kernels;
using kernels::Complex;

namespace {

constexpr double bytes_per_microsecond = 2.5e6, cache_speed_up = 4;

// A copy that is small enough is served by the cache.
double microseconds_to(const kernels::Copy& copy) {
  double bytes = 0;
  for (const kernels::Region& region : std::span(copy.regions, copy.count))
    bytes += 2.0 * region.padded_width * region.padded_lines * region.batches;
  return bytes / bytes_per_microsecond / (bytes <= script()->cache_mib * 0x1p20 ? cache_speed_up : 1);
}

template <typename Arguments>
Work prepare(const void* parameter, unsigned blocks, unsigned threads) {
  Arguments arguments;
  std::memcpy(static_cast<void*>(&arguments), parameter, sizeof arguments);
  Work work{.microseconds = static_cast<double>(script()->launch_us)};
  if constexpr (std::is_same_v<Arguments, kernels::Delay>) {
    work.microseconds += static_cast<double>(arguments.nanoseconds) / 1e3;
  } else if constexpr (requires { run_reference(arguments, blocks); }) {
    work.is_kernel = true;
    work.microseconds = script()->built_in_us;
    work.compute = [=] { run_reference(arguments, blocks); };
  } else {
    if (threads != kernels::block_size) fail_as_misuse(CUDA_ERROR_INVALID_VALUE, "a wrong block size");
    if constexpr (std::is_same_v<Arguments, kernels::Copy>) work.microseconds += microseconds_to(arguments);
    work.is_kernel = true;
    work.compute = [=] {
      for (unsigned block = 0; block < blocks; ++block) {
        for (unsigned thread = 0; thread < threads; ++thread)
          kernels::run(arguments, {block, thread, blocks});
      }
    };
  }
  return work;
}

struct Kernel {
  std::string_view name;
  Work (*prepare)(const void* parameter, unsigned blocks, unsigned threads);
};

constexpr Kernel known_kernels[] = {
#define ROW(name, Type) {"tunable_" #name, prepare<kernels::Type>},
    ROW(copy, Copy) ROW(transpose, Transposition) ROW(cluster_sum, ClusterSum) ROW(mend_c32, Mend<float>)
        ROW(mend_c64, Mend<double>) TUNABLE_PROBE_KERNELS(ROW) TUNABLE_MASK_KERNELS(ROW)
#undef ROW
#define ROW(type, Element, u, v) \
  {"tunable_direct_" #type "_" #u "x" #v, prepare<kernels::DirectKernel<Element, u, v>>},
            TUNABLE_DIRECT_KERNELS(ROW)
#undef ROW
#define ROW(type, Element, u, v) {"tunable_buffered_" #type "_" #u "x" #v, prepare<kernels::Buffered>},
                TUNABLE_BUFFERED_KERNELS(ROW)
#undef ROW
#define ROW(inputs, columns) {"tunable_skinny_" #inputs "_" #columns, prepare<kernels::Skinny>},
                    TUNABLE_SKINNY_KERNELS(ROW)
#undef ROW
#define ROW(type, Element, rows, columns, loads) \
  {"tunable_streamed_" #type "_" #rows "x" #columns "_" #loads, prepare<kernels::Streamed>},
                        TUNABLE_STREAMED_KERNELS(ROW)
#undef ROW
#define ROW(type, Element, columns, x) {"tunable_wide_" #type "_" #columns "_" #x, prepare<kernels::Wide>},
                            TUNABLE_WIDE_KERNELS(ROW)
#undef ROW
#define ROW(type, Element)                                 \
  {"tunable_emulated_" #type, prepare<kernels::Emulated>}, \
      {"tunable_emulated_split_" #type, prepare<kernels::EmulatedSplit>},
                                TUNABLE_EMULATED_KERNELS(ROW)
#undef ROW
#define ROW(type, Element, rows, columns) \
  {"tunable_precise_" #type "_" #rows "x" #columns, prepare<kernels::Precise>},
                                    TUNABLE_PRECISE_KERNELS(ROW)
#undef ROW
#define ROW(type, Element, columns) {"tunable_gram_" #type "_" #columns, prepare<kernels::Gram>},
                                        TUNABLE_GRAM_KERNELS(ROW)
#undef ROW
#define ROW(type, Element, rows, columns) \
  {"tunable_gathered_" #type "_" #rows "x" #columns, prepare<kernels::Gathered>},
                                            TUNABLE_GATHERED_KERNELS(ROW)
#undef ROW
#define ROW(arithmetic, Element, side) {"tunable_in_order_" #arithmetic "_" #side, prepare<kernels::InOrder>},
                                                TUNABLE_IN_ORDER_KERNELS(ROW)
#undef ROW
};

struct Function {
  const Kernel* kernel;
  std::uint64_t context_id;
  int shared_limit = 48 << 10;
};

struct Module {
  std::vector<Function> functions;
};

Handles<Module>& modules() {
  static auto* const handles = new Handles<Module>;
  return *handles;
}

bool runs_on(std::string_view name, int capability) {
  const auto is_one_of = [&](std::initializer_list<std::string> families) {
    return std::ranges::any_of(families,
                               [&](const auto& family) { return name.starts_with("tunable_" + family); });
  };
  if (is_one_of({"skinny", "wide", "emulated", "precise", "gram", "gathered"})) return capability == 90;
  return capability >= 80 || !is_one_of({"buffered", "streamed", "in_order"});
}

void start_timed_batch(Stream& stream) {
  stream.timing = true;
  stream.slowdown = random_fraction() < script()->disturb ? 1.5 + 4.5 * random_fraction() : 1;
}

}  // namespace

bool tunable::fake::load_configuration(const std::string& name, bool is_default) {
  bool is_new = false;
  driver_call([&] {
    Context& context = current_context();
    is_new = context.configurations.insert(name).second;
    if (!is_new) return;
    add_to("configurations");
    const std::int64_t bytes = std::int64_t{script()->kernel_kib} << 10;
    context.kernel_bytes += bytes;
    charge(context.device, bytes);
    if (script()->load_waits && !is_default) synchronize_device(context);
  });
  return is_new;
}

CUresult cuModuleLoadData(CUmodule* handle, const void* image) {
  return driver_call([&] {
    require(image != nullptr);
    mark_unsafe("cuModuleLoadData");
    const bool is_portable = std::memcmp(image, "//", 2) == 0;
    if (script()->refuses_images == 1 || (script()->refuses_images == 2 && !is_portable))
      throw Failure{CUDA_ERROR_NO_BINARY_FOR_GPU};
    if (script()->load_waits) synchronize_device(current_context());
    const auto loaded = std::make_shared<Module>();
    for (const Kernel& kernel : known_kernels) loaded->functions.push_back({&kernel, current_context().id});
    *handle = enrol<CUmodule>(modules(), loaded);
  });
}

CUresult cuModuleUnload(CUmodule handle) {
  return driver_call([&] {
    look_up(modules(), handle, "module");
    mark_unsafe("cuModuleUnload");
    if (script()->load_waits) synchronize_device(current_context());
    modules().erase(handle);
  });
}

CUresult cuModuleGetFunction(CUfunction* handle, CUmodule module_handle, const char* name) {
  return driver_call([&] {
    if (!runs_on(name, of_device(script()->compute_capability, current_context().device)))
      fail_as_misuse(CUDA_ERROR_NO_BINARY_FOR_GPU, "a kernel for another GPU");
    for (Function& function : look_up(modules(), module_handle, "module")->functions) {
      if (function.kernel->name != name) continue;
      *handle = reinterpret_cast<CUfunction>(&function);
      return;
    }
    throw Failure{CUDA_ERROR_NOT_FOUND};
  });
}

CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream_handle, void** parameters, void** /*extra*/) {
  return driver_call([&] {
    require(handle && parameters && grid_x > 0 && grid_y == 1 && grid_z == 1 && block_y == 1 && block_z == 1);
    const auto& [kernel, context_id, shared_limit] = *reinterpret_cast<const Function*>(handle);
    if (shared_bytes > static_cast<unsigned>(shared_limit))
      fail_as_misuse(CUDA_ERROR_INVALID_VALUE, "a launch with too much shared memory");
    const auto stream = find_stream(stream_handle);
    if (context_id != stream->context->id) {
      fail_as_misuse(CUDA_ERROR_INVALID_HANDLE, "a launch of a kernel that was loaded in another context");
    }
    enqueue(*stream, {.work = kernel->prepare(parameters[0], grid_x, block_x)});
    if (kernel->name == "tunable_delay" && !stream->capture) start_timed_batch(*stream);
    add_to("kernels");
    if (kernel->name == "tunable_copy") machine().counters["last_copy_blocks"] = grid_x;
    add_to("kernels." + std::string(kernel->name));
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction handle, void** parameters, void** extra) {
  for (const CUlaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
    const Lock lock;
    if (of_device(script()->compute_capability, find_stream(config->hStream)->context->device) < 90)
      return CUDA_ERROR_NOT_SUPPORTED;
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) {
      if (script()->driver_version < 12030 && find_stream(config->hStream)->capture)
        return CUDA_ERROR_NOT_SUPPORTED;
      continue;
    }
    if (attribute.id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) return CUDA_ERROR_INVALID_VALUE;
    if (config->gridDimX % attribute.value.clusterDim.x != 0) return CUDA_ERROR_INVALID_CLUSTER_SIZE;
  }
  return cuLaunchKernel(handle, config->gridDimX, config->gridDimY, config->gridDimZ, config->blockDimX,
                        config->blockDimY, config->blockDimZ, config->sharedMemBytes, config->hStream,
                        parameters, extra);
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction handle) {
  return driver_call([&] {
    require(attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES && handle != nullptr);
    *value = 0;
  });
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  return driver_call([&] {
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
            value <= script()->most_shared_bytes(current_context().device));
    reinterpret_cast<Function*>(handle)->shared_limit = value;
  });
}

// Checks what the driver checks. References read the operands through plain addresses.
CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType /*type*/, cuuint32_t rank,
                                void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                                const cuuint32_t* box, const cuuint32_t* /*steps*/,
                                CUtensorMapInterleave /*interleave*/, CUtensorMapSwizzle /*swizzle*/,
                                CUtensorMapL2promotion /*promotion*/, CUtensorMapFloatOOBfill /*fill*/) {
  return driver_call([&] {
    require(reinterpret_cast<std::uintptr_t>(address) % 16 == 0);
    for (cuuint32_t i = 0; i < rank; ++i)
      require(sizes[i] > 0 && box[i] > 0 && box[i] <= 256 && (i == 0 || strides[i - 1] % 16 == 0));
    *map = {};
  });
}
