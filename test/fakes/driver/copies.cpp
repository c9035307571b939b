#include <algorithm>
#include <cstring>

#include "test/fakes/driver/machine.hpp"

using namespace tunable::fake;

namespace {

constexpr double bytes_per_microsecond = 2.5e6;

void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

Work transfer(std::size_t bytes, std::vector<Span> spans, std::function<void()> compute) {
  return {std::move(spans), std::move(compute), 1 + static_cast<double>(bytes) / bytes_per_microsecond};
}

CUresult wait_after(CUresult queued) {
  return queued == CUDA_SUCCESS ? cuStreamSynchronize(nullptr) : queued;
}

template <typename Value>
CUresult fill(CUdeviceptr address, Value value, std::size_t count, CUstream stream) {
  if (address % sizeof value != 0) return CUDA_ERROR_INVALID_VALUE;
  auto* start = static_cast<Value*>(pointer(address));
  const std::size_t bytes = count * sizeof value;
  return launch(stream,
                transfer(bytes, {{start, bytes, "a memset"}}, [=] { std::fill_n(start, count, value); }));
}

}  // namespace

CUresult cuMemcpyHtoDAsync(CUdeviceptr target, const void* source, size_t bytes, CUstream handle) {
  return driver_call([&] {
    const auto stream = find_stream(handle);
    // Pageable memory is read before the call returns; pinned memory when the copy runs.
    std::shared_ptr<std::string> staged;
    if (!stream->capture && !allocation_holding(source, bytes)) {
      staged = std::make_shared<std::string>(static_cast<const char*>(source), bytes);
    }
    const auto copy = [=] { std::memcpy(pointer(target), staged ? staged->data() : source, bytes); };
    enqueue(*stream, {.work = transfer(bytes, {{pointer(target), bytes, "a copy's target"}}, copy)});
  });
}

CUresult cuMemcpyDtoHAsync(void* target, CUdeviceptr source, size_t bytes, CUstream handle) {
  return driver_call([&] {
    const auto stream = find_stream(handle);
    const auto copy = [=] { std::memcpy(target, pointer(source), bytes); };
    enqueue(*stream, {.work = transfer(bytes, {{pointer(source), bytes, "a copy's source"}}, copy)});
    if (!stream->capture && !allocation_holding(target, bytes)) synchronize(*stream);
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream) {
  const Span to{pointer(target), bytes, "a copy's target"}, from{pointer(source), bytes, "a copy's source"};
  return launch(stream,
                transfer(bytes, {to, from}, [=] { std::memmove(pointer(target), from.start, bytes); }));
}

CUresult cuMemcpyHtoD(CUdeviceptr target, const void* source, size_t bytes) {
  return wait_after(cuMemcpyHtoDAsync(target, source, bytes, nullptr));
}

CUresult cuMemcpyDtoH(void* target, CUdeviceptr source, size_t bytes) {
  return wait_after(cuMemcpyDtoHAsync(target, source, bytes, nullptr));
}

CUresult cuMemcpyDtoD(CUdeviceptr target, CUdeviceptr source, size_t bytes) {
  return cuMemcpyDtoDAsync(target, source, bytes, nullptr);
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t count, CUstream stream) {
  return fill(address, value, count, stream);
}

CUresult cuMemsetD16Async(CUdeviceptr address, unsigned short value, size_t count, CUstream stream) {
  return fill(address, value, count, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr address, unsigned value, size_t count, CUstream stream) {
  return fill(address, value, count, stream);
}

CUresult cuMemsetD8(CUdeviceptr address, unsigned char value, size_t count) {
  return fill(address, value, count, nullptr);
}

CUresult cuMemsetD16(CUdeviceptr address, unsigned short value, size_t count) {
  return fill(address, value, count, nullptr);
}

CUresult cuMemsetD32(CUdeviceptr address, unsigned value, size_t count) {
  return fill(address, value, count, nullptr);
}
