#include "shim/device/scratch_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>

#include "shim/base/log.hpp"
#include "shim/device/resources.hpp"

namespace tunable {
namespace {

std::array<std::atomic<std::int64_t>, 64> held_by_device{};

// Asking for the free memory is slow, so a refusal stands for a while.
constexpr std::chrono::milliseconds shortage_lasts{250};

// In steps of at most a quarter, so that slowly growing shapes don't allocate on every call.
std::int64_t with_headroom(std::int64_t bytes) {
  return round_up(bytes,
                  std::max<std::int64_t>(std::bit_floor<std::uint64_t>(bytes) / 4, workspace_alignment));
}

std::int64_t most_on_host() { return sysconf(_SC_PHYS_PAGES) / 8 * sysconf(_SC_PAGESIZE); }

}  // namespace

ScratchMemory::ScratchMemory(const Driver& driver, CUdevice device)
    : driver_(driver), device_(device), held_(held_by_device[device % held_by_device.size()]) {}

std::int64_t ScratchMemory::held_in_all() {
  std::int64_t total = 0;
  for (const auto& held : held_by_device) total += held.load(std::memory_order_relaxed);
  return total;
}

bool ScratchMemory::grow(Allocation& allocation, std::int64_t bytes, CUstream stream,
                         const Settings& settings, bool may_pass_limit) {
  const std::int64_t most = std::max(room(settings) + allocation.bytes, may_pass_limit ? bytes : 0);
  const auto now = std::chrono::steady_clock::now();
  if (most < bytes || now < memory_short_until_) return false;
  bytes = std::min(with_headroom(bytes), most);
  try {
    if (pool_ == nullptr) pool_ = make_pool(driver_, device_);
    if (free_memory(driver_) - bytes >= settings.min_free_memory) {
      CUdeviceptr address = 0;
      release(allocation, stream);
      driver_.check(driver_.cuMemAllocFromPoolAsync(&address, bytes, pool_, stream), "allocating scratch");
      allocation = {address, bytes};
      held_ += bytes;
      return true;
    }
  } catch (const CudaError& error) {
    log::write(log::Channel::error, "no scratch: {}", error.what());
  }
  memory_short_until_ = now + shortage_lasts;
  return false;
}

Allocation ScratchMemory::on_host(std::int64_t bytes, CUstream stream) {
  try {
    if (held_on_host_ + bytes > most_on_host())
      throw CudaError(CUDA_ERROR_OUT_OF_MEMORY, "an eighth of the host's memory is pinned already");
    if (host_pool_ == nullptr) host_pool_ = make_host_pool(driver_, device_);
    CUdeviceptr address = 0;
    driver_.check(driver_.cuMemAllocFromPoolAsync(&address, bytes, host_pool_, stream),
                  "allocating host scratch");
    held_on_host_ += bytes;
    log::warn_once(
        "host scratch",
        "the GPU's memory, or the TUNABLE_SCRATCH_LIMIT that you set, is used up. To keep their results the "
        "same, some matrix products now work in host memory, which is far slower.");
    return {address, bytes, true};
  } catch (const CudaError& error) {
    log::warn_once("no scratch",
                   format("a plan found no scratch on the GPU or on the host ({}), so its results "
                          "and graph nodes change",
                          error.what()));
    return {};
  }
}

void ScratchMemory::release(Allocation& allocation, CUstream stream) {
  if (allocation.bytes > 0) driver_.cuMemFreeAsync(allocation.address, stream);
  if (allocation.is_on_host) {
    held_on_host_ -= allocation.bytes;
  } else {
    held_ -= allocation.bytes;
  }
  allocation = {};
}

CUstream ScratchMemory::own_stream() {
  if (own_stream_ == nullptr) own_stream_ = make_stream(driver_);
  return own_stream_;
}

void ScratchMemory::trim(CUstream stream) {
  driver_.cuStreamSynchronize(stream);
  for (CUmemoryPool pool : {pool_, host_pool_}) {
    if (pool != nullptr) driver_.cuMemPoolTrimTo(pool, 0);
  }
}

}  // namespace tunable
