#include "shim/cuda/resources.hpp"

namespace tunable {

CUmemoryPool make_pool(const Driver& driver, CUdevice device) {
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = device;
  CUmemoryPool pool = nullptr;
  driver.check(driver.cuMemPoolCreate(&pool, &properties), "making a memory pool");
  // Otherwise the driver may make one of the application's streams wait for another, to reuse its memory.
  int allowed = 0;
  driver.check(
      driver.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, &allowed),
      "setting up a memory pool");
  return pool;
}

CUstream make_stream(const Driver& driver) {
  CUstream stream = nullptr;
  driver.check(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "making a stream");
  return stream;
}

std::int64_t free_memory(const Driver& driver) {
  std::size_t free = 0, total = 0;
  driver.check(driver.cuMemGetInfo(&free, &total), "asking for the free memory");
  return static_cast<std::int64_t>(free);
}

DeviceMemory::DeviceMemory(const Driver& driver, CUmemoryPool pool, CUstream stream, std::int64_t bytes)
    : driver_(driver), pool_(pool), stream_(stream), bytes_(bytes) {
  driver.check(driver.cuMemAllocFromPoolAsync(&address_, bytes, pool, stream),
               "allocating memory for trials");
}

DeviceMemory::~DeviceMemory() {
  driver_.cuMemFreeAsync(address_, stream_);
  driver_.cuStreamSynchronize(stream_);
  driver_.cuMemPoolTrimTo(pool_, 0);
}

}  // namespace tunable
